"""A support vector machine with a radial kernel, and risks by Platt's scaling."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from graftwise._types import Bools, Floats
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel, padded
from graftwise.models.tuning import TunedModel
from graftwise.prepare.matrix import Design

# By effort: the costs, the kernel's gamma in multiples of 1 / total variance, and the most rows.
COSTS = {"default": (0.3, 1.0, 3.0), "paper": (0.1, 0.3, 1.0, 3.0, 10.0, 100.0)}
GAMMAS = {"default": (0.1, 0.5), "paper": (0.03, 0.1, 0.3, 1.0, 3.0)}
MOST_ROWS = {"default": 2000, "paper": 10_000}
CHUNK = 2000  # rows of the kernel held at once


class _Machine(NamedTuple):
    vectors: Floats
    weights: Floats
    offset: float
    gamma: float

    def margin(self, X: Floats) -> Floats:
        margin = np.full(len(X), self.offset)
        for at in range(0, len(X), CHUNK):
            kernel = rbf_kernel(X[at : at + CHUNK], self.vectors, self.gamma)
            margin[at : at + CHUNK] += kernel @ self.weights
        return margin


class SupportVectors(TunedModel, DesignMatrixModel):
    """A support vector machine with a radial kernel, which keeps its training patients' rows.

    Five folds choose among three costs and two kernel widths, or six and five at the paper's
    effort. Above 2,000 rows (10,000 at that effort) it learns from a random sample of that size, up
    to half of it from the rarer outcome. Its risks are calibrated on every row's held-out margin.
    """

    why_not_stored = "it needs the training patients' rows to predict"

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = padded(self.design_.drawn(data, rng))
        drawn = _subsample(data.y, MOST_ROWS[self.effort], rng)
        folds, unit = data.inner_folds(self._folds, rng), 1 / (X.var(axis=0).sum() or 1.0)
        trials, curves = [], {}
        with config_context(skip_parameter_validation=True):
            for cost, gamma in product(COSTS[self.effort], unit * np.array(GAMMAS[self.effort])):
                margin = np.zeros(len(X))
                for train, test, _ in folds:
                    machine = _learn(X, data, train[drawn[train]], cost, gamma)
                    margin[test] = machine.margin(X[test])
                intercept, slope = curves[cost, gamma] = _platt(margin, data)
                risk = expit(intercept + slope * margin)
                trials.append(self._judge({"C": cost, "gamma": gamma}, risk, data))
        note = "" if drawn.all() else f"It learned from {drawn.sum():,} of {len(X):,} rows."
        best = self._choose(trials, note)
        cost, gamma = best.settings.values()
        self.machine_ = _learn(X, data, np.flatnonzero(drawn), cost, gamma)
        self.curve_ = curves[cost, gamma]
        return best.risk

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return expit(self.curve_[0] + self.curve_[1] * self.machine_.margin(padded(matrix)))


def _subsample(y: Floats, most: int, rng: np.random.Generator) -> Bools:
    rarer, commoner = sorted((np.flatnonzero(y == k) for k in (1, 0)), key=len)
    drawn = np.zeros(len(y), bool)
    drawn[rng.permutation(rarer)[: most // 2]] = True
    drawn[rng.permutation(commoner)[: most - drawn.sum()]] = True
    return drawn


def _learn(X: Floats, data: Training, rows: np.ndarray, cost: float, gamma: float) -> _Machine:
    y, weight = data.y[rows].astype(int), data.weight[rows]
    # Under hinge loss a rare outcome is ignored unless both weigh alike; Platt's curve undoes it.
    weight = weight * weight.sum() / (2 * np.bincount(y, weight)[y])
    fit = SVC(C=cost, gamma=gamma).fit(X[rows], y, weight)
    return _Machine(fit.support_vectors_, fit.dual_coef_[0], float(fit.intercept_[0]), gamma)


def _platt(margin: Floats, data: Training) -> tuple[float, float]:
    """A logistic curve through held-out margins. One that falls is noise, and is laid flat."""
    centre, spread = margin.mean(), max(margin.std(), 1e-3)
    fit = LogisticRegression().fit(((margin - centre) / spread)[:, None], data.y, data.weight)
    slope = float(fit.coef_[0, 0] / spread)
    if slope <= 0:
        return float(logit(data.prevalence)), 1e-6
    return float(fit.intercept_[0] - slope * centre), slope
