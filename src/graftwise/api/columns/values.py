"""What a column holds. It quotes patients' values, so it is only for the table's owner."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import InputError
from graftwise.intake.choices import Level, levels_of
from graftwise.intake.coded_categories import MOST_CODES
from graftwise.intake.rows import StudyRows
from graftwise.settings.study import Settings
from graftwise.tables import Table

BARS = 20
_FEW = 12  # distinct numbers, each of which gets a bar of its own
_TAIL = 0.01  # of the values at each end, which share the outermost bar


@dataclass(frozen=True)
class Values:
    """`bars` are counts: of bands of equal width if `is_histogram`, and otherwise of values."""

    type: str
    rows: int
    blanks: int  # with the cells that could not be read
    text: str  # such as "0.3 to 28"
    bars: tuple[int, ...] = ()
    is_histogram: bool = False
    median: str = ""
    may_be_codes: bool = False  # a few numbers, and not just 0 and 1


def rows_meeting(table: Table, settings: Settings) -> Ints | None:
    """Where the rows that pass the filters are. None for all, or if the table cannot tell."""
    data = settings.data
    if not settings.filters or data.summarises or data.rows == "first":
        return None
    try:
        return StudyRows.filtered(table, settings).positions
    except InputError:  # which the check reports
        return None


def describe_values(table: Table, name: str, among: Ints | None = None) -> Values:
    """Of every row, or those `among`, as read: before the check makes any value blank."""
    chosen = slice(None) if among is None else among
    record, column = table.records[name], table.frame[name].iloc[chosen]
    kind, rows = record.type, len(column)
    if record.described.role == "summary":
        return Values("number", rows, 0, "Taken from each patient's rows")
    if kind == "category":
        codes, levels = column.array.codes, column.array.categories.tolist()
        counts = np.bincount(codes + 1, minlength=len(levels) + 1).tolist()
        if among is not None:
            levels = [level for level, count in zip(levels, counts[1:], strict=True) if count]
            counts = [counts[0], *filter(None, counts[1:])]
        bars = counts[1:] if len(levels) <= BARS else sorted(counts[1:], reverse=True)[:BARS]
        text = (" < " if column.array.ordered else ", ").join(map(str, levels[:4]))
        text += f" and {len(levels) - 4:,} more" * (len(levels) > 4)
        return Values(kind, rows, counts[0], text, tuple(bars))
    if kind == "text":
        text = f"{column.nunique():,} different texts"
        return Values(kind, rows, int(column.isna().sum()), text)
    values = column.to_numpy()
    known = np.sort(values[~pd.isna(values)])
    if not len(known):
        if kind == "date" and record.notes:  # the order of day and month is in doubt
            blanks = int(table.text(name).iloc[chosen].str.strip().eq("").sum())
            return Values(kind, rows, blanks, "Dates whose day and month could be either way")
        return Values(kind, rows, rows, "Nothing recorded")
    if kind == "date":
        text = " to ".join(map(str, known[[0, -1]].astype("datetime64[D]")))
        return Values(kind, rows, rows - len(known), text, _bands(known.astype(float)), True)
    starts = np.flatnonzero(np.append(True, known[1:] != known[:-1]))
    middle = (known[len(known) // 2] + known[(len(known) - 1) // 2]) / 2
    text = f"{_short(known[0])} to {_short(known[-1])}"
    if len(starts) > _FEW:
        return Values(kind, rows, rows - len(known), text, _bands(known), True, _short(middle))
    text = ", ".join(map(_short, known[starts])) if len(starts) <= 6 else text
    bars = np.diff(starts, append=len(known)).tolist()
    distinct = known[starts]
    coded = 1 < len(distinct) <= _FEW // 2 and {*distinct} != {0, 1}
    return Values(kind, rows, rows - len(known), text, tuple(bars), may_be_codes=coded)


def _bands(ascending: Floats) -> tuple[int, ...]:
    tail = int(_TAIL * len(ascending))
    low, high = ascending[tail], ascending[-1 - tail]
    if low == high:
        low, high = ascending[0], ascending[-1]
    edges = np.linspace(low, high, BARS + 1)[1:-1]
    if high - low < 10 * BARS and not (ascending[:: len(ascending) // 200 + 1] % 1).any():
        # Bands that held unequal numbers of whole values would draw a comb.
        step = np.ceil((high - low + 1) / BARS)
        edges = np.arange(low + step, high + 0.5, step)
    below = np.searchsorted(ascending, edges)
    return tuple(np.diff(below, prepend=0, append=len(ascending)).tolist())


def _short(number: float) -> str:
    return plain(float(round(number) if abs(number) >= 1000 else f"{number:.4g}"))


def codes_to_label(table: Table, name: str) -> list[Level]:
    """A column's levels in their order, or the numbers that could be its codes. None if many.

    A value that is not yet a level has an empty label, and comes last. A stated level that no row
    has is listed too, so that saving the labels does not lose it.
    """
    record, seen = table.records[name], levels_of(table, name, 2 * MOST_CODES)
    if record.type == "number" and not record.span and len(seen) <= MOST_CODES:
        return [replace(own, label="") for own in seen]
    if record.type != "category":
        return []
    rows = {own.label: own.rows for own in seen}
    labels = [str(label) for label in table.frame[name].cat.categories]
    codes = record.coded.among(labels).codes if record.coded else labels
    found = [Level(code, own, rows.get(own, 0)) for code, own in zip(codes, labels, strict=True)]
    strays = Counter(cell.text for cell in record.unreadable)
    found += [Level(text, "", count) for text, count in sorted(strays.items())]
    return found if len(found) <= 2 * MOST_CODES else []
