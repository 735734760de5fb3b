"""Multiple logistic regression by maximum likelihood."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.design_matrix import padded
from graftwise.models.linear import LinearModel, LogisticEquation
from graftwise.models.tuning import FOLDS, out_of_fold
from graftwise.prepare.matrix import Design

# Prior variances of a standardised coefficient. The first only shares out collinear ones.
FLAT, WEAK = 1e6, 2.5**2
CERTAIN = 10.0  # log-odds beyond this, 1 in 22,000, are taken for separation


class PlainLogistic(LinearModel):
    """Unpenalised logistic regression on every variable.

    Where some patients' outcomes can be told without fail, the likelihood has no maximum. Then
    `separated_` is true, and a weak normal prior (2.5 per standard deviation) keeps the
    coefficients finite.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = self.design_.centred(data)
        equation, self.separated_ = _learn(X, data.y, data.weight)
        self.intercept_, self.coefficients_ = equation
        return out_of_fold(lambda *rows: _learn(*rows)[0], X, data, data.inner_folds(FOLDS, rng))


def _learn(X: Floats, y: Floats, weight: Floats) -> tuple[LogisticEquation, bool]:
    """The fit, and whether the outcomes were separated."""
    for variance in (FLAT, WEAK):
        fit = LogisticRegression(C=variance, solver="newton-cholesky", tol=1e-10, max_iter=30)
        with warnings.catch_warnings(action="ignore"):  # of the separation that is tested below
            fit.fit(padded(X), y, weight)
        if np.abs(fit.decision_function(padded(X))).max() < CERTAIN:
            break
    return LogisticEquation(float(fit.intercept_[0]), fit.coef_[0, : X.shape[1]]), variance == WEAK
