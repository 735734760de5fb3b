"""One yes/no question about each patient, and how much each answer counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.outcomes.censoring import Baseline
from graftwise.stats.censoring import Censoring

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
    baseline: Baseline | None = None  # what censoring may depend on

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
        return self.censoring(train).weights(self.follow_up.horizon)

    def censoring(self, train: Ints | None = None) -> Censoring:
        """For an outcome with a time. It is the same for every horizon."""
        assert self.follow_up
        time, status, _ = self.follow_up
        rows = np.arange(len(time)) if train is None else train
        if not self.baseline:
            return Censoring(time, status, rows)
        return self.baseline.censoring(time, status, rows)

    @property
    def has_dependent_censoring(self) -> bool:
        """Whether censoring was found to depend on the predictors, among everyone."""
        return bool(self.follow_up and self.censoring().depends_on)

    def weights_within(self, rows: Ints) -> Floats:
        """For a group's own figures, and 0 outside it. Its own rate of censoring is allowed for."""
        weight = 1.0 * (np.bincount(rows, minlength=len(self.y)) > 0)
        if self.follow_up and len(rows):
            weight = self.censoring().within(rows).own_weights(self.follow_up.horizon)
        return weight * self.sampling_weights()

    def sampling_weights(self, train: Ints | None = None) -> Floats:
        """Weights that give a case-control sample the prevalence of its population."""
        if not self.prevalence:
            return np.ones(len(self.y))
        rate = self.y.mean() if train is None else self.y[train].mean()
        return np.where(self.y, self.prevalence / rate, (1 - self.prevalence) / (1 - rate))
