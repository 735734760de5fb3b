"""Every donor beside every candidate. Pair `d * candidates + c` is donor d with candidate c."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints, Texts
from graftwise._words import name_key
from graftwise.errors import FileWords, InputError, Message, Setting, concerning
from graftwise.formulas import Formula, parse, with_span
from graftwise.matching.reading.people_file import Bounded, PeopleFile
from graftwise.matching.reading.published_scores import (
    SCORE_LABELS,
    column_for,
    in_either_file,
    published_score,
)
from graftwise.matching.settings import SETTINGS
from graftwise.scores import SCORES, Input
from graftwise.tables import ColumnRecord, Table, read_column
from graftwise.tables.bounds import Span
from graftwise.tables.levels import as_texts


class PersonColumn(NamedTuple):
    """A column of one of the two files."""

    file: PeopleFile
    name: str


class Pairs:
    """Gives the columns of either file, and the settings' formulas, with a row for each pair."""

    def __init__(
        self, donors: PeopleFile, waiting: PeopleFile, formulas: Mapping[str, str]
    ) -> None:
        self.donors, self.waiting, self.size = donors, waiting, len(donors) * len(waiting)
        with concerning("pair"):
            self.formulas = {n: parse(text, f'[pair] "{n}"') for n, text in formulas.items()}

    def rows(self, file: PeopleFile) -> Ints:
        """Each pair's row in one of the files."""
        return np.divmod(np.arange(self.size), len(self.waiting))[0 if file.of_donors else 1]

    def column(self, source: PersonColumn) -> Bounded:
        values, span = source.file.bounded(source.name)
        rows = self.rows(source.file)
        return Bounded(values.take(rows).reset_index(drop=True), span and span.take(rows))

    def either(self, name: str) -> PersonColumn | None:
        """A variable of the pair, from whichever file has it."""
        found = [
            PersonColumn(file, own)
            for file in (self.waiting, self.donors)
            if (own := file.find(name) or file.find(f"expected_{name}"))
        ]
        if len(found) > 1:
            raise InputError(
                f'Both files have "{name}".',
                Message(
                    FileWords("Keep one, or combine them in the ", "Keep one of them."),
                    SETTINGS,
                    FileWords(f' file, under [pair], as in {name} = "donor_{name} + {name}".'),
                ),
                column=name,
                setting=Setting(("pair", name)),
            )
        return found[0] if found else None

    def inputs(self, formula: Formula) -> Iterator[tuple[str, PersonColumn]]:
        """A name is the waiting list's, unless it starts with donor or only the donor has it."""
        for name in formula.columns:
            donors = name_key(name).startswith("donor") or not self.waiting.find(name)
            file = self.donors if donors and self.donors.find(name) else self.waiting
            file.used.add(own := file.require(name, formula.source))
            yield name, PersonColumn(file, own)

    @cached_property
    def computed(self) -> dict[str, Bounded]:
        """The values of the settings' formulas."""
        found = {}
        for name, formula in self.formulas.items():
            sources = dict(self.inputs(formula))
            inputs = {own: self.column(source) for own, source in sources.items()}
            frame = pd.DataFrame({n: own.values for n, own in inputs.items()}, range(self.size))
            spans = {n: own.span for n, own in inputs.items() if own.span}
            coded = {n: own for n, s in sources.items() if (own := s.file.table.coded.get(s.name))}
            found[name] = Bounded(*with_span(formula, frame, False, spans, coded))
        return found

    def table(self, sources: Mapping[str, PersonColumn | Bounded]) -> Table:
        """These columns under new names, as if they had been read from one file of pairs."""
        columns, records, written = {}, {}, {}
        for name, source in sources.items():
            if isinstance(source, Bounded):
                columns[name], record = read_column(source.values)
                records[name] = replace(record, span=source.span)
            else:
                columns[name], records[name] = self.column(source).values, self._record(source)
            written[name] = partial(self._as_written, source)
        frame = pd.DataFrame(columns, range(self.size))
        return Table(frame, np.arange(1, self.size + 1), records, written=written)

    def _record(self, source: PersonColumn) -> ColumnRecord:
        record, rows = source.file.table.records[source.name], self.rows(source.file)
        cells = {cell.position: cell for cell in record.unreadable}
        spread = np.flatnonzero(np.isin(rows, list(cells))).tolist()
        unreadable = tuple(replace(cells[rows[pair]], position=pair) for pair in spread)
        return replace(record, unreadable=unreadable, span=record.span and record.span.take(rows))

    def _as_written(self, source: PersonColumn | Bounded) -> list[str]:
        if isinstance(source, PersonColumn):
            return source.file.table.text(source.name).take(self.rows(source.file)).tolist()
        texts = as_texts(source.values)
        if span := source.span:
            for row in np.flatnonzero(span.wide).tolist():
                texts[row] = f"{span.low[row]:g} to {span.high[row]:g}"
        return texts

    def of_candidates(self, ranges: Floats) -> Bounded:
        """For each pair, from the `PeopleFile.ranges` of the waiting list."""
        values, *ends = ranges[:, self.rows(self.waiting)]
        span = Span(*ends)
        return Bounded(pd.Series(values), span if span.wide.any() else None)

    def published(self, age: Floats, meld: Floats) -> dict[str, tuple[Bounded, Texts]]:
        """Each score that the files have the columns for, with why it is missing where it is."""
        known = {n: (n, self.of_candidates(own)) for n, own in (("age", age), ("meld", meld))}
        scores = {}
        for name in SCORE_LABELS:
            inputs = SCORES[name].inputs
            found = [known.get(item.name) or self._input(item) for item in inputs]
            if all(own or item.optional for item, own in zip(inputs, found, strict=True)):
                given = {keyword: self._read(own) for keyword, own in filter(None, found)}
                scores[name] = published_score(name, given)
        return scores

    def _read(self, source: PersonColumn | Bounded) -> Bounded:
        if isinstance(source, Bounded):
            return source
        source.file.used.add(source.name)
        return self.column(source)

    def _input(self, item: Input) -> tuple[str, PersonColumn | Bounded] | None:
        if keyword := next((k for k in item.keywords if k in self.formulas), None):
            return keyword, self.computed[keyword]
        for file in (self.waiting, self.donors):
            if found := column_for(item, file):
                if in_either_file(item):
                    self.either(found[0])  # refuses one that both files have
                return found[0], PersonColumn(file, found[1])
        return None
