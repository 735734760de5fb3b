"""Maximum likelihood by Newton's method, and the likelihood of logistic regression.

Calibration, logistic and Cox regression and the refitting of a model all use `maximise`. It needs
only NumPy, since a stored model must load without numba. The models' searches, which make thousands
of tiny fits, have a compiled counterpart in `models.newton`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import expit, log_expit

from graftwise._types import Floats


class Likelihood(Protocol):
    def value(self, beta: Floats) -> float:
        """The log-likelihood at these coefficients."""

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""


def maximise(
    likelihood: Likelihood, start: Floats, tolerance: float = 1e-14, rough: bool = False
) -> Floats | None:
    """The coefficients at the peak, by damped Newton steps. None without convergence.

    If the information is only `rough`, a slow search goes on by BFGS, which learns the true one.
    """
    beta, current = start, likelihood.value(start)
    score, information = likelihood.derivatives(beta)
    for turn in range(500):
        try:
            step = np.linalg.solve(information, score)
        except np.linalg.LinAlgError:
            return None
        if not math.isfinite(gain := score @ step):
            return None
        if abs(gain) < tolerance:
            return beta + step
        # A rare level or a risk near 0 or 1 has little information, and a full step overshoots.
        step *= min(1, (2 + np.abs(beta).max()) / np.abs(step).max())
        for _ in range(40):
            if (trial := likelihood.value(beta + step)) >= current - 1e-12 * abs(current):
                break
            step /= 2
        else:
            return None
        beta, current = beta + step, trial
        last_score, last_information = score, information
        score, information = likelihood.derivatives(beta)
        if rough and turn >= 20 and (last_score - score) @ step > 0:
            change, expected = last_score - score, last_information @ step
            information = last_information + np.outer(change, change) / (change @ step)
            information -= np.outer(expected, expected) / (expected @ step)
    return None


@dataclass(frozen=True, eq=False)
class LogisticLikelihood:
    """The weighted likelihood of `y` when the log-odds are `offset + x @ beta`.

    `precision` gives each coefficient a normal prior about 0, which is a ridge penalty.
    """

    x: Floats
    y: Floats
    weight: Floats
    offset: Floats | float = 0.0
    precision: Floats | float = 0.0

    @cached_property
    def _sign(self) -> Floats:
        return 2 * self.y - 1

    def value(self, beta: Floats) -> float:
        fit = self.weight @ log_expit(self._sign * (self.offset + self.x @ beta))
        return float(fit - (self.precision * beta) @ beta / 2)

    def residuals(self, beta: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual, and its share of the information."""
        miss = expit(-self._sign * (self.offset + self.x @ beta))
        return self.weight * self._sign * miss, self.weight * miss * (1 - miss)

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        residual, variance = self.residuals(beta)
        return residual @ self.x - self.precision * beta, self.information(variance)

    def information(self, variance: Floats) -> Floats:
        return (self.x.T * variance) @ self.x + self.precision * np.eye(self.x.shape[1])

    def covariance(self, beta: Floats) -> Floats:
        return np.linalg.inv(self.derivatives(beta)[1]).astype(float)
