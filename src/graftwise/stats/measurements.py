"""Tests of measured values, for a table of patients' characteristics. Differences are a minus b."""

import math

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats._checks import numbers, single
from graftwise.stats.intervals import Estimate, wald
from graftwise.stats.significance import Significance, from_chi_square, from_t, no_result

SHAPIRO_ROWS = 5000
"""The largest sample for which Royston's p-value holds."""


def welch(a: ArrayLike, b: ArrayLike) -> Significance:
    """Welch's t-test, which allows unequal variances. Its `effect` is the difference in means.

    Args:
        a: The values of the first group.
        b: The values of the second group.

    Examples:
        >>> welch([1, 2, 3], [2, 4, 6]).effect.estimate
        -2.0
    """
    return welch_from_summary(*_summary(_group(a, "a")), *_summary(_group(b, "b")))


def welch_from_summary(
    mean_a: float, sd_a: float, n_a: int, mean_b: float, sd_b: float, n_b: int
) -> Significance:
    """Welch's t-test from the summaries that a paper prints.

    Args:
        mean_a: The first group's mean.
        sd_a: Its standard deviation.
        n_a: Its size.
        mean_b: The second group's mean.
        sd_b: Its standard deviation.
        n_b: Its size.
    """
    difference = single(mean_a, "mean_a") - single(mean_b, "mean_b")
    sd, n = numbers([sd_a, sd_b], "sd"), numbers([n_a, n_b], "n")
    if sd.min() < 0 or n.min() < 1:
        raise InputError(
            f"The SDs are {sd_a} and {sd_b}, and the sizes {n_a} and {n_b}.",
            "Give SDs of 0 or more and sizes of 1 or more.",
        )
    if n.min() < 2 or not sd.any():
        return from_t("Welch's t-test", difference, math.nan, math.nan)
    parts = sd**2 / n
    df = 1 / ((parts / parts.sum()) ** 2 / (n - 1)).sum()
    return from_t("Welch's t-test", difference, parts.sum(), df)


def mann_whitney(a: ArrayLike, b: ArrayLike) -> Significance:
    """The Mann-Whitney test of two groups.

    It is exact if both groups are under 50 with no ties, and is otherwise corrected for ties and
    continuity.

    Args:
        a: The values of the first group.
        b: The values of the second group.
    """
    from scipy.stats import mannwhitneyu

    first, second = _group(a, "a"), _group(b, "b")
    if (distinct := len(np.union1d(first, second))) == 1:
        return no_result("Mann-Whitney test")
    exact = max(len(first), len(second)) < 50 and distinct == len(first) + len(second)
    u, p = mannwhitneyu(first, second, method="exact" if exact else "asymptotic")
    return Significance(
        "Mann-Whitney test, exact" if exact else "Mann-Whitney test", float(u), float(p)
    )


def kruskal_wallis(*samples: ArrayLike) -> Significance:
    """The Kruskal-Wallis test of two or more groups, corrected for ties.

    Args:
        *samples: The values of each group.
    """
    from scipy.stats import kruskal

    if len(samples) < 2:
        raise InputError(
            "There are fewer than two samples.", "Pass each group as its own argument."
        )
    values = [_group(sample, f"sample {place}") for place, sample in enumerate(samples, 1)]
    if np.ptp(np.concatenate(values)) == 0:
        return no_result("Kruskal-Wallis test")
    return from_chi_square("Kruskal-Wallis test", kruskal(*values).statistic, len(values) - 1)


def shapiro_wilk(values: ArrayLike) -> Significance:
    """The Shapiro-Wilk test of normality.

    Args:
        values: The values. Beyond 5,000, a fixed random sample of that size is tested, and the
            result's `test` says so.
    """
    from scipy.stats import shapiro

    x, name = np.sort(_group(values, "values")), "Shapiro-Wilk test"
    if len(x) > SHAPIRO_ROWS:
        x = np.random.default_rng(0).choice(x, SHAPIRO_ROWS, replace=False)
        name += f", on a sample of {SHAPIRO_ROWS:,}"
    if len(x) < 3 or np.ptp(x) == 0:
        return no_result(name)
    w, p = shapiro((x - x.min()) / np.ptp(x))
    return Significance(name, float(w), float(p))


def spearman(a: ArrayLike, b: ArrayLike) -> Significance:
    """Spearman's rank correlation. It is the result's `effect`, with Bonett and Wright's interval.

    Args:
        a: One measurement of each patient.
        b: Another measurement of the same patients.

    Examples:
        >>> round(spearman([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).statistic, 2)
        0.8
    """
    from scipy.stats import spearmanr

    name, first = "Spearman's rank correlation", _group(a, "a")
    second = numbers(b, "b", n := len(first))
    if n < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return no_result(name)
    rho, p = map(float, spearmanr(first, second))
    effect = Estimate(rho, math.nan, math.nan)
    if 1 - rho**2 <= 1e-14:  # perfect but for rounding
        p = 0.0
    elif n > 3:
        z = wald(math.atanh(rho), (1 + rho**2 / 2) / (n - 3))
        effect = Estimate(rho, math.tanh(z.low), math.tanh(z.high))
    return Significance(name, rho, p, n - 2, effect)


def standardised_difference(a: ArrayLike, b: ArrayLike) -> float:
    """The difference in means, divided by the root of the mean of the two variances.

    Args:
        a: The values of the first group.
        b: The values of the second group.
    """
    (mean_a, sd_a, n_a), (mean_b, sd_b, n_b) = _summary(_group(a, "a")), _summary(_group(b, "b"))
    difference, spread = mean_a - mean_b, math.sqrt((sd_a**2 + sd_b**2) / 2)
    if min(n_a, n_b) < 2:
        return math.nan
    return difference / spread if spread else difference * math.inf


def _group(values: ArrayLike, name: str) -> Floats:
    if not len(array := numbers(values, name)):
        raise InputError(f"{name} is empty.", "Give at least one value.")
    return array


def _summary(values: Floats) -> tuple[float, float, int]:
    # Summing a constant leaves rounding noise, which would pass for a spread.
    if np.ptp(values) == 0:
        return float(values[0]), 0.0, len(values)
    return float(values.mean()), float(values.std(ddof=1)), len(values)
