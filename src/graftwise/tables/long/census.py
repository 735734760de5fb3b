"""Type each piece of a long table as if it were read whole.

What "1,234" or "88 µmol/L" means depends on the rest of its column. So a first pass counts each
column's distinct texts, and every piece is then read beside that count.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.tables.cells import Cells
from graftwise.tables.column import type_column
from graftwise.tables.draft import Context
from graftwise.tables.grid import Column, Notes
from graftwise.tables.long.pieces import Misquoted, Piece, pieces
from graftwise.tables.records import ColumnRecord, Table
from graftwise.tables.settings import ReadOptions

DISTINCT = 100_000  # texts of one kind; past that, neighbours are counted together
_VALUES = 1_000_000  # stand for a column


@dataclass(frozen=True, eq=False)
class _Counted(Cells):
    """Cells whose counts are the whole file's."""

    in_file: Any = None

    @cached_property
    def counts(self) -> Ints:
        return self.in_file


@dataclass(frozen=True)
class _Census:
    """A column's distinct texts, in order of the row where each first stands."""

    cells: _Counted
    rows: Ints

    @classmethod
    def of(cls, cells: Cells, rows: Ints) -> "_Census":
        first = np.full(len(cells.texts), rows[-1])
        np.minimum.at(first, cells.codes, rows)
        return cls._picked(cells, np.flatnonzero(cells.counts), cells.counts, first)

    @classmethod
    def _picked(cls, cells: Cells, texts: Ints, counts: Ints, first: Ints) -> "_Census":
        texts = texts[np.argsort(first[texts])]
        codes, stored = np.arange(len(texts), dtype=np.int32), _stored(cells)[texts]
        return cls(_Counted(codes, cells.texts.take(texts), stored, counts[texts]), first[texts])

    def beside(self, cells: Cells) -> _Counted:
        """These rows, among all the texts that were counted and any of their own that were not."""
        import pyarrow as pa
        import pyarrow.compute as pc

        known = self.cells
        place = np.array(pc.index_in(cells.texts, known.texts).fill_null(-1))
        new = np.flatnonzero(place < 0)
        place[new] = len(known.texts) + np.arange(len(new))
        texts = pa.concat_arrays([known.texts, cells.texts.take(new)])
        stored = np.append(_stored(known), _stored(cells)[new])
        return _Counted(place[cells.codes], texts, stored, np.r_[known.counts, cells.counts[new]])

    def plus(self, later: "_Census") -> "_Census":
        both, before = self.beside(later.cells), len(self.rows)
        counts, seen = both.counts.copy(), both.codes < before
        np.add.at(counts, both.codes[seen], later.cells.counts[seen])
        first, kept = np.append(self.rows, later.rows[~seen]), np.arange(len(counts))
        if len(counts) > 2 * DISTINCT:
            kept = _thinned(both, counts)
        return self._picked(both, kept, counts, first)


def _stored(cells: Cells) -> Any:
    return np.zeros(len(cells.texts), bool) if cells.stored is None else cells.stored


def _thinned(cells: Cells, counts: Ints) -> Ints:
    """The texts to keep, which take on their neighbours' `counts`. A rare kind is kept whole."""
    values, marks, _ = cells.scan
    kinds, kept = np.where(np.isnan(values), -1, marks.astype(np.int64)), []
    for kind in np.unique(kinds):
        own = np.flatnonzero(kinds == kind)
        own = own[np.argsort(values[own], kind="stable")]
        starts = np.arange(0, len(own), -(-len(own) // DISTINCT))
        counts[own[starts]] = np.add.reduceat(counts[own], starts)
        kept.append(own[starts])
    return np.concatenate(kept)


class LongTable:
    """Opening reads the whole file once, so that any fault in it is found before work begins.

    The columns in `options.only` are typed. The rest are kept as written.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._options = path, options
        try:
            self._count(strict=True)
        except Misquoted:
            self._count(strict=False)

    def _count(self, strict: bool) -> None:
        self.notes, self._strict, self._separator = Notes(), strict, None
        self._census: dict[str, _Census] = {}
        self._first: dict[str, Column] = {}  # each column, from the first piece that has it
        for piece in pieces(self._path, self._options, self.notes, strict):
            self._separator = piece.separator
            for name, column in piece.columns.items():
                self._first.setdefault(name, column)
                if name in (self._options.only or ()):
                    own, before = _Census.of(column.cells(), piece.rows), self._census.get(name)
                    self._census[name] = before.plus(own) if before else own

    @property
    def names(self) -> list[str]:
        return list(self._first)

    def _voters(self) -> Iterator[Cells]:
        for name, column in self._first.items():
            if isinstance(column.source, Cells) or column.source.dtype.kind == "O":
                yield self._census[name].cells if name in self._census else column.cells()

    def _typed(self, name: str, cells: Cells, context: Context) -> tuple[Any, ColumnRecord]:
        unit = self._first[name].unit
        array, record = type_column(cells, name, self._options.for_column(name, unit), context)
        return array, replace(record, unit=record.unit or unit)

    def numbers(self) -> Iterator[tuple[str, Floats, str | None]]:
        """Each column of numbers: its name, its values or an even sample of them, and its unit."""
        for name, census in self._census.items():
            context = Context(census.rows, self._voters, self._separator)
            values, record = self._typed(name, census.cells, context)
            if record.type == "number":
                order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
                ends = census.cells.counts[order].cumsum()
                total = int(ends.max(initial=0))
                places = np.arange(0, total, total // _VALUES + 1)
                yield name, values[order[ends.searchsorted(places, "right")]], record.unit

    def __iter__(self) -> Iterator[tuple[Table, list[Cells]]]:
        """Each piece as a table, whose frame has the typed columns alone; and all its cells."""
        context = Context(np.zeros(0, np.int64), self._voters, self._separator)
        for piece in pieces(self._path, self._options, Notes(), self._strict):
            context.rows, arrays = piece.rows, {}
            cells = {name: _cells(piece, name) for name in self._first}
            records = dict.fromkeys(cells, ColumnRecord("text"))
            for name, census in self._census.items():
                arrays[name], records[name] = self._typed(name, census.beside(cells[name]), context)
            frame = pd.DataFrame(arrays, index=pd.RangeIndex(len(piece.rows)))
            written = {name: partial(_written, own) for name, own in cells.items()}
            yield Table(frame, piece.rows, records, written=written), list(cells.values())


def _cells(piece: Piece, name: str) -> Cells:
    if name in piece.columns:
        return piece.columns[name].cells()
    return Cells.from_values(np.full(len(piece.rows), "", object))


def _written(cells: Cells) -> Any:
    return cells.texts.take(cells.codes).to_pandas().array
