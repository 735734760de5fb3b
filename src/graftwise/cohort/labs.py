"""The results of all tests, from every table that has some, each test in one unit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from graftwise._types import Ints
from graftwise.cohort.codes import near_names
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.log import CohortLog
from graftwise.cohort.result_file import ResultBatch, ResultFile
from graftwise.cohort.sections.results import LabTest
from graftwise.cohort.sources import ahead
from graftwise.cohort.times import Timestamps
from graftwise.cohort.units import FoundTest, convert_units
from graftwise.cohort.windows import Database, TimedValues
from graftwise.errors import InputError, Setting, listing
from graftwise.tables.summaries import SIDES, Results


class TimedRows(NamedTuple):
    """Events in no order. `known` is when each could first be seen."""

    patient: Ints
    times: Timestamps
    known: Ints


class LabResults:
    """`tests` are those that have results. A test's number is its place among those `asked`."""

    def __init__(
        self, files: Sequence[ResultFile], asked: Mapping[str, LabTest], log: CohortLog
    ) -> None:
        self._files, self._asked, self._log = files, asked, log
        self.tests: list[FoundTest] = []
        counts = [file.counts() for file in files]
        for number, (key, test) in enumerate(asked.items()):
            if found := self._convert_units(number, key, test, counts):
                self.tests.append(found)
        present = {test.key for test in self.tests}
        if absent := [key for key in asked if key not in present]:
            where = "The laboratory file has" if len(files) == 1 else "The tables of results have"
            log.warnings.append(f"{where} no results for {listing(absent, 20)}.")
        for key in absent:
            if near := self._near(key):
                log.private_notes.append(f"No result is of {key}. {near}")

    def _near(self, key: str) -> str:
        names = [name for file in self._files for name in file.names]
        near = near_names(self._asked[key].names, names)
        return f"The nearest names in the files are {listing(near)}." if near else ""

    def _convert_units(
        self, number: int, key: str, test: LabTest, counts: list[Ints]
    ) -> FoundTest | None:
        """Set the files' factors for one test, unless it has no results."""
        places, own = [], {}
        for order, (file, count) in enumerate(zip(self._files, counts, strict=True)):
            for name, unit in np.argwhere((count > 0) & (file.test_of_name == number)[:, None]):
                places.append((file, name, unit))
                own[int(name) * len(counts) + order, file.units[unit]] = int(count[name, unit])
        if not own:
            return None
        source = places[0][0].source
        with source.naming():
            found, factors = convert_units(key, number, test, own, self._log, source.heading)
        for (file, name, unit), pair in zip(places, own, strict=True):
            file.factors[name, unit] = factors[pair]
        return found

    def _usable(self, test: int | None = None) -> Iterator[ResultBatch]:
        for file in self._files:
            yield from file.usable(test)

    def for_rows(self, index: IndexTimes, database: Database, patients: int) -> TimedValues:
        """The results of the patients who have a row, in the database."""
        values = TimedValues(database, index, len(self._asked))
        wanted, tested = (
            np.bincount(index.patient, minlength=patients) > 0,
            np.zeros(patients, bool),
        )
        for patient, test, collected, known, value, side in ahead(self._usable()):
            tested[patient] = True
            own = np.flatnonzero(wanted[patient])
            time = collected.time[own]
            values.add(patient[own], test[own], time, known[own], value[own], side[own])
        self._log.warn(
            (wanted & ~tested).sum(),
            "Patients of the table with no usable laboratory result at any time",
            "If that is many, check that the files use the same identifiers and period.",
        )
        return values

    def beyond(self, key: str, above: float | None, below: float | None) -> TimedRows:
        """The results of a test that are surely over `above` or under `below`, in its own unit.

        A result that a later report corrected does not count, and nor does >1 for a limit of 2.
        """
        test = next((test for test in self.tests if test.key == key and test.results), None)
        if not test:
            mend = self._near(key) or "List its names as the file writes them."
            cause = f"There are no results for {key}, so nobody could be seen to pass its limit."
            raise InputError(cause, mend, setting=Setting(("tests", key)))
        parts = [
            (b.patient, b.known, b.value, b.side, *b.collected) for b in self._usable(test.number)
        ]
        patient, known, value, side, *times = map(np.concatenate, zip(*parts, strict=True))
        collected = Timestamps(*times)
        order = np.lexsort((collected.time, patient))
        by_patient = Results(patient, collected.time, known, value, side).take(order)
        own = order[by_patient.standing()]
        value, side, passed = value[own], side[own], np.zeros(len(own), bool)
        if above is not None:
            passed |= (side >= 0) & ((value > above) | ((value == above) & (side == SIDES[">"])))
        if below is not None:
            passed |= (side <= 0) & ((value < below) | ((value == below) & (side == SIDES["<"])))
        own = own[passed]
        return TimedRows(patient[own], collected.take(own), known[own])
