"""The likelihood of a Cox model for being censored, whose terms can differ between periods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.stats.newton import maximise
from graftwise.stats.partial_likelihood import RiskSets

FEWEST_LOST = 10  # censored patients, below which nothing is learned of them
IN_A_PERIOD = 25
# The shares of the censorings at which a period may end. The sickest leave soonest.
ENDS = np.array([0.04, 0.1, 0.2, 0.35, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class Periods:
    """Rows in order of time, and the periods in which their censorings fall."""

    order: Ints  # of the rows as they were given
    time: Floats
    censored: np.ndarray
    ends: Floats
    repeats: float  # rows that count as one patient

    @classmethod
    def of(
        cls, time: Floats, status: np.ndarray, repeats: float, ends: Floats | None = None
    ) -> "Periods":
        order = np.argsort(time, kind="stable")
        # That the last patients were censored says nothing of who is: nobody else was left.
        time, censored = time[order], (status[order] == 0) & (time[order] < time.max())
        if ends is None:
            ends = _ends(time[censored], IN_A_PERIOD * repeats)
        return cls(order, time, censored, ends, repeats)

    @property
    def lost(self) -> float:
        return float(self.censored.sum() / self.repeats)

    @cached_property
    def observed(self) -> Floats:
        """Rows x periods: 1 where the row was censored."""
        period = np.searchsorted(self.ends, self.time)[:, None]
        return 1.0 * (self.censored[:, None] & (period == np.arange(len(self.ends))))

    @cached_property
    def sets(self) -> list[tuple[int, slice, RiskSets]]:
        """Each period that has a censoring, with the rows that reach it and their risk sets."""
        # A row whose event falls on the day of a censoring was no longer at risk of it.
        turn = 2.0 * np.searchsorted(self.time, self.time) + self.censored
        starts = [0, *np.searchsorted(self.time, self.ends[:-1], "right")]
        return [
            (k, rows, RiskSets(turn[rows], self.observed[rows, k]))
            for k in np.flatnonzero(self.observed.any(axis=0)).tolist()
            for rows in [slice(starts[k], None)]
        ]


def _ends(lost: Floats, least: float) -> Floats:
    """A day on which many are censored at once, as by a rule of the study, is a period alone."""
    times, counts = np.unique(lost, return_counts=True)
    reached, ends, done = np.cumsum(counts), [], 0
    many = np.flatnonzero(counts[1:] >= max(least, len(lost) / 10))
    places = np.unique([*np.searchsorted(reached, ENDS * len(lost)), *many, *(many + 1)])
    for place in places[places < len(times)]:
        if min(reached[place] - done, len(lost) - reached[place]) >= least:
            ends.append(times[place])
            done = int(reached[place])
    return np.array([*ends, np.inf])


@dataclass(frozen=True, eq=False)
class Fit:
    """The log hazard in period k is `x @ (acts[k] * beta)`, under a ridge penalty."""

    periods: Periods
    x: Floats
    acts: Floats
    precision: Floats

    def _eta(self, beta: Floats, k: int, rows: slice) -> Floats:
        return self.x[rows] @ (self.acts[k] * beta)

    def value(self, beta: Floats) -> float:
        fit = sum(sets.value(self._eta(beta, k, rows)) for k, rows, sets in self.periods.sets)
        return fit / self.periods.repeats - float(self.precision @ beta**2) / 2

    def expected(self, beta: Floats) -> Floats:
        """Rows x periods: the censorings that the model expects."""
        found = np.zeros(self.periods.observed.shape)
        for k, rows, sets in self.periods.sets:
            found[rows, k] = sets.expected(self._eta(beta, k, rows))
        return found

    def information(self, counts: Floats) -> Floats:
        """As if the risk set's mean kept still within a period: a little high, and much quicker."""
        found = np.zeros((len(self.precision),) * 2)
        for k, rows, _ in self.periods.sets:
            x, own = self.x[rows], counts[rows, k]
            sums = own @ x
            moments = (x.T * own) @ x - np.outer(sums, sums) / own.sum()
            found += np.outer(self.acts[k], self.acts[k]) * moments
        return found / self.periods.repeats + np.diag(self.precision)

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        expected = self.expected(beta)
        score = ((self.periods.observed - expected).T @ self.x * self.acts).sum(axis=0)
        return score / self.periods.repeats - self.precision * beta, self.information(expected)

    def peak(self, start: Floats) -> Floats | None:
        """To within a twentieth of a standard error."""
        return maximise(self, start, tolerance=2e-3, rough=True)
