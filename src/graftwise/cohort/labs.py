"""Stream the laboratory file into the engine: once to learn its texts, and once as numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graftwise._types import Bools, Ints
from graftwise.cohort.bounds import Bounds, sides
from graftwise.cohort.coding import NEVER, Numbers, Stamps, Times, Vocabulary
from graftwise.cohort.people import Register
from graftwise.cohort.settings import Labs, Test
from graftwise.cohort.sources import Source, taken
from graftwise.cohort.units import known_analyte, settle_units
from graftwise.cohort.windows import Results
from graftwise.errors import InputError, listing
from graftwise.tables import level_key
from graftwise.tables.numerals import is_unit
from graftwise.tables.words import is_missing

Codes = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    """A test that the file has. `place` is its number in the engine."""

    key: str
    place: int
    label: str
    measures: str | None  # the analyte
    analyte: str | None  # the same, if its unit is one that the analyte has
    unit: str | None
    results: int
    converted: int


def known_at(taken: Stamps, reported: Stamps | None) -> Ints:
    """When a result could first be seen. A date without a time may mean the end of that day."""
    if reported is None:
        return taken.latest
    return np.where(reported.time == NEVER, taken.latest, np.maximum(taken.time, reported.latest))


class LabFile:
    def __init__(self, source: Source, own: Labs, tests: Mapping[str, Test], scratch: Path) -> None:
        self.source, self.own, self.tests = source, own, tests
        self._spill = scratch / "labs.arrow"  # codes alone: it holds no identifier
        self._patients, self._names, self._units = Vocabulary(), Vocabulary(), Vocabulary()
        self._time, self._values = Times(own.time), Numbers(own.value[0])
        self._reported = Times(own.reported) if own.reported else None
        self._places: dict[str, int] = {}
        for place, (key, test) in enumerate(tests.items()):
            for name in test.names:
                if self._places.setdefault(level_key(name), place) != place:
                    raise InputError(f'[tests] gives "{name}" to {key} and to another. Keep one.')
        self._test_of = np.zeros(0, np.int64)
        self.bounds = Bounds()

    def load(self, register: Register, wanted: Bools, results: Results) -> list[Measured]:
        """Hand `results` every usable result of the `wanted` patients."""
        self._encode()
        self.source.settle([self._time, *filter(None, [self._reported])], [self._values])
        patients = register.find(self._patients.texts.to_pylist())
        register.match(self.source, patients, self._patients.counts)
        # A unit in the cell stands over the one in the column of units.
        in_column = ["" if is_missing(text) else text for text in self._units.texts.to_pylist()]
        spelt, units = pd.factorize(np.array([*in_column, *self._values.read.units], object))
        by_column, by_cell = spelt[: len(in_column)], spelt[len(in_column) :]

        def pairs(codes: Codes) -> Ints:
            cell = by_cell[codes["text"]]
            unit = np.where(cell > 0, cell, by_column[codes["unit"]])
            return codes["name"].astype(np.int64) * len(units) + unit

        seen: Counter[int] = Counter()
        for codes in self._spilt():
            filled = ~np.isnan(self._values.decode(codes["text"], codes["sure"]))
            seen.update(pd.Series(pairs(codes)[filled]).value_counts().to_dict())
        measured, factors = self._convert(seen, list(units))

        tally: Counter[str] = Counter()
        self.tested = np.zeros(len(register), bool)
        for codes in self._spilt():
            patient = patients[codes["patient"]]
            time, told = self._time.decode(codes["day"], codes["clock"]), None
            if self._reported:
                told = self._reported.decode(codes["told_day"], codes["told_clock"])
            value = self._values.decode(codes["text"], codes["sure"])
            factor = factors.reindex(pairs(codes)).to_numpy()
            keep, signs = patient >= 0, self._values.read.signs[codes["text"]]
            for what, out in {
                "Time blank or unreadable": time.time == NEVER,
                "Report time unreadable": told.unreadable if told else False,
                "Value unreadable": self._values.read.unreadable[codes["text"]],
                "Value blank": np.isnan(value),
                "In a unit to ignore": np.isnan(factor),
            }.items():
                tally[what] += int((keep & out).sum())
                keep &= np.logical_not(out)
            tally["Usable results"] += int(keep.sum())
            for what, marked in {
                "given as a bound, and kept as one": signs != "",
                "with a date but no time, not used on that day": time.dated,
                "without a report time": told.time == NEVER if told else False,
            }.items():
                tally[f"Usable results {what}"] += int((keep & marked).sum())
            self.tested[patient[keep]] = True
            keep[keep] = wanted[patient[keep]]
            value = np.where(factor == 1, value, (value * factor).round(10))
            test, known = self._test_of[codes["name"][keep]], known_at(time, told)[keep]
            value = self.bounds.marked(value[keep], signs[keep])
            results.add(patient[keep], test, time.time[keep], known, value, sides(signs[keep]))
        for what, count in tally.items():
            self.source.ledger.count("labs", what, count, always=what == "Usable results")
        return measured

    def _encode(self) -> None:
        own, writer = self.own, None
        names = (own.patient, own.test, own.time, own.date, own.reported, own.unit, *own.value)
        with pa.OSFile(str(self._spill), "wb") as file:
            for rows, cells in self.source.batches(names):
                name = self._names.encode(cells[own.test], rows)
                new = self._names.texts[len(self._test_of) :].to_pylist()
                places = [self._places.get(level_key(text), -1) for text in new]
                self._test_of = np.append(self._test_of, np.array(places, np.int64))
                mapped = self._test_of[name] >= 0
                rows, cells = taken(rows, cells, mapped)
                codes = {"name": name[mapped], "unit": np.zeros(len(rows), np.int32)}
                codes["patient"] = self._patients.encode(cells[own.patient], rows)
                if own.unit:
                    codes["unit"] = self._units.encode(cells[own.unit], rows)
                date = cells[own.date] if own.date else None
                codes["day"], codes["clock"] = self._time.encode(rows, cells[own.time], date)
                if self._reported:
                    told = self._reported.encode(rows, cells[self._reported.name])
                    codes["told_day"], codes["told_clock"] = told
                values = [cells[column] for column in own.value]
                codes["text"], codes["sure"] = self._values.encode(rows, values)
                narrow = {k: v if k == "sure" else v.astype(np.int32) for k, v in codes.items()}
                batch = pa.record_batch(narrow)
                writer = writer or pa.ipc.new_stream(file, batch.schema)
                writer.write_batch(batch)
        keys, ledger = list(self.tests), self.source.ledger
        listed = zip(self._names.texts.to_pylist(), self._names.counts, self._test_of, strict=True)
        for text, count, place in listed:
            ledger.name("labs", "test", text, int(count), keys[place] if place >= 0 else "not used")
        ledger.count("labs", "Tests not asked for", self._names.counts[self._test_of < 0].sum())
        if not self._patients.counts.sum():
            commonest = self._names.texts.take(np.argsort(-self._names.counts)[:-1]).to_pylist()
            raise InputError(
                f'{self.source.path.name}: "{own.test}" holds none of the names under [tests]. '
                f"List them as the file writes them, such as {listing(commonest)}."
            )

    def _spilt(self) -> Iterator[Codes]:
        with pa.OSFile(str(self._spill)) as file:
            for batch in pa.ipc.open_stream(file):
                yield {name: batch[name].to_numpy() for name in batch.schema.names}

    def _convert(self, seen: Counter[int], units: list[str]) -> tuple[list[Measured], pd.Series]:
        """The tests that have results, and the factor for each pair of name and unit."""
        counts: list[dict[tuple[int, str], int]] = [{} for _ in self.tests]
        for pair, count in sorted(seen.items()):
            name, unit = divmod(pair, len(units))
            counts[self._test_of[name]][name, units[unit]] = count
        measured, factors, ledger = [], {}, self.source.ledger
        places = {unit: place for place, unit in enumerate(units)}
        for place, ((key, test), own) in enumerate(zip(self.tests.items(), counts, strict=True)):
            if not own:
                continue
            with self.source.naming():
                found = settle_units(key, test, own)
            for (name, text), factor in found.factors.items():
                factors[name * len(units) + places[text]] = factor
                read_as = (
                    "ignored" if np.isnan(factor) else f"× {factor:g} to {found.unit or 'itself'}"
                )
                ledger.name("labs", f"unit of {key}", text, own[name, text], read_as)
            used = {k: n for k, n in own.items() if not np.isnan(found.factors[k])}
            converted = sum(n for k, n in used.items() if found.factors[k] != 1)
            known = known_analyte(key, test)
            label = test.label or (known.label if known else key)
            ledger.warn(
                found.assumed, f"{label} results without a unit", "They took the test's own."
            )
            ours = known and found.unit and known.unit_named(found.unit)
            # A cell that is no unit is raw text, which stays out of what is sent on.
            shown = found.unit if ours or test.unit or is_unit(found.unit or "") else None
            analyte = known.key if known and (ours or not found.unit) else None
            total = sum(used.values())
            measured.append(
                Measured(
                    key,
                    place,
                    label,
                    known.key if known else None,
                    analyte,
                    shown,
                    total,
                    converted,
                )
            )
        if absent := [key for key, own in zip(self.tests, counts, strict=True) if not own]:
            ledger.warnings.append(f"The laboratory file has no results for {listing(absent, 20)}.")
        return measured, pd.Series(factors, dtype=float)
