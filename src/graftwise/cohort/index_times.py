"""The rows of a study table. Each is a patient at an index time, such as that of a transplant."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics
from graftwise.tables.zones import DAY, NO_TIME, LocalClock

_NO_ZONES = LocalClock()


@dataclass(frozen=True)
class IndexTimes:
    """Events that each become a row, in order of patient and time, and the log of those left out.

    `events` has `patient`, as numbered by the register, `time`, and whatever else describes them.
    It has `age` if anything gives ages. An event keeps its label in the frame's index throughout.
    """

    events: pd.DataFrame
    log: CohortLog
    clock: LocalClock = _NO_ZONES

    @classmethod
    def from_events(
        cls,
        events: pd.DataFrame,
        name: str,
        demographics: Demographics,
        log: CohortLog,
        clock: LocalClock = _NO_ZONES,
    ) -> "IndexTimes":
        """Every event that has a patient and a time. `name` heads the flow of counts."""
        log.count("rows", name, len(events), always=True)
        index = cls(events.sort_values(["patient", "time"]), log, clock)
        unplaced = (index.patient < 0) | (index.time == NO_TIME)
        index = index.without(unplaced, "Without a patient or a time")
        if "age" in events:
            index = index.assign(stated_age=index.events["age"])
        return index.with_ages(demographics)

    def __len__(self) -> int:
        return len(self.events)

    @property
    def patient(self) -> Ints:
        return self.events["patient"].to_numpy(np.int64)

    @property
    def time(self) -> Ints:
        return self.events["time"].to_numpy(np.int64)

    @property
    def start(self) -> Ints:
        """Where follow-up starts."""
        return self.events.get("start", self.events["time"]).to_numpy(np.int64)

    @property
    def rows(self) -> Ints:
        """Each one's place among the events that were first given."""
        return np.asarray(self.events.get("row", self.events.index), np.int64)

    def assign(self, **columns: Any) -> "IndexTimes":
        return replace(self, events=self.events.assign(**columns))

    def with_ages(self, demographics: Demographics) -> "IndexTimes":
        """With each age as at the row's time, which may be years after its index event."""
        stated = self.events["stated_age"].to_numpy() if "stated_age" in self.events else None
        since = self.time - self.events.get("index_time", self.events["time"]).to_numpy(np.int64)
        years = since / (365.25 * DAY)
        ages = demographics.ages(self.patient, self.time, self.clock, stated, years)
        return self if ages is None else self.assign(age=ages)

    def without(self, excluded: Bools, reason: str) -> "IndexTimes":
        """The other rows. Those excluded are counted under `reason`."""
        self.log.count("rows", reason, excluded.sum())
        self.log.patients[reason] = len(np.unique(self.patient[excluded]))
        return replace(self, events=self.events[~excluded])

    def aged_at_least(self, years: float) -> "IndexTimes":
        """A patient of unknown age stays in."""
        if "age" not in self.events:
            return self
        return self.without(self.events["age"].to_numpy() < years, f"Under {years:g} years old")
