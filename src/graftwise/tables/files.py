"""Open a table's file: find its format, and hold it whole or, if it is long, stream it.

| Format | How it is read |
| --- | --- |
| CSV or TSV, also gzipped | Fields may be parted by a comma, semicolon, tab, bar or space. |
| xlsx, xls, ods | The first visible sheet that is not prose or a small summary is read. |
| Parquet | Columns of text are read like any other cells. |
| SPSS (sav, zsav, por), Stata, SAS (sas7bdat, xpt) | Labels and declared missing values are used. |

In a workbook, merged cells are filled down, and a formula gives its saved result.

In an SPSS, Stata or SAS file, codes become a category when all of them have labels. SAS labels come
from a `.sas7bcat` file of the same name. A code labelled "Don't know" or the like is a blank. So is
one labelled "Refused", unless it is numbered along with levels other than yes and no.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from graftwise._types import Ints
from graftwise.errors import InputError
from graftwise.questions import unanswered
from graftwise.tables import limits
from graftwise.tables.garbled import Garbling, ungarbled
from graftwise.tables.grid import Batch, FileColumn, Notes, Piece, by_name
from graftwise.tables.layout import lay_out
from graftwise.tables.long_text import LongText
from graftwise.tables.marked_rows import without_marked
from graftwise.tables.settings import ColumnOptions, ReadOptions
from graftwise.tables.text_file import GZIP, TextFile
from graftwise.tables.typed_files import PROGRAMS, LongParquet, read_labelled, read_parquet
from graftwise.tables.workbook import read_workbook

WHOLE = 8_000_000  # bytes of text that are read at once; compressed, an eighth as many
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    GZIP: "gzip",
    b"PAR1\x15": "parquet",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*": "xport",
}
_SUFFIXES = {".parquet": "parquet", ".xpt": "xport"} | {f".{kind}": kind for kind in PROGRAMS}


class TableFile(Protocol):
    """A table whose cells have no type yet. It can be read any number of times."""

    notes: Notes
    separator: str | None  # of a text file

    @property
    def names(self) -> list[str]: ...

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        """A few columns, quickly: ``for rows, (values,) in table.read(["value"]): ...``"""

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        """Every column, in pieces that end to end are what `load_table` finds."""


def open_table(path: Path, options: ReadOptions) -> TableFile:
    """The one way to open a table that may be too long to hold."""
    with naming_file(path):
        if not is_long(path):
            return HeldTable(path, options)
        if file_format(path) == "parquet":
            return _Ungarbled(LongParquet(path), Garbling(options))
        file = LongText(path, options)
        return _Ungarbled(file, Garbling(options, file.text))


def is_long(path: Path) -> bool:
    """Whether `open_table` streams this file."""
    with naming_file(path):
        most = {"text": WHOLE, "gzip": WHOLE // 8, "parquet": WHOLE // 8}.get(file_format(path))
        return most is not None and path.stat().st_size > most


class Parsed(NamedTuple):
    """A whole file as columns of cells, before any is mended or given a type."""

    columns: list[FileColumn]
    rows: Ints
    notes: Notes
    text: TextFile | None


def parse_file(path: Path, options: ReadOptions) -> Parsed:
    """The slow part of reading a table."""
    limits.check_size(path.stat().st_size)
    kind, notes, text = file_format(path), Notes(), None
    if kind == "workbook":
        grid = read_workbook(path, options, notes)
        columns, rows = lay_out(grid, options, notes)
        columns, rows = without_marked(grid, columns, rows, options, notes)
    elif kind in ("text", "gzip"):
        text = TextFile(path, options, notes, held=True)
        columns, rows = lay_out(text.grid(), options, notes)
    else:
        is_labelled = kind in PROGRAMS
        columns = read_labelled(path, kind, options) if is_labelled else read_parquet(path, options)
        rows = np.arange(1, len(columns[0]) + 1 if columns else 1)
        if not len(rows):
            raise InputError("The table is empty.", "Check that this is the right file.")
    return Parsed(columns, rows, notes, text)


def parsing_key(path: Path, options: ReadOptions) -> str:
    """The options on which `parse_file` depends. Only value labels need each column's own."""
    unused = {"only", "skip", "dates_used", "needed"}
    if file_format(path) not in PROGRAMS:
        return options.model_dump_json(exclude={*unused, "columns"})
    stated = {name: own for name, own in options.columns.items() if own != ColumnOptions()}
    return options.model_copy(update={"columns": stated}).model_dump_json(exclude=unused)


class HeldTable:
    """A `TableFile` that is read whole, unless it has been `parsed` already."""

    def __init__(self, path: Path, options: ReadOptions, parsed: Parsed | None = None) -> None:
        columns, rows, notes, text = parsed or parse_file(path, options)
        self.notes = Notes([*notes.shared], [*notes.console], [*notes.questions])
        self.separator: str | None = text.separator if text else None
        columns = ungarbled(columns, options, self.notes, text)
        if self.notes.questions and not options.ask_later:
            raise unanswered(self.notes.questions)
        self.whole = Piece(by_name(columns, self.notes), rows)
        self.names = list(self.whole.columns)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        yield self.whole.rows, [self.whole.columns[name].cells() for name in names]

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        yield self.whole


class _Ungarbled:
    """A `TableFile` that is streamed, and stops at the first piece with garbled words."""

    def __init__(self, file: TableFile, garbling: Garbling) -> None:
        self._file, self._garbling = file, garbling
        self.notes, self.separator = file.notes, file.separator

    @property
    def names(self) -> list[str]:
        return list(map(self._garbling.name, self._file.names))

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        written = dict(zip(self.names, self._file.names, strict=True))
        for rows, columns in self._file.read([written[name] for name in names]):
            mended = list(map(self._garbling.cells, names, columns))
            self._garbling.stop_if_open()
            yield rows, mended
        self._garbling.report(self.notes)

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        garbling = self._garbling
        for named, rows in self._file.pieces(notes):
            mended = {garbling.name(name): garbling.column(own) for name, own in named.items()}
            garbling.stop_if_open()
            yield Piece(mended, rows)
        garbling.report(notes)


def file_format(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise InputError(
            f"{path} is a folder or a stream, and not a file.", "Give the table's file."
        )
    with path.open("rb") as file:
        start = file.read(16)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, _SUFFIXES.get(path.suffix.lower(), "text"))


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Give each error its `file`, and turn a failure to open the file into such an error."""
    try:
        yield
    except InputError as error:
        error.file = error.file or str(path)
        raise
    except FileNotFoundError:
        cause = f"There is no file {path}."
        raise InputError(cause, "Check its name and folder.", file=path) from None
    except OSError as error:
        mend = "Give a file that you may read, and close it if a spreadsheet has it open."
        raise InputError(
            f"Cannot open {path}: {error.strerror or error}.", mend, file=path
        ) from error
