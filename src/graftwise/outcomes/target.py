"""One yes/no question about each patient, and how much each answer counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.stats.survival import censoring_weights

WITHOUT_EVENT, WITH_EVENT, CENSORED = 0, 1, 2  # the values of `Target.strata`


class FollowUp(NamedTuple):
    """The times behind the question of whether the event came by `horizon`."""

    time: Floats
    status: Ints  # 0 censored, 1 the event, 2 a competing event
    horizon: float

    @property
    def event(self) -> Bools:
        return (self.status == 1) & (self.time <= self.horizon)

    @property
    def censored(self) -> Bools:
        """Lost before the horizon, so neither an event nor a non-event."""
        return (self.status == 0) & (self.time < self.horizon)

    def subset(self, rows: Ints) -> "FollowUp":
        return FollowUp(self.time[rows], self.status[rows], self.horizon)


@dataclass(frozen=True)
class Target:
    """`y` is 1 for a row with the event. For a censored row it is 0, and the weight is 0."""

    y: Floats
    follow_up: FollowUp | None = None
    prevalence: float | None = None  # of the population that a case-control sample stands for

    @property
    def observed(self) -> Bools:
        """The rows whose answer is known, since they were not censored."""
        return ~self.follow_up.censored if self.follow_up else np.ones(len(self.y), bool)

    @property
    def strata(self) -> Floats:
        return np.where(self.observed, self.y, CENSORED)

    def weights(self, train: Ints | None = None) -> Floats:
        """A weight for every row. All that they rest on is learned from `train`, or everyone."""
        return self.censoring_weights(train) * self.sampling_weights(train)

    def censoring_weights(self, train: Ints | None = None) -> Floats:
        """Weights by which the rows that were followed stand in for those that were lost."""
        if not self.follow_up:
            return np.ones(len(self.y))
        return censoring_weights(*self.follow_up, learn_from=train)

    def sampling_weights(self, train: Ints | None = None) -> Floats:
        """Weights that give a case-control sample the prevalence of its population."""
        if not self.prevalence:
            return np.ones(len(self.y))
        rate = self.y.mean() if train is None else self.y[train].mean()
        return np.where(self.y, self.prevalence / rate, (1 - self.prevalence) / (1 - rate))
