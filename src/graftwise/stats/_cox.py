"""Cox's partial likelihood with Efron's rule for ties, and the concordance of a fit.

statsmodels' `PHReg` finds the same coefficients, but takes 0.35 s for 1,500 patients and ten terms.
All of `cox` takes 0.02 s, with a check for separation and tests of proportional hazards.
"""

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.stats.influence import Linearised, ratio


class Efron:
    """Rows must be sorted by time, and all be at risk at the first event.

    Each of d tied events has its own denominator: the risk set, less a `fraction` 0, 1/d, 2/d, ...
    of those who failed.
    """

    def __init__(self, time: Floats, event: Floats, x: Floats) -> None:
        self.x, self.failed = x, np.flatnonzero(event)
        self.times, self.first, self.tied = np.unique(
            time[self.failed], return_index=True, return_counts=True
        )
        self.entry = np.searchsorted(time, self.times)
        self.last = np.searchsorted(self.times, time, side="right") - 1
        self.step = self.last[self.failed]
        self.fraction = (np.arange(len(self.failed)) - self.first[self.step]) / self.tied[self.step]

    def margins(self) -> Floats:
        """Differences that all are 0 or more just when each event tops its own risk set."""
        leader = self.x[self.failed[self.first]]
        above = leader[self.last] - self.x
        return np.vstack([above, -above[self.failed], leader[:-1] - leader[1:]])

    def value(self, beta: Floats) -> float:
        eta = self.x @ beta
        eta -= eta.max()
        total = self._at_risk(np.exp(eta)[:, None])
        if total.min() < 1e-290:
            return -np.inf
        return float(eta[self.failed].sum() - np.log(total).sum())

    def derivatives(self, beta: Floats, factor: Floats | None = None) -> tuple[Floats, Floats]:
        """The score and information, each event time's part multiplied by its `factor`."""
        hazard, total, mean = self._moments(beta)
        each = np.ones(len(self.failed)) if factor is None else factor[self.step]
        exposure = hazard * self._while_at_risk(each[:, None] / total)
        information = (self.x * exposure).T @ self.x - (mean.T * each) @ mean
        return each @ (self.x[self.failed] - mean), information

    def residuals(self, beta: Floats) -> Floats:
        """Each row's share of the score."""
        hazard, total, mean = self._moments(beta)
        parts = hazard * (
            self._while_at_risk(mean / total) - self.x * self._while_at_risk(1 / total)
        )
        tie_mean = np.add.reduceat(mean, self.first) / self.tied[:, None]
        parts[self.failed] += self.x[self.failed] - tie_mean[self.step]
        return parts

    def _moments(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        eta = self.x @ beta
        hazard = np.exp(eta - eta.max())[:, None]
        total = self._at_risk(hazard)
        return hazard, total, self._at_risk(hazard * self.x) / total

    def _at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of the rows' values over its denominator."""
        later = np.cumsum(np.add.reduceat(values, self.entry)[::-1], axis=0)[::-1]
        failing = np.add.reduceat(values[self.failed], self.first)
        return later[self.step] - self.fraction[:, None] * failing[self.step]

    def _while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of the events' values over the denominators that it is in."""
        sums = np.cumsum(np.add.reduceat(values, self.first), axis=0)[self.last]
        sums[self.failed] -= np.add.reduceat(self.fraction[:, None] * values, self.first)[self.step]
        return sums


def concordance(time: Floats, event: Bools, score: Floats) -> Linearised:
    """Harrell's C: the share of pairs whose earlier event scores higher, ties counting half.

    SciPy's `somersd` knows nothing of censoring, and takes 12 s for 300 rows. This does not visit
    every pair, and takes 6 ms for 1,500.
    """
    # Someone censored on the day of an event outlived it. Two events on one day are no pair.
    order = 2 * np.unique(time, return_inverse=True)[1] + ~event
    rank = np.unique(score, return_inverse=True)[1]
    net, pairs = _later(order, rank, np.ones_like(event))
    net_before, pairs_before = _later(order.max() - order, rank, event)
    net, pairs = net * event - net_before, pairs * event + pairs_before
    share = ratio((net + pairs) / 2, pairs, np.ones(len(time)))
    return Linearised(share.value, 2 * share.influence)  # each pair was counted from both ends


def _later(order: Ints, rank: Ints, counted: Bools) -> tuple[Floats, Floats]:
    """Of the counted rows later in `order`: lower less higher in `rank`, and how many in all."""
    span, net = order.max() + 1, np.zeros(len(order))
    # Two ranks part at just one bit, where they fall in neighbouring blocks.
    for bit in range(int(rank.max()).bit_length()):
        block = rank >> bit
        keys, other = np.sort((block * span + order)[counted]), (block ^ 1) * span
        found = np.searchsorted(keys, other + span) - np.searchsorted(keys, other + order, "right")
        net += np.where(block & 1, found, -found)
    later = counted.sum() - np.searchsorted(np.sort(order[counted]), order, "right")
    return net, later.astype(float)
