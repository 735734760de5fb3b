"""Logistic regression for inference, by Firth's method when the classes are separated."""

import math
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from graftwise._types import Floats
from graftwise.stats._checks import sample
from graftwise.stats._separation import separation
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.stats.regression_terms import (
    EVENTS_PER_TERM,
    Predictors,
    Term,
    notes,
    predictor_matrix,
    sandwich,
    term,
)


@dataclass(frozen=True)
class Logistic:
    """A fitted logistic regression.

    Attributes:
        method: Maximum likelihood or Firth's penalised likelihood, in words.
        terms: Each predictor's odds ratio.
        intercept: The intercept, as a term.
        n: The number of rows.
        events: The number of events.
        deviance: Minus twice the log-likelihood.
        separation: `"complete"`, `"quasi-complete"`, `"near"` or None.
        separating: Terms that suffice to cause the separation.
        vif_model: Each term's variance inflation factor from the coefficients' covariance, as in
            R's `rms::vif`.
        vif_ols: The same from the predictors' correlation.
        notes: Whatever went wrong, in sentences.
        covariance: The covariance of the terms' coefficients.
    """

    method: str
    terms: tuple[Term, ...]
    intercept: Term
    n: int
    events: int
    deviance: float
    separation: str | None
    separating: tuple[str, ...]
    vif_model: dict[str, float]
    vif_ols: dict[str, float]
    notes: tuple[str, ...]
    covariance: Floats = field(repr=False, compare=False)


def logistic(
    y: ArrayLike,
    predictors: Predictors,
    *,
    firth: bool = False,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Logistic:
    """Logistic regression for odds ratios, by Firth's method if the classes are separated.

    Separation is decided by linear programming. It is also taken to be near if maximum likelihood
    fails, or leaves a standard error above 20 for a typical step in a column. Sandwich variances
    have no correction for few clusters. Under separation, or under 10 events for each term, they
    are never less than the model's own.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        predictors: A numeric frame, a mapping from name to column, or an array. Code categories as
            indicator columns first.
        firth: Whether to use Firth's method even without separation.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> fit = logistic([0, 0, 0, 1, 1, 1], {"sign": [0, 0, 0, 0, 1, 1]})
        >>> fit.method, fit.separating, round(fit.terms[0].ratio.estimate, 1)
        ("Firth's penalised likelihood", ('sign',), 11.7)
    """
    rows = sample(y, sample_weight, groups)
    columns = predictor_matrix(predictors, rows.kept)
    n, events, sign = len(rows.y), int(rows.y.sum()), 2 * rows.y - 1
    x = np.column_stack([np.ones(n), columns.x])
    causes, level = separation(x * sign[:, None], free=1)
    separating = tuple(columns.used[j - 1] for j in causes)
    kind = ("quasi-complete" if level.any() else "complete") if causes else None
    likelihood = plain = LogisticLikelihood(x, rows.y, rows.weight)
    beta = None if causes else maximise(likelihood, np.zeros(x.shape[1]))
    if beta is not None:
        runaway = columns.runaway(np.diag(likelihood.covariance(beta))[1:])
        separating = tuple(compress(columns.used, runaway))
    if not kind and (separating or beta is None):
        kind = "near"
    if firth or kind:
        likelihood = _FirthLikelihood(x, rows.y, rows.weight)
        beta = maximise(likelihood, np.zeros(x.shape[1]), rough=True)

    terms, intercept = columns.withheld("no fit"), Term("intercept", problem="no fit")
    deviance, vif_model, between = math.nan, {}, columns.unknown_covariance()
    if beta is not None:
        covariance = robust = likelihood.covariance(beta)
        back = np.eye(len(beta))
        back[0, 1:] = -columns.centre / columns.scale
        variance = np.diag(back @ covariance @ back.T)
        if sample_weight is not None or groups is not None:
            robust = sandwich(covariance, x * likelihood.residuals(beta)[0][:, None], rows.groups)
            # Overfitted rows have almost no residual, so the sandwich alone would be far too small.
            thin = min(events, n - events) < EVENTS_PER_TERM * len(columns.used)
            least = variance if kind or thin else 0
            variance = np.maximum(np.diag(back @ robust @ back.T), least)
        terms = columns.terms(beta[1:], variance[1:], {})
        between = columns.covariance(robust[1:, 1:], variance[1:])
        intercept = term("intercept", back[0] @ beta, variance[0])
        deviance = -2 * plain.value(beta)
        vif_model = _inflation(columns.used, covariance[1:, 1:])

    centred = columns.x - rows.weight @ columns.x / n
    rarer = "events" if 2 * events <= n else "non-events"
    said = notes(terms, min(events, n - events), len(columns.used), rarer)
    if kind:
        culprits = ", ".join(separating) or "the terms together"
        said.insert(0, f"Firth's method was used: {kind} separation by {culprits}.")
    return Logistic(
        "Firth's penalised likelihood" if firth or kind else "Maximum likelihood",
        terms,
        intercept,
        n,
        events,
        deviance,
        kind,
        separating,
        vif_model,
        vif_ols=_inflation(columns.used, (centred.T * rows.weight) @ centred),
        notes=tuple(said),
        covariance=between,
    )


class _FirthLikelihood(LogisticLikelihood):
    """With Jeffreys's prior (Firth, 1993), which has a peak even when the classes are separated."""

    def _fisher_information(self, beta: Floats) -> Floats:
        return self.information(super().residuals(beta)[1])

    def value(self, beta: Floats) -> float:
        return super().value(beta) + np.linalg.slogdet(self._fisher_information(beta))[1] / 2

    def residuals(self, beta: Floats) -> tuple[Floats, Floats]:
        residual, variance = super().residuals(beta)
        inverse = np.linalg.pinv(self.information(variance), hermitian=True)
        leverage = variance * ((self.x @ inverse) * self.x).sum(axis=1)
        residual += leverage * (0.5 - expit(self.x @ beta))
        return residual, variance * (1 + leverage / self.weight)

    def covariance(self, beta: Floats) -> Floats:
        return np.linalg.inv(self._fisher_information(beta)).astype(float)


def _inflation(names: list[str], covariance: Floats) -> dict[str, float]:
    factors = np.diag(np.linalg.inv(covariance)) * np.diag(covariance)
    return dict(zip(names, factors.tolist(), strict=True))
