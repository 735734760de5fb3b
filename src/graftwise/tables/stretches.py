"""The rows of a long text, in stretches that are split in bulk where that is beyond doubt.

`delimited.split_rows` defines how a line is split, and alone refuses one. Arrow is ten times as
fast, and is given only a block that can be read in no other way: each line is a row, all have the
same number of fields, and any quotation marks enclose whole cells.
"""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graftwise.tables.delimited import SEPARATORS, EvenRows, Row, Stretch, lines_of, split_rows

_HELD = 2000  # rows, as Python's strings


def split_blocks(
    blocks: Iterator[str], separator: str, padded: bool, strict: bool
) -> Iterator[Stretch]:
    """The rows that `split_rows` finds in these blocks of whole lines."""
    blocks, done, width = filter(None, blocks), 0, 0
    waiting: deque[str] = deque()

    def lines() -> Iterator[str]:
        """A quoted cell may run on into the next block."""
        nonlocal done
        while waiting:
            done += 1
            yield waiting.popleft()
            if not waiting:
                waiting.extend(lines_of(next(blocks, "")))

    for block in blocks:
        if not padded and (table := _even(block, separator, width)):
            yield EvenRows(done + 1, table)
            done += len(table)
            continue
        waiting.extend(lines_of(block))
        rows: list[Row] = []
        for row in split_rows(lines(), separator, padded, strict, done):
            rows.append(row)
            if len(rows) == _HELD:
                yield rows
                rows = []
            if not waiting:
                width = len(row[1])
                break
        yield rows


def _even(block: str, separator: str, width: int) -> pa.Table | None:
    """The block's cells, if it is beyond doubt and each of its lines has `width` fields."""
    from pyarrow import csv as arrow

    data = block.encode()
    count, step = count_feeds(data), csv.field_size_limit() // 2
    if (
        separator not in SEPARATORS
        or not 0 < width <= 10 * count  # in a few very wide rows, Arrow is the slower
        or not block.endswith("\n")
        or block.startswith("\ufeff")
        or ("\r" in block and block.count("\r") != block.count("\r\n"))
        or any(block.find("\n", i, i + step) < 0 for i in range(0, len(block), step))
    ):
        return None
    if '"' in block:
        sound = rf'^(?:(?:[^"{separator}\r\n]*|"(?:[^"\r\n]|"")*")(?:[{separator}]|\r?\n))*$'
        if not pc.match_substring_regex(pa.scalar(data), sound).as_py():
            return None
    types = {str(place): pa.large_string() for place in range(width)}
    with suppress(pa.ArrowInvalid):  # a line has another number of fields
        table = arrow.read_csv(
            pa.py_buffer(data),
            arrow.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=[*types]),
            arrow.ParseOptions(delimiter=separator),
            arrow.ConvertOptions(check_utf8=False, column_types=types),
        )
        if len(table) == count:  # Arrow passes over an empty line
            return table
    return None


def count_feeds(data: bytes) -> int:
    """The line feeds, several times faster than `bytes.count` finds them."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


class RowReader:
    """Hands out the rows of some stretches, in any numbers."""

    def __init__(self, stretches: Iterator[Stretch]) -> None:
        self._stretches = filter(len, stretches)
        self._rest: Stretch = []

    def take(self, count: int) -> Iterator[Stretch]:
        """The next `count` rows, or all that are left."""
        while count and (stretch := self._rest or next(self._stretches, None)):
            taken, self._rest = stretch[:count], stretch[count:]
            count -= len(taken)
            yield taken

    def rows(self, count: int) -> list[Row]:
        return [row for stretch in self.take(count) for row in stretch]
