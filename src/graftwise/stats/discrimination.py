"""The ROC curve, the area under it, and DeLong's tests."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats import influence
from graftwise.stats._checks import CheckedRows, sample
from graftwise.stats.intervals import Estimate, student, wald

Pair = tuple[ArrayLike | None, ArrayLike | None]


@dataclass(frozen=True)
class Auc(Estimate):
    """An AUC, with its `estimate` and DeLong's limits `low` and `high`.

    Attributes:
        variance: DeLong's variance. It is NaN if one patient makes up a whole class.
    """

    variance: float


@dataclass(frozen=True)
class DelongTest:
    """A comparison of two AUCs.

    Attributes:
        difference: The first AUC minus the second, with its interval.
        statistic: The difference over its standard error.
        p: The two-sided p-value.
        df: The degrees of freedom, which are infinite for the paired test.
    """

    difference: Estimate
    statistic: float
    p: float
    df: float = math.inf


@dataclass(frozen=True, eq=False)
class RocCurve:
    """A ROC curve, from (0, 0) to (1, 1).

    Attributes:
        false_positive_rate: One minus the specificity at each threshold.
        true_positive_rate: The sensitivity at each threshold.
        thresholds: Infinity, and then the distinct scores from the highest.
    """

    false_positive_rate: Floats
    true_positive_rate: Floats
    thresholds: Floats


def auc(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Auc:
    """The area under the ROC curve, with DeLong's interval. Ties count half.

    A score is never turned round. If its whole interval lies below 0.5, a warning says so.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).estimate
        0.75
    """
    rows = sample(y, sample_weight, groups)
    area = influence.auc(rows.y, rows.score(risk), rows.weight)
    variance = _variance(area, rows)
    interval = wald(area.value, variance, 0, 1)
    warn_if_reversed(interval)
    return Auc(interval.estimate, interval.low, interval.high, variance)


def delong_test(
    y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> DelongTest:
    """Compare the AUCs of two scores in the same patients, by DeLong's paired test.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        a: The first score.
        b: The second score.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> delong_test([0, 0, 1, 1], [1, 2, 3, 4], [1, 3, 2, 4]).difference.estimate
        0.25
    """
    rows = sample(y, sample_weight, groups)
    first = influence.auc(rows.y, rows.score(a, "a"), rows.weight)
    gap = first - influence.auc(rows.y, rows.score(b, "b"), rows.weight)
    variance = _variance(gap, rows)
    z = _statistic(gap.value, variance)
    return DelongTest(wald(gap.value, variance, -1, 1), z, float(2 * ndtr(-abs(z))))


def delong_test_unpaired(
    y_a: ArrayLike,
    a: ArrayLike,
    y_b: ArrayLike,
    b: ArrayLike,
    *,
    sample_weight: Pair | None = None,
    groups: Pair | None = None,
) -> DelongTest:
    """Compare AUCs from two separate sets of patients, by Welch's t with DeLong's variances.

    Args:
        y_a: The outcomes of the first set.
        a: The score in the first set.
        y_b: The outcomes of the second set.
        b: The score in the second set.
        sample_weight: A pair of arrays of weights, one for each set.
        groups: A pair of arrays that name each row's patient, one for each set.

    Examples:
        >>> delong_test_unpaired([0, 0, 1, 1], [1, 2, 3, 4], [0, 1, 0, 1], [1, 2, 3, 4]).df
        3.0
    """
    weights, patients = _pair(sample_weight, "sample_weight"), _pair(groups, "groups")
    one, two = sample(y_a, weights[0], patients[0]), sample(y_b, weights[1], patients[1])
    first = influence.auc(one.y, one.score(a, "a"), one.weight)
    second = influence.auc(two.y, two.score(b, "b"), two.weight)
    u, v = _variance(first, one), _variance(second, two)
    spread = u**2 / (one.units - 1) + v**2 / (two.units - 1)
    df = (u + v) ** 2 / spread if spread else math.inf
    limits = student(gap := first.value - second.value, u + v, df)
    low, high = np.clip([limits.low, limits.high], -1, 1).tolist()
    t = _statistic(gap, u + v)
    return DelongTest(Estimate(gap, low, high), t, float(2 * stdtr(df, -abs(t))), df)


def roc_curve(y: ArrayLike, risk: ArrayLike, sample_weight: ArrayLike | None = None) -> RocCurve:
    """The ROC curve, with a point for each distinct score.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        sample_weight: Sampling or censoring weights, one for each row.

    Examples:
        >>> roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).true_positive_rate.tolist()
        [0.0, 0.5, 0.5, 1.0, 1.0]
    """
    rows = sample(y, sample_weight)
    values, level = np.unique(rows.score(risk), return_inverse=True)
    false, true = (np.bincount(level, rows.weight * c)[::-1].cumsum() for c in (1 - rows.y, rows.y))
    return RocCurve(
        np.r_[0, false / false[-1]], np.r_[0, true / true[-1]], np.r_[np.inf, values[::-1]]
    )


def warn_if_reversed(area: Estimate) -> None:
    if area.high < 0.5:
        warnings.warn(
            f"The score looks reversed: its AUC is {area.estimate:.2f} and the whole interval is "
            "below 0.5. It was not flipped. Check that 1 marks the event and that a higher score "
            "means a higher risk.",
            stacklevel=3,
        )


def _variance(area: influence.Linearised, rows: CheckedRows) -> float:
    """NaN where one patient makes up a class, as the spread within it is then unknown."""
    patient = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    if any(np.ptp(patient[rows.y == label]) == 0 for label in (0, 1)):
        return math.nan
    return area.variance(rows.groups)


def _statistic(gap: float, variance: float) -> float:
    if variance < 1e-28:  # zero but for rounding; equal AUCs then give p = 1, as in pROC
        return 0.0 if abs(gap) < 1e-14 else math.copysign(math.inf, gap)
    return gap / math.sqrt(variance)


def _pair(values: Pair | None, name: str) -> Pair:
    if values is None:
        return None, None
    if len(values) != 2:
        raise InputError(
            f"{name} has {len(values)} entries.", "Give a pair: one array for each set."
        )
    return values
