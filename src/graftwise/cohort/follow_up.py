"""How long each index event is followed, and whether an outcome comes in that time.

Follow-up ends at death, at the patient's next index event, or at censoring. It adds four columns to
the index events. An outcome counts if it is later than `after` and no later than `until`. Time at
risk runs to `end`, whose cause is `status`. `after` and `until` differ from the index time and
`end` where a date has no time of day.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.sections import IndexSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.times import require_days
from graftwise.errors import InputError
from graftwise.tables import ColumnOptions, read_column
from graftwise.tables.zones import DAY, HOUR, NEVER, NO_TIME

DEATH, NEXT_EVENT, CENSORED = "death", "next index event", "censored"


class IndexFile:
    """A table of index events, such as transplants, with what it says of their follow-up."""

    def __init__(self, source: SourceFile[IndexSection]) -> None:
        self.source, section = source, source.section
        self._table = source.load(
            texts={"patient": section.patient} | {f"keep {name}": name for name in section.keep},
            times={"time": section.time, "death": section.death, "last_seen": section.last_seen},
            years={"age": section.age},
            date=section.date,
        )
        self.patients = self._table.texts["patient"]

    def follow(self, register: PatientRegister, demographics: Demographics) -> IndexTimes:
        """The events up to the study's end, each with its period of follow-up."""
        table, log = self._table, self.source.log
        patient, start = register.numbers(self.patients), table.times["time"]
        for key in table.times:
            self.source.refuse_unreadable(table, key, patient >= 0)
        events = pd.DataFrame({"patient": patient, "time": start.time, "after": start.latest})
        events = events.assign(**table.years)
        index = IndexTimes.from_events(events, "Index events", demographics, log, self.source.clock)
        log.warn(
            start.date_only.sum(),
            "Index events with a date but no time",
            "They are placed at the start of that day, so its laboratory results are not used.",
        )
        study_end = self._study_end()
        index = self._with_ends(index, demographics, study_end)
        return index.without(index.time > study_end, "After the study's end")

    def with_kept_columns(self, columns: pd.DataFrame) -> pd.DataFrame:
        """`columns`, which describe some of the events, and then those that `keep` names."""
        for name in self.source.section.keep:
            if name in ("patient", "origin", *columns):
                cause = f'[index] keeps "{name}", which the table has already.'
                raise InputError(
                    cause, "Rename it.", column=name, setting=self.source.setting("keep")
                )
            kept = np.asarray(self._table.texts[f"keep {name}"])[columns.index]
            columns = columns.assign(**{name: kept})
        return columns

    def _with_ends(self, index: IndexTimes, demographics: Demographics, close: int) -> IndexTimes:
        """Add `until`, `end` and `status`. Everyone is censored by the study's `close`."""
        by_patient = index.events.groupby("patient")
        following = by_patient["time"].shift(-1, fill_value=NEVER).to_numpy()
        twice = "the patient has this index event twice."
        self._refuse(index, following == index.time, "time", twice, "Remove one.")
        death, dead_by = self._ending("death", index, demographics)
        seen, seen_by = self._ending("last_seen", index, demographics)
        # A death or a later event shows that the patient was followed until then.
        lost = (death == NEVER) & (following == NEVER)
        censored = np.minimum(np.where(lost, seen, NEVER), close)
        censored_by = np.minimum(np.where(lost, seen_by, NEVER), close)
        until = np.min([dead_by, following, censored_by], axis=0)
        first = [(dead_by == until) & (until != NEVER), (following == until) & (until != NEVER)]
        status = np.select(first, [DEATH, NEXT_EVENT], CENSORED)
        end = np.select(first, [death, following], censored)
        # What counts as before the next event belongs to this one.
        next_after = by_patient["after"].shift(-1, fill_value=NEVER)
        until = np.where(status == NEXT_EVENT, next_after, until)
        return replace(index, events=index.events.assign(until=until, end=end, status=status))

    def _ending(self, key: str, index: IndexTimes, demographics: Demographics) -> tuple[Ints, Ints]:
        """A time as written, and the latest that it may mean. The event's own row stands first."""
        time = latest = np.full(len(index), NEVER)
        own = self._table.times.get(key)
        in_row = own.take(index.events.index.to_numpy()) if own else None
        for given in filter(None, (demographics.times(key, index.patient), in_row)):
            time = np.where(given.time == NO_TIME, time, given.time)
            latest = np.where(given.time == NO_TIME, latest, given.latest)
        cause = f"{key} is before the index event."
        self._refuse(index, latest < index.time, key, cause, "Correct one of the dates.")
        return np.maximum(time, index.time), latest

    def _refuse(self, index: IndexTimes, wrong: Bools, key: str, cause: str, mend: str) -> None:
        if wrong.any():
            row = self._table.rows[index.events.index[wrong.argmax()]]
            cause = f"row {row}: {cause} Such rows: {wrong.sum():,}."
            raise self.source.error(cause, mend, column=self._table.columns.get(key), row=row)

    def _study_end(self) -> int:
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


def without_early_deaths(index: IndexTimes, hours: float) -> IndexTimes:
    """Leave out those who died within `hours` of the index event, unless that is 0."""
    died = (index.events["status"] == DEATH).to_numpy()
    early = index.clock.since(index.time, index.events["end"].to_numpy()) <= hours * HOUR
    return index.without(died & early & (hours > 0), f"Died within {hours:g} h")


def first_times(index: IndexTimes, events: pd.DataFrame) -> Ints:
    """For each row, when the first of `events` came during its follow-up, or else NEVER.

    `events` has `patient` and `time`, in any order.
    """
    periods = index.events[["patient", "after"]].reset_index(drop=True).sort_values("after")
    events = events[["patient", "time"]].astype(np.int64).sort_values("time")
    found = pd.merge_asof(
        periods,
        events.assign(first=events["time"].astype("Int64")),  # a float would round the time
        left_on="after",
        right_on="time",
        by="patient",
        direction="forward",
        allow_exact_matches=False,
    )
    first = found["first"].set_axis(periods.index).sort_index().to_numpy(np.int64, na_value=NEVER)
    return np.where(first <= index.events["until"], first, NEVER)


def time_to_event(index: IndexTimes, name: str, first: Ints, horizon: float | None) -> pd.DataFrame:
    """The outcome of each row, given its `first_times`.

    `status` and `days` say what came first, and when. The column `name` says whether the outcome
    came within any `horizon` in days, and is blank for a patient who was censored sooner.
    """
    happened = first != NEVER
    end = index.events["end"].mask(happened, first)
    days = pd.Series(index.clock.since(index.time, end.to_numpy()) / DAY, end.index)
    days = days.where(end != NEVER)
    status = index.events["status"].mask(happened, name).where(days.notna())
    unknown = days.isna()
    index.log.warn(
        unknown.sum(), "Index events with no end of follow-up", "Their outcome is blank."
    )
    if horizon:
        unknown |= (status == CENSORED) & (days < horizon)
        happened = happened & (days <= horizon)
    answer = pd.Series(np.where(happened, "yes", "no"), days.index).mask(unknown)
    days = np.ceil(days * 1e4 - 1e-7) / 1e4 + 0.0  # up, so as not to cross a horizon
    return pd.DataFrame({name: answer, "status": status, "days": days})
