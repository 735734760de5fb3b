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
    This is predictive mean matching, a variable at a time and without the outcome. `owners` gives
    each column's variable, and the gaps start at their column's mean.
    """
    matrix = matrix.copy()
    centre, spread = matrix.mean(axis=0), np.where(np.ptp(matrix, axis=0), matrix.std(axis=0), 1)
    z = (matrix - centre) / spread
    gram = z.T @ z
    for variable in np.unique(owners[gaps.any(axis=0)]):
        own, others = np.flatnonzero(owners == variable), np.flatnonzero(owners != variable)
        blank = gaps[:, own[0]]
        among = gram - z[blank].T @ z[blank]
        ridge = len(others) * np.eye(len(others))
        slopes = np.zeros(len(centre))
        slopes[others] = np.linalg.solve(
            among[np.ix_(others, others)] + ridge, among[others, own[0]]
        )
        # Tied patients are shuffled, so that the same few are not everyone's donors.
        expected = z @ slopes + 1e-6 * rng.random(len(z))
        known = np.flatnonzero(~blank)
        known = known[np.argsort(expected[known])]
        count = min(DONORS, len(known))
        first = (expected[known].searchsorted(expected[blank]) - count // 2).clip(
            0, len(known) - count
        )
        chosen = known[first + rng.integers(count, size=len(first))]
        for table in (matrix, z):
            table[np.ix_(blank, own)] = table[np.ix_(chosen, own)]
        gram[own] = z[:, own].T @ z
        gram[:, own] = gram[own].T
    return matrix
