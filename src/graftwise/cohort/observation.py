"""The periods in which a patient's events would have been recorded, such as spells of insurance."""

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.patients import PatientRegister
from graftwise.cohort.sections.tables import ObservationSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.times import Timestamps
from graftwise.tables.zones import NO_TIME


class Observation:
    """Periods that overlap or touch are one. Nothing is known of the gap between two others."""

    def __init__(self, source: SourceFile[ObservationSection], register: PatientRegister) -> None:
        section = source.section
        loaded = source.load(
            {"patient": section.patient}, {"start": section.start, "end": section.end}
        )
        patient = register.match(source, loaded.texts["patient"])
        for key in loaded.times:
            source.refuse_unreadable(loaded, key, patient >= 0)
        start, self._ends = loaded.times["start"].time, loaded.times["end"]
        blank = (start == NO_TIME) | (self._ends.time == NO_TIME)
        if (bad := (blank | (self._ends.latest < start)) & (patient >= 0)).any():
            row = loaded.rows[bad][0]
            cause = f"row {row}: a period needs a start and then an end. Such rows: {bad.sum():,}."
            raise source.error(cause, "Correct them.", row=row)
        rows = pd.DataFrame({"patient": patient, "start": start, "end": self._ends.latest})
        rows = rows[patient >= 0].sort_values(["patient", "start"])
        reach = rows.groupby("patient")["end"].cummax()
        before = reach.groupby(rows["patient"]).shift(fill_value=NO_TIME)
        periods = rows.groupby((rows["start"] > before + 1).cumsum())
        self._periods = periods.first().assign(last=periods["end"].idxmax()).sort_values("start")

    def holding(self, index: IndexTimes) -> IndexTimes:
        """The events that lie in a period, with its end as `observed` and `observed_by`."""
        ends = self._until(index.patient, index.time)
        index = index.assign(observed=np.maximum(ends.time, index.time), observed_by=ends.latest)
        return index.without(ends.time == NO_TIME, "In no period of observation")

    def _until(self, patient: Ints, time: Ints) -> Timestamps:
        """The end of the period that holds each of these times, or NO_TIME if none does."""
        asked = pd.DataFrame({"patient": patient, "start": time}, dtype=np.int64)
        asked = asked.sort_values("start")
        periods = self._periods[["patient", "start", "last"]].astype(np.int64)
        found = pd.merge_asof(asked, periods, on="start", by="patient")
        places = np.empty(len(asked), np.int64)
        places[asked.index] = found["last"].fillna(-1)
        ended = self._ends.or_blank(places).latest < time
        return self._ends.or_blank(np.where(ended, -1, places))
