"""Multiple imputation by chained equations, for odds and hazard ratios.

It differs from `prepare.imputation`, which fills a new patient's blanks and so may not know the
outcome. Here the outcome is in every equation, or the ratios would be pulled towards 1. And every
fill is a random draw, from an equation that is itself drawn, or the intervals would be too narrow.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from graftwise._types import Bools, Floats, Ints
from graftwise.splits import canonical_order, row_keys
from graftwise.stats._life_table import LifeTable
from graftwise.stats.newton import LogisticLikelihood, maximise

SWEEPS = 10  # over the columns with blanks, for each table
DONORS = 10
_PRECISION = 1 / 2.5**2  # a weak prior on log odds ratios per SD, for a level that separates


def time_to_event(time: Floats, status: Ints) -> list[Floats]:
    """What stands for a follow-up in the equations (White and Royston, 2009).

    That is each kind of event, and its Nelson-Aalen cumulative hazard at the row's own time.
    """
    columns = []
    for cause in np.unique(status[status > 0]):
        table = LifeTable(time, status.astype(float), cause)
        columns += [1.0 * table.hit, np.cumsum(table.events / table.at_risk)[table.step]]
    return columns


def imputed_tables(
    table: Floats,
    categories: Sequence[bool],
    outcome: Sequence[Floats],
    patients: Ints,
    count: int,
    seed: int,
) -> Iterator[Floats]:
    """`count` copies of `table`, with each NaN replaced by a draw. The order of rows plays no part.

    `categories` marks the columns that hold the codes of levels. A number is taken from a patient
    with a like expected value (predictive mean matching), so it is always a possible one. A level
    is drawn by logistic regression. Each equation is fitted to a Bayesian bootstrap of patients.
    """
    patients = np.unique(patients, return_inverse=True)[1]
    order, patients = canonical_order(row_keys([*table.T, *outcome]), patients)
    table, back = table[order], np.argsort(order)
    blank, given = np.isnan(table), _standardised(np.column_stack(outcome)[order])
    gaps = np.flatnonzero(blank.any(axis=0))
    # No equation should turn on a few extreme values.
    limits = np.nanquantile(table, [0.01, 0.99], axis=0).T

    def features(values: Floats, j: int) -> Floats:
        if categories[j]:
            return _standardised(1.0 * (values[:, None] == np.unique(values)[1:]))
        return _standardised(values.clip(*limits[j])[:, None])

    for number in range(count):
        rng, filled = np.random.default_rng([seed, number]), table.copy()
        for j in gaps:
            filled[blank[:, j], j] = rng.choice(table[~blank[:, j], j], blank[:, j].sum())
        blocks = [features(column, j) for j, column in enumerate(filled.T)]
        for j in np.tile(gaps, SWEEPS if len(gaps) > 1 else 1):
            x = np.column_stack([np.ones(len(table)), given, *blocks[:j], *blocks[j + 1 :]])
            lacking, known = blank[:, j], ~blank[:, j]
            weight = rng.exponential(size=patients.max() + 1)[patients[known]]
            if categories[j]:
                filled[lacking, j] = _levels(table[known, j], x, known, weight, rng)
            else:
                donors = _donors(blocks[j][known, 0], x, known, weight, rng)
                filled[lacking, j] = table[known, j][donors]
            blocks[j] = features(filled[:, j], j)
        yield filled[back]


def _standardised(columns: Floats) -> Floats:
    spread = np.where(np.ptp(columns, axis=0), columns.std(axis=0), np.inf)
    return (columns - columns.mean(axis=0)) / spread


def _donors(
    values: Floats, x: Floats, known: Bools, weight: Floats, rng: np.random.Generator
) -> Ints:
    """For each blank, the place among the known `values` of the one that fills it."""
    weighted = x[known].T * weight
    ridge = 1e-5 * len(values) * np.eye(x.shape[1])
    expected = x @ np.linalg.solve(weighted @ x[known] + ridge, weighted @ values)
    expected += 1e-6 * rng.random(len(x))  # or tied rows would all share the same few donors
    ranked, size = np.argsort(expected[known]), min(DONORS, len(values))
    first = expected[known][ranked].searchsorted(expected[~known]) - size // 2
    near = ranked[first.clip(0, len(values) - size)[:, None] + np.arange(size)]
    # The first of several exponential clocks picks each donor in proportion to its weight.
    chosen = (rng.exponential(size=near.shape) / weight[near]).argmin(axis=1)
    return near[np.arange(len(near)), chosen]


def _levels(
    codes: Floats, x: Floats, known: Bools, weight: Floats, rng: np.random.Generator
) -> Floats:
    """For each blank, a level: the first or a later one, then the second or a later one..."""
    *earlier, last = np.unique(codes)
    drawn, undecided = np.full(np.count_nonzero(~known), last), np.ones((~known).sum(), bool)
    precision = np.append(1e-3, np.full(x.shape[1] - 1, _PRECISION))
    for level in earlier:
        rows = codes >= level
        y, start = 1.0 * (codes[rows] == level), np.zeros(x.shape[1])
        likelihood = LogisticLikelihood(x[known][rows], y, weight[rows], precision=precision)
        if (beta := maximise(likelihood, start, 1e-2)) is None:
            raise ArithmeticError("An equation of the imputation did not converge.")
        taken = undecided & (rng.random(len(drawn)) < expit(x[~known] @ beta))
        drawn[taken], undecided = level, undecided & ~taken
    return drawn
