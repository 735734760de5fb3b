"""A text file that is too long to hold."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from graftwise.tables import limits
from graftwise.tables.arrow_csv import read_columns
from graftwise.tables.delimited import Row, as_grid
from graftwise.tables.grid import Batch, FileColumn, Notes, Piece, by_name, distinct_names
from graftwise.tables.layout import lay_out
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_file import TextFile, allowing_stray_quotes

_START = 2000  # rows from which `read` learns the layout
_HEAD = 400  # rows laid out before each piece, for their header
_AHEAD = 100  # filled rows laid out after it, so that its end is not taken for a footer
_QUOTED = 30  # of the rows that are skipped further down


class LongText:
    """A `TableFile` that is streamed from text."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._options, self.notes = options, Notes()
        self._text = TextFile(path, options, self.notes, held=False)
        self.separator: str | None = self._text.separator

    @property
    def names(self) -> list[str]:
        return self._start[0]

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        known, first_line = self._start
        wanted = [known.index(name) for name in names]
        return read_columns(self._text, first_line, len(known), wanted, self.notes)

    @cached_property
    def _start(self) -> tuple[list[str], int]:
        """The name of each field, and the line of the first row of data."""
        text, options = self._text, self._options
        count = _START + (options.header_row or 0)
        grid = allowing_stray_quotes(lambda: as_grid(islice(text.rows(), count), text.separator))
        columns, lines = lay_out(grid, options, Notes())
        width = np.bincount(np.asarray(grid.widths)[np.isin(grid.lines, lines)]).argmax()
        named = {column.position: column.name for column in columns}
        names = [named.get(position, f"column_{position + 1}") for position in range(width)]
        return distinct_names(names, self.notes), int(lines[0])

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        """Each piece is laid out between the file's head and the rows that follow the piece."""
        rows = self._text.rows()
        head = list(islice(rows, _HEAD + (self._options.header_row or 0)))
        size = limits.PIECE_CELLS // max([1, *(len(cells) for _, cells in head)])
        ahead: list[Row] = []

        def in_context() -> Iterator[Row]:
            yield from chain(head, ahead, islice(rows, size))
            ahead[:] = _next_filled(rows)
            yield from ahead

        start, skipped, is_last, has_counter = 0, 0, False, False
        quotes: list[tuple[int, str]] = []
        while not is_last:
            grid = as_grid(in_context(), self._text.separator)
            own_notes = Notes() if start else notes
            columns, lines = lay_out(grid, self._options, own_notes)
            named = by_name(columns, own_notes)
            is_last = sum(map(_is_filled, ahead)) < _AHEAD
            end = grid.lines[-1] + 1 if is_last else ahead[0][0]
            if start:
                gone = (grid.lines >= start) & (grid.lines < end) & ~np.isin(grid.lines, lines)
                skipped += int(gone.sum())
                shown = np.flatnonzero(gone & (grid.filled > 0))[: _QUOTED - len(quotes)]
                quotes += [(grid.lines[i], grid.quote(i)) for i in shown]
            else:  # row numbers are known by their unbroken run, which only the first piece shows
                has_counter = "column_1" not in named and bool(grid.columns[0].filled.any())
            if has_counter:
                named.pop("column_1", None)
            if len(kept := np.flatnonzero((lines >= start) & (lines < end))):
                taken = {
                    n: FileColumn(n, c.cells().take(kept), unit=c.unit) for n, c in named.items()
                }
                yield Piece(taken, lines[kept])
            start = end
        notes.skipped(skipped, "further down, with no patient,", quotes)


def _is_filled(row: Row) -> bool:
    return any(cell.strip() for cell in row[1])


def _next_filled(rows: Iterator[Row]) -> list[Row]:
    """The next rows, until `_AHEAD` of them hold something."""
    taken, count = [], 0
    while count < _AHEAD and (row := next(rows, None)):
        taken.append(row)
        count += _is_filled(row)
        limits.check_blank_rows(taken[0][0], len(taken) - count)
    return taken
