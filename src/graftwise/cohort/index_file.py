"""Who has a row, and from when: the table of index events, its filters, and its own columns."""

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.sections.index import IndexSection
from graftwise.cohort.sections.outcome import OutcomeSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.times import Timestamps, require_days
from graftwise.errors import InputError, Setting, concerning, listing
from graftwise.formulas import holds, parse
from graftwise.tables import ColumnOptions, read_column
from graftwise.tables.levels import match_level
from graftwise.tables.zones import DAY, NEVER, NO_TIME


class IndexFile:
    """A table of index events, such as transplants. It also holds any columns of the `outcome`."""

    def __init__(
        self, source: SourceFile[IndexSection], outcome: OutcomeSection, follow: bool
    ) -> None:
        self.source, section = source, source.section
        self._filters = {}
        for label, text in section.filters.items():
            with concerning("index", "filters", label):
                self._filters[label] = parse(text, f'The filter "{label}"')
        tested = (name for formula in self._filters.values() for name in formula.columns)
        cells = [*section.keep, *tested, *([outcome.column] if outcome.column and follow else [])]
        timed = [one.column for one in (*outcome.events, *outcome.competing) if one.column]
        ends = {"death": section.death, "last_seen": section.last_seen, "left": section.left}
        self._table = source.load(
            texts={"patient": section.patient} | {f"column {name}": name for name in cells},
            times={"time": section.time} | ends | {f"column {name}": name for name in timed},
            years={"age": section.age},
            date=section.date,
            dates={"left": section.left_date},
        )
        self.patients = self._table.texts["patient"]
        self._later = {*ends.values(), *timed, outcome.column}

    def events(
        self, register: PatientRegister, demographics: Demographics, strict: bool = True
    ) -> IndexTimes:
        """The events that pass the filters. With `strict`, a level that no row has is a slip.

        `after` is the latest that an event's time may mean. `next` and `next_after` are the same
        two of the patient's next event, whether or not that passes the filters.
        """
        table, log = self._table, self.source.log
        patient, start = register.numbers(self.patients), table.times["time"]
        for key in table.times:
            self.source.refuse_unreadable(table, key, patient >= 0)
        events = pd.DataFrame({"patient": patient, "time": start.time, "after": start.latest})
        events = events.assign(**table.years)
        index = IndexTimes.from_events(events, "Index events", demographics, log, self.source.clock)
        then = "its laboratory results are not used"
        if self.source.section.moment:
            then = "their moments are counted from then"
        log.warn(
            start.date_only.sum(),
            "Index events with a date but no time",
            f"They are placed at the start of that day, so {then}.",
        )
        once = index.events.drop_duplicates(["patient", "time"])
        later = once.groupby("patient")[["time", "after"]].shift(-1, fill_value=NEVER)
        later = later.iloc[np.cumsum(~index.events.duplicated(["patient", "time"])) - 1]
        index = index.assign(next=later["time"].to_numpy(), next_after=later["after"].to_numpy())
        index = self._filtered(index, strict)
        if self.source.section.twice == "longest":
            left = self.times("left", index)
            ends = np.where(left.time == NO_TIME, NEVER, left.latest) if left else 0
            longest_first = index.events.assign(end=ends).sort_values(
                "end", ascending=False, kind="stable"
            )
            shorter = longest_first.duplicated(["patient", "time"]).reindex(index.events.index)
            index = index.without(
                shorter.to_numpy(), "Began together with one that lasted as long or longer"
            )
        twice = index.events.duplicated(["patient", "time"], keep="last").to_numpy()
        self.refuse(index, twice, "time", "the patient has this index event twice.", "Remove one.")
        return index

    def _filtered(self, index: IndexTimes, strict: bool) -> IndexTimes:
        for label, formula in self._filters.items():
            frame = pd.DataFrame(
                {name: self._typed(name) for name in formula.columns}, range(len(self.patients))
            )
            with concerning("index", "filters", label):
                passed = pd.Series(holds(formula, frame, strict))
            index = index.without(passed[index.rows].to_numpy() == 0, f'Not "{label}"')
            index = index.without(passed[index.rows].isna().to_numpy(), f'Blank for "{label}"')
            if later := [name for name in formula.columns if name in self._later]:
                index.log.warnings.append(
                    f'The filter "{label}" uses {listing(later)}, which is not known at the '
                    "moment of use. Nobody could tell then whether the model is for a patient."
                )
        return index

    def _typed(self, name: str, kind: str | None = None) -> pd.Series:
        texts = pd.Series(self._table.texts[f"column {name}"], name=name).astype(str)
        with self.source.naming():
            options = self.source.options.for_column(name).model_copy(update={"type": kind})
            return read_column(texts, options)[0]

    def times(self, key: str, index: IndexTimes) -> Timestamps | None:
        """Each row's "death", "left", "last_seen" or "column NAME", if the table has that."""
        own = self._table.times.get(key)
        return own.take(index.rows) if own else None

    def answers(self, index: IndexTimes, column: str, event: str | None) -> np.ndarray:
        """Yes where the column has the value `event`, which need not be said if it is yes or 1."""
        read = self._typed(column, "category")
        levels = [str(level) for level in read.dropna().unique()]
        found = match_level(event or "yes", levels)
        plain = all(match_level(level, ["no", "yes"]) for level in levels)
        if not (plain and event is None) and (found is None or event is None):
            lacks = f'no "{event}"' if event else "more than yes and no"
            raise self.source.error(
                f'the outcome "{column}" holds {lacks}.',
                f"Under [outcome], set event to the one of {listing(levels)} that means yes.",
                column=column,
                setting=Setting(("outcome", "event")),
            )
        answers = np.where(read.astype(str) == found, "yes", "no").astype(object)
        return np.where(read.isna(), np.array(None), answers)[index.rows]

    def with_kept_columns(self, index: IndexTimes, columns: pd.DataFrame) -> pd.DataFrame:
        """`columns`, which describe the rows, and then those that `keep` names."""
        for name in self.source.section.keep:
            if name in columns:
                cause = f'[index] keeps "{name}", which the table has already.'
                raise InputError(
                    cause, "Rename it.", column=name, setting=self.source.setting("keep")
                )
            kept = np.asarray(self._table.texts[f"column {name}"])[index.rows]
            columns = columns.assign(**{name: kept})
        return columns

    def refuse(self, index: IndexTimes, wrong: Bools, key: str, cause: str, mend: str) -> None:
        if wrong.any():
            row = self._table.rows[index.rows[wrong.argmax()]]
            cause = f"row {row}: {cause} Such rows: {wrong.sum():,}."
            raise self.source.error(cause, mend, column=self._table.columns.get(key), row=row)

    def study_end(self) -> int:
        """The last moment of the study's last day."""
        section = self.source.section
        if not section.study_end:
            return NEVER
        options = ColumnOptions(type="date", date_order=section.date_order)
        end = read_column(pd.Series([section.study_end], name="study_end"), options)[0].iloc[0]
        if pd.isna(end):
            cause = f'[index]: study_end = "{section.study_end}" is no date.'
            raise InputError(cause, 'Write "2024-12-31".', setting=self.source.setting("study_end"))
        require_days(self.source.clock, "study_end needs it.")
        last = np.array([end.date()], "datetime64[us]").view(np.int64) + DAY - 1
        return int(self.source.clock.instants(last, late=True)[0])
