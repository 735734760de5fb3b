"""Who is at risk and who leaves at each time, and the product-limit estimates that follow.

SciPy's `ecdf` gives Kaplan-Meier alone, in twice the time. It has neither competing events nor each
row's influence, and its `logrank` compares only two groups.
"""

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.stats.influence import Linearised


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """The quotient, or 0 where `bottom` is 0."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.inf, bottom))


class LifeTable:
    """A row for each distinct time: `events` counts `cause`, and `ended` events of any kind."""

    def __init__(self, time: Floats, status: Floats, cause: float = 1) -> None:
        self.time, self.step, leaving = np.unique(time, return_inverse=True, return_counts=True)
        self.hit, self.stopped = status == cause, status > 0
        self.at_risk = np.cumsum(leaving[::-1])[::-1]
        self.events = np.bincount(self.step[self.hit], minlength=len(leaving))
        self.ended = np.bincount(self.step[self.stopped], minlength=len(leaving))
        self.survival = np.cumprod(1 - self.ended / self.at_risk, dtype=np.float64)
        self.greenwood = divide(self.ended / self.at_risk, self.at_risk - self.ended)
        # The share of the whole cohort that one patient at risk stands for.
        self.mass = np.append(1, self.survival[:-1]) / self.at_risk
        alone = np.cumsum(self.events) == np.cumsum(self.ended)
        self.incidence = np.where(alone, 1 - self.survival, np.cumsum(self.mass * self.events))

    def incidence_variance(self) -> Floats:
        """The delta-method variance at each time, its squares expanded into running sums."""
        f, cross = self.incidence, self.mass * self.events / self.at_risk
        own = self.mass**2 * self.events * (1 - self.events / self.at_risk)
        variance = (
            f**2 * np.cumsum(self.greenwood)
            - 2 * f * np.cumsum(f * self.greenwood + cross)
            + np.cumsum(f**2 * self.greenwood + 2 * f * cross + own)
        )
        return np.where(f < 1, np.maximum(variance, 0), 0)

    def incidence_at(self, horizon: float) -> Linearised:
        """The incidence at `horizon`, or at the last time before it, and each row's influence."""
        within = self.time <= horizon
        value = float(self.incidence[within][-1]) if within.any() else 0.0
        direct = self.mass * within
        later = divide(value - self.incidence, self.at_risk - self.ended) * within
        expected = np.cumsum((direct * self.events - later * self.ended) / self.at_risk)
        observed = direct[self.step] * self.hit - later[self.step] * self.stopped
        return Linearised(value, observed - expected[self.step])
