"""The cohort file as a whole: its general sections, and those of infection."""

from typing import Any, Literal, Self

from pydantic import model_validator

from graftwise._records import FORMAT, Format
from graftwise.cohort.infection.cultures import CultureSection
from graftwise.cohort.infection.rules import RuleSet
from graftwise.cohort.mapping import refuse_open_choices, with_mapping
from graftwise.cohort.sections.features import FeatureSettings
from graftwise.cohort.sections.index import IndexSection, Moments
from graftwise.cohort.sections.outcome import OutcomeEvent, OutcomeSection
from graftwise.cohort.sections.tables import (
    ExportSection,
    ObservationSection,
    PatientSection,
    TableSection,
    TimedSection,
    WardSection,
)
from graftwise.errors import InputError, Setting


class CohortFile(FeatureSettings):
    """A cohort file says which exports to read, what a row of the table is, and which columns
    describe it. It needs `[index]` or `[cultures]`. The keys that say how to read a file go at the
    top for all files, or under one table."""

    format: Format = FORMAT
    """The number of the format in which the file is written."""
    title: str | None = None
    """The study's title."""
    simulated: bool = False
    """Labels every output as simulated."""
    mapping: str | None = None
    """`"omop"`, `"mimic-iii"` or `"mimic-iv"`: a shipped cohort file that lies under this one. Any
    of its keys can be changed, and `false` removes one, as in `cultures = false`."""
    folder: str = "."
    """Where the exports are, relative to this file."""
    organisms: str | None = None
    """A file of further organisms and phrases, relative to this file."""
    rows: Literal["episodes", "draws", "index"] | None = None
    """What has a row: each episode of infection, each blood culture (`"draws"`), or each index
    event. If it is not given, it is `"index"` where there is an `[index]`, and otherwise
    `"episodes"`. The moment of use for an episode or a draw is its culture."""
    rules: RuleSet = RuleSet()
    """The rule set that judges blood cultures: its name, or a table that changes it."""
    cultures: CultureSection | None = None
    """The microbiology export."""
    patients: PatientSection | None = None
    """The table of patients."""
    deaths: TimedSection | None = None
    """A table that lists only the dead. Of several dates, the earliest stands. An index event after
    the death is left out."""
    observation: ObservationSection | None = None
    """The periods of observation."""
    wards: WardSection | None = None
    """The stays on wards."""
    index: IndexSection | None = None
    """Who has a row, and from when."""
    outcome: OutcomeSection | None = None
    """What is predicted."""

    @classmethod
    def load(cls, content: dict[str, Any], source: str = "The cohort file") -> Self:
        """Check a cohort file's content, laid over the shipped mapping that it names.

        Args:
            content: The file's keys, as `tomllib` gives them.
            source: What to call the file in a message.

        Returns:
            The settings, ready for `extract`.
        """
        refuse_open_choices(content, source)
        return cls.checked(with_mapping(content, source), source)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.row_kind == "index" and not self.index:
            raise ValueError('rows = "index" needs an [index] table, such as of transplants.')
        if self.row_kind != "index" and (self.outcome or not self.cultures):
            raise ValueError(
                "say who has a row. Add [index], a table of events such as admissions or "
                "transplants; or, for rows of infections, [cultures] and no [outcome]."
            )
        outcome = self.outcome or OutcomeSection()
        for event in (*outcome.events, *outcome.competing):
            if query := event.query:
                self.check_query(query, "[outcome]")
            if event.test:
                self.check_test(event.test, "[outcome]")
            if event.infection and not self.cultures:
                raise ValueError("[outcome] has infection = true, which needs [cultures].")
        if self.index:
            if self.index.moment and (query := self.index.moment.query):
                self.check_query(query, "[index] moment")
            if self.index.horizon and (outcome.horizon or outcome.column):
                raise ValueError("[outcome] says how far ahead to look. Remove [index] horizon.")
            if outcome.until and not self.index.left:
                raise ValueError('until = "left" needs left = "COLUMN" under [index].')
        if "rules" in self.model_fields_set and self.rules != RuleSet() and not self.of_infection:
            raise ValueError(
                "rules judge blood cultures, and the outcome is not an infection. Remove them. "
                "min_age and early_death_hours can go under [index]."
            )
        return self

    def check_outcome(self) -> None:
        """Refuse a file that can give rows, but not their outcomes."""
        if not self.index or self.row_kind != "index" or self.predicted.column:
            return
        if not self.predicted.events:
            raise InputError(
                "The cohort file does not say what is to be predicted.",
                'Add [outcome], with column = "COLUMN" or events = [{ column = "COLUMN" }]. For '
                "bloodstream infection, add [cultures].",
                setting=Setting(("outcome",)),
            )
        if not self._has_end and not self.index.left:
            raise InputError(
                "The cohort file does not say when follow-up ends.",
                'Under [index], give last_seen = "COLUMN"; or left = "COLUMN" for a discharge; or '
                'study_end = "2024-12-31" if everyone alive was followed until then.',
                setting=Setting(("index", "last_seen")),
            )
        if any(event.death for event in self.predicted.events) and not self._has_deaths:
            raise InputError(
                "The outcome is death, but no table gives deaths.",
                'Add death = "COLUMN" under [index] or [patients].',
                setting=Setting(("index", "death")),
            )

    def check_without(self, heading: str) -> None:
        """Refuse to go on without [deaths] or [observation], if the outcome rests on it."""
        rest, outcome = self.model_copy(update={heading: None}), self.predicted
        if heading == "deaths":
            asked = any(event.death for event in (*outcome.events, *outcome.competing))
            lost, what = asked and not rest._has_deaths, "who died"
            mend = "Add it to the folder."
        else:
            lost = bool(self.index) and not (rest._has_end or outcome.column or outcome.until)
            what = "when follow-up ends"
            mend = 'Add it; or set study_end = "2024-12-31" under [index], or '
            mend += 'until = "left" under [outcome].'
        if lost:
            cause = f'The table "{self.files[heading].file}" is absent or empty'
            cause += f", so nothing says {what}."
            raise InputError(cause, mend, setting=Setting((heading, "file")))

    @property
    def _has_deaths(self) -> bool:
        return bool(self.deaths) or any(own and own.death for own in (self.index, self.patients))

    @property
    def knows_last_contact(self) -> bool:
        tables = (self.index, self.patients)
        return bool(self.observation) or any(own and own.last_seen for own in tables)

    @property
    def _has_end(self) -> bool:
        return self.knows_last_contact or bool(self.index and self.index.study_end)

    @property
    def predicted(self) -> OutcomeSection:
        """[outcome], with infection as its event if there are cultures and it names no other."""
        outcome = self.outcome or OutcomeSection()
        if outcome.column or outcome.events or not self.cultures:
            return outcome
        return outcome.model_copy(update={"events": (OutcomeEvent(infection=True),)})

    @property
    def of_infection(self) -> bool:
        """Whether blood cultures are judged, for the rows or for the outcome."""
        return any(event.infection for event in self.predicted.events)

    @property
    def outcome_name(self) -> str:
        """The column of a cohort of index events that says yes or no."""
        return "infection" if self.of_infection and len(self.predicted.events) == 1 else "outcome"

    @property
    def outcome_label(self) -> str:
        outcome = self.predicted
        named = " or ".join(event.column or event.words for event in outcome.events)
        label = outcome.label or outcome.column or named
        return label[:1].upper() + label[1:]

    @property
    def horizon(self) -> float | None:
        return self.predicted.horizon or (self.index.horizon if self.index else None)

    @property
    def ends_at_next(self) -> bool:
        """Whether the patient's next index event ends follow-up, as a retransplant does."""
        outcome = self.outcome or OutcomeSection()
        by_default = self.of_infection and not outcome.events
        return by_default or any(event.next for event in outcome.competing)

    @property
    def ends_at_leaving(self) -> bool:
        left = bool(self.index and self.index.left)
        return left and (bool(self.predicted.until) or not self._has_end)

    @property
    def min_age(self) -> float:
        return self._limit("min_age")

    @property
    def early_death_hours(self) -> float:
        return self._limit("early_death_hours")

    def _limit(self, key: str) -> float:
        """That of [index]; or else that of the rule set, if cultures are judged."""
        own: float | None = getattr(self.index, key, None) if self.row_kind == "index" else None
        return own if own is not None else getattr(self.rules, key) if self.of_infection else 0

    @property
    def moments(self) -> Moments | None:
        return self.index.moment if self.index and self.row_kind == "index" else None

    @property
    def moment_words(self) -> str:
        """When the model is used, such as "24 hours after admission"."""
        if not self.index or self.row_kind != "index":
            return "When the blood culture is drawn"
        event, moments = self.index.label or "the index event", self.moments
        if moments and moments.each:
            return f"At each of the {moments.each} after {event}"
        if not moments:
            return f"At {event}"
        *earlier, last = moments.after
        return f"{' and '.join(filter(None, [', '.join(earlier), last]))} after {event}"

    @property
    def row_kind(self) -> str:
        """What a row of the table is."""
        return self.rows or ("index" if self.index else "episodes")

    @property
    def labels(self) -> dict[str, str]:
        """The constant columns that end every output."""
        rules = {"rules": self.rules.label} if self.of_infection else {}
        return rules | ({"data": "simulated"} if self.simulated else {})

    @property
    def files(self) -> dict[str, ExportSection]:
        """The tables, by their heading."""
        named = {key: value for key, value in self if isinstance(value, TableSection)}
        return named | self.feature_files
