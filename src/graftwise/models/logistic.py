"""Ridge logistic regression on every variable."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Filler, Scaler, expand
from graftwise.stats import influence

STRENGTHS = np.logspace(-3.5, 1.5, 11)  # scikit-learn's C: the heaviest penalty first


class RidgeLogistic(RiskModel):
    """Ridge logistic regression, its penalty chosen by five-fold cross-validated log-loss."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        matrix = expand(data.variables, data.values)
        self.filler_ = Filler.learn(matrix)
        self.scaler_ = Scaler.learn(self.filler_.apply(matrix))
        X, y, weight = self._matrix(data.values), data.y, data.weight
        folds = data.inner_folds(5, rng)
        fits = [LogisticRegression(max_iter=1000, warm_start=True) for _ in folds]
        losses, risks = [], []
        for strength in STRENGTHS:
            risk = np.full(len(y), data.prevalence)
            for fit, (train, test, _) in zip(fits, folds, strict=True):
                fit.set_params(C=strength).fit(X[train], y[train], weight[train])
                risk[test] = expit(X[test] @ fit.coef_[0] + fit.intercept_[0])
            losses.append(influence.log_loss(y, risk, weight).value)
            risks.append(risk)
            if np.argmin(losses) < len(losses) - 2:  # two steps past the best
                break
        best = int(np.argmin(losses))
        self.strength_ = float(STRENGTHS[best])
        final = LogisticRegression(C=self.strength_, max_iter=1000).fit(X, y, weight)
        self.coefficients_, self.intercept_ = final.coef_[0], float(final.intercept_[0])
        return risks[best]

    def _matrix(self, values: Floats) -> Floats:
        return self.scaler_.apply(self.filler_.apply(expand(self.variables_, values)))

    def _risk(self, values: Floats) -> Floats:
        return expit(self.intercept_ + self._matrix(values) @ self.coefficients_)
