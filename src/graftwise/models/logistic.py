"""Logistic regression on every variable: with a ridge or lasso penalty, or with none.

The ridge path gives the coefficients of scikit-learn's `LogisticRegression`, without its overhead:
11 penalties at 245 rows and 50 features take 4 ms, against 18 ms with its warm starts.
"""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.calibration import cross_entropy
from graftwise.models.design_matrix import padded
from graftwise.models.linear import LinearModel, LogisticEquation
from graftwise.models.tuning import FOLDS, TunedModel, gathered, out_of_fold
from graftwise.prepare.matrix import Design

STRENGTHS = np.logspace(-3.5, 1.5, 11)  # scikit-learn's C: the heaviest penalty first
LASSO_STEPS = np.logspace(0, 3, 16)  # multiples of the C at which the first feature enters
# Prior variances of a standardised coefficient. The first only shares out collinear ones.
FLAT, WEAK = 1e6, 2.5**2
CERTAIN = 10.0  # log-odds beyond this, 1 in 22,000, are taken for separation


class _Penalised(TunedModel, LinearModel):
    _patience = 2

    def _strengths(self, X: Floats, data: Training) -> Floats:
        raise NotImplementedError

    def _path(
        self, X: Floats, y: Floats, weight: Floats, strengths: Sequence[float]
    ) -> Iterator[LogisticEquation]:
        """The fit at each strength in turn."""
        raise NotImplementedError

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X, y, weight = self.design_.centred(data), data.y, data.weight
        width, X = X.shape[1], padded(X)
        grid = self._strengths(X, data)
        if self.effort == "paper":
            grid = np.geomspace(grid[0], grid[-1], 3 * len(grid) - 2)
        strengths, folds = grid.tolist(), data.inner_folds(self._folds, rng)
        paths = [self._path(X[f.train], y[f.train], weight[f.train], strengths) for f in folds]

        def held_out() -> Floats:
            steps = zip(paths, folds, strict=True)
            return gathered(data, folds, (next(path).risk(X[fold.test]) for path, fold in steps))

        with config_context(skip_parameter_validation=True):
            trials = (self._judge({"C": strength}, held_out(), data) for strength in strengths)
            patience = len(strengths) if self.effort == "paper" else self._patience
            best = self._choose(self._follow(trials, patience))
            self.strength_ = best.settings["C"]
            self.intercept_, coefficients = next(self._path(X, y, weight, [self.strength_]))
        self.coefficients_ = coefficients[:width]
        return best.risk


class RidgeLogistic(_Penalised):
    """Logistic regression on every variable, with a ridge (L2) penalty.

    Five folds choose among up to 11 penalties, or among 31 at the paper's effort.
    """

    def _strengths(self, X: Floats, data: Training) -> Floats:
        return STRENGTHS

    def _path(
        self, X: Floats, y: Floats, weight: Floats, strengths: Sequence[float]
    ) -> Iterator[LogisticEquation]:
        share = weight / weight.sum()

        def cost(fit: Floats, penalty: float) -> tuple[float, Floats]:
            odds, slopes = fit[0] + X @ fit[1:], fit[1:]
            error = share * (expit(odds) - y)
            loss = cross_entropy(odds, y, share) + penalty * (slopes @ slopes) / 2
            return float(loss), np.concatenate([[error.sum()], error @ X + penalty * slopes])

        fit = np.append(logit(share @ y), np.zeros(X.shape[1]))
        for strength in strengths:
            penalty = 1 / (strength * weight.sum())
            fit = fmin_l_bfgs_b(cost, fit, args=(penalty,), pgtol=1e-4, factr=64, maxiter=1000)[0]
            yield LogisticEquation(float(fit[0]), fit[1:])


class LassoLogistic(_Penalised):
    """Logistic regression with a lasso (L1) penalty, which drops some variables.

    Five folds choose among up to 16 penalties, or among 46 at the paper's effort.
    """

    _patience = 3

    def _strengths(self, X: Floats, data: Training) -> Floats:
        steepest = np.abs((data.weight * (data.y - data.prevalence)) @ X).max()
        return 0.999 * LASSO_STEPS / max(steepest, 1e-3)

    def _path(
        self, X: Floats, y: Floats, weight: Floats, strengths: Sequence[float]
    ) -> Iterator[LogisticEquation]:
        fit = LogisticEquation(float(logit(np.average(y, weights=weight))), np.zeros(X.shape[1]))
        for strength in strengths:
            fit = _lasso(X, y, weight, 1 / strength, fit)
            yield fit


def _lasso(
    X: Floats, y: Floats, weight: Floats, penalty: float, fit: LogisticEquation
) -> LogisticEquation:
    """Proximal Newton steps from `fit`, each solved by scikit-learn's `lasso_path`.

    Its liblinear would penalise the intercept, and its saga takes six times as long.
    """
    from sklearn.linear_model import lasso_path  # slow to load, and no default model needs it

    def cost(equation: LogisticEquation) -> float:
        odds = equation.intercept + X @ equation.coefficients
        return cross_entropy(odds, y, weight) + penalty * np.abs(equation.coefficients).sum()

    before = cost(fit)
    for _ in range(50):
        odds = fit.intercept + X @ fit.coefficients
        risk = expit(odds)
        variance = np.maximum(risk * (1 - risk), 1e-5)
        mass, target = weight * variance, odds + (y - risk) / variance
        centre, level, root = mass @ X / mass.sum(), mass @ target / mass.sum(), np.sqrt(mass)
        # A step that has not converged is taken up again by the next.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            slopes = lasso_path(
                (X - centre) * root[:, None],
                (target - level) * root,
                alphas=[penalty / len(y)],
                coef_init=fit.coefficients.copy(),
                tol=1e-6,
            )[1][:, 0]
        step = LogisticEquation(float(level - centre @ slopes), slopes)
        for _ in range(20):
            if (after := cost(step)) <= before + 1e-9:
                break
            step = LogisticEquation((step[0] + fit[0]) / 2, (step[1] + fit[1]) / 2)
        fit, gain, before = step, before - after, after
        if gain < 1e-4:
            break
    return fit


class PlainLogistic(LinearModel):
    """Unpenalised logistic regression on every variable.

    Where some patients' outcomes can be told without fail, the likelihood has no maximum. Then
    `separated_` is true, and a weak normal prior (2.5 per standard deviation) keeps the
    coefficients finite.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = self.design_.centred(data)
        equation, self.separated_ = _maximum_likelihood(X, data.y, data.weight)
        self.intercept_, self.coefficients_ = equation
        return out_of_fold(
            lambda *rows: _maximum_likelihood(*rows)[0], X, data, data.inner_folds(FOLDS, rng)
        )


def _maximum_likelihood(X: Floats, y: Floats, weight: Floats) -> tuple[LogisticEquation, bool]:
    """The fit, and whether the outcomes were separated."""
    from sklearn.linear_model import LogisticRegression

    for variance in (FLAT, WEAK):
        fit = LogisticRegression(C=variance, solver="newton-cholesky", tol=1e-10, max_iter=30)
        with warnings.catch_warnings(action="ignore"):  # of the separation that is tested below
            fit.fit(padded(X), y, weight)
        if np.abs(fit.decision_function(padded(X))).max() < CERTAIN:
            break
    return LogisticEquation(float(fit.intercept_[0]), fit.coef_[0, : X.shape[1]]), variance == WEAK
