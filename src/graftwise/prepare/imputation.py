"""Filling blanks: by chained equations for any patient, and by stand-ins in training.

Chained equations fill each row from its own values alone. Stand-ins keep a model from telling who
lacked a value. One fill for all, such as the median, makes a spike that a band or a tree can pick
out, whereas values drawn from the patients who have them make none.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from graftwise._types import Bools, Floats, Ints

ROUNDS = 8  # sweeps over a row's blanks; fixed, so that no row waits on another to converge
LEARNING_ROUNDS = 4
DONORS = 10


@dataclass(frozen=True)
class Chain:
    """An equation for each feature from the others: coefficients only, and no patient's row."""

    intercepts: Floats
    weights: Floats  # the feature filled x the features that it is filled from
    low: Floats  # the equations read and give values within these limits
    high: Floats
    shifts: Floats  # imputations x features: what each imputation adds. Empty for a single one

    def complete(self, start: Floats, blank: Bools, draw: int | None = None) -> Floats:
        """`start` with its `blank` cells replaced: by their expected values, or by one draw."""
        state = np.ascontiguousarray(start.clip(self.low, self.high))
        gaps = {j: np.flatnonzero(blank[:, j]) for j in np.flatnonzero(blank.any(axis=0))}
        for sweep in range(1, ROUNDS + 1):
            for j, rows in gaps.items():
                # Not a matrix product, whose last bits can depend on the other rows.
                expected = self.intercepts[j] + (state[rows] * self.weights[j]).sum(axis=1)
                value = self._value(int(j), expected, draw if sweep == ROUNDS else None)
                state[rows, j] = value.clip(self.low[j], self.high[j])
        return np.where(blank, state, start)

    def _value(self, j: int, expected: Floats, draw: int | None) -> Floats:
        return expected if draw is None else expected + self.shifts[draw, j]

    @classmethod
    def learn(
        cls,
        start: Floats,
        blank: Bools,
        limits: tuple[Floats, Floats],
        sources: Bools,
        draws: Floats,
    ) -> Self:
        """Regress each feature, where it is known, on its `sources`; refill; and repeat.

        `draws` holds each imputation's shift for each feature, in residual standard deviations.
        """
        state = start.clip(*limits)
        centre, spread = state.mean(axis=0), np.where(np.ptp(state, axis=0), state.std(axis=0), 1)
        z = np.column_stack([(state - centre) / spread, np.ones(len(state))])
        low, high = ((limit - centre) / spread for limit in limits)
        width = len(centre)
        solved, residual = np.zeros((width, width + 1)), np.zeros(width)
        for sweep in range(1, LEARNING_ROUNDS + 1):
            gram = z.T @ z
            for j in range(width) if sweep == LEARNING_ROUNDS else np.flatnonzero(blank.any(0)):
                gaps, used = z[blank[:, j]], np.append(np.flatnonzero(sources[j]), width)
                own = gram - gaps.T @ gaps
                # A ridge that expects the others to explain half of a feature's variance.
                ridge = np.diag(np.where(used < width, len(used) - 1.0, 1e-9))
                solved[j, used] = np.linalg.solve(own[np.ix_(used, used)] + ridge, own[used, j])
                squares = own[j, j] - 2 * solved[j] @ own[j] + solved[j] @ own @ solved[j]
                residual[j] = np.sqrt(max(squares, 0) / max(len(z) - len(gaps), 1))
                z[blank[:, j], j] = (gaps @ solved[j]).clip(low[j], high[j])
                gram[j] = gram[:, j] = z[:, j] @ z
        weights = solved[:, :width] * spread[:, None] / spread
        intercepts = centre + solved[:, width] * spread - weights @ centre
        return cls(intercepts, weights, *limits, draws * residual * spread)


@dataclass(frozen=True)
class Neighbours(Chain):
    """Predictive mean matching: a blank is filled from the patients whose expected value is
    next to its own. It holds their values, so it is never saved."""

    donors: tuple[tuple[Floats, Floats], ...] = ()  # for each feature: expected, and observed

    def _value(self, j: int, expected: Floats, draw: int | None) -> Floats:
        theirs, observed = self.donors[j]
        count = min(DONORS, len(theirs))
        first: Ints = (theirs.searchsorted(expected) - count // 2).clip(0, len(theirs) - count)
        nearest = observed[first[:, None] + np.arange(count)]
        if draw is None:
            return nearest.mean(axis=1)
        # The imputations share out the donors evenly.
        place = np.argsort(self.shifts[:, j], kind="stable")[draw] + 0.5
        return np.sort(nearest, axis=1)[:, int(place / len(self.shifts) * count)]

    def among(self, start: Floats, blank: Bools) -> Self:
        """With these training rows as the donors."""
        plain = Chain(self.intercepts, self.weights, self.low, self.high, self.shifts)
        state = plain.complete(start, blank).clip(self.low, self.high)
        donors = []
        for j, expected in enumerate((self.intercepts + state @ self.weights.T).T):
            known = np.flatnonzero(~blank[:, j])
            known = known[np.argsort(expected[known], kind="stable")]
            donors.append((expected[known], state[known, j]))
        return replace(self, donors=tuple(donors))


def normal_draws(imputations: int, features: int) -> Floats:
    """A Latin hypercube of standard normal values. Every patient gets the same ones."""
    if imputations == 1:
        return np.empty((0, features))
    scores = np.array([NormalDist().inv_cdf((k + 0.5) / imputations) for k in range(imputations)])
    columns = np.tile(scores / scores.std(), (features, 1))
    return np.random.default_rng(0).permuted(columns, axis=1).T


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
