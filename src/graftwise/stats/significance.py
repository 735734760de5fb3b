"""The result of a hypothesis test."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, stdtr

from graftwise._types import Floats
from graftwise.stats._checks import numbers, refuse
from graftwise.stats.intervals import UNDEFINED, Estimate, student


@dataclass(frozen=True)
class Significance:
    """The result of a hypothesis test. Whatever the test lacks or the data cannot give is NaN.

    Attributes:
        test: The name of the test that was used.
        statistic: Its statistic.
        p: The two-sided p-value.
        df: The degrees of freedom.
        effect: The size of the effect, with its interval.
    """

    test: str
    statistic: float
    p: float
    df: float = math.nan
    effect: Estimate = UNDEFINED


def no_result(test: str) -> Significance:
    return Significance(test, math.nan, math.nan)


def from_chi_square(test: str, statistic: float, df: int) -> Significance:
    if df < 1:
        return no_result(test)
    return Significance(test, float(statistic), float(chdtrc(df, max(statistic, 0))), df)


def from_t(test: str, difference: float, variance: float, df: float) -> Significance:
    if not variance > 0:
        effect = Estimate(float(difference), math.nan, math.nan)
        return Significance(test, math.nan, math.nan, effect=effect)
    t = float(difference / math.sqrt(variance))
    p = float(2 * stdtr(df, -abs(t)))
    return Significance(test, t, p, float(df), student(difference, variance, df))


def bonferroni(p: ArrayLike) -> Floats:
    """Bonferroni's correction: each p-value times their number, and at most 1.

    Args:
        p: The p-values. A NaN stays NaN, and counts as a test.

    Examples:
        >>> bonferroni([0.01, 0.6]).tolist()
        [0.02, 1.0]
    """
    values = numbers(p, "p", allow_nan=True)
    refuse((values < 0) | (values > 1), values, "p", "Give p-values from 0 to 1.")
    return np.minimum(values * len(values), 1)
