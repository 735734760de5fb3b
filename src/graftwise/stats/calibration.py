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
    """How closely predicted risks agree with what happened.

    Attributes:
        in_the_large: The logistic intercept with the slope fixed at 1. It is ideally 0, and is
            positive when the risks are too low.
        slope: The slope on the log-odds. It is ideally 1, and is lower when the risks are too
            extreme. It is NaN if the risk is constant or separates the classes.
        intercept: The intercept that is fitted together with `slope`.
        observed_expected: The events over the sum of the risks, with an interval on the log scale.
        ici: The integrated calibration index, which is the mean distance from a risk to the curve.
        e90: The 90th percentile of those distances.
        emax: The largest of them.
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
    """Calibration in the large, the calibration slope, O/E, and distances to the smoothed curve.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: The predicted risks, from 0 to 1.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> result = calibration([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4)
        >>> round(result.slope.estimate, 2), round(result.ici, 2)
        (0.5, 0.15)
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
    """The observed risk at given predicted risks, smoothed by lowess.

    The curve is R's `lowess(f = 2/3, iter = 0)`. With weights, each window holds two thirds of the
    weight. Being locally linear, it can stray outside 0 to 1 near its ends.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: The predicted risks, from 0 to 1.
        at: The predicted risks at which to read the curve.
        sample_weight: Sampling or censoring weights, one for each row.

    Returns:
        An observed risk for each of `at`. It is NaN outside the range of `risk`.

    Examples:
        >>> y, risk = [0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4
        >>> calibration_curve(y, risk, [0.1, 0.9, 1]).tolist()
        [0.25, 0.75, nan]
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
    """The Brier score, which is the mean squared error of the risks, with its normal interval.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: The predicted risks, from 0 to 1.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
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
    """The mean negative log-likelihood in nats, with its normal interval.

    Risks of exactly 0 and 1 count as `CLIP` and `1 - CLIP`.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: The predicted risks, from 0 to 1.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> round(log_loss([0, 1], [0.5, 0.5]).estimate, 3)
        0.693
    """
    rows = sample(y, sample_weight, groups)
    loss = influence.log_loss(rows.y, rows.risk(risk), rows.weight)
    return wald(loss.value, loss.variance(rows.groups), 0)
