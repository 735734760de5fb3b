"""What the readers of files hand on: a grid of cells, or columns that have names but no type."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.questions import Question
from graftwise.tables.cells import Cells
from graftwise.tables.levels import CodedLevels


@dataclass
class Notes:
    """What was done to a file: `shared` never quotes it, and `console` and `questions` may."""

    shared: list[str] = field(default_factory=list)
    console: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    sheets: tuple[str, ...] = ()  # all of a workbook's
    sheet: str | None = None  # the one that was read

    def skipped(self, count: int, what: str, quotes: Iterable[tuple[int, str]]) -> None:
        """Note that rows were left out. `quotes` gives the number and the start of some."""
        if count:
            self.shared.append(counted(count, f"{what} were skipped.", "row"))
            self.console += [f"Skipped row {line}: {text}" for line, text in quotes]


@dataclass(frozen=True)
class FileColumn:
    """A column of data, with what its file says about it."""

    name: str
    source: Cells | pd.Series
    label: str | None = None
    notes: tuple[str, ...] = ()
    unit: str | None = None
    position: int = 0  # in its grid, if it comes from one
    missing_codes: tuple[str, ...] = ()  # that its labels call missing
    coded: CodedLevels | None = None  # the labels that stand in `source` for the file's codes

    def __len__(self) -> int:
        return len(self.source.codes if isinstance(self.source, Cells) else self.source)

    @property
    def bytes(self) -> int:
        """The memory that it takes."""
        if isinstance(self.source, Cells):
            return self.source.codes.nbytes + self.source.texts.nbytes
        return self.source.memory_usage(deep=True)

    @property
    def holds_text(self) -> bool:
        """Whether it can show how its file writes numbers and dates."""
        return isinstance(self.source, Cells) or self.source.dtype.kind == "O"

    def cells(self) -> Cells:
        """The column as text."""
        return self.source if isinstance(self.source, Cells) else Cells.from_values(self.source)

    def written(self) -> list[str]:
        """The text of each row."""
        return self.cells().written()


class Piece(NamedTuple):
    """Some or all rows of a table. A column with no name is here only if it holds something."""

    columns: dict[str, FileColumn]
    rows: Ints  # each row's number in the file


# Each row's number in the file, and the columns that were asked for. A text may stand twice among
# a column's `texts`.
Batch = tuple[Ints, list[Cells]]


@dataclass(frozen=True)
class Grid:
    """`lines` is each row's number in the file. In a text file, `widths` counts its fields.

    In a workbook, `marked` has the numbers of the "hidden_rows" and of the "struck_rows".
    """

    columns: list[Cells]
    lines: Ints
    widths: Ints | None = None
    separator: str | None = None
    marked: dict[str, Ints] = field(default_factory=dict)

    @property
    def filled(self) -> Ints:
        """How many cells of each row hold anything."""
        counts = np.zeros(len(self.lines), np.int64)
        for column in self.columns:
            counts += column.filled
        return counts

    def row(self, index: int) -> list[str]:
        """The texts of one row, without their padding."""
        return [column.text(column.codes[index]).strip() for column in self.columns]

    def rows(self, indices: Ints) -> list[list[str]]:
        """The texts of several rows, without their padding."""
        columns = [column.written(indices) for column in self.columns]
        return [[text.strip() for text in row] for row in zip(*columns, strict=True)]

    def quote(self, index: int) -> str:
        """The start of a row, to show its owner."""
        text = ", ".join(filter(None, self.row(index)))
        return repr(text if len(text) <= 60 else f"{text[:57]}...")


def by_name(columns: list[FileColumn], notes: Notes) -> dict[str, FileColumn]:
    return dict(zip(distinct_names([c.name for c in columns], notes), columns, strict=True))


def distinct_names(written: list[str], notes: Notes) -> list[str]:
    """A name that repeats is numbered."""
    taken = set(written)
    copies: dict[str, int] = {}
    names, renamed = [], []
    for own in written:
        name = own
        if name in copies:
            while name in taken:
                copies[own] += 1
                name = f"{own}_{copies[own]}"
            taken.add(name)
            renamed.append(name)
        copies.setdefault(own, 1)
        names.append(name)
    if renamed:
        notes.shared.append(counted(len(renamed), "with a repeated name were numbered.", "column"))
        notes.console.append(f"Repeated column names became {', '.join(renamed[:20])}.")
    return names
