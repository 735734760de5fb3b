"""Fisher's test beyond two by two: the chance of a table no likelier than the one observed.

Each half of the rows is filled in every possible way. The halves are then joined on their column
totals, so the work is about the square root of the number of tables.

SciPy's `fisher_exact` only samples such tables, and takes longer: on one of 5 by 2 it gave p from
0.0169 to 0.0190 in 13 ms, where this gives the exact 0.0185 in 4 ms.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp

from graftwise._types import Floats, Ints

_TIE = 1e-7  # R's allowance for rounding between equally likely tables
_JOIN_COST = 20  # joining on one set of totals takes as long as listing this many tables


@dataclass(frozen=True, eq=False)
class _Partial:
    """Partly filled tables: column totals, -sum(log cell!), and how many tables share both."""

    totals: Ints
    log_weight: Floats
    copies: Floats


def exact_p(table: Ints, max_work: int) -> float | None:
    """None if more than `max_work` partial tables would have to be listed."""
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


def simulated_p(table: Ints, draws: int) -> float:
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
