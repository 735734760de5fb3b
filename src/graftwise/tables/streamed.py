"""Type each piece of a long table as if it were read whole.

What "1,234" or "88 µmol/L" means depends on the rest of its column. So a first pass counts each
column's distinct texts, and every piece is then read beside that count.
"""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.tables.cells import Cells, Vocabulary
from graftwise.tables.column import type_column
from graftwise.tables.files import naming_file, open_table
from graftwise.tables.grid import FileColumn, Notes, Piece
from graftwise.tables.records import ColumnRecord, Table
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_column import FileContext
from graftwise.tables.text_file import allowing_stray_quotes
from graftwise.tables.zones import on_one_clock

DISTINCT = 100_000  # texts of one kind; past that, neighbours are counted together
_VALUES = 200_000  # stand for a column
KEPT_BYTES = 200_000_000  # a file whose pieces take no more than this is not read again


def _tally(seen: Vocabulary, cells: Cells, rows: Ints) -> None:
    """Add rows to a column's texts, which stay few enough to hold and in the order of the file."""
    seen.add(cells, rows)
    if len(seen.texts) > 2 * DISTINCT:
        seen.keep(_thinned(seen.cells(), seen.counts))
    used = np.flatnonzero(seen.counts)
    seen.keep(used[np.argsort(seen.first[used])])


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


class StreamedTable:
    """Opening reads the whole file once, so that any fault in it is found before work begins.

    The columns in `options.only` are typed. The rest are kept as written.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._options = path, options
        self._file = open_table(path, options)
        self._context = FileContext(np.zeros(0, np.int64), self._text_columns, self._file.separator)
        with naming_file(path):
            allowing_stray_quotes(self._count)
        for name, seen in self._counts.items():  # a fault is cited at the first row that has it
            self._typed(name, seen.cells(), seen.first)

    def _count(self) -> None:
        self.notes = deepcopy(self._file.notes)
        self._counts: dict[str, Vocabulary] = defaultdict(Vocabulary)
        self._first: dict[str, FileColumn] = {}  # each column, from the first piece that has it
        self._kept: list[Piece] = []
        size = 0
        for piece in self._file.pieces(self.notes):
            size += sum(column.bytes for column in piece.columns.values()) + piece.rows.nbytes
            self._kept = [*self._kept, piece] if size <= KEPT_BYTES else []
            for name, column in piece.columns.items():
                self._first.setdefault(name, column)
                if name in (self._options.only or ()):
                    _tally(self._counts[name], column.cells(), piece.rows)

    @property
    def names(self) -> list[str]:
        return list(self._first)

    def _text_columns(self) -> Iterator[Cells]:
        for name, column in self._first.items():
            if column.holds_text:
                yield self._counts[name].cells() if name in self._counts else column.cells()

    def _typed(self, name: str, cells: Cells, rows: Ints) -> tuple[Any, ColumnRecord]:
        unit, self._context.rows = self._first[name].unit, rows
        options = self._options.for_column(name, unit)
        with naming_file(self._path):
            array, record = type_column(cells, name, options, self._context)
        return array, replace(record, unit=record.unit or unit, label=self._first[name].label)

    def sample(self, name: str) -> Table:
        """One typed column, or an even sample of it if it is long, in no order of rows."""
        seen = self._counts[name]
        ends = seen.counts.cumsum()
        total = int(ends.max(initial=0))
        codes = ends.searchsorted(np.arange(0, total, total // _VALUES + 1), "right")
        cells, rows = replace(seen.cells(), codes=codes.astype(np.int32)), seen.first[codes]
        array, record = self._typed(name, cells, rows)
        written = {name: FileColumn(name, cells).cells}
        return Table(pd.DataFrame({name: array}), rows, {name: record}, written=written)

    def __iter__(self) -> Iterator[tuple[Table, list[Cells]]]:
        """Each piece as a table, whose frame has the typed columns alone; and all its cells."""
        for piece in self._kept or self._file.pieces(Notes()):
            arrays = {}
            cells = {name: _cells(piece, name) for name in self._first}
            records = dict.fromkeys(cells, ColumnRecord("text"))
            for name, seen in self._counts.items():
                own = seen.beside(cells[name])
                arrays[name], records[name] = self._typed(name, own, piece.rows)
            dated = {n: (arrays[n], cells[n]) for n in arrays if records[n].type == "date"}
            arrays |= on_one_clock(dated, self._options.time_zone)
            frame = pd.DataFrame(arrays, index=pd.RangeIndex(len(piece.rows)))
            written = {name: FileColumn(name, own).cells for name, own in cells.items()}
            yield Table(frame, piece.rows, records, written=written), list(cells.values())


def _cells(piece: Piece, name: str) -> Cells:
    if name in piece.columns:
        return piece.columns[name].cells()
    return Cells.from_values(np.full(len(piece.rows), "", object))
