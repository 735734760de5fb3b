"""The partial likelihood of Cox's model and of Fine and Gray's, for weighted rows.

Each event is compared with the rows that were at risk of it. In Cox's model those are the rows
still followed. Fine and Gray (1999) keep a row at risk after a competing event, weighted by the
chance that it would still have been followed: G(now) / G(its own time), where G is the chance of
remaining uncensored. That weight is a factor for the row times a factor for the moment, so every
sum over a risk set is a running sum, and the work grows only with the rows.

Nothing here checks its input: `stats.cox` and `stats.fine_gray` do.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from graftwise._types import Floats, Ints
from graftwise.stats._life_table import divide

Ties: TypeAlias = Literal["efron", "breslow"]


class RiskSets:
    """Who is at risk at each event, and the likelihood of a linear predictor `eta`.

    `status` is 0 for censored, 1 for the event, and 2 or more for a competing event, which stays at
    risk. For a cause-specific hazard, pass `status == 1`. The rows may come in any order.

    Under Efron's rule each of d tied events has its own denominator: the risk set, less a
    `fraction` 0, 1/d, 2/d, ... of those who failed. Under Breslow's they share the whole of it.
    """

    def __init__(
        self, time: Floats, status: np.ndarray, weight: Floats | None = None, ties: Ties = "efron"
    ) -> None:
        self.weight = np.ones(len(time)) if weight is None else weight
        failed = np.flatnonzero((status == 1) & (self.weight > 0))
        self.failed = failed[np.argsort(time[failed], kind="stable")]
        self.times, self.first, self.step, self.tied = np.unique(
            time[self.failed], return_index=True, return_inverse=True, return_counts=True
        )
        place = np.arange(len(failed)) - self.first[self.step]
        self.fraction = (place / self.tied[self.step] * (ties == "efron"))[:, None]
        # Tied events share their weights equally among their denominators.
        self.share = (np.bincount(self.step, self.weight[self.failed]) / self.tied)[self.step]
        self.seen = np.searchsorted(self.times, time, side="right")  # event times, while followed
        self._leaving = _sums(self.seen, len(self.times) + 1)
        self.rivals = np.flatnonzero((status > 1) & (self.weight > 0))
        if len(self.rivals):
            self._censoring = _Censoring.of(time, status, self.weight)
            self._moment = self._censoring.before(self.times)[:, None]
            self._own = 1 / self._censoring.before(time[self.rivals])[:, None]
            self._staying = _sums(self.seen[self.rivals], len(self.times) + 1)
            self._rival_times = time[self.rivals]

    def value(self, eta: Floats) -> float:
        """The log partial likelihood."""
        _, total = self.hazards(eta)
        if total.min(initial=1) < 1e-290:
            return -np.inf
        own = self.weight[self.failed] @ (eta[self.failed] - eta.max())
        return float(own - self.share @ np.log(total[:, 0]))

    def expected(self, eta: Floats) -> Floats:
        """Each row's expected events, weighted. Its weighted events less these are the gradient."""
        hazard, total = self.hazards(eta)
        return (hazard * self.while_at_risk(self.share[:, None] / total))[:, 0]

    def baseline(self, eta: Floats) -> tuple[Floats, Floats]:
        """The event times, and the cumulative hazard at each for a row whose `eta` is 0."""
        _, total = self.hazards(eta)
        steps = np.bincount(self.step, self.share / total[:, 0])
        return self.times, np.cumsum(steps) * np.exp(-eta.max())

    def hazards(self, eta: Floats) -> tuple[Floats, Floats]:
        """As columns: each row's weighted hazard, scaled down, and each event's denominator."""
        hazard = (self.weight * np.exp(eta - eta.max()))[:, None]
        return hazard, self.at_risk(hazard)

    def at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of the rows' values over its denominator."""
        sums = np.cumsum((self._leaving @ values)[:0:-1], axis=0)[::-1]
        if len(self.rivals):
            stayed = np.cumsum(self._staying @ (self._own * values[self.rivals]), axis=0)
            sums += self._moment * stayed[:-1]
        failing = np.add.reduceat(values[self.failed], self.first)
        return sums[self.step] - self.fraction * failing[self.step]

    def while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of the events' values over the denominators that it is in."""
        steps = np.add.reduceat(values, self.first)
        sums = _running(steps)[self.seen]
        sums[self.failed] -= np.add.reduceat(self.fraction * values, self.first)[self.step]
        if len(self.rivals):
            sums[self.rivals] += (
                self._own * _remaining(self._moment * steps)[self.seen[self.rivals]]
            )
        return sums

    def through_censoring(self, hazard: Floats, x: Floats, rate: Floats, mean: Floats) -> Floats:
        """Each row's share of the score that comes of its part in the estimate of G.

        A censoring lowers the weight of every earlier competing event in every later risk set.
        `rate` is each event's share over its denominator, and `mean` the mean of `x` there.
        """
        if not len(self.rivals):
            return np.zeros_like(x)
        censoring = self._censoring
        steps = self._moment * np.add.reduceat(np.hstack([rate, rate * mean]), self.first)
        later = _remaining(steps)[np.searchsorted(self.times, censoring.times, side="right")]
        own = self._own * hazard[self.rivals]
        arriving = _sums(np.searchsorted(censoring.times, self._rival_times), len(later))
        earlier = np.cumsum(arriving @ np.hstack([own, own * x[self.rivals]]), axis=0)
        effect = earlier[:, 1:] * later[:, :1] - earlier[:, :1] * later[:, 1:]
        return self.weight[:, None] * censoring.surprise(effect)


@dataclass(frozen=True, eq=False)
class _Censoring:
    """The Kaplan-Meier estimate of remaining uncensored. On a shared day, events come first."""

    times: Floats
    step: Ints  # each row's place in `times`
    censored: np.ndarray
    exposed: Floats
    rate: Floats

    @classmethod
    def of(cls, time: Floats, status: np.ndarray, weight: Floats) -> "_Censoring":
        times, step = np.unique(time, return_inverse=True)
        lost = np.bincount(step, weight * (status == 0))
        exposed = _remaining(np.bincount(step, weight).astype(float)[:, None])[1:, 0] + lost
        return cls(times, step, status == 0, exposed, divide(lost, exposed))

    def before(self, times: Floats) -> Floats:
        return np.append(1, np.cumprod(1 - self.rate))[np.searchsorted(self.times, times)]

    def surprise(self, effect: Floats) -> Floats:
        """For each row, the `effect` at each time of its being censored, less what was expected."""
        each = divide(effect, self.exposed[:, None])
        expected = _running(each * self.rate[:, None])[self.step + self.censored]
        return self.censored[:, None] * each[self.step] - expected


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    """The likelihood of coefficients on `x`, for `newton.maximise`.

    `precision` gives each coefficient a normal prior about 0, which is a ridge penalty.
    """

    sets: RiskSets
    x: Floats
    precision: Floats | float = 0.0

    def value(self, beta: Floats) -> float:
        return self.sets.value(self.x @ beta) - float((self.precision * beta) @ beta) / 2

    def derivatives(self, beta: Floats, factor: Floats | None = None) -> tuple[Floats, Floats]:
        """The score and information, each event time's part multiplied by its `factor`."""
        sets, x = self.sets, self.x
        hazard, total, mean = self._moments(beta)
        scale = 1.0 if factor is None else factor[sets.step]
        each = sets.share * scale
        exposure = hazard * sets.while_at_risk(each[:, None] / total)
        score = (sets.weight[sets.failed] * scale) @ x[sets.failed] - each @ mean
        information = (x * exposure).T @ x - (mean.T * each) @ mean
        return score - self.precision * beta, information + self.precision * np.eye(len(beta))

    def residuals(self, beta: Floats) -> Floats:
        """Each row's share of the score, from which a robust variance is made."""
        sets, x = self.sets, self.x
        hazard, total, mean = self._moments(beta)
        rate = sets.share[:, None] / total
        parts = hazard * (sets.while_at_risk(rate * mean) - x * sets.while_at_risk(rate))
        tie_mean = (np.add.reduceat(mean, sets.first) / sets.tied[:, None])[sets.step]
        parts[sets.failed] += sets.weight[sets.failed, None] * (x[sets.failed] - tie_mean)
        return parts + sets.through_censoring(hazard, x, rate, mean)

    def margins(self) -> Floats:
        """Differences that all are 0 or more just when each event tops its own risk set."""
        sets = self.sets
        leader, last = self.x[sets.failed[sets.first]], sets.seen - 1
        last[sets.rivals] = len(leader) - 1
        above = leader[last] - self.x
        exposed = (last >= 0) & (sets.weight > 0)
        return np.vstack([above[exposed], -above[sets.failed], leader[:-1] - leader[1:]])

    def _moments(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        hazard, total = self.sets.hazards(self.x @ beta)
        return hazard, total, self.sets.at_risk(hazard * self.x) / total


def _sums(place: Ints, size: int) -> csr_array:
    """The matrix that adds up the rows at each place."""
    return csr_array((np.ones(len(place)), (place, np.arange(len(place)))), (size, len(place)))


def _running(steps: Floats) -> Floats:
    """The sums of the first 0, 1, 2, ... steps."""
    return np.vstack([np.zeros((1, steps.shape[1])), np.cumsum(steps, axis=0)])


def _remaining(steps: Floats) -> Floats:
    """The sums of all but the first 0, 1, 2, ... steps."""
    return _running(steps[::-1])[::-1]
