"""Pooling, hiding and rounding, for counts and limits that have already been worked out."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Ints

FEWEST = 5  # patients behind anything that is shown


def pool_neighbours(sizes: ArrayLike, least: ArrayLike) -> Ints:
    """A group number for each of a row of bins, joining neighbours until each holds `least`.

    `sizes` may have several columns, such as events and non-events, with a `least` for each.
    """
    table = np.asarray(sizes, float)
    table, needed = table[:, None] if table.ndim == 1 else table, np.asarray(least) - 1e-9
    groups, group, held = np.zeros(len(table), np.int64), 0, np.zeros(table.shape[1])
    for place, size in enumerate(table):
        groups[place], held = group, held + size
        if (held >= needed).all():
            group, held = group + 1, np.zeros_like(held)
    return np.minimum(groups, max(group - 1, 0))


def hide_small(patients: Sequence[int], fewest: int = FEWEST) -> tuple[list[bool], bool]:
    """Which parts of a total may be counted, and whether the total may.

    The small parts are hidden, and then the next smallest, until the hidden add up to `fewest`.
    If they never do, the total is hidden too. A part of nobody is always shown.
    """
    shown, hidden = [True] * len(patients), 0
    for size, place in sorted((size, place) for place, size in enumerate(patients) if size):
        if size < fewest or 0 < hidden < fewest:
            shown[place], hidden = False, hidden + size
    return shown, not 0 < hidden < fewest


def spaced(
    wanted: Iterable[float], fit: Callable[[float, float], bool], taken: Iterable[float] = ()
) -> list[float]:
    """The points at which a cumulative curve may be read, in rising order.

    Each step of such a curve is a cell. So each of `wanted`, in turn, joins `taken` only if
    `fit(start, end)` holds for the steps on both sides of it. The outer ends are infinite.
    """
    kept = [-np.inf, *sorted(set(taken)), np.inf]
    for point in wanted:
        place = bisect_left(kept, point)
        if kept[place] != point and fit(kept[place - 1], point) and fit(point, kept[place]):
            kept.insert(place, point)
    return kept[1:-1]


def round_outwards(low: float, high: float) -> tuple[float, float]:
    """Two round limits that enclose these: 0.63 and 412 become 0.6 and 450."""
    return _outwards(low, high - low, math.floor), _outwards(high, high - low, math.ceil)


def _outwards(value: float, span: float, direction: Callable[[float], int]) -> float:
    if value == 0:
        return 0.0
    own = math.floor(math.log10(abs(value)))
    digit, exponent = 5, (math.floor(math.log10(span)) if span else own) - 1
    if own <= exponent:  # a small end of a wide range keeps one digit of its own
        digit, exponent = 1, own
    return float(f"{direction(round(value / (digit * 10.0**exponent), 9)) * digit}e{exponent}")
