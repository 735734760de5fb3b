"""Tests of a table of counts: a row for each level, and a column for each group."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax

from graftwise._types import Ints
from graftwise.errors import InputError
from graftwise.stats._checks import matrix, refuse
from graftwise.stats._exact import exact_p, simulated_p
from graftwise.stats.intervals import Estimate
from graftwise.stats.significance import Significance, from_chi_square, no_result

SIMULATED_TABLES = 100_000


def chi_square(counts: ArrayLike, *, yates: bool = False) -> Significance:
    """Pearson's test. `yates` corrects a two-by-two table for continuity, and no larger one.

    >>> chi_square([[10, 20], [20, 10]], yates=True).statistic
    5.4
    """
    from scipy.stats import chi2_contingency

    table, name = _occupied(_counts(counts)), "Chi-square test"
    if min(table.shape) < 2:
        return no_result(name)
    if yates and table.shape == (2, 2):
        name += " with Yates's correction"
    found = chi2_contingency(table, correction=yates)
    return from_chi_square(name, found.statistic, found.dof)


def fisher(counts: ArrayLike, *, max_work: int = 2_000_000) -> Significance:
    """Fisher's test. For [[a, b], [c, d]], `effect` is the conditional estimate of ad / bc.

    >>> round(fisher([[3, 1], [1, 3]]).p, 4)
    0.4857

    If a larger table needs more than `max_work` partial tables listed, p is simulated, is at least
    1 / 100,001, and `test` says so.
    """
    from scipy.stats import fisher_exact

    table, name = _occupied(_counts(counts)), "Fisher's exact test"
    if min(table.shape) < 2:
        return no_result(name)
    if table.shape == (2, 2):
        p = float(fisher_exact(table).pvalue)
        return Significance(name, math.nan, p, effect=_conditional_odds_ratio(table))
    if (exact := exact_p(table, max_work)) is not None:
        return Significance(name, math.nan, exact)
    name = f"Fisher's test, simulated from {SIMULATED_TABLES:,} tables"
    return Significance(name, math.nan, simulated_p(table, SIMULATED_TABLES))


def compare_counts(counts: ArrayLike) -> Significance:
    """Fisher's test if the table is two by two or expects under 5 in a cell, else Pearson's."""
    from scipy.stats.contingency import expected_freq

    table = _occupied(_counts(counts))
    if min(table.shape) > 1 and (table.shape == (2, 2) or expected_freq(table).min() < 5):
        return fisher(table)
    return chi_square(counts)


def standardised_difference_of_counts(counts: ArrayLike) -> float:
    """Yang and Dalton's distance between two columns: never negative, infinite with no overlap."""
    table = _counts(counts)
    if table.shape[1] != 2:
        raise InputError(
            f"counts has {table.shape[1]} columns.", "Give one for each of two groups."
        )
    if not table.sum(axis=0).all():
        return math.nan
    if not table.all(axis=1).any():
        return math.inf
    shares = _occupied(table) / table.sum(axis=0)
    # The covariance is a diagonal less a term of rank one, so the distance has a closed form.
    spread = float((np.diff(shares)[:, 0] ** 2 / shares.mean(axis=1)).sum())
    return math.sqrt(spread / (1 - spread / 4))


def _counts(counts: ArrayLike) -> Ints:
    table = matrix(counts, "counts")
    cells = table.ravel()
    refuse((cells < 0) | (cells % 1 != 0), cells, "counts", "Give whole numbers of patients.")
    return table.astype(np.int64)


def _occupied(table: Ints) -> Ints:
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _conditional_odds_ratio(table: Ints) -> Estimate:
    """As SciPy's `odds_ratio`, which for 10,000 patients takes a second where this takes 8 ms."""
    from scipy.optimize import brentq

    (a, b), (c, d) = table
    shift = np.arange(-min(a, d), min(b, c) + 1)
    null = -gammaln(np.array([a + shift, b - shift, c - shift, d + shift]) + 1).sum(axis=0)

    def ratio_at(values: ArrayLike, mean: float) -> float:
        return math.exp(brentq(lambda t: softmax(null + t * shift) @ values - mean, -60, 60))

    least, most = shift[0] == 0, shift[-1] == 0
    return Estimate(
        0.0 if least else math.inf if most else ratio_at(shift, 0),
        0.0 if least else ratio_at(shift >= 0, 0.025),
        math.inf if most else ratio_at(shift <= 0, 0.025),
    )
