"""A long table in pieces that, end to end, are the columns and rows that `load_table` finds."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.tables import limits
from graftwise.tables.decoding import as_utf8
from graftwise.tables.delimited import as_grid, find_dialect, split_lines, split_records
from graftwise.tables.grid import Column, Grid, Notes
from graftwise.tables.layout import lay_out
from graftwise.tables.load import by_name, file_kind
from graftwise.tables.long.files import faults, find_encoding, text_blocks
from graftwise.tables.settings import ReadOptions
from graftwise.tables.typed_files import check_parquet, frame_columns

CELLS = 2_000_000  # in a piece
_BLOCK = 1 << 20
_HEAD = 400  # rows laid out before each piece, for their header
_AHEAD = 100  # filled rows laid out after it, so that its end is not taken for a footer

_Record = tuple[int, list[str]]


class Piece(NamedTuple):
    columns: dict[str, Column]
    rows: Ints  # each row's number in the file
    separator: str | None = None


class Misquoted(Exception):
    """Text follows a closing quote. Start again, with `strict=False`."""


def pieces(path: Path, options: ReadOptions, notes: Notes, strict: bool = True) -> Iterator[Piece]:
    """A column without a name is in those pieces only where it holds something."""
    try:
        with faults():
            if file_kind(path) == "parquet":
                yield from _parquet(path, notes)
            else:
                yield from _laid_out(path, options, notes, strict)
    except csv.Error as error:
        raise Misquoted from error


def _parquet(path: Path, notes: Notes) -> Iterator[Piece]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    check_parquet(path, held=False)
    done = 0
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=_BLOCK) as file:
        indexes: list[Any] = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        for batch in file.iter_batches(max(CELLS // file.metadata.num_columns, 1)):
            table = pa.Table.from_batches([batch])
            frame = table.to_pandas(integer_object_nulls=True, date_as_object=False)
            places = done + np.arange(len(frame))
            for index in indexes:  # an evenly spaced index is stored as its ends alone
                if isinstance(index, dict):
                    frame.index = index["start"] + index["step"] * places
                    frame.index.name = index["name"]
            yield Piece(by_name(frame_columns(frame), Notes() if done else notes), places + 1)
            done += len(frame)


def _laid_out(path: Path, options: ReadOptions, notes: Notes, strict: bool) -> Iterator[Piece]:
    blocks = map(as_utf8, text_blocks(path, find_encoding(path, options.encoding, notes)))
    first = next(blocks, b"")
    separator, padded = find_dialect(first, options)
    lines = chain.from_iterable(map(split_lines, chain([first], blocks)))
    records = split_records(lines, separator, padded, strict)
    head, ahead = list(islice(records, _HEAD + (options.header_row or 0))), list[_Record]()
    size = CELLS // max([1, *(len(row) for _, row in head)])

    def with_context() -> Iterator[list[_Record] | Iterator[_Record]]:
        nonlocal ahead
        yield from (head, ahead, islice(records, size))
        yield (ahead := _filled(records))

    start, skipped, counter = 0, 0, False
    while True:
        grid = as_grid(chain.from_iterable(with_context()), separator)
        own = Notes() if start else notes
        columns, rows = lay_out(grid, options, own)
        named = by_name(columns, own)
        if not start:  # row numbers are known by their unbroken run
            counter = "column_1" not in named and bool(grid.columns[0].filled.any())
        is_last = sum(map(_is_filled, ahead)) < _AHEAD
        end = grid.lines[-1] + 1 if is_last else ahead[0][0]
        kept = np.flatnonzero((rows >= start) & (rows < end))
        if start:
            skipped += _note_skipped(grid, rows, start, end, notes)
        if len(kept):
            taken = {
                name: Column(name, column.cells().take(kept), unit=column.unit)
                for name, column in named.items()
                if not (counter and name == "column_1")
            }
            yield Piece(taken, rows[kept], separator)
        if is_last:
            break
        start = end
    if skipped:
        notes.shared.append(counted(skipped, "further down, with no patient, were skipped.", "row"))


def _is_filled(record: _Record) -> bool:
    return any(cell.strip() for cell in record[1])


def _filled(records: Iterator[_Record]) -> list[_Record]:
    """The next records, until `_AHEAD` of them hold something."""
    taken, count = [], 0
    while count < _AHEAD and (record := next(records, None)):
        taken.append(record)
        count += _is_filled(record)
        limits.check_blank_rows(taken[0][0], len(taken) - count)
    return taken


def _note_skipped(grid: Grid, rows: Ints, start: int, end: int, notes: Notes) -> int:
    gone = np.flatnonzero((grid.lines >= start) & (grid.lines < end) & ~np.isin(grid.lines, rows))
    shown = gone[np.any([column.filled[gone] for column in grid.columns], axis=0)]
    room = max(30 - len(notes.console), 0)
    notes.console += [f"Skipped row {grid.lines[i]}: {grid.quote(i)}" for i in shown[:room]]
    return len(gone)
