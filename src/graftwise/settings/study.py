"""Everything that defines a study: the content of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import FileWords
from graftwise.prepare.preparation import Preparation
from graftwise.privacy import FEWEST
from graftwise.settings.catalogue import DEFAULT_MODELS, JOINT_MODELS
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.data import DataSettings
from graftwise.settings.edits import CardEdit, in_rounds
from graftwise.settings.groups import GroupSettings
from graftwise.settings.models import ModelSettings
from graftwise.settings.outcome import FollowUpSettings, WholeOutcome
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.stats.censoring import Method

START_FROM = ("models", "score", "start_from")
REPEATED_UP_TO = 2000  # rows; above it, one repeat is as precise as five are below


Seed = Annotated[int, Field(ge=0, lt=2**32)]
SmallestGroup = Annotated[int, Field(ge=FEWEST)]  # fewer patients are not named or counted


class UseSettings(Record):
    """For whom and when the model is meant. These words are printed on the card and the calculator,
    and in the report. They do not change which patients are analysed.
    """

    population: str | None = None
    """The patients for whom it is meant, such as `"adults after a first liver transplant"`."""
    moment: str | None = None
    """When it is to be used, such as `"the end of the operation"`."""
    horizon: str | None = None
    """The time within which the event is counted, such as `"30 days"`. An outcome with a follow-up
    time supplies this itself.
    """


class ValidationSettings(Record):
    """How the models are cross-validated. A patient's rows are always held out together."""

    folds: int = Field(5, ge=2, le=20)
    """The number of parts into which the patients are split. Each part is held out in turn."""
    repeats: int | None = Field(None, ge=1, le=100)
    """How many times the patients are split afresh. By default it is 5 for up to 2,000 rows, and 1
    for more.
    """
    censoring: Method = "predictors"
    """What the weights for censoring may depend on. With `"predictors"`, a censored patient is
    stood in for by patients like them, wherever the predictors show who was censored. With
    `"kaplan-meier"`, the weights depend on time alone.
    """

    def repeats_for(self, rows: int) -> int:
        return self.repeats or (5 if rows <= REPEATED_UP_TO else 1)


class Settings(Record):
    """A study file is a TOML file that says everything about one study.

    Only `[outcome]` is needed, with the table's `file` under `[data]`. A key that is not known is
    an error.

    ```toml
    title = "Death within 90 days"

    [data]
    file = "cohort.xlsx"
    patient = "mrn"
    drop = ["discharge_date"]

    [filters]
    "Adults" = "age >= 18"

    [derived]
    bmi = "weight / (height / 100) ^ 2"

    [outcome]
    time = "days"
    event = "status == 1"
    competing = "status == 2"
    horizon = 90

    [beat]
    MELD = "meld"

    [columns]
    bili = { label = "Bilirubin", unit = "µmol/L", direction = "up" }
    ascites = { levels = { 0 = "none", 1 = "slight", 2 = "moderate" } }
    ```
    """

    format: Format = FORMAT
    """The version of this file's format. Graftwise writes it, and opens every earlier one."""
    title: str | None = None
    """The title of the report, the card and the calculator."""
    recipe: str | None = None
    """A published study to follow: `"transplant-infection"`, `"massive-bleeding"`, `"candidemia"`
    or `"graft-survival"`. A recipe is itself a study file, and whatever this file sets overrules
    it.
    """
    seed: Seed = 0
    """The seed of every random choice. The same table, settings and seed give the same results,
    whatever the order of the rows or the number of workers.
    """
    effort: Literal["default", "paper"] = "default"
    """How long the models search. With `"paper"`, each runs the much longer search of its paper,
    and the comparators are tuned over wider grids.
    """
    suppress_below: SmallestGroup = FEWEST
    """The fewest patients that a shareable file may describe as a group. Smaller groups are pooled
    or hidden. This does not change the model, whose levels and limits always rest on at least 5
    patients.
    """
    data: DataSettings = DataSettings()
    """Where the table is, how to read it, and what role its columns have."""
    outcome: WholeOutcome
    """What is to be predicted."""
    follow_up: FollowUpSettings | None = None
    """A further time to an event, which is described but not predicted."""
    use: UseSettings = UseSettings()
    """For whom and when the model is meant, in words."""
    derived: dict[str, str] = Field(default_factory=dict)
    """New columns, each as `name = "formula"`. They are made in order, so one may use an earlier
    one. A model stores the formula of a derived predictor, and `predict` then takes either the
    column or its inputs.
    """
    filters: dict[str, str] = Field(default_factory=dict)
    """Who is in the study, each as `"label" = "condition"`. A row stays if every condition holds.
    The flow diagram counts, under the label, the rows that fail a condition and those for which it
    is blank.
    """
    beat: dict[str, str] = Field(default_factory=dict)
    """Existing scores to compare the model with, each as `label = "formula"`. Higher values must
    mean higher risk, so write `"-gcs"` for a score that falls. A category needs its `levels` listed
    from the lowest risk. Each score is judged on the same splits as the models, in the rows that
    have it.
    """
    prepare: Preparation = Preparation()
    """How predictors are screened, and how their blanks are treated."""
    models: ModelSettings = Field(ModelSettings(), validate_default=True)
    """Which models are fitted, and which one is delivered."""
    validation: ValidationSettings = ValidationSettings()
    """How the models are cross-validated."""
    threshold: ThresholdPolicy = YOUDEN
    """How the risk that counts as a positive result is chosen."""
    groups: GroupSettings = GroupSettings()
    """Your own risk groups."""
    analyses: dict[str, Any] = Field(default_factory=dict)
    """The further parts of the report. Write `KEY = true` or `KEY = false` to turn one on or off,
    or give its options in a table `[analyses.KEY]`.
    """
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)
    """What you know of each column, under the column's name."""
    edits: Annotated[list[CardEdit], AfterValidator(in_rounds)] = Field(default_factory=list)
    """Changes that are made to the card once it has been found."""

    @field_validator("models")
    @classmethod
    def _usual_comparators(cls, asked: ModelSettings, info: ValidationInfo) -> ModelSettings:
        """They follow the outcome. `run` stays unset, so that they follow a change of it too."""
        outcome = info.data.get("outcome")
        if "run" in asked.model_fields_set or not outcome:
            return asked
        usual = ("score", *JOINT_MODELS[outcome.joint]) if outcome.joint else DEFAULT_MODELS
        content: dict[str, Any] = asked.model_dump() | {"run": usual}
        return ModelSettings.model_construct(set(asked.model_fields_set), **content)

    @model_validator(mode="after")
    def _whole_moments(self) -> Self:
        if self.outcome.time_from == "index" and not (self.data.moment and self.outcome.time):
            raise ValueError(
                FileWords(
                    "time_from needs a time under [outcome], and the column of each row's moment, "
                    'as moment = "..." under [data].',
                    "follow-up from the start needs a time, and the column of each row's moment.",
                )
            )
        if self.data.moment and self.data.rows not in (None, "all"):
            raise ValueError(
                FileWords(
                    "under [data], moment makes every row count. Remove it, or rows.",
                    "a score at each moment uses every row, and not only a patient's first.",
                )
            )
        if self.data.moment and self.data.summarises:
            raise ValueError(
                FileWords(
                    "under [data], moment makes every row count, and take and until make one row a "
                    "patient. Remove one or the other.",
                    "a score at each moment uses every row, so the rows cannot also be summarised.",
                )
            )
        if self.data.moment and self.follow_up:
            raise ValueError(
                FileWords(
                    "[follow_up] cannot go with a moment, since it would count a patient again at "
                    "each. Describe it in a study of the first moment.",
                    "further survival cannot be described for a score at each moment, since it "
                    "would count a patient again at each.",
                )
            )
        return self

    def options(self, key: str) -> dict[str, Any]:
        """The table `[analyses.KEY]`, as it was written."""
        asked = self.analyses.get(key)
        return asked if isinstance(asked, dict) else {}

    def column(self, name: str) -> ColumnSettings:
        own = self.columns.get(name) or ColumnSettings()
        is_moment = name == self.data.moment  # which is known, and is no leak or identifier
        return own.model_copy(update={"known_at_prediction": True}) if is_moment else own

    def missing_words(self, name: str) -> tuple[str, ...]:
        """What stands for a blank in a column: its own words, and the table's that are no level."""
        own = self.column(name)
        return (*own.missing, *(word for word in self.data.missing if not own.is_level(word)))

    def scores_blank(self, name: str) -> bool:
        """Whether models may learn from this column's being blank."""
        own = self.column(name).blank
        return own == "scored" if own else self.prepare.scores_blank(name)

    def updated(self, changes: dict[str, Any], source: str = "The options") -> "Settings":
        """A copy with nested `changes` laid over it."""
        return Settings.checked(merged(self.model_dump(exclude_unset=True), changes), source)


def section(content: dict[str, Any], key: str) -> dict[str, Any]:
    """A table of settings not yet checked. Empty if it is absent, or the check will refuse it."""
    found = content.get(key)
    return found if isinstance(found, dict) else {}


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, section by section. None changes nothing."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            table = merged(section(base, key), value)
            if table or not value:
                result[key] = table
        elif value is not None:
            result[key] = value
    return result
