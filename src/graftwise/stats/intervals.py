"""An estimate with its 95% interval, and the ways of making one."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from graftwise.errors import InputError

Z = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Whatever is undefined is NaN.

    Attributes:
        estimate: The value.
        low: The lower limit.
        high: The upper limit.
    """

    estimate: float
    low: float
    high: float


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def wald(
    value: float, variance: float, least: float = -math.inf, most: float = math.inf
) -> Estimate:
    """The normal interval, cut at the least and the most that the quantity can be."""
    half = Z * math.sqrt(variance)
    low, high = np.clip([value - half, value + half], least, most)
    return Estimate(float(value), float(low), float(high))


def student(value: float, variance: float, df: float) -> Estimate:
    """The interval from Student's t."""
    half = float(stdtrit(df, 0.975)) * math.sqrt(variance)
    return Estimate(float(value), float(value - half), float(value + half))


def log_wald(value: float, log_variance: float) -> Estimate:
    """The interval of a ratio, given the variance of its logarithm. 0 and infinity have none.

    Nor has one whose limits no number could hold, as where a rate is all but 0.
    """
    if not 0 < value < math.inf or log_variance > 1e5:
        return Estimate(value, math.nan, math.nan)
    factor = math.exp(Z * math.sqrt(log_variance))
    return Estimate(value, value / factor, value * factor)


def wilson(proportion: float, n: float) -> Estimate:
    """Wilson's score interval for a proportion.

    Args:
        proportion: The observed proportion, from 0 to 1.
        n: The number of trials. It may be an effective size, and so need not be whole.

    Examples:
        >>> round(wilson(0.0, 20).high, 3)
        0.161
    """
    if not _defined(proportion, n):
        return UNDEFINED
    p, pull = float(proportion), Z**2 / float(n)
    centre = (p + pull / 2) / (1 + pull)
    half = math.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
    return Estimate(p, centre - half if p > 0 else 0.0, centre + half if p < 1 else 1.0)


def clopper_pearson(proportion: float, n: float) -> Estimate:
    """The exact binomial interval for a proportion.

    Args:
        proportion: The observed proportion, from 0 to 1.
        n: The number of trials. It may be an effective size, and so need not be whole.

    Examples:
        >>> round(clopper_pearson(0.0, 20).high, 3)
        0.168
    """
    if not _defined(proportion, n):
        return UNDEFINED
    hits, misses = proportion * n, (1 - proportion) * n
    return Estimate(
        float(proportion),
        float(betaincinv(hits, misses + 1, 0.025)) if hits else 0.0,
        float(betaincinv(hits + 1, misses, 0.975)) if misses else 1.0,
    )


def _defined(proportion: float, n: float) -> bool:
    if proportion < 0 or proportion > 1 or n < 0:
        raise InputError(
            f"There is no proportion {proportion} of {n}.",
            "Give a proportion from 0 to 1, not a count, and an n of 0 or more.",
        )
    return n > 0 and not math.isnan(proportion)
