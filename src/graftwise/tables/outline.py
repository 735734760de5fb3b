"""How a file starts, before anything is made of it: for a user who must choose how it is read."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.files import file_format, naming_file
from graftwise.tables.grid import Notes
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_file import TextFile, allowing_stray_quotes
from graftwise.tables.workbook import read_workbook


@dataclass(frozen=True)
class Outline:
    """A "typed" file, as Stata's is, names its own columns. What could not be found is empty."""

    kind: Literal["text", "workbook", "typed"]
    rows: tuple[tuple[int, list[str]], ...] = ()  # each one's number in the file, and its cells
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None


def outline(path: Path, options: ReadOptions, rows: int = 10) -> Outline:
    """As much as can be told. Why a file cannot be read is for `load_table` to say."""
    with naming_file(path):
        kind = file_format(path)
        limits.check_size(path.stat().st_size)
        if kind == "workbook":
            return _of_workbook(path, options, rows)
        return _of_text(path, options, rows) if kind in ("text", "gzip") else Outline("typed")


def _of_workbook(path: Path, options: ReadOptions, count: int) -> Outline:
    notes, rows = Notes(), []
    with suppress(InputError):
        grid = read_workbook(path, options, notes)
        rows = [(int(line), grid.row(place)) for place, line in enumerate(grid.lines[:count])]
    return Outline("workbook", tuple(rows), notes.sheets, notes.sheet)


def _of_text(path: Path, options: ReadOptions, count: int) -> Outline:
    try:
        text = TextFile(path, options, Notes(), held=True)
        rows = allowing_stray_quotes(lambda: tuple(islice(text.rows(), count)))
    except InputError:
        return Outline("text")
    return Outline("text", rows, encoding=text.encoding, separator=text.separator)
