"""Times that differ only by rounding error are one time, as in R's `survival::aeqSurv`.

In floating point, 54.3 - 53.7 and 59.8 - 59.2 need not be equal. Left so, one patient would leave
the risk set before the other, and an event at the horizon could fall just after it.
"""

import numpy as np

from graftwise._types import Floats

TOLERANCE = float(np.sqrt(np.finfo(float).eps))


def tolerance(distinct: Floats) -> float:
    """The largest gap that is only rounding error, among these distinct times."""
    return TOLERANCE * max(1.0, float(np.abs(distinct).mean()))


def tied(times: Floats, horizon: float = 0.0) -> Floats:
    """Near times become the earliest of them, or 0 or the `horizon` if near that. NaN stays.

    >>> tied(np.array([0.1 + 0.2, 0.3, 0.7 - 0.2, 0.51]), horizon=0.5).tolist()
    [0.3, 0.3, 0.5, 0.51]
    """
    known = np.isfinite(times)
    if not known.any():
        return times
    distinct, place = np.unique(times[known], return_inverse=True)
    gap = tolerance(distinct)
    starts = np.append(True, np.diff(distinct) > gap)
    earliest, run = distinct[starts], np.cumsum(starts) - 1
    for exact in (horizon, 0.0):
        earliest[run[np.abs(distinct - exact) <= gap]] = exact
    found = times.copy()
    found[known] = earliest[run[place]]
    return found
