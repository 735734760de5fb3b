"""Every donor beside every candidate. Pair `d * candidates + c` is donor d with candidate c."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.errors import InputError
from graftwise.formulas import Formula, parse, with_span
from graftwise.matching.evidence.donor_or_recipient import is_cold_time
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet
from graftwise.matching.reading.published_scores import (
    SHOWN,
    Ranged,
    column_for,
    in_either_file,
    published_score,
)
from graftwise.scores import SCORES, Input
from graftwise.tables import ColumnRecord, Table, read_column
from graftwise.tables.bounds import Span
from graftwise.tables.levels import as_texts


class Source(NamedTuple):
    sheet: Sheet
    name: str


class Pairs:
    def __init__(self, donors: Sheet, waiting: Sheet, formulas: Mapping[str, str]) -> None:
        self.donors, self.waiting, self.size = donors, waiting, len(donors) * len(waiting)
        self.formulas = {n: parse(text, f'[pair] "{n}"') for n, text in formulas.items()}

    def rows(self, sheet: Sheet) -> Ints:
        """Each pair's row in one of the files."""
        return np.divmod(np.arange(self.size), len(self.waiting))[0 if sheet.of_donors else 1]

    def column(self, source: Source) -> Ranged:
        table, rows = source.sheet.table, self.rows(source.sheet)
        values, span = table.frame[source.name].take(rows), table.spans.get(source.name)
        return Ranged(values.reset_index(drop=True), span and span.take(rows))

    def either(self, name: str) -> Source | None:
        """A variable of the pair, from whichever file has it."""
        found = [
            Source(sheet, own)
            for sheet in (self.waiting, self.donors)
            if (own := sheet.find(name) or sheet.find(f"expected_{name}"))
        ]
        if len(found) > 1:
            raise InputError(
                f'Both files have "{name}". Keep one, or combine them in the --settings file, '
                f'under [pair], as in {name} = "donor_{name} + {name}".'
            )
        return found[0] if found else None

    def inputs(self, formula: Formula) -> Iterator[tuple[str, Source]]:
        """A name is the waiting list's, unless it starts with donor or only the donor has it."""
        for name in formula.columns:
            donors = name_key(name).startswith("donor") or not self.waiting.find(name)
            sheet = self.donors if donors and self.donors.find(name) else self.waiting
            sheet.used.add(own := sheet.require(name, formula.source))
            yield name, Source(sheet, own)

    @cached_property
    def computed(self) -> dict[str, Ranged]:
        """The values of the settings' formulas."""
        found = {}
        for name, formula in self.formulas.items():
            inputs = {own: self.column(source) for own, source in self.inputs(formula)}
            frame = pd.DataFrame({n: own.values for n, own in inputs.items()}, range(self.size))
            spans = {n: own.span for n, own in inputs.items() if own.span}
            found[name] = Ranged(*with_span(formula, frame, False, spans))
        return found

    def table(self, sources: Mapping[str, Source | Ranged]) -> Table:
        """These columns under new names, as if they had been read from one file of pairs."""
        parts = {name: self._part(source) for name, source in sources.items()}
        columns, records, written = ({n: p[i] for n, p in parts.items()} for i in range(3))
        frame = pd.DataFrame(columns, range(self.size))
        return Table(frame, np.arange(1, self.size + 1), records, written=written)  # type: ignore[arg-type]

    def _part(self, source: Source | Ranged) -> tuple[pd.Series, ColumnRecord, Any]:
        if isinstance(source, Ranged):
            values, record = read_column(source.values)
            return values, replace(record, span=source.span), lambda: _as_written(source)
        table, rows = source.sheet.table, self.rows(source.sheet)
        record = table.records[source.name]
        cells = {cell.position: cell for cell in record.unreadable}
        spread = np.flatnonzero(np.isin(rows, list(cells))).tolist()
        unreadable = tuple(replace(cells[rows[pair]], position=pair) for pair in spread)
        return (
            self.column(source).values,
            replace(record, unreadable=unreadable, span=record.span and record.span.take(rows)),
            lambda: table.text(source.name).to_numpy(object)[rows].tolist(),
        )

    def of_candidates(self, ranges: Floats) -> Ranged:
        """For each pair, from the `Sheet.ranges` of the waiting list."""
        values, *ends = ranges[:, self.rows(self.waiting)]
        span = Span(*ends)
        return Ranged(pd.Series(values), span if span.wide.any() else None)

    def published(self, age: Floats, meld: Floats) -> dict[str, tuple[Ranged, Texts]]:
        """Each score that the files have the columns for, with why it is missing where it is."""
        known = {n: (n, self.of_candidates(own)) for n, own in (("age", age), ("meld", meld))}
        scores = {}
        for name in SHOWN:
            inputs = SCORES[name].inputs
            found = [known.get(item.name) or self._input(item) for item in inputs]
            if all(own or item.optional for item, own in zip(inputs, found, strict=True)):
                given = {keyword: self._read(own) for keyword, own in filter(None, found)}
                scores[name] = published_score(name, given)
        return scores

    def _read(self, source: Source | Ranged) -> Ranged:
        if isinstance(source, Ranged):
            return source
        source.sheet.used.add(source.name)
        return self.column(source)

    def _input(self, item: Input) -> tuple[str, Source | Ranged] | None:
        if keyword := next((k for k in item.keywords if k in self.formulas), None):
            return keyword, self.computed[keyword]
        for sheet in (self.waiting, self.donors):
            if found := column_for(item, sheet):
                if in_either_file(item):
                    self.either(found[0])  # refuses one that both files have
                return found[0], Source(sheet, found[1])
        return None

    def check_reusable(self, name: str, source: Source) -> None:
        """But for expected cold time, one file's value cannot stand for several pairs."""
        others = self.waiting if source.sheet.of_donors else self.donors
        if len(others) > 1 and not is_cold_time(name):
            raise InputError(
                f'"{name}" depends on both donor and recipient, so {source.sheet.title} cannot '
                "give it for every pair. Give its formula in the --settings file, under [pair], "
                "or give it in the waiting list for one donor at a time."
            )


def _as_written(column: Ranged) -> list[str]:
    texts = as_texts(column.values)
    if span := column.span:
        for row in np.flatnonzero(span.wide).tolist():
            texts[row] = f"{span.low[row]:g} to {span.high[row]:g}"
    return texts
