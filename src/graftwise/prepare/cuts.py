"""Cut-points that a clinician would write."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.prepare.roundest import roundest

PLAIN_STEP = 12.0  # log-likelihood that the best step in a noise column all but never earns
NEAR = 0.04  # share of the patients between two cut-points that divide them much alike
SHARPER = 2.0  # what it must earn beyond the best cut on offer

_roundest = kernel(roundest)


def round_cuts(values: Floats, shares: Sequence[float] | Floats, least: int) -> Floats:
    """Round cut-points for rules `x >= cut`, near the quantiles at `shares`.

    Each cut leaves at least `least` values on both sides. Blanks are ignored.
    """
    return _round_cuts(np.sort(values), np.asarray(shares, float), least)


@kernel
def _count_below(ascending: Floats, size: int, value: float) -> int:
    """Among the first `size`."""
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low


@kernel
def _round_cuts(known: Floats, shares: Floats, least: int) -> Floats:
    """`known` is in order, with any blanks at its end."""
    n = len(known)
    while n and np.isnan(known[n - 1]):
        n -= 1
    # A cut can only fall where the value changes: `below` counts the values under each such place.
    below, places = np.zeros(n), 0
    for i in range(max(least, 1), min(n - least + 1, n)):
        below[places] = i
        places += known[i] > known[i - 1]
    cuts, count = np.zeros(len(shares)), 0
    for k in range(min(places, len(shares))):
        first = last = nearest = below[k]
        if places > len(shares):
            share, target = shares[k], shares[k] * n
            at = _count_below(below, places, target)
            under, over = below[max(at - 1, 0)], below[min(at, places - 1)]
            nearest = under if target - under <= over - target else over
            before, after = shares[k - 1] if k else 0.0, shares[k + 1] if k + 1 < len(shares) else 1
            slack = 0.4 * n * min(share - before, after - share)
            first = below[_count_below(below, places, min(target - slack, nearest))]
            past = np.floor(max(target + slack, nearest)) + 1
            last = below[_count_below(below, places, past) - 1]
        cut = _roundest(known[int(first) - 1], known[int(last)], known[int(nearest)])
        is_new, side = True, _count_below(known, n, cut)
        for earlier in range(count):  # two cuts that divide the patients alike are one rule
            is_new = is_new and _count_below(known, n, cuts[earlier]) != side
        if is_new:
            place, count = count, count + 1
            while place and cuts[place - 1] > cut:
                cuts[place], place = cuts[place - 1], place - 1
            cuts[place] = cut
    return cuts[:count]


def with_conventional(
    cuts: Floats, values: Floats, conventional: Sequence[float], least: int
) -> Floats:
    """`cuts`, with each conventional value that has `least` values on both sides.

    It replaces the cuts that divide the values much as it does.
    """
    known = np.sort(values[~np.isnan(values)])
    n, usual = len(known), [*map(float, conventional)]
    sides = zip(usual, known.searchsorted(usual).tolist(), strict=True)
    below = {cut: side for cut, side in sides if least <= side <= n - least}
    sides = zip(cuts.tolist(), known.searchsorted(cuts).tolist(), strict=True)
    kept = {cut for cut, side in sides if all(abs(side - at) > NEAR * n for at in below.values())}
    return np.array(sorted(kept.union(below)), float)


@lru_cache(maxsize=4096)
def figures(cut: float) -> float:
    """How many significant figures a cut-point has. A last 5, as in 3.5 or 135, counts half."""
    digits = f"{abs(cut):.9e}".partition("e")[0].replace(".", "").rstrip("0")
    return max(len(digits) - 0.5 * digits.endswith("5"), 1.5)


@kernel
def _step_gains(x: Floats, order: Ints, y: Floats, weight: Floats, least: int) -> Floats:
    """The log-likelihood that a step after each of the sorted `x` earns, by the score test."""
    gain, mass, events = np.zeros(len(x) - 1), 0.0, 0.0
    for row in order:
        mass, events = mass + weight[row], events + weight[row] * y[row]
    rate, left, hits = events / mass, 0.0, 0.0
    for i in range(len(gain)):
        left, hits = left + weight[order[i]], hits + weight[order[i]] * y[order[i]]
        spread = 2 * rate * (1 - rate) * left * (1 - left / mass)
        may_cut = 0 < events < mass and x[i] < x[i + 1] and least <= i + 1 <= len(x) - least
        gain[i] = (hits - rate * left) ** 2 / max(spread, 1e-12) if may_cut else -np.inf
    return gain


def sharper_cut(values: Floats, y: Floats, weight: Floats, cuts: Floats, least: int) -> Floats:
    """`cuts`, plus one more if the outcome plainly steps at a place that they all miss."""
    if not len(cuts):
        return cuts
    known = (~np.isnan(values)).nonzero()[0]
    order = known[values[known].argsort()]
    gain = _step_gains(x := values[order], order, y, weight, least)
    best = int(gain.argmax())
    if gain[best] < PLAIN_STEP or gain[best] < gain[x.searchsorted(cuts) - 1].max() + SHARPER:
        return cuts
    worse = np.flatnonzero(np.isfinite(gain) & (gain < gain[best] - SHARPER))
    good = np.flatnonzero(np.isfinite(gain))
    good = good[np.searchsorted(worse, good) == np.searchsorted(worse, best)]
    cut = roundest(x[good[0]].item(), x[good[-1] + 1].item(), x[best + 1].item())
    is_new = np.searchsorted(x, cut) not in np.searchsorted(x, cuts)
    return np.sort(np.append(cuts, cut)) if is_new else cuts
