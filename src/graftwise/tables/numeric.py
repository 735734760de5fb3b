"""Read a column as numbers: one decimal mark where that matters, and one unit.

The decimal mark is taken from the column's other cells, and then from the file's other columns. If
those disagree or show nothing, `1,234` is refused. `1.234` has a decimal point, unless the file has
decimal commas, or has semicolons and no other point.

Cells that name different units are never pooled or converted. Without a stated `unit`, a column
takes the one in its name, or else its commonest. Among bare numbers, a few cells with a unit are
unreadable if they lie far from the rest, as `88 µmol/L` does beside 1.2, or if they give a time
shorter than years, as `6 months` does among ages.
"""

import re
from collections import Counter
from collections.abc import Container
from heapq import nsmallest

import numpy as np

from graftwise._types import Codes, Floats
from graftwise.errors import Message, Setting
from graftwise.tables.bounds import Span, bound_span, stand_in
from graftwise.tables.cells import Cells
from graftwise.tables.levels import level_key, tidy
from graftwise.tables.numerals import SHORT_TIMES, Mark, Numeral, parse_number, unit_key
from graftwise.tables.text_column import TextColumn
from graftwise.tables.words import WORDS, is_none

_SHOWS = {".": (Mark.POINT, Mark.COMMA_THOUSANDS), ",": (Mark.COMMA, Mark.POINT_THOUSANDS)}


def numerals(column: TextColumn, dates: Container[int] = ()) -> dict[int, Numeral]:
    """The numbers that have something written around them."""
    unit = tidy(column.options.unit or column.options.expected_unit or "")
    texts = ((i, text) for i, text in column.words.items() if i not in dates)
    return {i: found for i, text in texts if (found := parse_number(text, unit))}


def read_numbers(column: TextColumn, found: dict[int, Numeral]) -> Floats:
    """The value of each distinct text, and NaN where it has none. A bound gives its stand-in."""
    values, marks = column.cells.scan.values.copy(), column.cells.scan.marks.copy()
    for index, numeral in found.items():
        values[index], marks[index] = numeral.value, numeral.mark
    values[column.missing], marks[column.missing | column.cells.numeric] = np.nan, Mark.NONE
    for mark, doubt in ((".", Mark.POINT_OR_THOUSANDS), (",", Mark.COMMA_OR_THOUSANDS)):
        doubtful = marks == doubt
        if doubtful.any() and _decimal(column, mark, doubt, values, marks) != mark:
            values[doubtful] = np.round(values[doubtful] * 1000)
            column.note(doubtful, "were read with a thousands separator")
        elif mark == ",":
            column.note(doubtful | np.isin(marks, _SHOWS[","]), "were read with a decimal comma")

    foreign = _in_other_units(column, found, values)
    values[foreign] = np.nan
    column.note(foreign, "that may be in another unit were not read")
    kept = {i: numeral for i, numeral in found.items() if not np.isnan(values[i])}
    bounds = [i for i in kept if kept[i].limit]
    column.note(bounds, "given as a bound were placed just beyond the limit")
    column.note((i for i in kept if kept[i].flag), "with a high or low flag were read without it")

    nones = [i for i, text in column.words.items() if is_none(text)]
    column.missing[nones] = True
    truths = {i: t.casefold() for i, t in column.words.items() if t.casefold() in ("true", "false")}
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        values[list(truths)] = [text == "true" for text in truths.values()]
    if column.options.negative_as_zero:
        zero = column.missing.copy()
        zero[[i for i in found if found[i].serology in WORDS["negative"]]] = True
        zero[[i for i, text in column.words.items() if is_negative(text)]] = True
        values[zero], column.missing[zero] = 0.0, False
        kept = {i: numeral for i, numeral in kept.items() if not zero[i]}
        column.note(zero, "given as negative or untested were read as 0")
    else:
        column.note(nones, "given as none were read as missing, not as 0")
    column.note(
        (i for i in kept if kept[i].serology), "with a serology class were read as a number"
    )
    if bounds := [i for i in bounds if i in kept]:
        column.span = span = Span(values.copy(), values.copy())
        for i in bounds:
            span.low[i], span.high[i] = bound_span(kept[i].limit, values[i])
            values[i] = stand_in(kept[i].limit, values[i])
    return values + 0.0  # -0.0 would print with its sign.


def is_negative(text: str) -> bool:
    """Whether the text is a negative test result without a number."""
    return level_key(text) in WORDS["negative"]


def _decimal(column: TextColumn, mark: str, doubt: Mark, values: Floats, marks: Codes) -> str:
    """The decimal mark of a column that holds 1,234 or 1.234, with `mark` in the middle."""
    if column.options.decimal:
        return column.options.decimal
    other = "," if mark == "." else "."
    same, opposed = (np.isin(marks, _SHOWS[m]) for m in (mark, other))
    grouped = (marks == _SHOWS[other][1]).any()
    if same.any() and not grouped and (mark == "." or not opposed.any()):
        return mark
    if grouped and not same.any():
        return other
    if not same.any():
        votes = column.context.poll(_vote)
        if mark == ".":
            usual = votes["."] > votes[","] or not (votes[","] or column.context.separator == ";")
            if usual and not opposed.any():
                return "."
        elif votes[","] and not votes["."] and not opposed.any():
            return ","
        elif (votes["."] or opposed.any()) and not votes[","]:
            # Beside 0.5 and 2.345, a 1,234 is more likely a slip than a thousand.
            sure = np.abs(values[(marks != doubt) & ~np.isnan(values)])
            if not (len(sure) and sure.max() < 10):
                return "."
    position = column.first_row(marks == doubt)
    value = values[column.cells.codes[position]]
    first, second = (Setting(("data", "decimal"), choice) for choice in (mark, other))
    raise column.ambiguity(
        position,
        f'"{column.text_at(position)}" could be {value:g} or {value * 1000:.0f}.',
        Message("Set ", first, " for the first, or ", second, " for the second."),
    )


def _vote(cells: Cells) -> str | None:
    """The decimal mark that a column of numbers shows beyond doubt."""
    _, marks, words = cells.scan
    shown = Counter({mark: int((marks == mark).sum()) for mark in (Mark.POINT, Mark.COMMA)})
    some = nsmallest(300, words.values())  # Sorted, so that the order of rows has no say.
    shown.update(found.mark for text in some if (found := parse_number(text)))
    points, commas = (sum(shown[m] for m in _SHOWS[mark]) for mark in ".,")
    return "." if points > commas else "," if commas else None


def _in_other_units(column: TextColumn, found: dict[int, Numeral], values: Floats) -> list[int]:
    """The cells that cannot be pooled with the rest. Sets the unit of those that can."""
    units = {i: unit_key(numeral.unit) for i, numeral in found.items() if numeral.unit}
    if not units and not any(numeral.flag in ("L", "H") for numeral in found.values()):
        return []
    declared = unit_key(tidy(column.options.unit or ""))
    named = {unit_key(word) for word in re.split(r"[\s_,()\[\]]+", tidy(column.name))}
    if expected := column.options.expected_unit:
        named = {unit_key(tidy(expected))}
    units |= _litres_and_hours(column, found, values, {declared} if declared else named)
    tally: Counter[str] = Counter()
    for index, unit in units.items():
        tally[unit] += column.count([index])
    usual = declared or _usual_unit(column, tally, units, values, named)
    spellings = [found[i].unit or found[i].flag for i in units if units[i] == usual]
    column.unit = min(spellings, key=lambda text: (text.isupper(), text), default=None)
    foreign = [i for i in units if units[i] != usual]
    return foreign + _unformatted(column, [i for i in units if units[i] == usual], found, values)


def _unformatted(
    column: TextColumn, usual: list[int], found: dict[int, Numeral], values: Floats
) -> list[int]:
    """Bare numbers on another scale: a cell that has lost its format shows 30% or 7:12 as 0.3."""
    bare = ~np.isnan(values) & (values != 0)
    bare[list(found)] = False
    clocks = [i for i in usual if ":" in column.words[i]]
    if not bare.any() or not (clocks or (usual and column.unit == "%")):
        return []
    known = np.repeat(values[usual], column.cells.counts[usual])
    if clocks:
        low, high = np.quantile(known, (0.05, 0.95))
        bare &= (values < low / 2) | (values > high * 2)
    elif np.median(known[known > 0] if (known > 0).any() else 0) < 5 or values[bare].min() >= 1:
        return []
    else:
        bare &= (values > 0) & (values <= 1) & (2 * (values[bare] <= 1).sum() > bare.sum())
    return np.flatnonzero(bare).tolist()


def _usual_unit(
    column: TextColumn, tally: Counter[str], units: dict[int, str], values: Floats, named: set[str]
) -> str | None:
    if len(in_name := named & set(tally)) == 1:
        return in_name.pop()
    top = tally.most_common(2)
    if not top or (len(top) == 2 and top[0][1] == top[1][1]):
        return None
    unit, count = top[0]
    bare = ~np.isnan(values)
    bare[list(units)] = False
    if column.count(bare) < count:
        return unit
    # People write the unit on the exceptions: "6 months" among ages, "88 µmol/L" among mg/dL.
    if unit in SHORT_TIMES or ("/" in unit and any("/" in n and n != unit for n in named)):
        return None
    typical = np.median(np.abs(values[[i for i in units if units[i] == unit]]))
    low, high = np.quantile(
        np.repeat(np.abs(values[bare]), column.cells.counts[bare]), (0.02, 0.98)
    )
    slack = 2 if column.count(bare) >= 10 else 8
    return unit if low / slack <= typical <= high * slack else None


def _litres_and_hours(
    column: TextColumn, found: dict[int, Numeral], values: Floats, expected: set[str]
) -> dict[int, str]:
    """The cells where L or H is a unit and no flag, as in a blood loss of "2 L"."""
    expected = expected | {unit_key(numeral.unit) for numeral in found.values()}
    lows, highs = ([i for i in found if found[i].flag == f and not found[i].unit] for f in "LH")
    others = ~np.isnan(values)
    others[lows] = False
    if highs or not expected & {"ml", "l"}:
        middle = np.median(values[others]) if others.any() and not highs else -np.inf
        lows = [i for i in lows if 0 < values[i] < middle / 100]
    hours = highs if expected & {"min", "hour"} else []
    return dict.fromkeys(lows, "l") | dict.fromkeys(hours, "hour")
