"""What the readers of files hand on: a grid of cells, or columns that already have names."""

from dataclasses import dataclass, field

import pandas as pd

from graftwise._types import Ints
from graftwise.tables.cells import Cells


@dataclass
class Notes:
    """What was done to a file: `shared` never quotes it, and `console` may."""

    shared: list[str] = field(default_factory=list)
    console: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    """A column of data, with what its file says about it."""

    name: str
    source: Cells | pd.Series
    label: str | None = None
    notes: tuple[str, ...] = ()
    unit: str | None = None

    def cells(self) -> Cells:
        """The column as text."""
        return self.source if isinstance(self.source, Cells) else Cells.from_values(self.source)

    def written(self) -> list[str]:
        """The text of each row."""
        return self.cells().written()


@dataclass(frozen=True)
class Grid:
    """`lines` is each row's number in the file. In a text file, `widths` counts its fields."""

    columns: list[Cells]
    lines: Ints
    widths: Ints | None = None
    separator: str | None = None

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
