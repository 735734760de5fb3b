"""Estimates with each row's share of their error, so that any two can be compared.

This is the layer beneath the other measures. Its functions, such as `auc`, `brier`, `log_loss` and
`slope`, take `y`, `risk` and `weight` as float arrays, and do not check them. Each returns an
estimate with a `value` and a `variance(groups)`. Subtracting two gives their paired difference.

>>> y, weight = np.array([0.0, 0.0, 1.0, 1.0]), np.ones(4)
>>> gain = auc(y, np.array([1.0, 2, 3, 4]), weight) - auc(y, np.array([1.0, 3, 2, 4]), weight)
>>> gain.value, round(gain.variance(), 3)
(0.25, 0.125)

An undefined estimate has a NaN value and zero influence. Weights may be 0, and their scale does not
matter.
"""

from dataclasses import dataclass

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.stats.odds import CLIP, log_odds


@dataclass(frozen=True, eq=False)
class Linearised:
    """An estimate, and each row's contribution to its error, weight included."""

    value: float
    influence: Floats

    def variance(self, groups: Ints | None = None) -> float:
        """The sandwich variance; cluster-robust given 0-based integer codes."""
        parts = self.influence if groups is None else np.bincount(groups, self.influence)
        return float(parts @ parts)

    def __sub__(self, other: "Linearised") -> "Linearised":
        """The paired difference of two estimates on the same rows."""
        value = self.value - other.value
        if np.isnan(value):
            return _undefined(self.influence)
        return Linearised(value, self.influence - other.influence)


def ratio(numerator: Floats, denominator: Floats, weight: Floats) -> Linearised:
    """The ratio of two weighted sums."""
    total = weight @ denominator
    if total == 0:
        return _undefined(weight)
    value = float(weight @ numerator / total)
    return Linearised(value, weight * (numerator - value * denominator) / total)


def mean(values: Floats, weight: Floats) -> Linearised:
    """The weighted mean."""
    return ratio(values, np.ones(len(values)), weight)


def auc(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The AUC, ties counting half. With equal weights its variance is DeLong's."""
    events, others = weight * y, weight * (1 - y)
    if not (events.any() and others.any()):
        return _undefined(weight)
    _, level = np.unique(risk, return_inverse=True)
    beaten = _share_below(level, others)
    beating = 1 - _share_below(level, events)
    by_event, by_other = mean(beaten, events), mean(beating, others)
    return Linearised(
        by_event.value,
        by_event.influence * _bessel(events) + by_other.influence * _bessel(others),
    )


def brier(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The mean squared error of the risks."""
    return mean((y - risk) ** 2, weight)


def brier_skill(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The share of the Brier score of giving everyone the event rate that the risks take away."""
    rate = np.nan_to_num(mean(y, weight).value)  # it minimises that score, so its error adds none
    left = ratio((y - risk) ** 2, (y - rate) ** 2, weight)
    return Linearised(1 - left.value, -left.influence)


def log_loss(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The mean negative log-likelihood, with risks clipped at `CLIP`. `y` may be a share."""
    event, other = np.log(np.clip([risk, 1 - risk], CLIP, 1 - CLIP))
    return mean(-y * event - (1 - y) * other, weight)


def in_the_large(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The calibration intercept with the slope fixed at 1; positive when risks are too low."""
    fit = fit_offset(y, risk, weight)
    return Linearised(float(fit.coefficients[0]), fit.influence[0])


def slope(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    """The calibration slope; undefined for a constant risk or one that separates the classes."""
    fit = fit_line(y, risk, weight)
    return Linearised(float(fit.coefficients[1]), fit.influence[1])


def net_benefit(y: Floats, risk: Floats, threshold: float, weight: Floats) -> Linearised:
    """The net benefit of treating where `risk >= threshold`; the odds stop at 1 / `CLIP`."""
    odds = threshold / max(1 - threshold, CLIP)
    return mean((risk >= threshold) * (y - (1 - y) * odds), weight)


def classification(y: Floats, positive: Bools, weight: Floats) -> dict[str, Linearised]:
    """The measures of a two-by-two table. A log ratio is undefined if either of its rates is 0."""
    tp, fp, fn, tn = y * positive, (1 - y) * positive, y * ~positive, (1 - y) * ~positive
    sensitivity, specificity = ratio(tp, y, weight), ratio(tn, 1 - y, weight)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": ratio(tp, tp + fp, weight),
        "npv": ratio(tn, tn + fn, weight),
        "accuracy": mean(tp + tn, weight),
        "f1": ratio(2 * tp, 2 * tp + fp + fn, weight),
        "log_lr_positive": log(sensitivity) - log(ratio(fp, 1 - y, weight)),
        "log_lr_negative": log(ratio(fn, y, weight)) - log(specificity),
    }


def log(estimate: Linearised) -> Linearised:
    """The logarithm of an estimate, by the delta method."""
    if not estimate.value > 0:
        return _undefined(estimate.influence)
    return Linearised(float(np.log(estimate.value)), estimate.influence / estimate.value)


def _undefined(rows: Floats) -> Linearised:
    return Linearised(np.nan, np.zeros(len(rows)))


def _share_below(level: Ints, weight: Floats) -> Floats:
    """For each row, the share of the weight at lower levels, plus half of that at its own."""
    mass = np.bincount(level, weight)
    running = np.cumsum(mass)
    return ((running - mass / 2) / running[-1])[level]


def _bessel(weight: Floats) -> float:
    """The root of n / (n - 1), for Kish's effective n, as DeLong's variance divides by n - 1."""
    share = weight / weight.sum()
    rest = 1 - share @ share
    return float(rest**-0.5) if rest > 1e-12 else 1.0


@dataclass(frozen=True, eq=False)
class CalibrationFit:
    """Coefficients, with a row of influence values and a likelihood-based variance for each."""

    coefficients: Floats
    influence: Floats
    model_variance: Floats


def fit_offset(y: Floats, risk: Floats, weight: Floats) -> CalibrationFit:
    """The intercept, with the slope on the log odds fixed at 1."""
    if not (weight @ y > 0 and weight @ (1 - y) > 0):
        return _no_fit(1, len(y))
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
        return _no_fit(2, len(y))
    centre = np.average(x, weights=weight)
    scale = np.sqrt(np.average((x - centre) ** 2, weights=weight))
    design = np.stack([np.ones_like(x), (x - centre) / scale]).T
    back = np.array([[1, -centre / scale], [0, 1 / scale]])
    return _fit(LogisticLikelihood(design, y, _of_mean_one(weight)), back)


def _no_fit(terms: int, rows: int) -> CalibrationFit:
    return CalibrationFit(np.full(terms, np.nan), np.zeros((terms, rows)), np.full(terms, np.nan))


def _fit(likelihood: LogisticLikelihood, back: Floats) -> CalibrationFit:
    """`back` maps the coefficients to the scale on which they are reported."""
    if (beta := maximise(likelihood, np.zeros(len(back)))) is None:
        return _no_fit(len(back), len(likelihood.y))
    residual, variance = likelihood.residuals(beta)
    response = back @ np.linalg.inv(likelihood.information(variance))
    influence = response @ (likelihood.x.T * residual)
    return CalibrationFit(back @ beta, influence, np.diag(response @ back.T))


def _of_mean_one(weight: Floats) -> Floats:
    return weight / weight[weight > 0].mean()
