"""New patients' values, checked against what a model asks for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, listing, suggestion
from graftwise.study.formulas import evaluate, parse
from graftwise.study.portable.columns import Column
from graftwise.study.portable.units import in_model_unit
from graftwise.tables import ColumnOptions, ReadOptions, Table, load_table, table_from_frame
from graftwise.tables.levels import as_text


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
) -> Table:
    """Read the model's columns as the study read them. Every row is kept."""
    options, is_frame = input_options(columns, options), isinstance(data, pd.DataFrame)
    return table_from_frame(data, options) if is_frame else load_table(data, options)


def input_options(columns: Sequence[Column], options: ReadOptions) -> ReadOptions:
    own = reading(columns)
    return replace(options, columns=own, only=tuple(own), keep_blank_rows=True)


def reading(columns: Sequence[Column]) -> dict[str, ColumnOptions]:
    """How to read each column, and each from which one can be derived."""
    sources = {c.name: c.levels for column in columns for c in column.family()[1:] if c.ordered}
    return {
        c.name: ColumnOptions(
            type=c.type,
            levels=sources.get(c.name),
            missing=c.missing,
            negative_as_zero=c.negative_as_zero,
        )
        for column in columns
        for c in column.family()
    }


def check_units(columns: Sequence[Column], units: Mapping[str, str]) -> None:
    named = {c.name: c for column in columns for c in column.family()}
    for name in units:
        if name not in named or named[name].type != "number":
            known = [c.name for c in named.values() if c.type == "number"]
            raise InputError(
                f'The model has no number "{name}" to convert. {suggestion(name, known)}'
            )


def enter(columns: Sequence[Column], table: Table, units: Mapping[str, str]) -> list[Entries]:
    """The table's values for each column. `units` says what unit some columns are in."""
    check_units(columns, units)
    named = {c.name for column in columns for c in column.family()}
    spare = [name for name in table.records if name not in named]
    if absent := lacking(columns, table, spare):
        raise InputError("\n".join([*absent, "Rename the column, or add it with blanks."]))
    entries = []
    for column in columns:
        typed, flags, empty = _checked(column, table, units)
        values, strange = column.variable().encode(typed)
        if column.other:
            problem = "is not a level that the model lists, and scores as any other"
        else:
            problem = f"is not a level that the model knows ({', '.join(column.levels)})"
        flags += _flag(column, table, typed, strange, problem, not column.other)
        entries.append(Entries(values, flags, empty))
    return entries


def lacking(columns: Sequence[Column], table: Table, spare: list[str]) -> list[str]:
    """A sentence for each column that the table neither has nor can derive."""
    return [_absent(column, spare) for column in columns if not _offers(table, column)]


def _offers(table: Table, column: Column) -> bool:
    derivable = bool(column.inputs) and all(_offers(table, source) for source in column.inputs)
    return column.name in table.records or derivable


def _absent(column: Column, spare: list[str]) -> str:
    instead = f", or {listing(c.name for c in column.inputs)}" if column.inputs else ""
    near = suggestion(column.name, spare) if spare else ""
    return f'The model needs a column "{column.name}"{instead}. {near}'.strip()


def _checked(
    column: Column, table: Table, units: Mapping[str, str]
) -> tuple[pd.Series, list[Flag], Bools]:
    """A typed column with blanks for what must not be scored, its flags, and its empty rows."""
    if column.name in table.records:
        record, typed = table.records[column.name], table.frame[column.name]
        unreadable = np.zeros(len(typed), bool)
        unreadable[[cell.position for cell in record.unreadable]] = True
        flags = _flag(column, table, typed, unreadable, f"cannot be read as a {column.type}", True)
        empty, stated = typed.isna().to_numpy() & ~unreadable, record.unit
        if column.negative_as_zero:
            empty = table.text(column.name).str.strip().eq("").to_numpy()
    else:
        parts = {source.name: _checked(source, table, units) for source in column.inputs}
        frame = pd.DataFrame({name: part[0] for name, part in parts.items()})
        formula = parse(column.formula or "", f'The column "{column.name}"', parts)
        typed, stated = evaluate(formula, frame, strict=False), None
        flags = [flag for part in parts.values() for flag in part[1] if flag.withheld]
        for flag in flags:  # coalesce() must not pass over a wrong entry
            typed.iloc[flag.rows] = None
        empty = np.all([part[2] for part in parts.values()], axis=0)
    if column.type != "number":
        return typed, flags, empty
    values = in_model_unit(column, typed.to_numpy(float), stated, units.get(column.name))
    for limits, problem, withheld in (
        (column.plausible, "is not plausible ({}): check it and its unit", True),
        (column.seen, "is outside the training range ({})", False),
    ):
        if limits:
            outside = (values < limits[0]) | (values > limits[1])
            flags += _flag(
                column, table, typed, outside, problem.format(column.span(limits)), withheld
            )
            values = np.where(outside & withheld, np.nan, values)
    return pd.Series(values, name=column.name), flags, empty


def _flag(
    column: Column, table: Table, typed: pd.Series, where: Bools, problem: str, withheld: bool
) -> list[Flag]:
    if not where.any():
        return []
    cells = table.text(column.name) if column.name in table.records else typed
    written = [as_text(cell).strip() for cell in cells[where].tolist()]
    return [Flag(column.name, np.flatnonzero(where), written, problem, withheld)]
