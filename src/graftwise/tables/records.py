"""A table that has been read, with a record of what happened to each column."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import InputError, suggestion
from graftwise.questions import Question
from graftwise.tables.bounds import Span
from graftwise.tables.cells import Cells
from graftwise.tables.levels import CodedLevels


@dataclass(frozen=True)
class Unreadable:
    """A cell that is neither a value nor a word for missing. It is blank in the frame."""

    position: int
    """Its place in the frame, from 0."""
    row: int
    """Its line or sheet row in the file, from 1."""
    text: str
    """What it held."""


@dataclass(frozen=True)
class Described:
    """What a data dictionary says of a column that its values could not show."""

    # A "summary" holds the place of one that is yet to be taken from each patient's rows.
    role: Literal["identifier", "bookkeeping", "summary"] | None = None
    inputs: tuple[str, ...] = ()  # the columns from which it was calculated
    recorded_with: tuple[str, ...] = ()  # those that settle whether, or how, it is filled in


@dataclass(frozen=True)
class ColumnRecord:
    """What was found in one column."""

    type: str
    """`"number"`, `"category"`, `"date"`, `"text"` or `"empty"`."""
    label: str | None = None
    """Its label, if the file or a dictionary gives one."""
    unit: str | None = None
    """Its unit, if the cells, the file or a setting give one."""
    missing: int = 0
    """The number of blanks, not counting the unreadable cells."""
    notes: tuple[str, ...] = ()
    """What was done to its cells. They give counts and quote no cell, so they may be shared."""
    unreadable: tuple[Unreadable, ...] = ()
    """The cells that could not be read."""
    span: Span | None = field(default=None, compare=False, repr=False)  # if any cell is a bound
    described: Described = Described()
    coded: CodedLevels | None = None  # its levels, if they are the labels of codes
    missing_codes: tuple[str, ...] = ()
    """The codes that were found to stand for a blank, though no setting says so."""
    # If two units were put into one: the numbers as written, in the rows of the table as read.
    unconverted: Floats | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, eq=False)
class Table:
    """A table whose columns have types, with a record of how each was read."""

    frame: pd.DataFrame
    """The typed columns."""
    rows: Ints
    """Each row's line or sheet row in the file, counted from 1."""
    records: dict[str, ColumnRecord]
    """What was found in each column, by its name."""
    notes: tuple[str, ...] = ()
    """What was done to the file. They quote no cell, so they may be shared."""
    console_notes: tuple[str, ...] = ()
    """Further notes that quote the file, such as its guessed encoding and the rows skipped."""
    written: Mapping[str, Callable[[], list[str] | Cells]] = field(default_factory=dict, repr=False)
    questions: tuple[Question, ...] = ()  # to ask later; each first answer is supposed

    @property
    def spans(self) -> dict[str, Span]:
        """For formulas, the columns that hold bounds. One with no negative value stops at 0."""
        return {
            name: record.span if (self.frame[name] < 0).any() else record.span.within(0, math.inf)
            for name, record in self.records.items()
            if record.span
        }

    @property
    def coded(self) -> dict[str, CodedLevels]:
        """For formulas, the columns whose levels have codes."""
        return {name: record.coded for name, record in self.records.items() if record.coded}

    def text(self, name: str, rows: Ints | slice = slice(None)) -> pd.Series:
        """A column's cells as they were written, so that `007` stays `007`.

        Args:
            name: The column's name.
            rows: The positions of the rows that are wanted. By default, all are.
        """
        if name not in self.written:
            raise no_column(name, self.written)
        found = self.written[name]()
        if isinstance(found, Cells):
            texts = found.texts.take(found.codes[rows]).to_pandas().array
            return pd.Series(texts, index=self.frame.index[rows], name=name, dtype=str)
        return pd.Series(found, index=self.frame.index, name=name, dtype=str).iloc[rows]

    def beside(self, added: pd.DataFrame) -> pd.DataFrame:
        """The cells as written, then `added`. A column whose name is taken gets `_in` after it."""
        cells: dict[str, pd.Series] = {}
        for name in self.records:
            free = name
            while free in added or (free != name and free in self.records):
                free += "_in"
            cells[free] = self.text(name)
        return pd.concat([pd.DataFrame(cells), added], axis=1)


def no_column(name: str, known: Iterable[str]) -> InputError:
    return InputError(f'There is no column "{name}".', suggestion(name, known), column=name)
