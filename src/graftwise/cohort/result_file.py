"""One table of results, long or wide, which may be too long to hold.

What a cell means can depend on the rest of its column. So the file is read once into codes, which
are kept on disk. Then its distinct texts are parsed, and the codes are read back as numbers.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.lookups import Lookup
from graftwise.cohort.parsers import NumberParser, Parser, TextParser, TimeParser, read_codes
from graftwise.cohort.patients import PatientRegister
from graftwise.cohort.sections.results import LabTest, MeasurementSection
from graftwise.cohort.sources import SourceFile, only_rows
from graftwise.cohort.times import Timestamps, known_at
from graftwise.errors import InputError, Setting, listing
from graftwise.tables import level_key
from graftwise.tables.cells import Cells
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import is_unit
from graftwise.tables.summaries import SIDES
from graftwise.tables.words import is_missing
from graftwise.tables.zones import NO_TIME

_NO_SIDE = 9  # of a sign that is not understood


class ResultBatch(NamedTuple):
    patient: Ints
    test: Ints
    collected: Timestamps
    known: Ints
    value: Floats
    side: Ints


class ResultFile:
    """The rows of the tests asked for, as codes on disk. A test may have several names.

    `test_of_name` has the test of each name that is used, and `units` each unit. `factors`, which
    the caller sets, has a row for each of those names and a column for each unit.
    """

    def __init__(
        self,
        source: SourceFile[MeasurementSection],
        asked: Mapping[str, LabTest],
        register: PatientRegister,
        lookup: Callable[[str | None], Lookup | None],
        codes_file: Path,
    ) -> None:
        self.source, self._keys, self._codes_file = source, list(asked), codes_file
        section = source.section
        self._numbers = _test_numbers(asked, source.heading.split(".", 1)[-1])
        self._lookup = lookup(section.lookup)
        self._values = NumberParser(*(section.value or ["a measurement"]))
        self._time = TimeParser(section.time, section.date)
        self._reported = TimeParser(section.reported) if section.reported else None
        self._sign = TextParser(section.sign) if section.sign else None
        patients, units = TextParser(section.patient), [TextParser(c) for c in section.unit]
        optional = {"reported": self._reported, "sign": self._sign}
        self._parsers: dict[str, Parser] = {"patient": patients, "time": self._time}
        self._parsers |= {key: parser for key, parser in optional.items() if parser}
        self._parsers |= {f"unit{place}": parser for place, parser in enumerate(units)}
        # A row as it is kept on disk, with no identifier.
        fields = [(key, parser.CODES) for key, parser in self._parsers.items()]
        self._codes = np.dtype([*fields, ("name", np.int32), ("value", NumberParser.CODES)])
        self.names: list[str] = []  # all that the file has, to suggest from
        with codes_file.open("wb") as file:
            for codes in self._wide() if section.columns else self._long():
                file.write(codes.data)
        source.settle([self._time, *filter(None, [self._reported])], [self._values])
        counts = patients.vocabulary.counts
        self._patients = register.match(source, patients.decode(np.arange(len(counts))), counts)
        self._list_units(units, lookup(section.unit_lookup))
        self._sides = np.array([SIDES[sign] for sign in self._values.signs], np.int8)
        self._stated_sides = self._read_signs()
        self.factors = np.full((len(self.test_of_name), len(self.units)), np.nan)

    def _encode(self, rows: Ints, cells: dict[str, Cells], name: Ints | int) -> np.ndarray:
        codes = np.empty(len(rows), self._codes)
        codes["name"], codes["value"] = name, self._values.encode(rows, cells)
        for key, parser in self._parsers.items():
            codes[key] = parser.encode(rows, cells)
        return codes

    def _wide(self) -> Iterator[np.ndarray]:
        """Each filled cell of a test's column becomes a row."""
        self.names = list(self.source.section.columns)
        self.test_of_name = np.array([self._numbers[level_key(name)] for name in self.names])
        parsers = self._parsers.values()
        for rows, cells in self.source.batches([*parsers, *map(TextParser, self.names)]):
            codes = np.empty(len(rows), self._codes)
            for key, parser in self._parsers.items():
                codes[key] = parser.encode(rows, cells)
            for name, column in enumerate(self.names):
                filled = np.flatnonzero(cells[column].filled)
                own, value = codes[filled], {self._values.columns[0]: cells[column].take(filled)}
                own["name"], own["value"] = name, self._values.encode(rows[filled], value)
                yield own

    def _long(self) -> Iterator[np.ndarray]:
        source, column = self.source, self.source.section.test or ""
        name_parser, tests = TextParser(column), np.zeros(0, np.int64)
        seen = name_parser.vocabulary
        looked_up: list[list[str]] = []
        for rows, cells in source.batches([name_parser, self._values, *self._parsers.values()]):
            name = name_parser.encode(rows, cells)
            new = seen.texts[len(tests) :].to_pylist()
            looked_up += self._lookup.names(new) if self._lookup else [[]] * len(new)
            found = map(self._test_of, new, looked_up[len(tests) :])
            tests = np.append(tests, np.fromiter(found, np.int64))
            asked = tests[name] >= 0
            code = (np.cumsum(tests >= 0) - 1)[name[asked]]
            yield self._encode(*only_rows(rows, cells, asked), code)
        texts, self.test_of_name = seen.texts.to_pylist(), tests[tests >= 0]
        for text, others, count, test in zip(texts, looked_up, seen.counts, tests, strict=False):
            read_as = self._keys[test] if test >= 0 else "not used"
            shown = f"{text} ({others[0]})" if others else text
            source.log.reading(source.heading, "test", shown, int(count), read_as)
        source.log.count(
            source.heading, "Tests not asked for", seen.counts[: len(tests)][tests < 0].sum()
        )
        commonest = np.argsort(-seen.counts[: len(tests)], kind="stable")
        self.names = [name for i in commonest for name in (*looked_up[i], texts[i]) if name]
        if not len(self.test_of_name):
            raise source.error(
                f'"{column}" holds none of the names under [tests].',
                f"List them as the file writes them, such as {listing(self.names)}.",
                column=column,
                setting=Setting(("tests",)),
            )
        self._refuse_shared_names(texts, looked_up)

    def _test_of(self, text: str, looked_up: list[str]) -> int:
        keys = (level_key(name) for name in (text, *looked_up))
        return next((self._numbers[key] for key in keys if key in self._numbers), -1)

    def _refuse_shared_names(self, texts: list[str], looked_up: list[list[str]]) -> None:
        """One name may cover tests that must not be pooled, such as glucose in blood and urine."""
        meanings: dict[str, dict[str, str]] = {}
        for text, names in zip(texts, looked_up, strict=False):
            for name in names if level_key(text) not in self._numbers else ():
                if level_key(name) in self._numbers:
                    meanings.setdefault(level_key(name), {})[level_key(text)] = name
        for key, numbers in meanings.items():
            if len(numbers) > 1:
                test = self._keys[self._numbers[key]]
                raise self.source.error(
                    f'"{next(iter(numbers.values()))}" is the name of {listing(sorted(numbers))}, '
                    "which may be different tests, such as of blood and of urine.",
                    f"Under [tests], give {test} the numbers that you mean, or leave the others "
                    f"out with exclude under [lookups.{self.source.section.lookup}].",
                    setting=Setting(("tests", test)),
                )

    def _list_units(self, parsers: list[TextParser], lookup: Lookup | None) -> None:
        """One list of the units that follow a number, that have columns, and that head one."""
        section = self.source.section
        columns = [parser.vocabulary.texts.to_pylist() for parser in parsers]
        if section.unit_lookup:
            # An unlisted number gives way to the next column, or else stands as an unknown unit.
            listed = lookup.names(columns[0]) if lookup else [[]] * len(columns[0])
            named = zip(columns[0], listed, strict=True)
            keep = len(columns) == 1
            columns[0] = [
                names[0] if names else text * (keep and text != "0") for text, names in named
            ]
        headed = [section.column_units.get(name) or _unit_in(name) for name in section.columns]
        lists = [self._values.units, *columns, headed]
        texts = ["" if not text or is_missing(text) else text for own in lists for text in own]
        places, self.units = pd.factorize(np.array(["", *texts], object))
        ends = np.cumsum([len(own) for own in lists])[:-1]
        self._unit_in_cell, *self._unit_in_column, self._unit_of_name = np.split(places[1:], ends)

    def _read_signs(self) -> Ints:
        """The side that each text of the column of signs gives."""
        if not self._sign:
            return np.zeros(0, np.int8)
        given = {level_key(text): sign for text, sign in self.source.section.signs.items()}
        seen, sides = self._sign.vocabulary, []
        for text, count in zip(seen.texts.to_pylist(), seen.counts.tolist(), strict=True):
            sign = given.get(level_key(text), tidy(text))
            plain = sign == "=" or level_key(sign) == "0" or is_missing(sign)
            sides.append(0 if plain else SIDES.get(sign, _NO_SIDE))
            if sides[-1] == _NO_SIDE:
                read_as = "result left out; list it under signs"
                self.source.log.reading(self.source.heading, "sign", text, count, read_as, True)
        return np.array(sides, np.int8)

    def _units(self, codes: np.ndarray) -> Ints:
        """A unit in the cell stands first."""
        unit = self._unit_in_cell[codes["value"]["text"]]
        for place, own in enumerate(self._unit_in_column):
            unit = np.where(unit > 0, unit, own[codes[f"unit{place}"]])
        if len(self._unit_of_name):
            unit = np.where(unit > 0, unit, self._unit_of_name[codes["name"]])
        return unit

    def counts(self) -> Ints:
        """How many values there are of each name in each unit, in the shape of `factors`."""
        counts = np.zeros(self.factors.size, np.int64)
        for codes in read_codes(self._codes_file, self._codes):
            pair = codes["name"].astype(np.int64) * len(self.units) + self._units(codes)
            filled = ~np.isnan(self._values.decode(codes["value"]))
            counts += np.bincount(pair[filled], minlength=len(counts))
        return counts.reshape(self.factors.shape)

    def usable(self, test: int | None = None) -> Iterator[ResultBatch]:
        """The results of one test; or of all, and then what became of each row is logged."""
        tally: Counter[str] = Counter()
        for codes in read_codes(self._codes_file, self._codes):
            own = codes if test is None else codes[self.test_of_name[codes["name"]] == test]
            yield self._usable(own, tally)
        for what, count in tally.items() if test is None else ():
            self.source.log.count(self.source.heading, what, count, always=what == "Usable results")

    def _usable(self, codes: np.ndarray, tally: Counter[str]) -> ResultBatch:
        patient, text = self._patients[codes["patient"]], codes["value"]["text"]
        collected = self.source.times(self._time, codes["time"])
        reported = self.source.times(self._reported, codes["reported"]) if self._reported else None
        value, side = self._values.decode(codes["value"]), self._sides[text]
        if self._sign:
            side = np.where(side != 0, side, self._stated_sides[codes["sign"]])
        factor = self.factors[codes["name"], self._units(codes)]
        keep: Bools = patient >= 0
        for reason, unusable in {
            "Time blank or unreadable": collected.time == NO_TIME,
            "Report time unreadable": reported.unreadable if reported else False,
            "Value unreadable": self._values.is_unreadable[text] | (side == _NO_SIDE),
            "Value blank": np.isnan(value),
            "In a unit to ignore": np.isnan(factor),
        }.items():
            tally[reason] += int(np.count_nonzero(keep & unusable))
            keep &= np.logical_not(unusable)
        tally["Usable results"] += int(np.count_nonzero(keep))
        for what, marked in {
            "given as a bound, and kept as one": side != 0,
            "with a date but no time, not used on that day": collected.date_only,
            "without a report time": reported.time == NO_TIME if reported else False,
        }.items():
            tally[f"Usable results {what}"] += int(np.count_nonzero(keep & marked))
        value = np.where(factor == 1, value, (value * factor).round(10))
        test, known = self.test_of_name[codes["name"]], known_at(collected, reported)
        own = np.flatnonzero(keep)
        return ResultBatch(
            patient[own], test[own], collected.take(own), known[own], value[own], side[own]
        )


def _unit_in(heading: str) -> str:
    """The unit of "Creatinine (mg/dL)"."""
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]\s*$", heading)
    return found[1].strip() if found and is_unit(found[1].strip()) else ""


def _test_numbers(asked: Mapping[str, LabTest], table: str) -> dict[str, int]:
    """The number of the test that each name in this table belongs to."""
    numbers: dict[str, int] = {}
    for number, (key, test) in enumerate(asked.items()):
        for name in test.names if test.table in (None, table) else ():
            if numbers.setdefault(level_key(name), number) != number:
                cause = f'[tests] gives "{name}" to {key} and to another.'
                raise InputError(cause, "Keep one.", setting=Setting(("tests", key)))
    return numbers
