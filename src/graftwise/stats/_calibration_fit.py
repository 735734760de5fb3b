"""The one- and two-parameter logistic fits behind calibration."""

from dataclasses import dataclass

import numpy as np

from graftwise._types import Floats
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.stats.odds import log_odds


@dataclass(frozen=True, eq=False)
class CalibrationFit:
    """Coefficients, with a row of influence values and a likelihood-based variance for each."""

    coefficients: Floats
    influence: Floats
    model_variance: Floats


def fit_offset(y: Floats, risk: Floats, weight: Floats) -> CalibrationFit:
    """The intercept, with the slope on the log odds fixed at 1."""
    if not (weight @ y > 0 and weight @ (1 - y) > 0):
        return _undefined(1, len(y))
    ones = np.ones((len(y), 1))
    return _fit(LogisticLikelihood(ones, y, _of_mean_one(weight), log_odds(risk)), np.eye(1))


def fit_line(y: Floats, risk: Floats, weight: Floats) -> CalibrationFit:
    """Intercept and slope on the log odds; NaN when no finite maximum exists."""
    x = log_odds(risk)
    events, others = x[(y == 1) & (weight > 0)], x[(y == 0) & (weight > 0)]
    # With one predictor a maximum exists exactly when the classes overlap in both directions.
    # The margin keeps rounding noise in a constant risk from passing as overlap.
    if not (events.size and others.size) or (
        min(others.max() - events.min(), events.max() - others.min()) < 1e-9
    ):
        return _undefined(2, len(y))
    centre = np.average(x, weights=weight)
    scale = np.sqrt(np.average((x - centre) ** 2, weights=weight))
    design = np.stack([np.ones_like(x), (x - centre) / scale]).T
    back = np.array([[1, -centre / scale], [0, 1 / scale]])
    return _fit(LogisticLikelihood(design, y, _of_mean_one(weight)), back)


def _undefined(terms: int, rows: int) -> CalibrationFit:
    return CalibrationFit(np.full(terms, np.nan), np.zeros((terms, rows)), np.full(terms, np.nan))


def _fit(likelihood: LogisticLikelihood, back: Floats) -> CalibrationFit:
    """`back` maps the coefficients to the scale on which they are reported."""
    if (beta := maximise(likelihood, np.zeros(len(back)))) is None:
        return _undefined(len(back), len(likelihood.y))
    residual, variance = likelihood.residuals(beta)
    response = back @ np.linalg.inv(likelihood.information(variance))
    influence = response @ (likelihood.x.T * residual)
    return CalibrationFit(back @ beta, influence, np.diag(response @ back.T))


def _of_mean_one(weight: Floats) -> Floats:
    return weight / weight[weight > 0].mean()
