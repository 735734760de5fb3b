"""From a figure of each replay to its estimate and interval.

The estimate is the mean over the replays. Its error has three parts, and more replays shrink only
the first: the replays' own chance, the fitted models, and the luck of the real patients, whose
recorded courses every replay shares. docs/evidence.md gives the measured coverage.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from graftwise._types import Floats, Ints

# A refit's mean keeps at least the chance of so many replays. That stands for the real patients'
# luck where some gain and others lose, and the net figure is small.
REPLAYS_EACH = 5


@dataclass(frozen=True, eq=False)
class Interval:
    estimate: Floats
    low: Floats
    high: Floats


def interval(values: Floats, refit: Ints, unit: float, level: float = 0.95) -> Interval:
    """`values` has the replays along its first axis. Pair the policies before calling.

    `unit` is the most that one patient adds to the figure: 1 for a count, and the horizon for
    life-years. The figure is a number of such fates, so the real patients' luck is as Poisson's.
    """
    _, own, sizes = np.unique(refit, return_inverse=True, return_counts=True)
    refits, estimate = len(sizes), values.mean(axis=0)
    means = np.array([values[own == number].mean(axis=0) for number in range(refits)])
    within = ((values - means[own]) ** 2).sum(axis=0) / max(len(values) - refits, 1)
    kept = within * max(1 / REPLAYS_EACH - (1 / sizes).mean(), 0)
    refitted = means.var(axis=0, ddof=1) * (1 + 1 / refits) + kept
    tail = (1 + level) / 2
    half = np.sqrt(
        stdtrit(refits - 1, tail) ** 2 * refitted + ndtri(tail) ** 2 * unit * abs(estimate)
    )
    return Interval(estimate, estimate - half, estimate + half)
