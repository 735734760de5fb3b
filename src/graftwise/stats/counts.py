"""Tests of a table of counts: a row for each level, and a column for each group.

Beyond two by two, SciPy's `fisher_exact` only samples tables, and takes longer. On one of 5 by 2 it
gave p from 0.0169 to 0.0190 in 13 ms, where `fisher` gives the exact 0.0185 in 4 ms.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp, softmax

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.stats._checks import matrix, refuse
from graftwise.stats.intervals import Estimate
from graftwise.stats.significance import Significance, from_chi_square, no_result

SIMULATED_TABLES = 100_000
_TIE = 1e-7  # R's allowance for rounding between equally likely tables
_JOIN_COST = 20  # joining on one set of totals takes as long as listing this many tables


def chi_square(counts: ArrayLike, *, yates: bool = False) -> Significance:
    """Pearson's chi-square test. Empty rows and columns are left out.

    Args:
        counts: A table with a row for each level and a column for each group.
        yates: Whether to correct a two-by-two table for continuity. A larger one never is.

    Examples:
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
    """Fisher's exact test, for a table of any size.

    For a two-by-two table, the result's `effect` is the conditional odds ratio.

    Args:
        counts: A table with a row for each level and a column for each group.
        max_work: The most partial tables to list. If a larger table needs more, p is simulated from
            100,000 seeded tables, and the result's `test` says so.

    Examples:
        >>> round(fisher([[3, 1], [1, 3]]).p, 4)
        0.4857
    """
    from scipy.stats import fisher_exact

    table, name = _occupied(_counts(counts)), "Fisher's exact test"
    if min(table.shape) < 2:
        return no_result(name)
    if table.shape == (2, 2):
        p = float(fisher_exact(table).pvalue)
        return Significance(name, math.nan, p, effect=_conditional_odds_ratio(table))
    if (exact := _exact_p(table, max_work)) is not None:
        return Significance(name, math.nan, exact)
    name = f"Fisher's test, simulated from {SIMULATED_TABLES:,} tables"
    return Significance(name, math.nan, _simulated_p(table, SIMULATED_TABLES))


def compare_counts(counts: ArrayLike) -> Significance:
    """Fisher's test if a table is two by two or expects under 5 in a cell, and else Pearson's.

    Args:
        counts: A table with a row for each level and a column for each group.
    """
    from scipy.stats.contingency import expected_freq

    table = _occupied(_counts(counts))
    if min(table.shape) > 1 and (table.shape == (2, 2) or expected_freq(table).min() < 5):
        return fisher(table)
    return chi_square(counts)


def standardised_difference_of_counts(counts: ArrayLike) -> float:
    """Yang and Dalton's standardised difference between two groups in a category.

    Args:
        counts: A table with a row for each level and a column for each of the two groups.

    Returns:
        The distance, which is never negative. It is infinite if the groups share no level.
    """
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


@dataclass(frozen=True, eq=False)
class _Partial:
    """Partly filled tables: column totals, -sum(log cell!), and how many tables share both."""

    totals: Ints
    log_weight: Floats
    copies: Floats


def _exact_p(table: Ints, max_work: int) -> float | None:
    """The chance of a table no likelier than this; None if over `max_work` must be listed.

    Each half of the rows is filled in every possible way. The halves are then joined on their
    column totals, so the work is about the square root of the number of tables.
    """
    if table.shape[0] < table.shape[1]:
        table = table.T
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))
    if math.prod(int(total) + 1 for total in columns) >= 2**63:
        return None
    place = np.append(1, np.cumprod(columns[:-1] + 1))
    halves = [_Partial(np.zeros((1, len(columns)), np.int64), np.zeros(1), np.ones(1))] * 2
    work = 0
    for total in np.sort(rows)[::-1]:
        side = int(len(halves[1].copies) < len(halves[0].copies))
        if (longer := _add_row(halves[side], total, columns, max_work - work)) is None:
            return None
        work += len(longer.copies)
        halves[side] = _merged(longer, place)

    left, right = halves
    left_key, right_key = left.totals @ place, (columns - right.totals) @ place
    keys, starts = np.unique(left_key, return_index=True)
    if work + _JOIN_COST * len(keys) > max_work:
        return None
    order = np.argsort(right_key, kind="stable")
    bounds = np.searchsorted(right_key[order], [keys, keys + 1])
    left_mass, right_mass = (half.log_weight + np.log(half.copies) for half in halves)
    observed = -gammaln(table + 1).sum() + _TIE
    terms = []
    for start, stop, first, last in zip(starts, [*starts[1:], None], *bounds, strict=True):
        partners = order[first:last]
        below = np.logaddexp.accumulate(np.append(-np.inf, left_mass[start:stop]))
        room = observed - right.log_weight[partners]
        fitting = np.searchsorted(left.log_weight[start:stop], room, side="right")
        terms.append(below[fitting] + right_mass[partners])
    scale = gammaln(rows + 1).sum() + gammaln(columns + 1).sum() - gammaln(rows.sum() + 1)
    return min(float(np.exp(logsumexp(np.concatenate(terms)) + scale)), 1.0)


def _simulated_p(table: Ints, draws: int) -> float:
    """The same chance from seeded random tables, the observed one counted among them."""
    from scipy.stats import random_table

    tables = random_table(np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0)), seed=0)
    log_factorial = gammaln(np.arange(table.sum() + 1) + 1)
    observed, batch = log_factorial[table].sum() - _TIE, max(2_000_000 // table.size, 1)
    rarer = 0
    for done in range(0, draws, batch):
        drawn = tables.rvs(min(batch, draws - done)).astype(np.int64)
        rarer += int((log_factorial[drawn].sum(axis=(1, 2)) >= observed).sum())
    return (rarer + 1) / (draws + 1)


def _add_row(tables: _Partial, total: int, columns: Ints, budget: int) -> _Partial | None:
    totals, log_weight, copies = tables.totals, tables.log_weight, tables.copies
    left = np.full(len(copies), total)
    for column in range(len(columns)):
        room = columns[column:] - totals[:, column:]
        least = np.maximum(left - room[:, 1:].sum(axis=1), 0)
        choices = np.minimum(room[:, 0], left) - least + 1
        if choices.sum() > budget:
            return None
        parent = np.repeat(np.arange(len(choices)), choices)
        cell = np.arange(len(parent)) + (least + choices - np.cumsum(choices))[parent]
        totals, copies, left = totals[parent], copies[parent], left[parent] - cell
        totals[:, column] += cell
        log_weight = log_weight[parent] - gammaln(cell + 1)
    return _Partial(totals, log_weight, copies)


def _merged(tables: _Partial, place: Ints) -> _Partial:
    """Sorted by totals and then weight, with equals counted once."""
    key, rounded = tables.totals @ place, tables.log_weight.round(10)
    order = np.lexsort((rounded, key))
    differs = (np.diff(key[order]) != 0) | (np.diff(rounded[order]) != 0)
    starts = np.flatnonzero(np.append(True, differs))
    copies = np.add.reduceat(tables.copies[order], starts)
    return _Partial(tables.totals[order[starts]], tables.log_weight[order[starts]], copies)
