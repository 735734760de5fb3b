"""Naive Bayes, for numbers and categories together."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.naive_bayes import GaussianNB

from graftwise._types import Floats, Ints
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.models.tuning import FOLDS, out_of_fold
from graftwise.prepare.matrix import Design

VARIANCE_FLOOR = 0.01  # of a number's own variance, added to each class's


class _Evidence(NamedTuple):
    """log-odds = intercept + linear @ x + quadratic @ x²"""

    intercept: float
    linear: Floats
    quadratic: Floats
    floor: float

    def risk(self, X: Floats) -> Floats:
        risk = expit(self.intercept + X @ self.linear + X**2 @ self.quadratic)
        return risk.clip(self.floor, 1 - self.floor)


class NaiveBayes(DesignMatrixModel):
    """Naive Bayes, with normal distributions for numbers and Laplace's smoothing for categories.

    It counts related variables as if they were independent, so its risks are too extreme.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data, scale=None)
        X, features = self.design_.drawn(data, rng), self.design_.features
        numbers = np.flatnonzero([f.kind == "number" for f in features])
        keys = [(f.variable, f.kind) for f in features]
        categories = [
            np.flatnonzero([key == own for key in keys])
            for own in dict.fromkeys(keys)
            if own[1] != "number"
        ]
        learn = partial(_learn, numbers=numbers, categories=categories)
        self.evidence_ = learn(X, data.y, data.weight)
        return out_of_fold(learn, X, data, data.inner_folds(FOLDS, rng))

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return self.evidence_.risk(matrix)


def _learn(
    X: Floats, y: Floats, weight: Floats, numbers: Ints, categories: list[Ints]
) -> _Evidence:
    intercept = logit(np.average(y, weights=weight))
    linear, quadratic = np.zeros((2, X.shape[1]))
    if len(numbers := numbers[np.ptp(X[:, numbers], axis=0) > 0]):
        fit = GaussianNB(var_smoothing=0).fit(X[:, numbers], y, weight)
        mean, variance = fit.theta_, fit.var_ + VARIANCE_FLOOR * X[:, numbers].var(axis=0)
        intercept -= np.diff(mean**2 / variance + np.log(variance), axis=0).sum() / 2
        linear[numbers] = np.diff(mean / variance, axis=0)
        quadratic[numbers] = -np.diff(1 / variance, axis=0) / 2
    # CategoricalNB would count an imputed flag, which is a fraction such as 0.6, as 0.
    classes = np.array([1 - y, y]) * weight
    totals, sizes = classes @ X, classes.sum(axis=1)
    for flags in categories:
        counts, rest = totals[:, flags], (sizes - totals[:, flags].sum(axis=1)).clip(0)
        if unflagged := rest.sum() > 1e-6:  # a level without a flag, as in a yes/no column
            counts = np.column_stack([counts, rest])
        shares = (counts + 1) / (counts + 1).sum(axis=1, keepdims=True)
        ratios = np.log(shares[1] / shares[0])
        base = ratios[-1] if unflagged else 0.0
        intercept, linear[flags] = intercept + base, ratios[: len(flags)] - base
    return _Evidence(float(intercept), linear, quadratic, 0.5 / (weight.sum() + 1))
