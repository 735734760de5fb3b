"""One row for each patient, from the rows that were known in time.

| `take` | What it is |
| --- | --- |
| `"first"`, `"last"` | The first or last value. Of results at one time, the highest counts. |
| `"min"`, `"max"` | The lowest or the highest value. |
| `"mean"` | The mean. |
| `"count"` | The number of different times with a result, which is 0 if there is none. |
| `"change"` | The last value less the first. It needs two different times. |
| `"slope"` | The slope of the least-squares line, per day. It needs two different times. |

The first of `"first"`, `"last"`, `"min"`, `"max"` and `"mean"` that is listed keeps the column's
own name. If none is listed, the last value does. The others are named like `lactate_change`, and
take the column's settings. Use those names in `predictors`, `drop`, `[columns]` and formulas.

A column that is on the first row and stays the same, such as age, stays single. A category gives
its first value if that is what keeps the name, and otherwise its last. Codes for "missing" and
impossible values are made blank first. A summary that rests on a bound is a bound, or else is
blank.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.repeats.timeline import Timeline
from graftwise.settings.repeated_rows import LEVELS, Summary
from graftwise.tables import ColumnRecord, Table
from graftwise.tables.bounds import Span, bound_span, stand_in
from graftwise.tables.levels import as_text
from graftwise.tables.records import Unreadable
from graftwise.tables.summaries import SIDES, Results, Summaries
from graftwise.tables.zones import DAY

_SIGNS = {side: sign for sign, side in SIDES.items()}
_Column = tuple[pd.Series, ColumnRecord, Callable[[], list[str]]]


class Wanted(NamedTuple):
    """One column of the reduced table. Values outside `limits` count as wrong entries."""

    source: str
    how: Summary
    trait: bool = False  # such as age, which may have been written down before the start
    limits: tuple[float, float] | None = None


def one_row_each(
    table: Table,
    line: Timeline,
    wanted: Mapping[str, Wanted],
    taken: Mapping[str, Ints],
    strict: bool = False,
) -> Table:
    """The `wanted` summaries, and the columns that are `taken` from a given row of each patient.

    A wrong number is passed over, as a blank is. With `strict` it spoils whatever would rest on
    it, so that no new patient gets a risk from the rest of their values.
    """
    known = line.known
    since_start = known & ~(line.at < line.floor)
    columns = {name: _cells(table, name, rows) for name, rows in taken.items()}
    for name, own in wanted.items():
        columns[name] = _summary(table, line, own, known if own.trait else since_start, strict)
    names = [name for name in dict.fromkeys([*table.records, *columns]) if name in columns]
    return replace(
        table,
        frame=pd.DataFrame({name: columns[name][0] for name in names}, range(len(line.moment))),
        rows=table.rows[line.heads],
        records={name: columns[name][1] for name in names},
        written={name: columns[name][2] for name in names},
    )


def first_rows(line: Timeline, among: Bools, *keys: Floats) -> Ints:
    """Each patient's first row `among` these, by the keys in turn; -1 if they have none."""
    rows = np.flatnonzero(among)
    rows = rows[np.lexsort([key[rows] for key in keys[::-1]])]
    whose, places = np.unique(line.patients[rows], return_index=True)
    found = np.full(len(line.moment), -1)
    found[whose] = rows[places]
    return found


def entered(table: Table, name: str) -> Bools:
    """The rows with a value. An empty cell is none, even if the study reads it as 0."""
    column = table.frame[name]
    found = column.notna().to_numpy()
    if column.dtype.kind == "f" and (zero := (column == 0).to_numpy()).any():
        return found & ~(zero & table.text(name).str.strip().eq("").to_numpy())
    return found


def _summary(table: Table, line: Timeline, own: Wanted, usable: Bools, strict: bool) -> _Column:
    name, column = own.source, table.frame[own.source]
    record, filled = table.records[name], entered(table, name)
    implied = column.notna().to_numpy() & ~filled
    is_number = column.dtype.kind == "f"
    unreadable = np.zeros(len(column), bool)
    unreadable[[cell.position for cell in record.unreadable]] = True
    wrong = unreadable.copy()
    if own.limits and is_number:
        wrong |= filled & ~column.between(*own.limits).to_numpy()
    wrong &= usable
    good = usable & filled & ~wrong
    if is_number and not strict:
        wrong[:] = False
    if is_number and not own.trait and own.how not in ("first", "last"):
        return _computed(table, line, own, good, wrong, bool(implied.any()))
    # Of values at one time, the highest stands, whatever the order of the file.
    size = np.where(wrong, np.inf, pd.factorize(column, sort=True)[0])
    time = line.at if own.how == "first" else -line.at
    rows = first_rows(line, good | wrong, time, -size)
    return _cells(table, name, np.where(rows < 0, first_rows(line, usable & implied, time), rows))


def _cells(table: Table, name: str, rows: Ints) -> _Column:
    """The cells of these rows, with their bounds and their text. -1 gives a blank."""
    record, values = table.records[name], table.frame[name].reset_index(drop=True).reindex(rows)
    if values.dtype == "category" and not (record.coded or values.cat.ordered):
        values = values.cat.remove_unused_categories()  # a level may occur only later
    place = {row: k for k, row in enumerate(rows.tolist())} if record.unreadable else {}
    cells = (
        replace(c, position=place[c.position]) for c in record.unreadable if c.position in place
    )
    unreadable = tuple(cells)
    record = replace(
        record,
        missing=int(values.isna().sum()) - len(unreadable),
        unreadable=unreadable,
        span=record.span and record.span.take(rows).where(rows >= 0),
    )
    return values.reset_index(drop=True), record, partial(_written, table, name, rows)


def _written(table: Table, name: str, rows: Ints) -> list[str]:
    return list(np.append(table.text(name).to_numpy(object), "")[rows])


def _computed(
    table: Table, line: Timeline, own: Wanted, good: Bools, wrong: Bools, blank_is_zero: bool
) -> _Column:
    record, count = table.records[own.source], len(line.moment)
    values, sides = np.full(count, np.nan), np.zeros(count, np.int64)
    if own.how == "count" or (blank_is_zero and own.how in LEVELS):
        values[line.patients[line.known]] = 0
    if good.any():
        rows = np.flatnonzero(good)
        rows = rows[np.lexsort((line.at[rows], line.patients[rows]))]
        # In whole seconds, so that a round slope does not fall a hair short of a cut-point.
        time = (line.at[rows] * 86_400).round().astype(np.int64) * (DAY // 86_400)
        limits, signs = _as_limits(table.frame[own.source].to_numpy(float), record.span)
        results = Results(line.patients[rows], time, time, limits[rows], signs[rows])
        summaries = Summaries(results, np.zeros(1, np.int64), slope_points=2)
        values[summaries.cells], sides[summaries.cells] = getattr(summaries, own.how)()
    faults = first_rows(line, wrong, line.at)
    values[faults >= 0], sides[faults >= 0] = np.nan, 0
    texts = [
        "" if np.isnan(v) else _SIGNS[s] + as_text(v)
        for v, s in zip(values, sides.tolist(), strict=True)
    ]
    unreadable = []
    if wrong.any():
        written = table.text(own.source).to_numpy(object)
        for k in np.flatnonzero(faults >= 0).tolist():
            texts[k] = written[faults[k]].strip()
            unreadable.append(Unreadable(k, int(table.rows[faults[k]]), texts[k]))
    span = Span(values.copy(), values.copy())
    for k in np.flatnonzero(sides).tolist():
        span.low[k], span.high[k] = bound_span(_SIGNS[sides[k]], values[k])
        values[k] = stand_in(_SIGNS[sides[k]], values[k])
    record = replace(
        record,
        type="number",
        unit=summary_unit(record.unit, own.how),
        missing=int(np.isnan(values).sum()) - len(unreadable),
        unreadable=tuple(unreadable),
        span=span if sides.any() else None,
        missing_codes=record.missing_codes if own.how in LEVELS else (),
    )
    return pd.Series(values), record, lambda: texts


def summary_unit(unit: str | None, how: Summary) -> str | None:
    if not unit or how == "count":
        return None
    return f"{unit} per day" if how == "slope" else unit


def _as_limits(values: Floats, span: Span | None) -> tuple[Floats, Ints]:
    """Each value as its limit and its side, as a bound is written."""
    limits, sides = values.copy(), np.zeros(len(values), np.int64)
    if not span:
        return limits, sides
    for k in np.flatnonzero(span.wide):
        below = span.high[k] - values[k] < values[k] - span.low[k]
        end = span.high[k] if below else span.low[k]
        limits[k] = float(f"{round(end, 9):.9g}")  # a strict bound stops a hair short of it
        sides[k] = (-1 if below else 1) * (1 if limits[k] == end else 2)
    return limits, sides
