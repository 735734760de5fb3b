"""What a model asks for, and new patients' values checked against it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.errors import InputError, suggestion
from graftwise.models.card import plain
from graftwise.prepare.variables import Variable
from graftwise.tables import ColumnOptions, ReadOptions, Table, load_table, table_from_frame


class Unit(Record):
    name: str
    factor: float  # a value in the model's unit, times this, is in this unit


class Column(Record):
    name: str
    label: str
    type: Literal["number", "category"]
    unit: str | None = None
    other_units: list[Unit] = []  # noqa: RUF012 (pydantic copies defaults)
    seen: tuple[float, float] | None = None  # the training range, rounded outwards
    plausible: tuple[float, float] | None = None  # beyond it, a value is not scored
    levels: tuple[str, ...] = ()
    ordered: bool = True
    other: bool = False  # whether a level that is not listed scores as the pooled rest
    missing: tuple[str, ...] = ()  # the study's own words and codes for a blank
    negative_as_zero: bool = False

    def variable(self, blanks: bool = False) -> Variable:
        return Variable(self.name, self.levels, self.ordered, self.other, blanks)

    def span(self, limits: tuple[float, float]) -> str:
        return f"{plain(limits[0])} to {plain(limits[1])} {self.unit or ''}".strip()


@dataclass(frozen=True)
class Flag:
    """Something to say about some rows of one column."""

    column: str
    rows: np.ndarray  # positions
    values: list[str]  # as written, one for each row
    problem: str  # follows the value
    withheld: bool  # whether the value must not be scored


@dataclass(frozen=True)
class Entries:
    """One column of new patients."""

    values: Floats  # encoded; NaN where blank or withheld
    flags: list[Flag]
    empty: Bools  # nothing was entered, even if the study reads that as 0


def read_inputs(
    columns: Sequence[Column], data: pd.DataFrame | str | os.PathLike[str], options: ReadOptions
) -> tuple[Table, list[Entries]]:
    """Read the model's columns as the study read them. Every row is kept."""
    own = {
        c.name: ColumnOptions(
            type=c.type, unit=c.unit, missing=c.missing, negative_as_zero=c.negative_as_zero
        )
        for c in columns
    }
    options = replace(options, columns=own, only=tuple(own), keep_blank_rows=True)
    is_frame = isinstance(data, pd.DataFrame)
    table = table_from_frame(data, options) if is_frame else load_table(data, options)
    spare = [name for name in table.records if name not in own]
    absent = [
        f'The model needs a column "{name}". {suggestion(name, spare) if spare else ""}'.strip()
        for name in own
        if name not in table.records
    ]
    if absent:
        raise InputError("\n".join([*absent, "Rename the column, or add it with blanks."]))
    return table, [_entries(column, table) for column in columns]


def _entries(column: Column, table: Table) -> Entries:
    values, strange = column.variable().encode(table.frame[column.name])
    values, flags = values.copy(), []
    unreadable = np.zeros(len(values), bool)
    unreadable[[cell.position for cell in table.records[column.name].unreadable]] = True

    empty = np.isnan(values) & ~unreadable & ~strange
    if column.negative_as_zero:
        empty = table.text(column.name).str.strip().eq("").to_numpy()

    def flag(where: np.ndarray, problem: str, withheld: bool) -> None:
        if where.any():
            written = table.text(column.name)[where].str.strip().tolist()
            flags.append(Flag(column.name, np.flatnonzero(where), written, problem, withheld))
            values[where & withheld] = np.nan

    flag(unreadable, f"cannot be read as a {column.type}", True)
    if column.other:
        flag(strange, "is not a level that the model lists, and scores as any other", False)
    else:
        flag(strange, f"is not a level that the model knows ({', '.join(column.levels)})", True)
    if column.plausible:
        outside = (values < column.plausible[0]) | (values > column.plausible[1])
        flag(
            outside,
            f"is not plausible ({column.span(column.plausible)}): check it and its unit",
            True,
        )
    if column.seen:
        outside = (values < column.seen[0]) | (values > column.seen[1])
        flag(outside, f"is outside the training range ({column.span(column.seen)})", False)
    return Entries(values, flags, empty)
