"""Simple logistic regression: LogitBoost with one-variable lines (Landwehr and others, 2005)."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.special import logit

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.linear import LinearModel, LogisticEquation
from graftwise.models.tuning import Trial, TunedModel, gathered
from graftwise.prepare.matrix import Design
from graftwise.splits import Split

MOST_ROUNDS = 200
PATIENCE = {"default": 15, "paper": 50}
LARGEST_RESPONSE = 3.0  # bounds the step that a badly predicted row asks for


def boost(
    X: Floats, y: Floats, weight: Floats, line: LogisticEquation | None = None
) -> Iterator[LogisticEquation]:
    """`line`, by default the event rate, and then the equation after each further round."""
    line = line or LogisticEquation(
        float(logit(np.average(y, weights=weight))), np.zeros(X.shape[1])
    )
    squares = X * X
    while True:
        yield line
        if not X.shape[1]:
            continue
        risk = line.risk(X)
        curvature = np.maximum(risk * (1 - risk), np.abs(y - risk) / LARGEST_RESPONSE)
        mass, pull = weight * np.maximum(curvature, 1e-10), weight * (y - risk)
        centre = mass @ X / mass.sum()
        spread = mass @ squares - mass.sum() * centre**2
        covariance = pull @ X - pull.sum() * centre
        slopes = covariance / np.where(spread > 1e-8 * mass.sum(), spread, np.inf)
        best = np.argmax(slopes * covariance)
        coefficients = line.coefficients.copy()
        coefficients[best] += slopes[best]
        level = pull.sum() / mass.sum() - slopes[best] * centre[best]
        line = LogisticEquation(float(line.intercept + level), coefficients)


def boosted(
    X: Floats, y: Floats, weight: Floats, rounds: int, line: LogisticEquation | None = None
) -> LogisticEquation:
    """The equation after so many rounds."""
    return next(islice(boost(X, y, weight, line), rounds, None))


class BoostedLines(TunedModel):
    """A model that chooses its rounds of LogitBoost by cross-validation."""

    def _best_rounds(self, X: Floats, data: Training, folds: Sequence[Split]) -> Trial:
        paths = [(boost(X[a], data.y[a], data.weight[a]), X[b]) for a, b, _ in folds]
        trials = (
            self._judge(
                {"rounds": rounds},
                gathered(data, folds, (next(path).risk(held) for path, held in paths)),
                data,
            )
            for rounds in range(MOST_ROUNDS + 1)
        )
        return self._choose(self._follow(trials, PATIENCE[self.effort]))


class LogitBoost(BoostedLines, LinearModel):
    """Each round adds the one variable's line that helps most. See `TunedModel`."""

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = self.design_.centred(data)
        best = self._best_rounds(X, data, data.inner_folds(self._folds, rng))
        self.rounds_ = int(best.settings["rounds"])
        self.intercept_, self.coefficients_ = boosted(X, data.y, data.weight, self.rounds_)
        return best.risk
