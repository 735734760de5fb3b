"""From a figure of each replay to its estimate and interval."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import t as student

from graftwise._types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Interval:
    estimate: Floats
    low: Floats
    high: Floats


def interval(values: Floats, refit: Ints, level: float = 0.95) -> Interval:
    """The interval of a figure whose first axis is the replays. Pair policies before calling.

    It is for one replay: it holds the play of chance in a history as well as refitting.
    """
    refits = len(np.unique(refit))
    estimate = values.mean(axis=0)
    half = student.ppf((1 + level) / 2, refits - 1) * values.std(axis=0, ddof=1)
    half = half * np.sqrt(1 + 1 / refits)
    return Interval(estimate, estimate - half, estimate + half)
