"""Cut-points that a clinician would write."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from graftwise._types import Floats

PLAIN_STEP = 12.0  # log-likelihood that the best step in a noise column all but never earns
NEAR = 0.04  # share of the patients between two cut-points that divide them much alike
SHARPER = 2.0  # what it must earn beyond the best cut on offer


def roundest(above: float, up_to: float, near: float) -> float:
    """The roundest number in (above, up_to]; among equally round ones, the closest to `near`."""
    if above < 0 <= up_to:
        return 0.0
    top = math.floor(math.log10(max(abs(above), abs(up_to))))
    for exponent in range(top, max(top - 15, -300), -1):
        for digit in (5, 1):
            step = digit * 10.0**exponent
            if math.floor(up_to / step + 1e-6) < above / step - 1e-6:  # no multiple in reach
                continue
            count = math.floor(near / step)
            lower_first = abs(count * step - near) <= abs((count + 1) * step - near)
            for k in (count, count + 1) if lower_first else (count + 1, count):
                # Going through text gives the float that typing this number would give.
                cut = float(f"{k * digit}e{exponent}")
                if above < cut <= up_to:
                    return cut
    return up_to


def round_cuts(values: Floats, shares: Sequence[float], least: int) -> Floats:
    """Round cut-points for rules `x >= cut`, near the quantiles at `shares`.

    Each cut leaves at least `least` values on both sides. Blanks are ignored.
    """
    known = np.sort(values[~np.isnan(values)])
    n = len(known)
    steps = np.flatnonzero(known[1:] > known[:-1]) + 1
    # A cut can only fall where the value changes: `below` counts the values under each such place.
    below = steps[(steps >= least) & (steps <= n - least)].data
    if len(below) <= len(shares):
        spans = [(b, b, b) for b in below]
    else:
        spans = []
        edges = [0.0, *shares, 1.0]
        for before, share, after in zip(edges, edges[1:], edges[2:], strict=False):
            target = share * n
            at = bisect_left(below, target)
            under, over = below[max(at - 1, 0)], below[min(at, len(below) - 1)]
            nearest = under if target - under <= over - target else over
            slack = 0.4 * n * min(share - before, after - share)
            first = bisect_left(below, min(target - slack, nearest))
            last = bisect_right(below, max(target + slack, nearest)) - 1
            spans.append((below[first], below[last], nearest))
    cuts = [roundest(known.item(a - 1), known.item(b), known.item(c)) for a, b, c in spans]
    # Two cuts that divide the patients alike are one rule.
    distinct = dict(zip(known.searchsorted(cuts[::-1]).tolist(), cuts[::-1], strict=True))
    return np.array(sorted(distinct.values()), dtype=float)


def with_conventional(
    cuts: Floats, values: Floats, conventional: Sequence[float], least: int
) -> Floats:
    """`cuts`, with each conventional value that has `least` values on both sides.

    It replaces the cuts that divide the values much as it does.
    """
    known, usual = np.sort(values[~np.isnan(values)]), np.unique(conventional)
    below = known.searchsorted(usual)
    divides = np.minimum(below, len(known) - below) >= least
    apart = np.abs(known.searchsorted(cuts)[:, None] - below[divides]) > NEAR * len(known)
    return np.union1d(cuts[apart.all(axis=1)], usual[divides])


def figures(cut: float) -> float:
    """How many significant figures a cut-point has. A last 5, as in 3.5 or 135, counts half."""
    digits = f"{abs(cut):.9e}".partition("e")[0].replace(".", "").rstrip("0")
    return max(len(digits) - 0.5 * digits.endswith("5"), 1.5)


def sharper_cut(values: Floats, y: Floats, weight: Floats, cuts: Floats, least: int) -> Floats:
    """`cuts`, plus one more if the outcome plainly steps at a place that they all miss."""
    known = np.flatnonzero(~np.isnan(values))
    order = known[np.argsort(values[known])]
    x, mass, events = values[order], np.cumsum(weight[order]), np.cumsum((weight * y)[order])
    if not len(cuts) or events[-1] <= 0 or events[-1] >= mass[-1]:
        return cuts
    # gain[i] is the log-likelihood that a step after the i-th value earns, by the score test.
    rate, left = events[-1] / mass[-1], mass[:-1]
    spread = 2 * rate * (1 - rate) * left * (1 - left / mass[-1])
    gain = (events[:-1] - rate * left) ** 2 / np.maximum(spread, 1e-12)
    gain[x[1:] == x[:-1]] = gain[: least - 1] = gain[len(x) - least :] = -np.inf
    best = int(gain.argmax())
    if gain[best] < max(PLAIN_STEP, gain[np.searchsorted(x, cuts) - 1].max() + SHARPER):
        return cuts
    worse = np.flatnonzero(np.isfinite(gain) & (gain < gain[best] - SHARPER))
    good = np.flatnonzero(np.isfinite(gain))
    good = good[np.searchsorted(worse, good) == np.searchsorted(worse, best)]
    cut = roundest(x[good[0]].item(), x[good[-1] + 1].item(), x[best + 1].item())
    is_new = np.searchsorted(x, cut) not in np.searchsorted(x, cuts)
    return np.sort(np.append(cuts, cut)) if is_new else cuts
