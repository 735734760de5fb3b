"""Laboratory results, from a file that may be too long to hold, into the database.

What a cell means can depend on the rest of its column. So the file is read once into codes, which
are kept on disk. Then its distinct texts are parsed, and the codes are read back as numbers.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.feature_sections import LabTest, MeasurementSection
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.parsers import NumberParser, Parser, TextParser, TimeParser
from graftwise.cohort.patients import PatientRegister
from graftwise.cohort.sources import SourceFile, only_rows
from graftwise.cohort.times import Timestamps, known_at
from graftwise.cohort.units import FoundTest, convert_units
from graftwise.cohort.windows import SIDES, Database, TimedValues
from graftwise.errors import InputError, Setting, listing
from graftwise.tables import level_key
from graftwise.tables.words import is_missing
from graftwise.tables.zones import NO_TIME

# A row as it is kept on disk, with no identifier.
_CODES = np.dtype(
    [
        ("patient", np.int32),
        ("name", np.int32),
        ("unit", np.int32),
        ("time", TimeParser.CODES),
        ("reported", TimeParser.CODES),
        ("value", NumberParser.CODES),
    ]
)
_ROWS_AT_ONCE = 250_000


class LabResults(NamedTuple):
    tests: list[FoundTest]
    values: TimedValues


def read_labs(
    source: SourceFile[MeasurementSection],
    asked: Mapping[str, LabTest],
    register: PatientRegister,
    index: IndexTimes,
    database: Database,
) -> LabResults:
    """Every usable result of the `asked` tests, for the patients who have a row."""
    file = _LabFile(source, asked, database.folder / "labs.codes")
    counts = file.patients.vocabulary.counts
    patients = register.match(source, file.patients.decode(np.arange(len(counts))), counts)
    tests, factors = file.convert_units()
    values = TimedValues(database, index, len(asked))
    wanted = np.bincount(index.patient, minlength=len(register)) > 0
    tested = file.insert(values, patients, wanted, factors)
    source.log.warn(
        (wanted & ~tested).sum(),
        "Patients of the table with no usable laboratory result at any time",
        "If that is many, check that the files use the same identifiers and period.",
    )
    return LabResults(tests, values)


class _LabFile:
    """The rows of the tests asked for, as codes on disk. A test may have several names."""

    def __init__(
        self, source: SourceFile[MeasurementSection], asked: Mapping[str, LabTest], codes_file: Path
    ) -> None:
        self.source, self.asked, self.codes_file = source, asked, codes_file
        section = source.section
        self.patients, self.values = TextParser(section.patient), NumberParser(*section.value)
        self.unit = TextParser(section.unit[0]) if section.unit else None
        self.time = TimeParser(section.time, section.date)
        self.reported = TimeParser(section.reported) if section.reported else None
        self.test_of_name = self._write_codes()
        source.settle([self.time, *filter(None, [self.reported])], [self.values])
        # One list of the units that stand in their own column and those that follow a number.
        in_column = self.unit.vocabulary.texts.to_pylist() if self.unit else [""]
        in_column = ["" if is_missing(text) else text for text in in_column]
        places, self.units = pd.factorize(np.array([*in_column, *self.values.units], object))
        self._unit_in_column, self._unit_in_cell = np.split(places, [len(in_column)])

    def _write_codes(self) -> Ints:
        """Gives the test of each name that was asked for, in the order of their codes."""
        source, numbers = self.source, _test_numbers(self.asked)
        parsers: dict[str, Parser] = {"patient": self.patients, "time": self.time}
        optional = {"unit": self.unit, "reported": self.reported}
        parsers |= {key: parser for key, parser in optional.items() if parser}
        parsers["value"] = self.values
        name_parser, tests = TextParser(source.section.test), np.zeros(0, np.int64)
        names = name_parser.vocabulary
        with self.codes_file.open("wb") as file:
            for rows, cells in source.batches([name_parser, *parsers.values()]):
                name = name_parser.encode(rows, cells)
                new = [numbers.get(level_key(t), -1) for t in names.texts[len(tests) :].to_pylist()]
                tests = np.append(tests, np.array(new, np.int64))
                asked = tests[name] >= 0
                rows, cells = only_rows(rows, cells, asked)
                codes = np.zeros(len(rows), _CODES)
                codes["name"] = (np.cumsum(tests >= 0) - 1)[name[asked]]
                for key, parser in parsers.items():
                    codes[key] = parser.encode(rows, cells)
                file.write(codes.data)
        keys = list(self.asked)
        for text, count, test in zip(names.texts.to_pylist(), names.counts, tests, strict=True):
            read_as = keys[test] if test >= 0 else "not used"
            source.log.reading("labs", "test", text, int(count), read_as)
        source.log.count("labs", "Tests not asked for", names.counts[tests < 0].sum())
        if not names.counts[tests >= 0].sum():
            commonest = names.texts.take(np.argsort(-names.counts)[:-1]).to_pylist()
            raise source.error(
                f'"{source.section.test}" holds none of the names under [tests].',
                f"List them as the file writes them, such as {listing(commonest)}.",
                column=source.section.test,
                setting=Setting(("tests",)),
            )
        return tests[tests >= 0]

    def _read_codes(self) -> Iterator[tuple[np.ndarray, Floats, Ints]]:
        """Batches of codes, with each row's number and unit. A unit in the cell stands first."""
        with self.codes_file.open("rb") as file:
            while len(codes := np.fromfile(file, _CODES, _ROWS_AT_ONCE)):
                in_cell = self._unit_in_cell[codes["value"]["text"]]
                unit = np.where(in_cell > 0, in_cell, self._unit_in_column[codes["unit"]])
                yield codes, self.values.decode(codes["value"]), unit

    def _times(self, parser: TimeParser, codes: np.ndarray) -> Timestamps:
        return self.source.placed(parser.decode(codes), parser.columns[0])

    def convert_units(self) -> tuple[list[FoundTest], Floats]:
        """The tests that have results, and the factor for each name and unit."""
        counts = np.zeros((len(self.test_of_name), len(self.units)), np.int64)
        for codes, value, unit in self._read_codes():
            np.add.at(counts, (codes["name"], unit), np.where(np.isnan(value), 0, 1))
        found, absent, factors = [], [], np.full(counts.shape, np.nan)
        for number, (key, test) in enumerate(self.asked.items()):
            names, units = np.nonzero((counts > 0) & (self.test_of_name == number)[:, None])
            if not len(names):
                absent.append(key)
                continue
            own = {
                (int(n), self.units[u]): int(counts[n, u])
                for n, u in zip(names, units, strict=True)
            }
            with self.source.naming():
                converted, own_factors = convert_units(key, number, test, own, self.source.log)
            found.append(converted)
            factors[names, units] = [own_factors[pair] for pair in own]
        if absent:
            warning = f"The laboratory file has no results for {listing(absent, 20)}."
            self.source.log.warnings.append(warning)
        return found, factors

    def insert(self, values: TimedValues, patients: Ints, wanted: Bools, factors: Floats) -> Bools:
        """Add the usable results of the `wanted` patients. Gives which patients have any."""
        tally: Counter[str] = Counter()
        tested = np.zeros(len(wanted), bool)
        sides = np.array([SIDES[sign] for sign in self.values.signs], np.int8)
        for codes, value, unit in self._read_codes():
            patient, text = patients[codes["patient"]], codes["value"]["text"]
            collected = self._times(self.time, codes["time"])
            reported = self._times(self.reported, codes["reported"]) if self.reported else None
            factor, side = factors[codes["name"], unit], sides[text]
            keep = patient >= 0
            for reason, unusable in {
                "Time blank or unreadable": collected.time == NO_TIME,
                "Report time unreadable": reported.unreadable if reported else False,
                "Value unreadable": self.values.is_unreadable[text],
                "Value blank": np.isnan(value),
                "In a unit to ignore": np.isnan(factor),
            }.items():
                tally[reason] += int((keep & unusable).sum())
                keep &= np.logical_not(unusable)
            tally["Usable results"] += int(keep.sum())
            for what, marked in {
                "given as a bound, and kept as one": side != 0,
                "with a date but no time, not used on that day": collected.date_only,
                "without a report time": reported.time == NO_TIME if reported else False,
            }.items():
                tally[f"Usable results {what}"] += int((keep & marked).sum())
            tested[patient[keep]] = True
            keep[keep] = wanted[patient[keep]]
            value = np.where(factor == 1, value, (value * factor).round(10))
            values.add(
                patient=patient[keep],
                test=self.test_of_name[codes["name"][keep]],
                time=collected.time[keep],
                known=known_at(collected, reported)[keep],
                value=value[keep],
                side=side[keep],
            )
        for what, count in tally.items():
            self.source.log.count("labs", what, count, always=what == "Usable results")
        return tested


def _test_numbers(asked: Mapping[str, LabTest]) -> dict[str, int]:
    """The number of the test that each name in the file belongs to."""
    numbers: dict[str, int] = {}
    for number, (key, test) in enumerate(asked.items()):
        for name in test.names:
            if numbers.setdefault(level_key(name), number) != number:
                cause = f'[tests] gives "{name}" to {key} and to another.'
                raise InputError(cause, "Keep one.", setting=Setting(("tests", key)))
    return numbers
