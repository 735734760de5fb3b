"""Stand-ins for blanks in training, by which a model cannot tell who lacked a value.

One fill for all, such as the median, makes a spike that a band or a tree can pick out. Values
drawn from the patients who have them make none.
"""

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.prepare.chained import DONORS


def donors(column: np.ndarray, blank: Bools, y: Floats | Bools, rng: np.random.Generator) -> Ints:
    """For each blank row, in order, a row whose value can stand in.

    Those with the event, and those without, are each dealt the known values evenly. So the
    stand-ins say nothing of the outcome, even by chance.
    """
    known = np.flatnonzero(~blank)
    known = known[np.argsort(column[known], kind="stable")]
    outcomes = y[blank]
    share = np.empty(len(outcomes))
    for outcome in (0, 1):
        own = outcomes == outcome
        count = np.count_nonzero(own)
        share[own] = (rng.permutation(count) + rng.random()) / max(count, 1)
    return known[(share * len(known)).astype(np.int64)]


def matched_draws(matrix: Floats, gaps: Bools, owners: Ints, rng: np.random.Generator) -> Floats:
    """`matrix` with each gap taken from a patient who is alike in the other variables.

    A model with interactions could otherwise tell a stand-in by its clash with a related value.
    This is predictive mean matching, without the outcome. A first pass matches each variable on
    those that are complete by then, and a second on all. `owners` gives each column's variable.
    """
    matrix, ready = matrix.copy(), np.array(~gaps.any(axis=0))
    z = (matrix - matrix.mean(axis=0)) / np.where(np.ptp(matrix, axis=0), matrix.std(axis=0), 1)
    gram = z.T @ z
    for variable in np.tile(np.unique(owners[~ready]), 2):
        own = np.flatnonzero(owners == variable)
        blank, ready[own] = gaps[:, own[0]], False
        among, slopes = gram - z[blank].T @ z[blank], np.zeros(len(owners))
        ridge = ready.sum() * np.eye(ready.sum())
        slopes[ready] = np.linalg.solve(among[np.ix_(ready, ready)] + ridge, among[ready, own[0]])
        chosen = _nearby(z @ slopes, blank, rng)
        for table in (matrix, z):
            table[np.ix_(blank, own)] = table[np.ix_(chosen, own)]
        gram[own], ready[own] = z[:, own].T @ z, True
        gram[:, own] = gram[own].T
    return matrix


def _nearby(expected: Floats, blank: Bools, rng: np.random.Generator) -> Ints:
    """For each blank row, one of the few known rows whose expected values are next to its own."""
    expected = expected + 1e-6 * rng.random(len(expected))  # or tied rows would share ten donors
    known = np.flatnonzero(~blank)
    known, count = known[np.argsort(expected[known])], min(DONORS, len(known))
    first = expected[known].searchsorted(expected[blank]) - count // 2
    return known[first.clip(0, len(known) - count) + rng.integers(count, size=len(first))]
