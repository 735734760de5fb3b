"""What a column's values show of a change in how it is recorded, as against a sicker cohort.

Another unit multiplies every value alike. So the column moves as a whole, and keeps its shape on a
log scale. Sicker patients are one end of the same distribution: their values crowd against its
side, and stay possible. The limits here are measured by `benchmarks/new_tables.py`.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.scales import match_scale, stops_at_100
from graftwise.modelfile.columns import Column
from graftwise.modelfile.possible import MOST_GRADES, possible
from graftwise.modelfile.units import factor, model_unit, possible_units
from graftwise.tables.levels import as_text

FEWEST = 5  # values from which a column can be judged; fewer are flagged one by one
COHORT = 15  # and from which its shape can; fewer may be a handful of very sick patients
SHARES = (0.1, 0.5, 0.9)  # the quantiles that are compared
KEPT_UP, KEPT_DOWN = 0.7, 0.5  # of its spread, that a column keeps when it changes unit
# For a quantity whose units are not known: powers of ten, and the ratios of units of time.
_TENS, _TIMES = (10, 100, 1e3, 1e6), (12, 24, 365.25 / 12, 60, 365.25)
_TIME_UNITS = ("minutes", "hours", "days", "weeks", "months", "years")
_CODE = re.compile(r"-?(?:9{2,}[78]?|8{2,}|7{2,}|9+\.9+)|-[1-9]|0|9")


class Rescaling(NamedTuple):
    """The table's values may be the model's times `factor`, as they would be in `unit`."""

    factor: float
    unit: str | None = None


def impossible(column: Column, values: Floats) -> int:
    scale = possible(column)
    return int(((values < scale.low) | (values > scale.high)).sum())


def sizes(values: Floats) -> Floats:
    """The values without their signs, and NaN for zeros, which are the same in any unit."""
    return np.where(values == 0, np.nan, np.abs(values))


def _trained(column: Column) -> Floats | None:
    """The `SHARES` of the training values' sizes; roughly, where the file lacks them."""
    if column.sizes:
        return np.array(column.sizes)
    if not column.usual or not (high := max(map(abs, column.usual))):
        return None
    low = column.usual[0] if column.usual[0] > 0 else high / 15
    # A range that reaches little further than its usual part has no long tail.
    even = column.seen and column.seen[1] < 1.2 * high
    places = np.array([0.12, 0.5, 0.88])
    return np.array(low + (high - low) * places if even else low * (high / low) ** places)


def rescalings(column: Column, values: Floats) -> list[Rescaling]:
    """The other scales that these values fit better than the model's, the likeliest first."""
    own = sizes(values)[values != 0]
    if not len(own) or (column.whole and not impossible(column, values)):
        return []
    if (trained := _trained(column)) is None:
        return _unlike_any_cohort(column, values)
    moved = math.log(np.median(own) / trained[1])
    if trained[0] <= np.median(own) <= trained[2] and abs(moved) < math.log(4):
        return []
    misfits = {other: abs(moved - math.log(other.factor)) for other in _candidates(column)}
    near = [other for other, gap in misfits.items() if gap < 0.4 * abs(math.log(other.factor))]
    # Of two that fit about as well, a power of ten is the commoner.
    return sorted(near, key=lambda other: misfits[other] + (math.log10(other.factor) % 1 > 0) / 2)


def _candidates(column: Column) -> list[Rescaling]:
    if not (known := column.known_analyte()):
        times = [Rescaling(own, unit) for unit in _TIME_UNITS if (own := factor(column, unit))]
        ratios = (*_TENS, *_TIMES) if not model_unit(column) else () if times else _TENS
        found = [Rescaling(own) for size in ratios for own in (size, 1 / size)]
        return found + [other for other in times if other.factor != 1]
    by_factor: dict[float, Rescaling] = {}
    for ours in possible_units(column):
        for unit in known.units:
            # Units closer than twofold differ less than cohorts do.
            if (own := factor(column, unit, ours)) and not 1 / 2 < own < 2:
                by_factor.setdefault(own, Rescaling(own, unit))
    return list(by_factor.values())


def _unlike_any_cohort(column: Column, values: Floats) -> list[Rescaling]:
    """For a typed model, which has no training values: what the catalogues can tell."""
    if (known := column.known_analyte()) and model_unit(column):
        likely = [Rescaling(factor(column, unit) or 1, unit) for unit in known.likely_units(values)]
        return [] if any(1 / 4 < other.factor < 4 for other in likely) else likely
    percent = stops_at_100(column.name, column.label, column.unit)
    return [Rescaling(0.01)] if percent and values.max() <= 1 and (values % 1).any() else []


def is_rescaled(column: Column, values: Floats, other: Rescaling) -> bool:
    """Whether values that fit another scale cannot as well be those of sicker patients."""
    own = sizes(values)[values != 0]
    mended = impossible(column, values) - impossible(column, values / other.factor)
    if mended >= max(2, len(values) / 50) or (len(own) >= FEWEST and other.factor <= 0.01):
        return True
    # In that unit, many would have a value that nobody can have. The column is only flagged.
    if column.analyte and -mended >= max(FEWEST, len(values) / 20):
        return False
    trained, middle = _trained(column), np.median(own)
    if trained is None:
        return len(own) >= COHORT
    # Illness raises some analytes tenfold, but does not lower them to their smaller unit.
    if column.analyte and other.factor <= 1 / 4 and len(own) >= FEWEST and middle < trained[0] / 2:
        return True
    if len(own) < COHORT:
        return False
    # A long tail has room for a much sicker cohort, which then stays within the training range.
    top = max(map(abs, column.seen or (0, 0)))
    if other.factor > 1 and (middle < trained[2] or np.quantile(own, 0.9) <= top):
        return False
    if other.factor < 1 and middle >= trained[0] and not other.unit:
        return False
    if other.factor >= 100:
        return True
    # The half that faces the training values is the one that a selection of the sickest cuts off.
    half, kept = (0, KEPT_UP) if other.factor > 1 else (1, KEPT_DOWN)
    ours, theirs = (np.diff(np.log(q))[half] for q in (trained, np.quantile(own, SHARES)))
    if theirs < kept * ours:
        return False
    if 1 / 4 < other.factor < 4 and column.seen:  # a cohort can be this much sicker throughout
        return bool(np.mean((values < column.seen[0]) | (values > column.seen[1])) > 0.5)
    return True


def had_both_peaks(column: Column, values: Floats, fewer: int) -> bool:
    """Whether the model's study vouched for two peaks like these, of which one has `fewer` values.

    Only then can its training range be wider than any one unit allows.
    """
    if not (known := column.known_analyte()) or not column.seen:
        return False
    low, high = column.seen
    ranges = map(known.possible, possible_units(column))
    is_wider = all(low < least / 1.5 or high > most * 1.5 for least, most in ranges)
    return is_wider and bool(((values < low) | (values > high)).sum() < fewer / 2)


def renumbering(column: Column, values: Floats, ends: tuple[float, float]) -> int:
    """1 if grades that ran from 0 to `ends[1]` now run from 1, -1 for the reverse, and else 0."""
    low, high = ends
    if low not in (0, 1) or not low < high <= MOST_GRADES or (values % 1).any():
        return 0
    step = -1 if low else 1
    if values.min() < low + step or values.max() > high + step:
        return 0
    if low:
        return step if np.mean(values == 0) >= 0.05 and (values == 0).sum() >= 2 else 0
    if values.max() <= high or (high > 1 and len(values) < COHORT):
        return 0
    # Sicker patients also have higher grades, but then few of them have the lowest.
    scale = match_scale(column.name, column.label, ends)
    if high > 1 and ((scale and values.max() <= scale.high) or not (values == 1).any()):
        return 0
    return step if high == 1 or not column.sizes or np.median(values) <= column.sizes[1] + 1 else 0


def piles(values: Floats, usual: tuple[float, float] | None) -> list[float]:
    """Values such as 999 or -1 that many rows share, with few around them or as common."""
    distinct, counts = np.unique(values, return_counts=True)
    found = []
    for place in np.flatnonzero(counts >= max(3, len(values) / 100)):
        value, rest = float(distinct[place]), values[values != distinct[place]]
        if not _CODE.fullmatch(as_text(value)):
            continue
        if not -99 < value <= 100 and counts[place] >= 3 * np.delete(counts, place).max(initial=2):
            found.append(value)
            continue
        if usual and usual[0] <= value <= usual[1]:
            continue
        is_count = np.mean(values == 1) >= 0.05 and not (values % 1).any()
        if value == 0 and (is_count or counts[place] < len(values) / 20):
            continue  # some patients can have none of what the rest have
        if value > 0:
            around = (rest > value * 0.7) & (rest < value / 0.7)
        else:
            around = rest < (np.median(rest) / 4 if len(rest) and not value else 0)
        if counts[place] > 2 * around.sum():
            found.append(value)
    return found
