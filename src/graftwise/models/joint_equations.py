"""Ridge regressions for several targets: Cox's, Fine and Gray's, and proportional odds.

Each has one coefficient for each feature, and an intercept for each time or grade. So its linear
predictor is the index of a `JointModel`, and all its lines have a slope of 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import fmin_l_bfgs_b

from graftwise._types import Floats, Ints
from graftwise.modelfile.lines import RiskLines
from graftwise.models.base import RiskModel, Training
from graftwise.models.follow_up import knot_times
from graftwise.models.joint import FollowUpModel, GradeModel, JointModel
from graftwise.models.likelihoods import Grades, Hazards, IndexLikelihood, RiskEntries
from graftwise.models.linear import LinearModel
from graftwise.models.logistic import STRENGTHS
from graftwise.models.tuning import Trial, TunedModel
from graftwise.prepare.matrix import Design
from graftwise.prepare.preparation import Preparation
from graftwise.splits import stratified_folds
from graftwise.stats.censoring import Method
from graftwise.stats.partial_likelihood import Ties

PATIENCE = 2  # lighter penalties that are tried after the best so far


class _Ridge:
    """A fit to some rows. Each penalty starts from the fit at the one before."""

    def __init__(self, X: Floats, likelihood: IndexLikelihood, weight: float) -> None:
        self.X, self.likelihood, self.weight = X, likelihood, weight
        self.coefficients, self.own = np.zeros(X.shape[1]), likelihood.start

    def fit(self, strength: float, tolerance: float = 1e-3) -> None:
        X, width = self.X, self.X.shape[1]

        def cost(fit: Floats) -> tuple[float, Floats]:
            beta = fit[:width]
            value, by_row, by_own = self.likelihood.at(X @ beta, fit[width:])
            slope = np.concatenate([by_row @ X - beta / strength, by_own])
            return float(beta @ beta / (2 * strength) - value) / self.weight, -slope / self.weight

        if len(start := np.concatenate([self.coefficients, self.own])):
            found = fmin_l_bfgs_b(cost, start, pgtol=tolerance, factr=64, maxiter=1000)[0]
            self.coefficients, self.own = found[:width], found[width:]

    def gain(self, X: Floats, everyone: IndexLikelihood) -> float:
        """What the other rows add to the log-likelihood (Verweij and van Houwelingen, 1993)."""
        with_them = everyone.at(X @ self.coefficients, self.own)[0]
        return with_them - self.likelihood.at(self.X @ self.coefficients, self.own)[0]


class TargetEquation(TunedModel, LinearModel):
    """One horizon or grade of a joint equation, as its `at` gives it."""


@dataclass(kw_only=True, repr=False, eq=False)
class _JointEquation(JointModel, TunedModel, LinearModel):
    """A ridge regression with one intercept for each target.

    Args:
        criterion: What the penalty is chosen for. The only choice is the cross-validated
            `"likelihood"`.
    """

    criterion: str = "likelihood"
    _criteria = ("likelihood",)
    _usual_folds = 3

    def _problem(self, data: Training) -> tuple[Floats, Callable[[Ints], IndexLikelihood]]:
        """The knots, and a function that gives the likelihood of any of the rows."""
        raise NotImplementedError

    def _preparation(self, columns: list[str]) -> Preparation:
        """A mean of risks over imputations has no one index, so a blank has its expected value."""
        return super()._preparation(columns).model_copy(update={"imputations": 1})

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        assert data.outcome is not None
        self.design_, (knots, likelihood) = Design.learn(data), self._problem(data)
        X, grid, patience = self.design_.centred(data), STRENGTHS, PATIENCE
        if self.effort == "paper":
            grid = np.geomspace(grid[0], grid[-1], patience := 3 * len(grid) - 2)

        def ridge(rows: Ints) -> _Ridge:
            return _Ridge(X[rows], likelihood(rows), data.weight[rows].sum())

        dealt = stratified_folds(data.outcome[:, -1], data.patients, self._folds, rng)
        folds = [(ridge(train), test) for train, test, _ in dealt if data.y[train].any()]
        final = ridge(np.arange(len(X)))

        def trial(strength: float) -> Trial:
            index, gain = np.zeros(len(X)), 0.0
            for fold, test in folds:
                fold.fit(strength)
                index[test] = X[test] @ fold.coefficients
                gain += fold.gain(X, final.likelihood) / final.weight
            return Trial({"C": strength}, index, -gain, gain)

        best = self._choose(self._follow(map(trial, grid.tolist()), patience))
        final.fit(best.settings["C"], 1e-7)
        self.coefficients_ = final.coefficients
        intercepts = final.likelihood.intercepts(X @ final.coefficients, final.own, knots).tolist()
        self.lines_ = RiskLines(
            link=self.link, knots=knots.tolist(), intercepts=intercepts, slopes=[1.0] * len(knots)
        )
        return best.risk

    def _index(self, values: Floats) -> Floats:
        return self.design_.apply(values) @ self.coefficients_

    def _one_target(self, at: float) -> RiskModel:
        model = TargetEquation()
        model.design_, model.coefficients_ = self.design_, self.coefficients_
        model.link, model.intercept_ = self.link, self.lines_.lines(at)[0].item()
        model.tuning_ = self.tuning_
        return model


@dataclass(kw_only=True, repr=False, eq=False)
class RidgeCox(FollowUpModel, _JointEquation):
    """Cox regression on every variable, with a ridge penalty.

    With a competing event it is Fine and Gray's model, whose risks are cumulative incidences. Three
    folds choose among up to 11 penalties, or among 31 at the paper's effort. It takes `y` as
    `SurvivalScore` does.

    Args:
        censoring: `"predictors"` or `"kaplan-meier"`, as for `SurvivalScore`. Only Fine and Gray's
            model needs censoring weights.

    Attributes:
        coefficients_: The log hazard ratios of the standardised features of `design_`.
        lines_: The logarithm of the baseline cumulative hazard. It is kept at round times, so that
            no step in it is one patient's.

    Examples:
        >>> import numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> frame = pd.DataFrame({"meld": rng.integers(6, 41, 600)})
        >>> death, loss = rng.exponential(100 * np.exp(-0.1 * frame.meld)), rng.uniform(0, 15, 600)
        >>> y = np.rec.fromarrays([death < loss, np.minimum(death, loss)], names="event,time")
        >>> RidgeCox().fit(frame, y).predict_risk(pd.DataFrame({"meld": [35]}), [1, 5]).round(1)
        array([[0.3, 0.8]])
    """

    censoring: Method = "predictors"
    link = "cloglog"

    def _problem(self, data: Training) -> tuple[Floats, Callable[[Ints], IndexLikelihood]]:
        assert data.outcome is not None
        _, time, status = data.outcome.T
        entries = RiskEntries(np.arange(len(time)), time, status, data.weight)
        ties: Ties = "breslow" if (status == 2).any() else "efron"
        if (status == 2).any() and (censoring := self._censoring(data)).depends_on:
            entries = entries.completed(censoring)
        return knot_times(time, status, 1), lambda rows: Hazards(entries.of(rows), ties)


class RidgeProportionalOdds(GradeModel, _JointEquation):
    """Ordinal logistic regression on every variable, with a ridge penalty.

    A variable multiplies the odds of every "this grade or worse" alike. Three folds choose among up
    to 11 penalties, or among 31 at the paper's effort. It takes `y` as `OrdinalScore` does.
    """

    def _problem(self, data: Training) -> tuple[Floats, Callable[[Ints], IndexLikelihood]]:
        assert data.outcome is not None
        place, grades = data.outcome[:, -1].astype(np.int64), len(self.classes_)
        return np.arange(1.0, grades), lambda rows: Grades(place[rows], data.weight[rows], grades)
