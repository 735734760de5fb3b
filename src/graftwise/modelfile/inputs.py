"""New patients' values, checked against what a model asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, Setting, listing, suggestion
from graftwise.formulas import parse, with_span
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.possible import (
    as_grade,
    bare_grades,
    grade_suffix,
    possible,
    scale_of_levels,
)
from graftwise.modelfile.units import DOUBTED, converted, in_model_unit, is_doubted
from graftwise.tables import ColumnOptions, ReadOptions, Table
from graftwise.tables.bounds import Span
from graftwise.tables.levels import as_text, tidy
from graftwise.tables.words import roman

_IN_DOUBT = "is taken in the unit stated, but its column looks like another unit: check it"


@dataclass(frozen=True)
class FlaggedCells:
    """Something to say about some rows of one column."""

    column: str
    rows: np.ndarray  # positions
    values: list[str]  # as written, one for each row
    problem: str  # follows the value
    withheld: bool  # whether the value must not be scored

    def among(self, chosen: Bools) -> "FlaggedCells":
        """This flag, for the chosen rows of the table alone."""
        kept = chosen[self.rows]
        return replace(self, rows=self.rows[kept], values=list(compress(self.values, kept)))


@dataclass(frozen=True)
class InputColumn:
    """New patients' values in one of the model's columns, checked and encoded."""

    values: Floats  # encoded; NaN where blank or withheld
    flags: list[FlaggedCells]
    empty: Bools  # nothing was entered, even if the study reads that as 0
    span: Span | None = None  # all that each value could be, where some are bounds
    bounds: list[FlaggedCells] = field(
        default_factory=list
    )  # to be said only where they leave a range


class _Checked(NamedTuple):
    """As `InputColumn`, for a column that is typed and not yet encoded."""

    typed: pd.Series
    flags: list[FlaggedCells]
    empty: Bools
    span: Span | None
    bounds: list[FlaggedCells]


def input_options(columns: Sequence[Column], options: ReadOptions) -> ReadOptions:
    """Options that read the model's columns as the study read them, and keep every row."""
    own = reading(columns)
    return options.model_copy(update={"columns": own, "only": tuple(own), "keep_blank_rows": True})


def reading(columns: Sequence[Column]) -> dict[str, ColumnOptions]:
    """How to read each column, and each from which one can be derived."""
    sources = {c.name: c.levels for column in columns for c in column.family()[1:] if c.ordered}
    return {
        c.name: ColumnOptions(
            type=c.type,
            levels=sources.get(c.name, ()),
            missing=c.missing,
            negative_as_zero=c.negative_as_zero,
            expected_unit=c.unit,
        )
        for c in with_sources(columns).values()
    }


def check_units(columns: Sequence[Column], units: Mapping[str, str]) -> None:
    known = [c.name for c in with_sources(columns).values() if c.type == "number"]
    for name in units:
        if name not in known:
            cause = f'The model has no number "{name}" to convert.'
            raise InputError(cause, suggestion(name, known), setting=Setting(("units", name)))


def with_doubts(
    columns: Sequence[Column], table: Table, units: Mapping[str, str]
) -> dict[str, str]:
    """The user's units, and `DOUBTED` for each other column that `is_doubted`."""
    doubted = {
        c.name: DOUBTED
        for c in with_sources(columns).values()
        if c.type == "number"
        and c.name in table.records
        and is_doubted(c, table.frame[c.name].to_numpy(float), table.records[c.name].unit)
    }
    return doubted | dict(units)


def enter(columns: Sequence[Column], table: Table, units: Mapping[str, str]) -> list[InputColumn]:
    """The table's values for each column. `units` says what unit some columns are in."""
    check_units(columns, units)
    named = with_sources(columns)
    spare = [name for name in table.records if name not in named]
    if absent := lacking(columns, table, spare):
        mend = InputError("Rename the column, or add it with blanks.")
        raise absent[0].replace(others=[*absent[1:], mend])
    entries = []
    for column in columns:
        own = _checked(column, table, units)
        values, flags = _encoded(column, table, own.typed)
        entries.append(InputColumn(values, own.flags + flags, own.empty, own.span, own.bounds))
    return entries


def _encoded(column: Column, table: Table, typed: pd.Series) -> tuple[Floats, list[FlaggedCells]]:
    values, strange = column.variable().encode(typed)
    if not column.other:
        problem = f"is not a level that the model knows ({', '.join(column.levels)})"
        return values, _flag(column, table, typed, strange, problem, True)
    flags = []
    if strange.any() and (scale := scale_of_levels(column)):  # ASA 15 is not a rare ASA grade
        grades = typed.astype(object).map(as_grade).to_numpy(float)
        on_scale = (grades >= scale.low) & (grades <= scale.high) & (grades % 1 == 0)
        problem = f"is not on its scale ({column.span(scale[:2])})"
        flags = _flag(column, table, typed, strange & ~on_scale, problem, True)
        values, strange = np.where(strange & ~on_scale, np.nan, values), strange & on_scale
    problem = "is not a level that the model lists, and scores as any other"
    return values, flags + _flag(column, table, typed, strange, problem, False)


def lacking(columns: Sequence[Column], table: Table, spare: list[str]) -> list[InputError]:
    """An error for each column that the table neither has nor can derive."""
    return [_absent(column, spare) for column in columns if not _offers(table, column)]


def _offers(table: Table, column: Column) -> bool:
    derivable = bool(column.inputs) and all(_offers(table, source) for source in column.inputs)
    return column.name in table.records or derivable


def _absent(column: Column, spare: list[str]) -> InputError:
    instead = f", or {listing(c.name for c in column.inputs)}" if column.inputs else ""
    near = suggestion(column.name, spare) if spare else ""
    return InputError(
        f'The model needs a column "{column.name}"{instead}.', near, column=column.name
    )


def takes_true_and_false(column: Column) -> bool:
    """Whether it is a number that stood for no and yes, as an input of a formula may."""
    return column.seen == (0, 1)


def _checked(column: Column, table: Table, units: Mapping[str, str]) -> _Checked:
    """A typed column in the model's unit, with blanks for what must not be scored."""
    given = column.name in table.records
    own = _given(column, table) if given else _derived(column, table, units)
    if column.type != "number":
        return own._replace(span=None)
    stated, unit = table.records[column.name].unit if given else None, units.get(column.name)
    values = in_model_unit(column, own.typed.to_numpy(float), stated, unit)
    span = Span(values, values)
    if own.span:
        span = Span(*(converted(column, end, unit) for end in own.span))
        span = span.where(span.wide & ~np.isnan(values), values)
    scale, flags = possible(column), list(own.flags)

    def flag(where: Bools, problem: str, withheld: bool) -> None:
        flags.extend(_flag(column, table, own.typed, where, problem, withheld))

    span = span.within(scale.low, scale.high)
    wrong = span.low > span.high
    flag(wrong, f"is not plausible ({column.span(scale[:2])}): check it and its unit", True)
    if scale.whole:
        span = Span(np.ceil(span.low), np.floor(span.high))
        flag(~wrong & (span.low > span.high), "is not a whole number, as it must be", True)
    span = span.where(span.low <= span.high)
    if unit == DOUBTED:
        flag(~np.isnan(span.low), _IN_DOUBT, False)
    if column.seen:
        outside = (span.high < column.seen[0]) | (span.low > column.seen[1])
        flag(outside, f"is outside the training range ({column.span(column.seen)})", False)
    typed = pd.Series(np.clip(values, *span), name=column.name)
    return _Checked(typed, flags, own.empty, span if span.wide.any() else None, own.bounds)


def _given(column: Column, table: Table) -> _Checked:
    record, typed = table.records[column.name], table.frame[column.name]
    unreadable = np.zeros(len(typed), bool)
    unreadable[[cell.position for cell in record.unreadable]] = True
    if grade_suffix(column):
        typed, unreadable = _without_suffixes(column, table, typed, unreadable)
    if column.type == "number":
        typed, unreadable = _as_the_model_reads(column, table, typed, unreadable)
    flags = _flag(column, table, typed, unreadable, f"cannot be read as a {column.type}", True)
    empty = typed.isna().to_numpy() & ~unreadable
    if column.negative_as_zero:
        empty = table.text(column.name).str.strip().eq("").to_numpy()
    wide = record.span.wide if record.span else np.zeros(len(typed), bool)
    bounds = _flag(column, table, typed, wide, "is a bound, not a number", False)
    return _Checked(typed, flags, empty, record.span, bounds)


def _without_suffixes(
    column: Column, table: Table, typed: pd.Series, unreadable: Bools
) -> tuple[pd.Series, Bools]:
    """ASA 3E is ASA 3, unless the model has 3E as a level of its own."""
    cells, typed = table.text(column.name), typed.copy()
    for cell, grade in bare_grades(column, cells).items():
        rows = (cells == cell).to_numpy(bool)
        if column.type == "number":
            typed[rows], unreadable = as_grade(grade), unreadable & ~rows
        elif level := _level_of(column, grade):
            if level not in typed.cat.categories:
                typed = typed.cat.add_categories([level])
            typed[rows], unreadable = level, unreadable & ~rows
    return typed, unreadable


def _level_of(column: Column, grade: str) -> str | None:
    """The model's level for a grade with a suffix: 3E for IIIE if it has that, or else 3."""
    marked = bare_grades(column, pd.Series(column.levels, dtype=object))
    for own in (marked, {level: level for level in column.levels}):
        for level, bare in own.items():
            if as_grade(bare) == as_grade(grade):
                return level
    return grade.upper() if column.type == "category" else None


def _as_the_model_reads(
    column: Column, table: Table, typed: pd.Series, unreadable: Bools
) -> tuple[pd.Series, Bools]:
    """The words whose meaning the model knows better than the table: III, and true."""
    values = typed.to_numpy(float, copy=True)
    if not takes_true_and_false(column) and np.isin(values[~np.isnan(values)], (0, 1)).all():
        truths = table.text(column.name).str.strip().str.lower().isin(["true", "false"]).to_numpy()
        values[truths], unreadable = np.nan, unreadable | truths
    if unreadable.any() and possible(column).whole:
        cells = table.text(column.name)[unreadable].tolist()
        values[unreadable] = [roman(tidy(cell)) or np.nan for cell in cells]
        unreadable = unreadable & np.isnan(values)
    return pd.Series(values, typed.index, name=column.name), unreadable


def _derived(column: Column, table: Table, units: Mapping[str, str]) -> _Checked:
    parts = {source.name: _checked(source, table, units) for source in column.inputs}
    frame = pd.DataFrame({name: part.typed for name, part in parts.items()})
    formula = parse(column.formula or "", f'The column "{column.name}"', parts)
    spans = {name: part.span for name, part in parts.items() if part.span}
    typed, span = with_span(formula, frame, strict=False, spans=spans)
    flags = [flag for part in parts.values() for flag in part.flags if flag.withheld]
    bounds = [flag for part in parts.values() for flag in part.bounds]
    # What a bound leaves open is unknown, and must not be scored as a test left undone.
    left_open = typed.isna().to_numpy() & (span.wide if span else frame.notna().all(axis=1))
    problem = f'is a bound that does not settle "{column.name}"'
    open_flags = (bound.among(np.asarray(left_open)) for bound in bounds)
    flags += [replace(f, problem=problem, withheld=True) for f in open_flags if len(f.rows)]
    for flag in flags:  # coalesce() must not pass over a wrong entry
        typed.iloc[flag.rows] = None
    flags += [flag for part in parts.values() for flag in part.flags if flag.problem == _IN_DOUBT]
    return _Checked(typed, flags, np.all([p.empty for p in parts.values()], axis=0), span, bounds)


def _flag(
    column: Column, table: Table, typed: pd.Series, where: Bools, problem: str, withheld: bool
) -> list[FlaggedCells]:
    if not where.any():
        return []
    cells = table.text(column.name) if column.name in table.records else typed
    written = [as_text(cell).strip() for cell in cells[where].tolist()]
    return [FlaggedCells(column.name, np.flatnonzero(where), written, problem, withheld)]
