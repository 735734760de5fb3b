"""Open a text file, plain or gzip, and hold it to the limits while it is read."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.delimited import find_dialect, split_records
from graftwise.tables.settings import ReadOptions

GZIP = b"\x1f\x8b"
_CHUNK = 1 << 20
_SMALL = 20_000_000  # bytes that may be held before they are known to be within the limits
_BREAK = re.compile(rb"[\r\n]")


class _Measured(io.RawIOBase):
    """Raises at the chunk in which a line, or the unpacked file, grows past its limit."""

    def __init__(self, file: Any, size_on_disk: int, held: bool) -> None:
        self._file, self._on_disk, self._held = file, size_on_disk, held
        self._size, self._line, self._length = 0, 1, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._file.read(min(len(buffer), _CHUNK))
        self._size += len(chunk)
        limits.check_expansion(self._on_disk, self._size, self._held)
        last = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        first = _BREAK.search(chunk) if last >= 0 else None
        self._length += first.start() if first else len(chunk)
        limits.check_line(self._line, self._length)
        if first:
            self._line += chunk.count(b"\n") or chunk.count(b"\r")
            self._length = len(chunk) - last - 1
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def open_bytes(path: Path, held: bool = False) -> Iterator[IO[bytes]]:
    """The file's content, unpacked. `held` says that all of it is to be kept in memory."""
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file
        try:
            yield io.BufferedReader(_Measured(source, path.stat().st_size, held), _CHUNK)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(
                "The gzip file is damaged or cut short. Copy or export it again."
            ) from error


def chunks(path: Path, held: bool = False) -> Iterator[bytes]:
    with open_bytes(path, held) as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def read_whole(path: Path, options: ReadOptions) -> bytes:
    """All of the content. A large file is first read through without being kept."""
    with open_bytes(path, held=True) as file:
        if len(start := file.read(_SMALL)) < _SMALL:
            return start
    _check_large(path, start[: limits.LINE], options)
    return b"".join(chunks(path, held=True))


def _check_large(path: Path, start: bytes, options: ReadOptions) -> None:
    """Count rows and cells, and follow the quotation marks, in bounded memory.

    Only separators, quotation marks and line ends matter here, so the encoding does not.
    """
    separator, padded = find_dialect(start.decode(errors="ignore").encode(), options)
    feeds = returns = marks = 0
    is_quoted = False
    for chunk in chunks(path, held=True):
        feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        marks, is_quoted = marks + chunk.count(separator.encode()), is_quoted or b'"' in chunk
        rows = max(feeds, returns, 1)
        limits.check_shape(rows, marks // rows + 1 if marks > limits.CELLS else 1, so_far=True)
    if b"\0" in start:  # UTF-16, in which those bytes may be halves of other letters
        return
    to_the_end = is_quoted or max(feeds, returns) > options.row_limit.most

    def follow(strict: bool) -> None:
        with open_bytes(path) as file:
            lines = io.TextIOWrapper(file, "utf-8-sig", "ignore", newline="")
            for line, _ in options.row_limit.watch(split_records(lines, separator, padded, strict)):
                if not to_the_end and line > 100:  # enough to show a table that is too wide
                    return

    try:
        follow(strict=True)
    except csv.Error:
        follow(strict=False)
