"""Opening a long file: whether it is one, its encoding, and its faults."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from graftwise.errors import InputError
from graftwise.tables.decoding import MEND, encoding_of, show_sample
from graftwise.tables.grid import Notes
from graftwise.tables.load import file_kind

WHOLE = 8_000_000  # bytes of text that are read at once; compressed, an eighth as many
_BLOCK = 1 << 20


def is_long(path: Path) -> bool:
    try:
        kind, size = file_kind(path) if path.is_file() else "", path.stat().st_size
    except OSError:
        return False  # `load_table` says what is wrong
    return size > WHOLE if kind is None else kind in ("gzip", "parquet") and size > WHOLE // 8


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with gzip.open(path) if file_kind(path) == "gzip" else path.open("rb") as file:
        yield cast(IO[bytes], file)


def find_encoding(path: Path, given: str | None, notes: Notes) -> str:
    """The first accent may come late, so a guess rests on the first lines that are not ASCII."""
    encoding, decoder = encoding_of(b"", given), None
    with open_bytes(path) as file:
        while block := file.read(_BLOCK):
            wide = b"\0" in block[:4]  # UTF-16, whose lines do not end on a byte
            block += b"" if wide else file.readline(_BLOCK)
            if not decoder and (wide or not block.isascii()):
                encoding = encoding_of(block, given)
                decoder = codecs.getincrementaldecoder(encoding)("replace")
            if decoder and show_sample(decoder.decode(block), encoding, notes):
                break
    return encoding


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
