"""NSGA-II's order: by front, and within a front by crowding distance."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints


def sort_fronts(scores: Floats) -> tuple[Ints, Ints, Floats]:
    """Positions from best to worst, with their fronts and crowding distances in that order.

    `scores` has an error to lower and a sensitivity to raise in each row. Of equal rows, only
    the first is kept.
    """
    order = np.lexsort((-scores[:, 1], scores[:, 0]))
    front, crowding = _sweep(scores[order])
    best = np.lexsort((-crowding, front))[np.count_nonzero(front < 0) :]
    return order[best], front[best], crowding[best]


@kernel
def _sweep(scores: Floats) -> tuple[Ints, Floats]:
    """By rising error, a row joins the first front whose last member is less sensitive."""
    n, fronts = len(scores), 0
    front, crowding = np.empty(n, np.int64), np.empty(n)
    first, last = np.empty(n, np.int64), np.empty(n, np.int64)  # of each front
    before, after = np.empty(n, np.int64), np.empty(n, np.int64)  # neighbours in it
    for i in range(n):
        front[i], before[i], after[i], crowding[i] = -1, -1, -1, np.inf
        if i and scores[i, 0] == scores[i - 1, 0] and scores[i, 1] == scores[i - 1, 1]:
            continue
        k = 0
        while k < fronts and scores[last[k], 1] >= scores[i, 1]:
            k += 1
        if k == fronts:
            first[k], fronts = i, fronts + 1
        else:
            before[i], after[last[k]] = last[k], i
        front[i], last[k] = k, i
    for i in range(n):
        if before[i] >= 0 and after[i] >= 0:
            crowding[i] = 0
            for m in range(2):
                span = scores[last[front[i]], m] - scores[first[front[i]], m]
                crowding[i] += (scores[after[i], m] - scores[before[i], m]) / span
    return front, crowding
