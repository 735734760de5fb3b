"""The one- and two-parameter logistic fits behind calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from graftwise._types import Floats
from graftwise.stats.odds import log_odds


@dataclass(frozen=True, eq=False)
class Fit:
    """Coefficients, with a row of influence values and a likelihood-based variance for each."""

    coefficients: Floats
    influence: Floats
    model_variance: Floats


def fit_offset(y: Floats, risk: Floats, weight: Floats) -> Fit:
    """The intercept, with the slope on the log odds fixed at 1."""
    if not (weight @ y > 0 and weight @ (1 - y) > 0):
        return _undefined(1, len(y))
    return _newton(np.ones((1, len(y))), log_odds(risk), y, weight)


def fit_line(y: Floats, risk: Floats, weight: Floats) -> Fit:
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
    design = np.stack([np.ones_like(x), (x - centre) / scale])
    return _newton(design, 0.0, y, weight, np.array([[1, -centre / scale], [0, 1 / scale]]))


def _undefined(terms: int, rows: int) -> Fit:
    return Fit(np.full(terms, np.nan), np.zeros((terms, rows)), np.full(terms, np.nan))


def _newton(
    design: Floats, offset: Floats | float, y: Floats, weight: Floats, back: Floats | None = None
) -> Fit:
    """Damped Newton steps; `back` maps the coefficients to the scale on which they are reported."""
    back = np.eye(len(design)) if back is None else back
    sign = 2 * y - 1
    weight = weight / weight[weight > 0].mean()

    def loss(beta: Floats) -> float:
        return -weight @ log_expit(sign * (offset + beta @ design))

    beta = np.zeros(len(design))
    current = loss(beta)
    for _ in range(200):
        miss = expit(-sign * (offset + beta @ design))
        score = design * (weight * sign * miss)
        try:
            inverse = np.linalg.inv((design * (weight * miss * (1 - miss))) @ design.T)
        except np.linalg.LinAlgError:
            break
        step = inverse @ score.sum(axis=1)
        length, reach = np.abs(step).max(), 2 + np.abs(beta).max()
        if length < 1e-9 * reach:
            variance = np.diag(back @ inverse @ back.T)
            return Fit(back @ (beta + step), back @ inverse @ score, variance)
        # Risks near 0 or 1 flatten the likelihood, and a full step then overshoots.
        step *= min(1, reach / length)
        while (trial := loss(beta + step)) > current * (1 + 1e-12):
            step /= 2
        beta, current = beta + step, trial
    return _undefined(len(design), len(y))
