"""A text file that is too long to hold.

`pieces` splits and lays out rows as for a short file. `read` takes a few columns and looks for no
layout past the start, which `cohort` needs for millions of laboratory results. In return the file
must be regular: a ragged line is refused, unless it is a short one below the data.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._types import Ints
from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.decoding import MEND
from graftwise.tables.delimited import Row, Stretch, as_grid, joined, open_quote
from graftwise.tables.grid import Batch, FileColumn, Grid, Notes, Piece, by_name, distinct_names
from graftwise.tables.layout import lay_out
from graftwise.tables.prefetch import prefetched
from graftwise.tables.settings import ReadOptions
from graftwise.tables.stretches import RowReader
from graftwise.tables.text_file import TextFile, allowing_stray_quotes, is_gzip

_START = 2000  # rows from which `read` learns the layout
_HEAD = 400  # rows laid out before each piece, for their header
_AHEAD = 100  # filled rows laid out after it, so that its end is not taken for a footer
_QUOTED = 30  # of the rows that are skipped further down
_ARROW_BLOCK = 1 << 22
_FOOTERS = 40  # short lines that may follow the data
_PROBE = 20_000  # cells that show whether a column repeats itself


class LongText:
    """A `TableFile` that is streamed from text."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._options, self.notes = options, Notes()
        self.text = TextFile(path, options, self.notes, held=False)
        self.separator: str | None = self.text.separator

    @property
    def names(self) -> list[str]:
        return self._start[0]

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        known, first_line = self._start
        wanted = [known.index(name) for name in names]
        return _read_with_arrow(self.text, first_line, len(known), wanted, self.notes)

    @cached_property
    def _start(self) -> tuple[list[str], int]:
        """The name of each field, and the line of the first row of data."""
        text, options = self.text, self._options
        count = _START + (options.header_row or 0)
        grid = allowing_stray_quotes(lambda: as_grid(islice(text.rows(), count), text.separator))
        columns, lines = lay_out(grid, options, Notes())
        width = np.bincount(np.asarray(grid.widths)[np.isin(grid.lines, lines)]).argmax()
        named = {column.position: column.name for column in columns}
        names = [named.get(position, f"column_{position + 1}") for position in range(width)]
        return distinct_names(names, self.notes), int(lines[0])

    def _grids(self) -> Iterator[tuple[Grid, int]]:
        """Each piece between the file's head and the rows that follow it; and where it ends."""
        reader = self.text.reader()
        head = reader.rows(_HEAD + (self._options.header_row or 0))
        size = limits.PIECE_CELLS // max([1, *(len(cells) for _, cells in head)])
        ahead: list[Row] = []

        def in_context() -> Iterator[Stretch]:
            yield from (head, ahead)
            yield from reader.take(size)
            ahead[:] = _next_filled(reader)
            yield ahead

        is_last = False
        while not is_last:
            grid = joined(in_context(), self.text.separator)
            is_last = sum(map(_is_filled, ahead)) < _AHEAD
            yield grid, int(grid.lines.max(initial=0)) + 1 if is_last else ahead[0][0]

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        start, skipped, has_counter = 0, 0, False
        quotes: list[tuple[int, str]] = []
        for grid, end in prefetched(self._grids()):
            own_notes = Notes() if start else notes
            columns, lines = lay_out(grid, self._options, own_notes)
            named = by_name(columns, own_notes)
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


def _next_filled(reader: RowReader) -> list[Row]:
    """The next rows, until `_AHEAD` of them hold something."""
    taken, count = [], 0
    while count < _AHEAD and (rows := reader.rows(_AHEAD - count)):
        taken += rows
        count += sum(map(_is_filled, rows))
        limits.check_blank_rows(taken[0][0], len(taken) - count)
    return taken


def _read_with_arrow(
    text: TextFile, first_line: int, width: int, wanted: Sequence[int], notes: Notes
) -> Iterator[Batch]:
    """The `wanted` columns, by position, of the rows of `width` fields from `first_line` on."""
    from pyarrow import csv

    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip" if len(ragged) <= _FOOTERS and 2 * row.actual_columns <= width else "error"

    def refusal(row: Any) -> InputError:
        return InputError(
            f"Line {row.number} has {row.actual_columns} fields and the others have {width}: "
            f"{row.text[:60]!r}.",
            "Put quotes around any cell that holds the separator, or add the missing separators.",
            row=row.number,
        )

    places = [str(place) for place in range(width)]
    reading = csv.ReadOptions(
        use_threads=False,  # so that a ragged row knows its number
        block_size=_ARROW_BLOCK,
        skip_rows=first_line - 1,
        column_names=places,
        encoding=text.encoding,
    )
    dialect = csv.ParseOptions(
        delimiter=text.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    types = csv.ConvertOptions(column_types=dict.fromkeys(places, pa.binary()))
    line = last = first_line
    try:
        with pa.input_stream(text.path, "gzip" if is_gzip(text.path) else None) as stream:
            for table in _gathered(csv.open_csv(stream, reading, dialect, types)):
                _check_quotes(table, text.separator, line)
                cells = [_as_cells(table.column(place)) for place in wanted]
                rows = line + np.arange(len(table))
                filled = _filled_rows(cells)
                line, last = line + len(table), rows[filled[-1]] if len(filled) else last
                whole = len(filled) == len(rows)
                yield rows[filled], cells if whole else [column.take(filled) for column in cells]
    except (pa.ArrowException, UnicodeError, OSError) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError("Part of the file is in another encoding.", MEND) from error
        if ragged:
            raise refusal(ragged[-1]) from None
        raise InputError(
            f"The file cannot be read ({str(error)[:200]}).",
            "Check that it is whole, and that every quotation mark in it is closed.",
        ) from error
    ragged = [row for row in ragged if row.text.strip(" \t\x1a")]
    if ragged and ragged[0].number <= last:
        raise refusal(ragged[0])
    quotes = ((row.number, repr(row.text[:60])) for row in ragged)
    notes.skipped(len(ragged), "of totals or notes below the data", quotes)


def _filled_rows(columns: list[Cells]) -> Ints:
    filled = np.zeros(len(columns[0].codes), bool)
    for column in columns:
        filled |= column.filled
        if filled.all():  # the first column nearly always settles it
            break
    return np.flatnonzero(filled)


def _gathered(blocks: Iterable[Any]) -> Iterator[Any]:
    held: list[Any] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= limits.BATCH_ROWS or len(held) >= 16:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


def _as_cells(column: Any) -> Cells:
    whole = column.combine_chunks()
    # Where nearly all differ, as times do, finding the repeats would not pay.
    if len(whole[:_PROBE].unique()) > 0.99 * _PROBE:
        return Cells.once_each(whole.cast("large_string"))
    return Cells.from_arrow(whole)


def _check_quotes(table: Any, separator: str, line: int) -> None:
    """Two stray quotation marks would swallow the rows between them, and leave no ragged line."""
    for column in table.columns:
        if any(b"\n" in chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk)):
            breaks = pc.count_substring(column, "\n").to_numpy()
            marks = pc.count_substring(column, separator).to_numpy()
            if (found := (breaks > 0) & (marks >= (table.num_columns - 1) * breaks)).any():
                raise open_quote(line + found.argmax())
