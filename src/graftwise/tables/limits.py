"""The largest input that is read. A registry of 1,000,000 rows and 100 columns is well inside."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from graftwise.errors import InputError

BYTES = 4_000_000_000
COLUMNS = 20_000
ROWS = 20_000_000
CELLS = 250_000_000
LINE = 4_000_000  # bytes of one row of a text file
BLANK_ROWS = 1_100_000  # in a long file, on end: more than a spreadsheet has rows
# Past FREE_BYTES, a compressed file may unpack to EXPANSION times its size. Real ones reach 30.
FREE_BYTES = 100_000_000
EXPANSION = 200
SHORT = 200  # bytes; a longer text that is stored once counts for each cell that holds it
# Past FREE_CELLS, a sheet may span SPARSENESS cells for each one that is filled.
FREE_CELLS = 5_000_000
SPARSENESS = 200
AROUND = 1_000  # rows of titles, headers and footnotes that may surround a table's own
PIECE_CELLS = 2_000_000  # of a long table, held at once where every column is read
BATCH_ROWS = 500_000  # likewise, where a few columns are read

_MEND = "Export only the rows and columns that the study needs."
_Row = tuple[int, list[Any]]  # its number, and its cells


class RowLimit(NamedTuple):
    """The most rows that a command takes, and what it says to a table with more."""

    most: int = ROWS
    mend: str = _MEND

    def check(self, rows: int) -> None:
        if rows > self.most:
            raise InputError(f"The table has too many rows: the limit is {self.most:,}.", self.mend)

    def watch(self, records: Iterable[_Row]) -> Iterator[_Row]:
        """Pass on numbered rows, until those that are not blank must be too many."""
        filled = 0
        for record in records:
            filled += record[1].count("") < len(record[1])
            if filled > self.most:
                self.check(filled - AROUND)
            yield record


def check_size(size: int) -> None:
    """Refuse a file that is too large."""
    if size > BYTES:
        raise InputError(f"The file is larger than the limit of {BYTES / 1e9:g} GB.", _MEND)


def check_expansion(packed: int, unpacked: int, held: bool = True) -> None:
    """Refuse a compressed file or a workbook that unpacks to too much.

    One that is streamed, and not `held` in memory, is limited only by its own size.
    """
    most = max(FREE_BYTES, EXPANSION * packed)
    most = min(most, BYTES) if held else most
    if unpacked > most:
        raise InputError(
            f"The file unpacks to more than {most / 1e6:,.0f} MB, the limit for one of its size.",
            "Save the table as a plain CSV file.",
        )


def check_line(number: int, length: int) -> None:
    """Refuse a row of a text file as soon as it is too long, before the rest of it is read."""
    if length > LINE:
        raise InputError(
            f"Line {number:,} is longer than the limit of {LINE / 1e6:g} MB.",
            "Check that the file is a table with a line for each row, and that every quotation "
            "mark in it is closed.",
            row=number,
        )


def check_blank_rows(number: int, count: int) -> None:
    """Refuse a stretch of blank rows, which would be held until it ends."""
    if count > BLANK_ROWS:
        raise InputError(
            f"Around line {number:,} there are more blank rows than the limit of {BLANK_ROWS:,}.",
            "Delete them.",
            row=number,
        )


def check_shape(rows: int, columns: int, so_far: bool = False) -> None:
    """Refuse a table with too many rows, columns or cells, which may be a count `so_far`."""
    has = "The table has at least" if so_far else "The table has"
    for count, most, what in (
        (columns, COLUMNS, "columns"),
        (rows, ROWS, "rows"),
        (rows * columns, CELLS, "cells"),
    ):
        if count > most:
            raise InputError(f"{has} {count:,} {what}, and the limit is {most:,}.", _MEND)


def check_span(rows: int, columns: int, filled: int) -> None:
    """Refuse a sheet that a stray cell stretches: the space between would be held in memory."""
    if rows * columns > max(FREE_CELLS, SPARSENESS * filled):
        raise InputError(
            f"The table reaches row {rows:,} and column {columns:,} but is nearly empty, which is "
            "past the limit.",
            "Delete the stray cells far from the data, or copy it to a new file.",
        )
    check_shape(rows, columns)
