"""The memetic Pareto loop (MPENSGA2): tournament, mutation, sorting, and iRprop+ three times."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints, Singles
from graftwise.models.pareto.kernel import RowBlocks, irprop, objectives
from graftwise.models.pareto.mutation import mutate, random_networks

COOLING = 0.95  # of the weight noise's variance, each generation
EPOCHS = 25
POLISHED_AT = (2 / 7, 4 / 7, 6 / 7)


def evolve(
    rows: RowBlocks,
    decay: Singles,
    population: int,
    generations: int,
    rng: np.random.Generator,
    founders: Singles | None = None,
) -> tuple[Singles, Floats]:
    """The first front and its objectives, from the lowest error to the highest sensitivity."""
    nets = random_networks(population, rows.X.shape[1], rng)
    if founders is not None:
        nets[: len(founders)] = founders

    def admit(new: Singles, old: Singles, known: Floats) -> tuple[Singles, Floats, Ints]:
        pooled = np.concatenate([known, objectives(new, *rows, decay)])
        order, front, _ = sort_fronts(pooled)
        kept = order[:population]
        return np.concatenate([old, new])[kept], pooled[kept], front[:population]

    nets, scores, front = admit(nets, nets[:0], np.empty((0, 2)))
    polished_at = {int(share * generations) for share in POLISHED_AT}
    for generation in range(generations):
        # The networks stand in order of merit, so the earlier of two wins the tournament.
        parents = nets[rng.integers(len(nets), size=(2, population)).min(axis=0)]
        young, noise = parents.copy(), COOLING ** (generation / 2)
        mutate(young, rng.integers(5, size=population), noise, int(rng.integers(2**32)))
        nets, scores, front = admit(young[(young != parents).any(axis=(1, 2))], nets, scores)
        if generation in polished_at:
            # Copies: with a rare outcome, steps on entropy push sensitivity back to zero.
            polished = nets[front == 0]
            for net in polished:
                irprop(net, *rows, decay, EPOCHS, False)
            nets, scores, front = admit(polished, nets, scores)
    best = np.flatnonzero(front == 0)
    best = best[np.argsort(scores[best, 0])]
    return nets[best], scores[best]


def sort_fronts(scores: Floats) -> tuple[Ints, Ints, Floats]:
    """NSGA-II's order: positions from best to worst, and their fronts and crowding distances.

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
