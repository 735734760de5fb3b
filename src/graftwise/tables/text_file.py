"""A text file, plain or gzip, as rows of cells. It is held to the limits while it is read."""

import gzip
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import TypeVar

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.decoding import decoded, encoding_of, sample_note, sample_of
from graftwise.tables.delimited import Row, StrayQuote, as_grid, find_dialect, lines_of, split_rows
from graftwise.tables.grid import Grid, Notes
from graftwise.tables.settings import ReadOptions
from graftwise.tables.stretches import RowReader, count_feeds, split_blocks

GZIP = b"\x1f\x8b"
_CHUNK = 1 << 18
_SMALL = 20_000_000  # bytes that may be held before they are known to be within the limits
_BREAK = re.compile(rb"[\r\n]")

_Result = TypeVar("_Result")


class TextFile:
    """Opening settles the encoding and the separator, and refuses a file that is past a limit.

    It reads the file through in bounded memory. `held` says that all of it will be kept in memory
    later, so that the limits on its size apply.
    """

    def __init__(self, path: Path, options: ReadOptions, notes: Notes, held: bool) -> None:
        self.path, self._options, self._held = path, options, held
        self._strict, self._size = True, 0
        self.sample = sample = sample_of(self._chunks())
        self.encoding = encoding_of(sample, options.encoding)
        if self.encoding != "utf-8" or not sample.isascii():
            for block in islice(filterfalse(str.isascii, self._blocks()), 1):
                notes.console.append(sample_note(block, self.encoding))
        start = "".join(islice(self._blocks(), limits.LINE // _CHUNK))
        self.separator, self._padded = find_dialect(start, options)

    def rows(self) -> Iterator[Row]:
        """Each row with the number of its line. Call this within `allowing_stray_quotes`."""
        lines = chain.from_iterable(map(lines_of, self._blocks()))
        return self._watched(split_rows(lines, self.separator, self._padded, self._strict))

    def reader(self) -> RowReader:
        """The same rows, for taking many at once."""
        stretches = split_blocks(self._blocks(), self.separator, self._padded, self._strict)
        return RowReader(self._watched(stretches))

    def _watched(self, found: Iterator[_Result]) -> Iterator[_Result]:
        try:
            yield from found
        except StrayQuote:
            self._strict = False
            raise

    def grid(self) -> Grid:
        """All the cells. A large file is first read through without being kept."""
        watch = self._options.row_limit.watch
        if self._size >= _SMALL and self._count():
            allowing_stray_quotes(lambda: deque(watch(self.rows()), maxlen=0))
        return allowing_stray_quotes(lambda: as_grid(watch(self.rows()), self.separator))

    def _count(self) -> bool:
        """Check the numbers of lines and cells. True if only splitting the rows can check more."""
        feeds = returns = marks = 0
        is_quoted = False
        for block in self._blocks():
            feeds += block.count("\n")
            returns += block.count("\r")
            marks += block.count(self.separator)
            is_quoted = is_quoted or '"' in block
            rows = max(feeds, returns, 1)
            limits.check_shape(rows, marks // rows + 1 if marks > limits.CELLS else 1, so_far=True)
        return is_quoted or max(feeds, returns) > self._options.row_limit.most

    def _blocks(self) -> Iterator[str]:
        return decoded(self._chunks(), self.encoding)

    def _chunks(self) -> Iterator[bytes]:
        """The content, unpacked. Raises at the chunk in which a line, or the whole, is too long."""
        on_disk, size = self.path.stat().st_size, 0
        line, length = 1, 0  # of the line that the last chunk left open
        for chunk in _unpacked(self.path):
            size += len(chunk)
            limits.check_expansion(on_disk, size, self._held)
            first_break = _BREAK.search(chunk)
            length += first_break.start() if first_break else len(chunk)
            limits.check_line(line, length)
            if first_break:
                line += count_feeds(chunk) or chunk.count(b"\r")
                length = len(chunk) - 1 - max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            yield chunk
        self._size = size


def allowing_stray_quotes(read: Callable[[], _Result]) -> _Result:
    """Call `read`, and once more if it meets text after a closing quote, as in `"5" nodes`.

    Such text is harmless while it stays on its line. So from then on its `TextFile` allows it, and
    allows no cell to span lines.
    """
    with suppress(StrayQuote):
        return read()
    return read()


def is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP


def _unpacked(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = "The gzip file is damaged or cut short."
        raise InputError(cause, "Copy or export it again.") from error
