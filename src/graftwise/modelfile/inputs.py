"""New patients' values, checked against what a model asks for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, listing, suggestion
from graftwise.formulas import parse, with_span
from graftwise.formulas.values import tidy as rounded
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.possible import (
    as_grade,
    bare_grades,
    grade_suffix,
    possible,
    scale_of_levels,
)
from graftwise.tables import ColumnOptions, ColumnRecord, Table
from graftwise.tables.bounds import Span
from graftwise.tables.levels import as_text, tidy
from graftwise.tables.words import roman

_IN_DOUBT = "is taken in the model's unit, but its column looks like another unit: check it"


class Conversion(NamedTuple):
    """A table's numbers are the model's times `factor`. If `doubted`, each is flagged."""

    factor: float = 1.0
    doubted: bool = False

    def applied(self, values: Floats) -> Floats:
        """The values in the model's unit. An open end stays infinite."""
        if self.factor == 1:
            return values
        return np.where(np.isinf(values), values, rounded(values / self.factor))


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
    # To be said only where they leave a range.
    bounds: list[FlaggedCells] = field(default_factory=list)


def reading(columns: Sequence[Column]) -> dict[str, ColumnOptions]:
    """How to read each column, and each from which one can be derived."""
    sources = {c.name: c.levels for column in columns for c in column.family()[1:] if c.ordered}
    coded = {c.name: c for column in columns for c in column.family() if c.codes and not c.other}
    return {
        c.name: ColumnOptions(
            type=c.type,
            levels=coded[c.name].coded if c.name in coded else sources.get(c.name, ()),
            missing=c.missing,
            negative_as_zero=c.negative_as_zero,
            expected_unit=c.unit,
        )
        for c in with_sources(columns).values()
    }


def enter(
    columns: Sequence[Column], table: Table, conversions: Mapping[str, Conversion]
) -> list[InputColumn]:
    """Each column's values, from a table with the model's names that has passed its `Check`."""
    return [_Entry(column, table, conversions).encoded() for column in columns]


def lacking(
    columns: Sequence[Column], given: Collection[str], spare: list[str]
) -> list[InputError]:
    """An error for each column that is not `given`, and cannot be derived from those that are."""
    return [_absent(column, spare) for column in columns if not _offers(given, column)]


def _offers(given: Collection[str], column: Column) -> bool:
    derivable = bool(column.inputs) and all(_offers(given, source) for source in column.inputs)
    return column.name in given or derivable


def _absent(column: Column, spare: list[str]) -> InputError:
    instead = f", or {listing(c.name for c in column.inputs)}" if column.inputs else ""
    near = suggestion(column.name, spare) if spare else ""
    return InputError(
        f'The model needs a column "{column.name}"{instead}.', near, column=column.name
    )


def takes_true_and_false(column: Column) -> bool:
    """Whether it is a number that stood for no and yes, as an input of a formula may."""
    return column.seen == (0, 1)


class _Entry:
    """One column, read or derived. `typed` is in the model's unit, and blank where withheld."""

    def __init__(self, column: Column, table: Table, conversions: Mapping[str, Conversion]) -> None:
        self.column, self.table = column, table
        self.flags: list[FlaggedCells] = []
        self.bounds: list[FlaggedCells] = []
        self.span: Span | None = None
        if record := table.records.get(column.name):
            self._read(record)
        else:
            self._derive({c.name: _Entry(c, table, conversions) for c in column.inputs})
        if column.type == "number":
            self._check_numbers(conversions.get(column.name, Conversion()))
        else:
            self.span = None

    def encoded(self) -> InputColumn:
        column = self.column
        values, strange = column.variable().encode(self.typed)
        if not column.other:
            self._flag(strange, _unknown_level(column), withheld=True)
        elif strange.any():
            if scale := scale_of_levels(column):  # ASA 15 is not a rare ASA grade
                grades = self.typed.astype(object).map(as_grade).to_numpy(float)
                on_scale = (grades >= scale.low) & (grades <= scale.high) & (grades % 1 == 0)
                off, strange = strange & ~on_scale, strange & on_scale
                self._flag(off, f"is not on its scale ({column.span(scale[:2])})", withheld=True)
                values = np.where(off, np.nan, values)
            self._flag(strange, "is not a level that the model lists, and scores as any other")
        return InputColumn(values, self.flags, self.empty, self.span, self.bounds)

    def _read(self, record: ColumnRecord) -> None:
        column, name = self.column, self.column.name
        self.typed, self.span = self.table.frame[name].copy(), record.span
        unreadable = np.zeros(len(self.typed), bool)
        unreadable[[cell.position for cell in record.unreadable]] = True
        if grade_suffix(column):
            self._read_suffixes(unreadable)
        if column.type == "number":
            self._read_words(unreadable)
        problem = _unknown_level(column) if column.codes else f"cannot be read as a {column.type}"
        self._flag(unreadable, problem, withheld=True)
        self.empty: Bools = self.typed.isna().to_numpy() & ~unreadable
        if column.negative_as_zero:
            self.empty = self.table.text(name).str.strip().eq("").to_numpy()
        if self.span:
            self.bounds = self._cells(self.span.wide, "is a bound, not a number", withheld=False)

    def _read_suffixes(self, unreadable: Bools) -> None:
        """ASA 3E is ASA 3, unless the model has 3E as a level of its own."""
        cells = self.table.text(self.column.name)
        for cell, grade in bare_grades(self.column, cells).items():
            rows = (cells == cell).to_numpy(bool)
            if self.column.type == "number":
                self.typed[rows], unreadable[rows] = as_grade(grade), False
            elif level := _level_of(self.column, grade):
                if level not in self.typed.cat.categories:
                    self.typed = self.typed.cat.add_categories([level])
                self.typed[rows], unreadable[rows] = level, False

    def _read_words(self, unreadable: Bools) -> None:
        """The words whose meaning the model knows better than the table: III, and true."""
        column, values = self.column, self.typed.to_numpy(float, copy=True)
        if not takes_true_and_false(column) and np.isin(values[~np.isnan(values)], (0, 1)).all():
            words = self.table.text(column.name).str.strip().str.lower()
            truths = words.isin(["true", "false"]).to_numpy()
            values[truths], unreadable[truths] = np.nan, True
        if unreadable.any() and possible(column).whole:
            cells = self.table.text(column.name)[unreadable].tolist()
            values[unreadable] = [roman(tidy(cell)) or np.nan for cell in cells]
            unreadable &= np.isnan(values)
        self.typed = pd.Series(values, self.typed.index)

    def _derive(self, parts: Mapping[str, "_Entry"]) -> None:
        name = self.column.name
        frame = pd.DataFrame({own: part.typed for own, part in parts.items()})
        formula = parse(self.column.formula or "", f'The column "{name}"', parts)
        spans = {own: part.span for own, part in parts.items() if part.span}
        self.typed, self.span = with_span(formula, frame, False, spans, self.column.coded_inputs)
        self.empty = np.all([part.empty for part in parts.values()], axis=0)
        self.bounds = [flag for part in parts.values() for flag in part.bounds]
        theirs = [flag for part in parts.values() for flag in part.flags]
        self.flags += [flag for flag in theirs if flag.withheld]
        # What a bound leaves open is unknown, and must not be scored as a test left undone.
        answerable = self.span.wide if self.span else frame.notna().all(axis=1).to_numpy()
        left_open = self.typed.isna().to_numpy() & answerable
        problem = f'is a bound that does not settle "{name}"'
        for bound in (bound.among(left_open) for bound in self.bounds):
            if len(bound.rows):
                self.flags.append(replace(bound, problem=problem, withheld=True))
        for flag in self.flags:  # coalesce() must not pass over a wrong entry
            self.typed.iloc[flag.rows] = None
        self.flags += [flag for flag in theirs if flag.problem == _IN_DOUBT]

    def _check_numbers(self, conversion: Conversion) -> None:
        column, scale = self.column, possible(self.column)
        values = conversion.applied(self.typed.to_numpy(float))
        span = Span(values, values)
        if self.span:
            span = Span(*map(conversion.applied, self.span))
            span = span.where(span.wide & ~np.isnan(values), values)
        span = span.within(scale.low, scale.high)
        wrong = span.low > span.high
        verb = "is" if conversion.factor == 1 else "is, once converted,"  # it is quoted as written
        problem = f"{verb} not plausible ({column.span(scale[:2])}): check it and its unit"
        self._flag(wrong, problem, withheld=True)
        if scale.whole:
            span = Span(np.ceil(span.low), np.floor(span.high))
            broken = ~wrong & (span.low > span.high)
            self._flag(broken, "is not a whole number, as it must be", withheld=True)
        span = span.where(span.low <= span.high)
        if conversion.doubted:
            self._flag(~np.isnan(span.low), _IN_DOUBT)
        if column.seen:
            outside = (span.high < column.seen[0]) | (span.low > column.seen[1])
            self._flag(outside, f"{verb} outside the training range ({column.span(column.seen)})")
        self.typed = pd.Series(np.clip(values, *span), name=column.name)
        self.span = span if span.wide.any() else None

    def _flag(self, where: Bools, problem: str, withheld: bool = False) -> None:
        self.flags += self._cells(where, problem, withheld)

    def _cells(self, where: Bools, problem: str, withheld: bool) -> list[FlaggedCells]:
        if not where.any():
            return []
        name, rows = self.column.name, np.flatnonzero(where)
        cells = self.table.text(name, rows) if name in self.table.records else self.typed[where]
        written = [as_text(cell).strip() for cell in cells.tolist()]
        return [FlaggedCells(name, rows, written, problem, withheld)]


def _unknown_level(column: Column) -> str:
    named = zip(column.codes or column.levels, column.levels, strict=True)
    levels = ", ".join(label if code == label else f"{code} = {label}" for code, label in named)
    return f"is not a level that the model knows ({levels})"


def _level_of(column: Column, grade: str) -> str | None:
    """The model's level for a grade with a suffix: 3E for IIIE if it has that, or else 3."""
    marked = bare_grades(column, pd.Series(column.levels, dtype=object))
    for own in (marked, {level: level for level in column.levels}):
        for level, bare in own.items():
            if as_grade(bare) == as_grade(grade):
                return level
    return grade.upper() if column.type == "category" else None
