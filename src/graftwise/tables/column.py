"""Give a column its type, and record what was done to its cells.

| Written | Read as |
| --- | --- |
| `<5`, `> 500`, `<=.25`, `LESS THAN 10` | A bound. |
| `40+`, among numbers | The bound `≥40`. `1+` to `4+` are grades. |
| `12.3 H`, `7↑`, `1.2 mg/dL`, `5 x10^9/L`, `Positive (12.3)` | The number. |
| `1,234.5`, `1.234,5`, `1 234,5` | 1234.5. |
| `Negative`, `Gray Positive`, `Positive` | Ordered levels, if most cells have no number. |
| `Y`, `yes`, `TRUE`; `M`, `male` | The levels `yes` and `male`. `F` among grades stays `F`. |
| `Mild`, `mild`, `MILD.` | One level, in its commonest spelling. |
| `III` among the levels 1 to 4; `3` among I to IV | That level. |
| `<=20` and `20-50`; `9/10`; the stages `1`, `2` and `3a` | A category. |
| `NA`, `ND`, `?`, `.`, `-`, `unknown`, `#DIV/0!` | A blank. `-` beside `+` is a level. |
| REDCap's `NASK`, `ASKU` and `NAVU` | A blank. So is `NI`, if any column has one of these. |
| Its `NI`, `INV`, `MSK`... | A blank beside those, or among numbers, yes/no or sexes. |
| `None`, `nil` | A level in a category. A blank, and not 0, among numbers or yes/no. |
| `2020-01-31`, `31/01/2020`, `31 Jan 2020`, `31JAN2020` | A date, with any time of day. |
| `43861`, in a column of dates or named as one | A spreadsheet's day number. |
| `007`, if nearly all cells differ; 16 digits or more | Text. |
| `haemolysed`, `1.2.3`, `(3.5)`, `inf`, among numbers | Unreadable. The rest stay numbers. |

A cell that is unreadable becomes blank, and is reported with its row.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._words import counted
from graftwise.tables.categories import read_category, restore_levels
from graftwise.tables.cells import Cells
from graftwise.tables.dates import dates, read_dates
from graftwise.tables.durations import durations
from graftwise.tables.guess import guess_type
from graftwise.tables.levels import SEXES, YES_NO, CodedLevels, codes_of, unmarked
from graftwise.tables.numeric import numerals, read_numbers
from graftwise.tables.records import ColumnRecord, Unreadable
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.text_column import FileContext, TextColumn, missing_codes
from graftwise.tables.words import is_none

_DEFAULT = ColumnOptions()


def read_column(
    values: pd.Series, options: ColumnOptions = _DEFAULT
) -> tuple[pd.Series, ColumnRecord]:
    """Give one column its type, as `read_table` would.

    Args:
        values: The cells, which may mix text, numbers and dates.
        options: How to read them.

    Returns:
        The typed column, with the same index and name, and its record. Rows count from 1.

    >>> read_column(pd.Series(["1.2", "<0.5", "n/a"]))[0].tolist()
    [1.2, 0.49, nan]
    """
    name = "The column" if values.name is None else str(values.name)
    array, record = type_column(values, name, options, FileContext(np.arange(1, len(values) + 1)))
    return pd.Series(array, index=values.index, name=values.name, copy=False), record


def type_column(
    source: Cells | pd.Series, name: str, options: ColumnOptions, context: FileContext
) -> tuple[Any, ColumnRecord]:
    """The typed array of a column, and its record."""
    values, record = _typed(source, name, options, context)
    if options.ordered is not None:
        values = values.as_ordered() if options.ordered else values.as_unordered()
    if isinstance(options.levels, CodedLevels):
        record = replace(record, coded=options.levels)
    return values, record


def _typed(
    source: Cells | pd.Series, name: str, options: ColumnOptions, context: FileContext
) -> tuple[Any, ColumnRecord]:
    if isinstance(source, Cells):
        return _from_cells(TextColumn(source, name, options, context))
    if source.dtype == object and pd.api.types.infer_dtype(source) == "floating":
        source = pd.to_numeric(source)
    kind = options.kind
    dtype = source.dtype
    if isinstance(dtype, pd.CategoricalDtype) and kind in (None, "category"):
        return _from_categorical(source, options, context)
    if dtype.kind in "iuf" and kind in (None, "number"):
        values = source.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
        if kind or dtype.kind == "f" or not (values >= 1e15).any():
            return _from_numbers(values, options, context)
    if dtype.kind == "m" and kind in (None, "number"):
        days = (source / pd.Timedelta(days=1)).to_numpy(dtype=np.float64, copy=True)
        values, record = _from_numbers(days, options, context)
        return values, replace(record, unit="days")
    if dtype.kind == "M" and kind in (None, "date") and not options.missing:
        clock = source.dt.tz_localize(None).to_numpy(dtype="datetime64[us]", copy=True)
        return clock, ColumnRecord("date", missing=int(np.isnat(clock).sum()))
    return _from_cells(TextColumn(Cells.from_values(source), name, options, context))


def _from_numbers(
    values: Any, options: ColumnOptions, context: FileContext
) -> tuple[Any, ColumnRecord]:
    if options.missing:
        values[np.isin(values, missing_codes(options))] = np.nan
    blank, infinite = np.isnan(values), np.flatnonzero(np.isinf(values)).tolist()
    unreadable = tuple(Unreadable(i, int(context.rows[i]), str(values[i])) for i in infinite)
    values[infinite] = np.nan
    missing, notes = int(blank.sum()), []
    if options.negative_as_zero and missing:
        notes.append(counted(missing, "given as negative or untested were read as 0"))
        values[blank], missing = 0.0, 0
    kind = options.type or ("empty" if missing == len(values) else "number")
    return values, ColumnRecord(kind, missing=missing, notes=tuple(notes), unreadable=unreadable)


def _from_categorical(
    source: pd.Series, options: ColumnOptions, context: FileContext
) -> tuple[Any, ColumnRecord]:
    array = source.array
    levels = tuple(array.categories.tolist())
    ordered = array.ordered and all(isinstance(v, str) and v.strip() for v in levels)
    settled = ordered and options.levels in ((), levels)
    settled |= not options.levels and levels in (YES_NO, SEXES)
    if settled and not options.missing and not options.negative_as_zero:
        return array.copy(), ColumnRecord("category", missing=int((array.codes < 0).sum()))
    key = (*map(type, levels), *codes_of(options.levels))
    spelt, named, missing = _read_levels(levels, key, array.ordered, options)
    cells = replace(spelt, codes=spelt.codes[array.codes])
    return named.take(cells.codes), _record("category", cells, context, missing, named.isna())


@lru_cache(maxsize=256)
def _read_levels(
    levels: tuple[object, ...], key: tuple[object, ...], ordered: bool, options: ColumnOptions
) -> tuple[Cells, pd.Categorical, Bools]:
    """Every resample brings the same levels. An unused one stays, so that resamples agree.

    `key` keeps the cache from taking True for 1, or one coding of some labels for another.
    """
    spelt = Cells.from_values(np.fromiter((*levels, None), dtype=object))
    column = TextColumn(spelt, "", options, FileContext(np.zeros(0, np.int64)))
    named = read_category(column, numerals(column), spelt.written())
    return spelt, named.as_ordered() if ordered else named, column.missing


def _from_cells(column: TextColumn) -> tuple[Any, ColumnRecord]:
    cells = column.cells
    kind = column.options.kind
    found_dates = dates(column) if kind in (None, "date") else {}
    found = numerals(column, found_dates) if kind not in ("text", "date") else {}
    timed = durations(column) if kind in (None, "number") else {}
    found |= timed
    kind = kind or guess_type(column, found, found_dates)
    if kind == "category":
        values = read_category(column, found)
    elif kind == "date":
        column.missing[[i for i, text in column.words.items() if is_none(text)]] = True
        values = read_dates(column, found_dates)
    elif kind == "text":
        restore_levels(column)
        values = np.array([unmarked(text.strip()) for text in cells.texts.to_pylist()], object)
        values[column.missing] = np.nan
    else:
        values = read_numbers(column, found)
        read = [i for i in timed if not np.isnan(values[i])]
        column.note(read, f"written like a clock time were read as a duration in {column.unit}")
    in_words = column.missing.copy()
    in_words[[i for i, text in cells.scan.words.items() if not text or is_none(text)]] = False
    column.note(in_words, "given as a word or code for missing were read as missing")
    record = _record(kind, cells, column.context, column.missing, pd.isna(values))
    span = column.span.take(cells.codes) if column.span else None
    record = replace(record, unit=column.unit, notes=tuple(column.notes), span=span)
    return values.take(cells.codes), record


def _record(
    kind: str, cells: Cells, context: FileContext, missing: Bools, blank: Bools
) -> ColumnRecord:
    positions = np.flatnonzero((blank & ~missing)[cells.codes])
    cited = zip(
        positions.tolist(), context.rows[positions].tolist(), cells.written(positions), strict=True
    )
    unreadable = tuple(Unreadable(position, row, text.strip()) for position, row, text in cited)
    return ColumnRecord(kind, missing=int(cells.counts[missing].sum()), unreadable=unreadable)
