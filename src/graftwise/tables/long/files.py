"""Opening a long file: whether it is one, its encoding, and its faults."""

import codecs
import io
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path

from graftwise.errors import InputError
from graftwise.tables.decoding import MEND, encoding_of, show_sample
from graftwise.tables.grid import Notes
from graftwise.tables.load import file_kind
from graftwise.tables.text_file import chunks, open_bytes

WHOLE = 8_000_000  # bytes of text that are read at once; compressed, an eighth as many
_BLOCK = 1 << 20
_LINES = 5000  # with an accent, from which an encoding is guessed


def is_long(path: Path) -> bool:
    try:
        kind, size = file_kind(path) if path.is_file() else "", path.stat().st_size
    except OSError:
        return False  # `load_table` says what is wrong
    return size > WHOLE if kind is None else kind in ("gzip", "parquet") and size > WHOLE // 8


def text_blocks(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Whole lines, many at a time."""
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding, errors, newline="") as text:
        while block := text.read(_BLOCK) + text.readline():
            yield block


def find_encoding(path: Path, given: str | None, notes: Notes) -> str:
    """Accents may be few and come late, so a guess rests on the lines that hold them.

    This reads the whole file, so one that is past a limit is refused before any work on it.
    """
    with open_bytes(path) as file:
        if not given and file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            given = "utf-16"
    lines = [] if given else list(islice(_accented_lines(path), _LINES))
    if given or len(lines) == _LINES:
        deque(chunks(path), maxlen=0)
    accented = b"".join(lines)
    encoding = encoding_of(accented, given)
    if given or accented:
        any(show_sample(text, encoding, notes) for text in text_blocks(path, encoding, "replace"))
    return encoding


def _accented_lines(path: Path) -> Iterator[bytes]:
    for block in text_blocks(path, "latin-1"):  # which keeps every byte as it is
        if not block.isascii():
            yield from filterfalse(bytes.isascii, block.encode("latin-1").splitlines(True))


@contextmanager
def faults() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, UnicodeError, OSError, EOFError, zlib.error) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError(f"Part of the file is in another encoding. {MEND}") from error
        raise InputError(
            f"The file cannot be read ({getattr(error, 'strerror', None) or str(error)[:200]}). "
            "Check that it is whole, and that every quotation mark in it is closed."
        ) from error
