"""Poisson regression with a ridge, for the judge's hazards."""

from dataclasses import dataclass

import numpy as np

from graftwise._types import Floats
from graftwise.stats.newton import maximise

LEVEL = 3.0  # the prior SD of a log rate about the overall one: it only keeps it finite


@dataclass(frozen=True, eq=False)
class _Likelihood:
    x: Floats
    events: Floats
    expected: Floats  # at the overall rate
    precision: Floats

    def value(self, beta: Floats) -> float:
        score = self.x @ beta
        fit = self.events @ score - self.expected @ np.exp(score)
        return float(fit - (self.precision * beta) @ beta / 2)

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        mean = self.expected * np.exp(self.x @ beta)
        information = (self.x.T * mean) @ self.x + np.diag(self.precision)
        return (self.events - mean) @ self.x - self.precision * beta, information


def fit_rates(x: Floats, events: Floats, time: Floats, spread: Floats) -> tuple[float, Floats]:
    """`rate` and `beta`, where the hazard is `rate * exp(x @ beta)`. Without events it is zero.

    `spread` is the prior SD of each coefficient.
    """
    beta = np.zeros(x.shape[1])
    if not events.any():
        return 0.0, beta
    rate, seen = float(events.sum() / time.sum()), time > 0
    likelihood = _Likelihood(x[seen], events[seen], rate * time[seen], spread**-2.0)
    found = maximise(likelihood, beta, tolerance=1e-6)
    if found is None:
        raise ArithmeticError("A ridge regression did not converge.")
    return rate, found
