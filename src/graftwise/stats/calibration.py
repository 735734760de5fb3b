"""How closely predicted risks agree with what happened: calibration, Brier score and log-loss."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.stats import influence
from graftwise.stats._checks import probabilities, sample
from graftwise.stats._lowess import lowess
from graftwise.stats.influence import CalibrationFit, fit_line, fit_offset
from graftwise.stats.intervals import Estimate, log_wald, wald


@dataclass(frozen=True)
class Calibration:
    """Measures of calibration.

    `in_the_large` is the intercept with the slope fixed at 1, positive when risks are too low;
    `intercept` is fitted jointly with `slope`. `ici`, `e90` and `emax` are the mean, the 90th
    percentile and the largest of the distances from each risk to the lowess curve.
    """

    in_the_large: Estimate
    slope: Estimate
    intercept: Estimate
    observed_expected: Estimate
    ici: float
    e90: float
    emax: float


def calibration(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Calibration:
    """Calibration in the large, slope, observed over expected, and distances to the curve.

    >>> result = calibration([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4)
    >>> round(result.slope.estimate, 2), round(result.ici, 2)
    (0.5, 0.15)

    Slope and intercept are NaN if the risk is constant or separates the classes. Risks of exactly
    0 and 1 are used, with the log odds of `CLIP` and `1 - CLIP`.
    """
    rows = sample(y, sample_weight, groups)
    outcome, p, weight = rows.y, rows.risk(risk), rows.weight
    sandwich = sample_weight is not None or groups is not None

    def term(fit: CalibrationFit, index: int) -> Estimate:
        value = fit.coefficients[index]
        robust = influence.Linearised(value, fit.influence[index]).variance(rows.groups)
        return wald(value, robust if sandwich else fit.model_variance[index])

    line = fit_line(outcome, p, weight)
    ratio = influence.ratio(outcome, p, weight)
    # Without weights or groups the interval is the usual binomial one, the expected count fixed.
    log_ratio = influence.log(ratio if sandwich else influence.mean(outcome, weight))
    ici, corners = ici_and_curve(outcome, p, weight)
    distance = np.abs(np.interp(p, *corners) - p)
    return Calibration(
        in_the_large=term(fit_offset(outcome, p, weight), 0),
        slope=term(line, 1),
        intercept=term(line, 0),
        observed_expected=log_wald(ratio.value, log_ratio.variance(rows.groups)),
        ici=ici,
        e90=_quantile(distance, weight, 0.9),
        emax=float(distance.max()),
    )


def calibration_curve(
    y: ArrayLike, risk: ArrayLike, at: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """The observed risk at each predicted risk in `at`, smoothed by lowess.

    >>> calibration_curve([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4, [0.1, 0.9, 1]).tolist()
    [0.25, 0.75, nan]

    It is NaN outside the range of `risk`. Being locally linear, it can stray outside 0 to 1.
    """
    rows = sample(y, sample_weight)
    corners = lowess(rows.risk(risk), rows.y, rows.weight)
    return np.interp(probabilities(at, "at"), *corners, left=np.nan, right=np.nan)


def ici_and_curve(y: Floats, risk: Floats, weight: Floats) -> tuple[float, tuple[Floats, Floats]]:
    """The integrated calibration index and its curve's corners, for use inside resampling.

    The arrays are checked floats, with some weight. It is quickest when `risk` is sorted.
    """
    kept = np.flatnonzero(weight > 0)
    risk, weight = risk[kept], weight[kept]
    corners = lowess(risk, y[kept], weight)
    return float(np.average(np.abs(np.interp(risk, *corners) - risk), weights=weight)), corners


def _quantile(values: Floats, weight: Floats, level: float) -> float:
    """A weighted quantile that is R's default, type 7, when the weights are equal."""
    order = np.lexsort([weight, values])
    position = np.cumsum(weight[order]) - weight[order] / 2
    return float(np.interp(position[0] + level * np.ptp(position), position, values[order]))


def brier(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The mean squared error of the risks.

    >>> brier([0, 1], [0.0, 0.5]).estimate
    0.125
    """
    rows = sample(y, sample_weight, groups)
    loss = influence.brier(rows.y, rows.risk(risk), rows.weight)
    return wald(loss.value, loss.variance(rows.groups), 0, 1)


def log_loss(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The mean negative log-likelihood, in nats.

    >>> round(log_loss([0, 1], [0.5, 0.5]).estimate, 3)
    0.693

    Risks of exactly 0 and 1 are used, as `CLIP` and `1 - CLIP`.
    """
    rows = sample(y, sample_weight, groups)
    loss = influence.log_loss(rows.y, rows.risk(risk), rows.weight)
    return wald(loss.value, loss.variance(rows.groups), 0)
