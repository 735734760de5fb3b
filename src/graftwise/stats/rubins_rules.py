"""Rubin's rules: one estimate or test from the same analysis of several imputed tables.

The variance of a pooled estimate is the mean variance within the tables, plus what the estimates
differ by between them. That second part is the price of the blanks, which one filled table hides.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats._checks import matrix, numbers, refuse
from graftwise.stats.intervals import Estimate
from graftwise.stats.regression_terms import Term
from graftwise.stats.significance import Significance, from_chi_square, from_t, no_result


def rubin(estimates: ArrayLike, variances: ArrayLike, df: float = math.inf) -> Significance:
    """Pool one coefficient from several imputed tables by Rubin's rules.

    Args:
        estimates: The coefficient in each table.
        variances: Its variance in each table.
        df: The degrees of freedom that the analysis would have with no blanks.

    Returns:
        A test against 0, whose `effect` is the pooled estimate with its interval. Its degrees of
        freedom are Barnard and Rubin's (1999), which never exceed `df`.

    Examples:
        >>> pooled = rubin([0.9, 1.0, 1.1], [0.04, 0.04, 0.04])
        >>> pooled.effect.estimate, round(pooled.df)
        (1.0, 32)
    """
    return from_t("Rubin's rules", *_pooled(estimates, variances, df))


def _pooled(estimates: ArrayLike, variances: ArrayLike, df: float) -> tuple[float, float, float]:
    values = numbers(estimates, "estimates")
    within = numbers(variances, "variances", m := len(values))
    if m < 2:
        raise InputError("There are fewer than two estimates.", "Give one for each imputation.")
    refuse(within <= 0, within, "variances", "Give variances above 0.")
    if not df > 0:
        raise InputError(f"df is {df:g}.", "Give degrees of freedom above 0.")
    between = (1 + 1 / m) * values.var(ddof=1)
    total = within.mean() + between
    missing = between / total
    observed = (1 - 2 / (df + 3)) * df * (1 - missing)
    inverse = missing**2 / (m - 1) + 1 / observed
    return float(values.mean()), float(total), float(1 / inverse) if inverse else math.inf


def pooled_term(terms: Sequence[Term], df: float) -> Term:
    """One term of a regression, from each table's fit. A problem in any table is the term's."""
    if (faulty := next((own for own in terms if own.problem), None)) or len(terms) == 1:
        return faulty or terms[0]
    mean, variance, df = _pooled([t.coefficient for t in terms], [t.se**2 for t in terms], df)
    test = from_t("Rubin's rules", mean, variance, df)
    with np.errstate(over="ignore"):
        ratio = Estimate(*np.exp([mean, test.effect.low, test.effect.high]).tolist())
    return Term(terms[0].name, mean, math.sqrt(variance), ratio, test.p)


def pooled_wald(estimates: ArrayLike, covariances: ArrayLike, df: float = math.inf) -> Significance:
    """Whether several coefficients are all 0, such as those of a category's levels.

    Give a row of `estimates` and a covariance matrix for each table. This is the test D1 of Li,
    Raghunathan and Rubin (1991), with at most `df` in its denominator; for one table, Wald's.
    """
    values = matrix(estimates, "estimates")
    (m, k), mean = values.shape, values.mean(axis=0)
    spreads = numbers(np.ravel(covariances), "covariances", m * k * k)
    within = spreads.reshape(m, k, k).mean(axis=0)
    name = "Wald test" if m == 1 else "Pooled Wald test"
    if np.linalg.matrix_rank(within, hermitian=True) < k:
        return no_result(name)
    statistic = float(mean @ np.linalg.solve(within, mean))
    if m == 1:
        return from_chi_square(name, statistic, k)
    between = np.atleast_2d(np.cov(values.T))
    rise, t = (1 + 1 / m) * np.trace(np.linalg.solve(within, between)) / k, k * (m - 1)
    rise = max(float(rise), 1e-6)
    if t > 4:
        own = 4 + (t - 4) * (1 + (1 - 2 / t) / rise) ** 2
    else:
        own = t * (1 + 1 / k) * (1 + 1 / rise) ** 2 / 2
    return _from_f(name, statistic / k / (1 + rise), k, min(own, df))


def pooled_chi_square(tests: Sequence[Significance]) -> Significance:
    """One test from each table's chi-square: D2 of Li, Meng, Raghunathan and Rubin (1991)."""
    first, m = tests[0], len(tests)
    if m == 1:
        return first
    if any(own.df != first.df or math.isnan(own.p) for own in tests):
        return no_result(first.test)
    values: Floats = np.maximum([own.statistic for own in tests], 0)
    rise, k = max((1 + 1 / m) * float(np.sqrt(values).var(ddof=1)), 1e-6), first.df
    statistic = (values.mean() / k - (m + 1) / (m - 1) * rise) / (1 + rise)
    return _from_f(first.test, statistic, k, k ** (-3 / m) * (m - 1) * (1 + 1 / rise) ** 2)


def _from_f(test: str, statistic: float, df: float, denominator: float) -> Significance:
    statistic = max(float(statistic), 0.0)
    return Significance(test, statistic, float(fdtrc(df, denominator, statistic)), df)
