"""Find a patient's rows where no identifier says so: rows that agree beyond chance.

The search starts from the rows that share a value of one column. It splits those groups by the
column in which they agree most beyond chance, and so on. Strangers soon part. A patient's rows
stay together, and then agree in further columns that they were never split by.

Strangers do that too where one column is worked out from others, as BMI is from height and weight.
So a grouping needs more: far more pairs than the columns can explain, and either one outcome in
each group, or agreement in most of the table, or in several traits that it was not split by.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.special import pdtrc, rel_entr

from graftwise._types import Bools, Floats, Ints
from graftwise.intake.agreement import (
    FINE,
    UNLIKELY,
    CodedRows,
    Pairs,
    company,
    paired,
    share_outcome,
    sizes,
    steady,
    surely_steady,
    within,
)
from graftwise.splits import row_keys

MOST_STARTS = 120
MOST_ROWS = 4000  # that a search follows from one start
MOST_TRIED = 12  # of the groupings that it finds, on the whole table
MOST_COLUMNS = 0.6  # the share of a table's information that is most of it
FEW_ROWS = 8  # larger groups may be centres or diagnoses


@dataclass(frozen=True)
class _Lead:
    """A grouping that the search found on some of the rows."""

    key: tuple[int, ...]  # the columns that it was split by
    agreed: Bools  # those, and all others in which its rows agree
    reach: float  # pairs for each row searched
    proven: bool = False


def similar_rows(table: CodedRows, y: Floats, predictors: list[str], groups: Ints) -> Ints:
    """The `groups` of rows, joined where rows are similar, and numbered from 0.

    Give the rows `shuffled`. `y` is 1, 0 or NaN. Rows with the same `predictors` are copies.
    """
    twins = _followers(table, list(np.flatnonzero(table.measured)), 0.97)  # one thing, said twice
    table = table.only(set(table.names) - {table.names[j] for j in twins})
    links = [paired(groups), _copies(table.only(predictors).codes)]
    leads = {tuple(sorted(lead.key)): lead for lead in _leads(table, y)}
    best = sorted(leads.values(), key=lambda own: -own.reach * table.information[own.agreed].sum())
    if sound := [own for own in best[:MOST_TRIED] if own.proven or _beyond_chance(table, own)]:
        links += _linked(table, sound)
    from scipy.sparse.csgraph import connected_components  # slow to load, with scipy.linalg

    first, second = (np.concatenate(side) for side in zip(*links, strict=True))
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(y), len(y)))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _copies(codes: Ints) -> Pairs:
    """Identical rows, where their values are too rare for a stranger to have them all."""
    if not codes.shape[1]:
        return paired(np.zeros(0, np.int64))
    first, second = paired(pd.factorize(row_keys(codes.T))[0])
    rare = _rare(codes, first)
    return first[rare], second[rare]


def _rare(codes: Ints, rows: Ints) -> Bools:
    chance = np.ones(len(rows))
    for column in codes.T if len(rows) else ():
        share = np.bincount(column + 1) / len(column)
        chance *= np.where(column[rows] < 0, 1, share[column[rows] + 1])
    # The square root allows for correlated columns, which make chance twins likelier.
    return np.sqrt(chance) * len(codes) <= 0.5


def _leads(table: CodedRows, y: Floats) -> Iterator[_Lead]:
    usable = np.array([not _foretells(column, y) for column in table.codes.T], bool)
    information = table.information
    finest = np.argsort(table.chance, kind="stable")[:MOST_STARTS]
    starts = {int(start): _some_rows(table.codes[:, start]) for start in finest if usable[start]}
    for start, rows in starts.items():
        column = table.codes[:, start].copy()
        if not usable[start] or not len((pairs := _pairs(rows, column[rows]))[0]):
            continue
        agreed = surely_steady(*table.agreement(pairs), table.chance)
        many = sizes(column).max() <= 0.1 * len(y)
        most = information[agreed].sum() >= MOST_COLUMNS * information.sum() and agreed.sum() > 4
        if many and (most or share_outcome(y, pairs)):  # such as a date of birth
            yield _Lead((start,), agreed, len(pairs[0]) / len(rows), proven=True)
        elif company(column) > FEW_ROWS:  # what a centre or a diagnosis settles is no evidence
            usable &= ~agreed | (np.arange(len(usable)) == start)
    for start, rows in starts.items():
        if usable[start]:
            yield from _descend(table, y, usable, start, rows)


def _foretells(codes: Ints, y: Floats) -> bool:
    """Whether a column explains half of the outcome, so that strangers would share both."""
    known = (codes >= 0) & ~np.isnan(y)
    codes, y = codes[known], y[known]
    counts = np.bincount(codes)
    tenths = (10 * (np.cumsum(counts) - counts) // max(len(y), 1))[codes]
    bins = codes if len(counts) <= 15 else tenths
    rates = np.bincount(bins, y) / np.maximum(np.bincount(bins), 1)
    return len(y) > 30 and bool(rates[bins].var() > 0.5 * y.var())


def _some_rows(codes: Ints) -> Ints:
    """The rows that have a value, or else a bounded number of them, in whole groups."""
    rows = np.flatnonzero(codes >= 0)
    if len(rows) <= MOST_ROWS:
        return rows
    counts = sizes(codes)
    drawn = np.random.default_rng(0).permutation(len(counts))
    taken = np.zeros(len(counts), bool)
    taken[drawn] = np.cumsum(counts[drawn]) - counts[drawn] < MOST_ROWS
    return rows[taken[codes[rows]]][: 2 * MOST_ROWS]


def _pairs(rows: Ints, groups: Ints) -> Pairs:
    first, second = paired(groups)
    return rows[first], rows[second]


def _descend(table: CodedRows, y: Floats, usable: Bools, start: int, rows: Ints) -> Iterator[_Lead]:
    key, groups, searched = [start], table.codes[rows, start], len(rows)
    information = np.where(usable, table.information, 0)
    while count := len((pairs := _pairs(rows, groups))[0]):
        agree, known = table.agreement(pairs)
        agreed = steady(agree, known, table.chance) & usable
        traits = surely_steady(agree, known, table.chance) & usable & (table.chance >= FINE)
        traits[key] = False
        most = information[agreed].sum() >= MOST_COLUMNS * information.sum() and agreed.sum() > 4
        several = traits.sum() >= 2 and count >= 0.05 * searched
        if share_outcome(y, pairs) or (company(groups) <= FEW_ROWS and (most or several)):
            yield _Lead(tuple(key), agreed, count / searched)
        rate, chance = agree / np.maximum(known, 1), table.chance
        surprise = known * (rel_entr(rate, chance) + rel_entr(1 - rate, 1 - chance))
        open_ = usable & ~agreed & (rate > chance)
        if not open_.any():
            return
        key.append(int(np.where(open_, surprise, -1).argmax()))
        groups = within(groups, table.codes[rows, key[-1]])
        shared = (groups >= 0) & (np.bincount(groups + 1)[groups + 1] > 1)
        rows, groups = rows[shared], groups[shared]


def _beyond_chance(table: CodedRows, lead: _Lead) -> bool:
    """Whether many more pairs agree in the measurements than their spread can explain.

    Categories may depend on each other without limit, so they are taken as found, before the
    measurements or not at all. A measurement that splits no group may be worked out from the
    others, so it does not count. Nor does one that closely follows another.
    """
    coarsest = [j for j in np.argsort(-table.chance, kind="stable") if lead.agreed[j]]
    measures = [j for j in coarsest if table.measured[j]]
    if len(measures) >= 10 and lead.agreed.mean() >= MOST_COLUMNS:
        return True  # no formula fills so much of a table
    counted = set(measures) - set(_followers(table, measures, 0.7))
    least = 2 * max(len(lead.key), 2)  # each column that was split by brings some dependence
    for columns in (measures, [j for j in coarsest if j not in measures] + measures):
        groups, excess = np.zeros(len(table.codes), np.int64), 1.0
        for j in columns:
            column = table.codes[:, j]
            before, split = _count(np.where(column < 0, -1, groups)), within(groups, column)
            if before < 0.25 * _count(groups) and j not in lead.key:
                continue
            if j in counted and 0 < _count(split) < 0.98 * before:
                excess *= _count(split) / before / table.chance[j]
            groups = split
        pairs = len(paired(groups)[0])
        if pairs > 2 and excess >= least and pdtrc(pairs - 1, 1.5 * pairs / excess) < UNLIKELY:
            return True
    return False


def _followers(table: CodedRows, measures: list[int], closeness: float) -> list[int]:
    """The measurements whose ranks follow an earlier one's, as two follow-up times do."""
    codes = pd.DataFrame(table.codes[:1000, measures])
    close = codes.where(codes >= 0).rank().corr(min_periods=20).abs().to_numpy() > closeness
    return [j for j, earlier in zip(measures, np.tril(close, -1), strict=True) if earlier.any()]


def _count(groups: Ints) -> float:
    """Of all the pairs within groups."""
    counts = sizes(groups).astype(float)
    return float((counts * (counts - 1)).sum() / 2)


def _linked(table: CodedRows, leads: list[_Lead]) -> Iterator[Pairs]:
    """Pairs that agree in the columns of the first lead, which is the best.

    Each lead's key proposes pairs, so that a slip or a blank in one column parts no rows.
    """
    codes, information = table.codes[:, leads[0].agreed], table.information[leads[0].agreed]
    whole = row_keys(codes.T)
    alike, enough = np.argsort(whole), min(0.5 * information.sum(), 1.5 * np.log(len(whole)))
    keyed = (reduce(within, table.codes[:, lead.key].T) for lead in leads)
    for groups in (pd.factorize(whole)[0], *keyed):
        first, second = _pairs(alike, groups[alike])
        one, other = codes[first], codes[second]
        known = (one >= 0) & (other >= 0)
        shared = (known & (one == other)) @ information
        needed = np.where(whole[first] == whole[second], enough / 2, enough)  # blanks agree too
        same = (shared >= 0.75 * (known @ information)) & (shared >= needed)
        yield first[same], second[same]
