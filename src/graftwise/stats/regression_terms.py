"""What logistic and Cox regression share: checked predictors in, and a ratio for each out."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.stats._checks import matrix, numbers
from graftwise.stats.intervals import UNDEFINED, Estimate, wald

Predictors: TypeAlias = Mapping[str, ArrayLike] | ArrayLike
"""A data frame, a mapping from name to column, or an array whose columns become x1, x2, ..."""

Problem: TypeAlias = Literal["constant", "collinear", "separation", "too few events", "no fit"]

EVENTS_PER_TERM = 10
"""Under this many events per term a fit is remarked on, and a sandwich variance is not trusted."""

_REASONS: dict[Problem, str] = {
    "constant": "it does not vary",
    "collinear": "it follows from the terms before it",
    "separation": "the events are separated, or nearly so, and put no bound on its ratio",
    "too few events": "there are too few events for this many terms",
    "no fit": "the fit did not converge",
}


@dataclass(frozen=True)
class Term:
    """One predictor's effect in a regression. If it has a `problem`, every number is NaN.

    Attributes:
        name: The predictor's name.
        coefficient: The logarithm of its ratio.
        se: The standard error of that coefficient.
        ratio: The odds ratio or hazard ratio for one unit, with Wald limits.
        p: The p-value of Wald's test.
        problem: Why there is no estimate. A column that is `"constant"`, or `"collinear"` with
            those before it, is left out of the fit. `"no fit"` means no convergence. A regression
            of hazards can also have `"separation"` or `"too few events"`.
    """

    name: str
    coefficient: float = math.nan
    se: float = math.nan
    ratio: Estimate = UNDEFINED
    p: float = math.nan
    problem: Problem | None = None


@dataclass(frozen=True, eq=False)
class PredictorMatrix:
    """`x` holds the usable columns, standardised; `used` names them and `dropped` the rest."""

    names: list[str]
    used: list[str]
    dropped: dict[str, Problem]
    x: Floats
    centre: Floats
    scale: Floats

    def terms(
        self, beta: Floats, variance: Floats, problems: Mapping[str, Problem]
    ) -> tuple[Term, ...]:
        """A term for every column, in its own units, from coefficients on `x`."""
        fitted = zip(self.used, beta / self.scale, variance / self.scale**2, strict=True)
        found = {name: term(name, b, v) for name, b, v in fitted if name not in problems}
        why = {**problems, **self.dropped}
        return tuple(found.get(name) or Term(name, problem=why[name]) for name in self.names)

    def covariance(self, covariance: Floats, variance: Floats) -> Floats:
        """Between all the columns, in their own units: NaN for one that was dropped.

        It has the correlations of `covariance`, and `variance` on its diagonal. Both are on `x`.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            factor = np.sqrt(variance / np.diag(covariance)) / self.scale
        whole, used = self.unknown_covariance(), np.isin(self.names, self.used)
        whole[np.ix_(used, used)] = covariance * np.outer(factor, factor)
        return whole

    def unknown_covariance(self) -> Floats:
        return np.full([len(self.names)] * 2, np.nan)

    def runaway(self, variance: Floats) -> Bools:
        """Terms that are as good as separated: finite in theory, with no information in practice.

        Their standard error exceeds 20 for a typical step in the column, collinearity set aside.
        """
        away = np.abs(self.x - np.median(self.x, axis=0))
        step = np.array([np.median(column[column > 0]) for column in away.T])
        inflation = np.diag(np.linalg.inv(self.x.T @ self.x / len(self.x)))
        return (variance <= 0) | (variance * step**2 > 20**2 * inflation)

    def withheld(self, problem: Problem) -> tuple[Term, ...]:
        return tuple(Term(name, problem=self.dropped.get(name, problem)) for name in self.names)


def predictor_matrix(predictors: Predictors, kept: Bools) -> PredictorMatrix:
    """Check the predictors, and set aside those that add nothing on the `kept` rows."""
    columns = named_columns(predictors)
    names = [str(name) for name, _ in columns]
    if not names or len(set(names)) < len(names):
        raise InputError("predictors is empty or repeats a name.", "Give each column once.")
    x = np.array([numbers(values, str(name), len(kept))[kept] for name, values in columns]).T
    centre, scale = x.mean(axis=0), x.std(axis=0)
    varies = np.ptp(x, axis=0) > 1e-12 * np.abs(centre)
    x = (x - centre) / np.where(varies, scale, np.inf)
    unexplained = x.T @ x / len(x)
    dropped: dict[str, Problem] = {}
    for j, name in enumerate(names):
        if unexplained[j, j] < 1e-9:
            dropped[name] = "collinear" if varies[j] else "constant"
        else:
            unexplained -= np.outer(unexplained[j], unexplained[j]) / unexplained[j, j]
    used = [name for name in names if name not in dropped]
    keep = np.isin(names, used)
    return PredictorMatrix(names, used, dropped, x[:, keep], centre[keep], scale[keep])


def linear_predictor(terms: Iterable[Term], predictors: Predictors) -> Floats:
    """Each row's sum of coefficient times value. A term without an estimate adds nothing."""
    columns = {str(name): values for name, values in named_columns(predictors)}
    parts: list[Floats] = []
    for own in (own for own in terms if not own.problem):
        if own.name not in columns:
            raise InputError(f"predictors has no {own.name}.", "Give the columns that were fitted.")
        rows = len(parts[0]) if parts else None
        parts.append(own.coefficient * numbers(columns[own.name], own.name, rows))
    return np.sum(parts, axis=0)


def term(name: str, coefficient: float, variance: float) -> Term:
    limits, se = wald(coefficient, max(variance, 0)), math.sqrt(max(variance, 0))
    with np.errstate(over="ignore"):
        ratio = Estimate(*np.exp([limits.estimate, limits.low, limits.high]).tolist())
    p = float(2 * ndtr(-abs(coefficient) / se)) if se else math.nan
    return Term(name, float(coefficient), se, ratio, p)


def notes(terms: Iterable[Term], events: int, fitted: int, counted: str = "events") -> list[str]:
    """Sentences on the terms that have no estimate, and on a thin sample."""
    affected: dict[Problem, list[str]] = {}
    for each in terms:
        if each.problem:
            affected.setdefault(each.problem, []).append(each.name)
    said = [f"No estimate for {', '.join(who)}: {_REASONS[why]}." for why, who in affected.items()]
    if events < EVENTS_PER_TERM * fitted:
        said.append(f"Fewer than {EVENTS_PER_TERM} {counted} per term: {events} for {fitted}.")
    return said


def sandwich(bread: Floats, scores: Floats, groups: Ints | None) -> Floats:
    """The robust covariance from each row's score; cluster-robust given 0-based codes."""
    if groups is not None:
        scores = np.array([np.bincount(groups, column) for column in scores.T], dtype=float).T
    influence = scores @ bread
    return influence.T @ influence


def named_columns(predictors: Any) -> list[tuple[object, ArrayLike]]:
    import pandas as pd

    if isinstance(predictors, pd.DataFrame | Mapping):
        return list(predictors.items())
    return [(f"x{j}", column) for j, column in enumerate(matrix(predictors, "predictors").T, 1)]
