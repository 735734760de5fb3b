"""How far pairs of rows agree, against how far two strangers' rows would.

Rows of one patient agree in whatever does not change between visits. The functions here take
groups of rows that may be patients, pair the rows within each, and count the agreements.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtr

from graftwise._types import Bools, Floats, Ints
from graftwise.splits import row_keys

Pairs = tuple[Ints, Ints]  # the first row of each, and the second

MOST_PAIRS = 1000  # that are compared at once
FINE = 0.1  # strangers agree less often than this in a measurement, such as age or weight
STEADY = 0.9  # the share of strangers' disagreements that a steady column is spared
UNLIKELY = 1e-7  # a chance that thousands of tries would not meet


@dataclass(frozen=True)
class CodedRows:
    """A table's varying columns, with each value replaced by its rank, and a blank by -1."""

    names: list[str]
    codes: Ints  # rows x columns
    chance: Floats  # that two strangers agree, where both have a value
    measured: Bools  # the columns of numbers or dates with many values

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        found = {str(name): _ranks(frame[name]) for name in sorted(frame)}
        found = {name: codes for name, codes in found.items() if codes.max(initial=0) > 0}
        chance = np.array([_chance(codes) for codes in found.values()])
        ordered = np.array([frame[name].dtype.kind in "fM" for name in found], bool)
        codes = np.array(list(found.values()), np.int32).reshape(len(found), len(frame))
        return cls(list(found), np.ascontiguousarray(codes.T), chance, ordered & (chance < FINE))

    def only(self, names: Collection[str]) -> Self:
        kept = [j for j, name in enumerate(self.names) if name in names]
        own = [self.names[j] for j in kept]
        return type(self)(own, self.codes.take(kept, 1), self.chance[kept], self.measured[kept])

    @property
    def information(self) -> Floats:
        """How much it says of two rows that they agree in each column."""
        return -np.log(self.chance)

    def agreement(self, pairs: Pairs) -> tuple[Ints, Ints]:
        """For each column, the pairs that agree in it, and those in which both rows have it."""
        first, second = (self.codes[side] for side in at_most(pairs))
        known = (first >= 0) & (second >= 0)
        return (known & (first == second)).sum(axis=0), known.sum(axis=0)


def _ranks(column: pd.Series) -> Ints:
    codes = pd.factorize(column, sort=True)[0]
    counts = np.bincount(codes + 1)[1:]
    if len(counts) > 15:
        # A pile, as of a normal value written in for a test not done, says nothing of who it is.
        piles = (counts > 4 * np.sort(counts)[-4]) & (counts > max(0.02 * len(codes), 8))
        codes[np.isin(codes, np.flatnonzero(piles))] = -1
    return codes


def _chance(codes: Ints) -> float:
    counts = np.bincount(codes + 1)[1:].astype(float)
    return min(float((counts**2).sum() / counts.sum() ** 2), 1 - 1e-9)


def shuffled(frame: pd.DataFrame, y: Floats) -> Ints:
    """An order that owes nothing to the file's, in which neighbours are no more alike than any."""
    keys = row_keys([*(frame[name] for name in sorted(frame)), y])
    return np.random.default_rng(0).permutation(np.argsort(keys, kind="stable"))


def paired(groups: Ints) -> Pairs:
    """Each row with the next of its group. Group -1 is no group."""
    order = np.argsort(groups, kind="stable")
    first, second = order[:-1], order[1:]
    same = (groups[first] == groups[second]) & (groups[first] >= 0)
    return first[same], second[same]


def at_most(pairs: Pairs) -> Pairs:
    step = len(pairs[0]) // MOST_PAIRS + 1
    return pairs[0][::step], pairs[1][::step]


def within(groups: Ints, codes: Ints) -> Ints:
    """The groups, split by a further column. A row that lacks either is in none."""
    known = (groups >= 0) & (codes >= 0)
    split = np.full(len(groups), -1)
    split[known] = pd.factorize(groups[known].astype(np.int64) * 2**32 + codes[known])[0]
    return split


def sizes(groups: Ints) -> Ints:
    return np.bincount(groups[groups >= 0])


def company(groups: Ints) -> float:
    """The size of the group that the average row is in."""
    counts = sizes(groups).astype(float)
    return float((counts**2).sum() / max(counts.sum(), 1))


def steady(agree: Ints, known: Ints, chance: Floats) -> Bools:
    """The columns in which the pairs all but always agree."""
    return (known > 0) & (known - agree <= (1 - STEADY) * (1 - chance) * known)


def surely_steady(agree: Ints, known: Ints, chance: Floats) -> Bools:
    """Those in which there are also too many pairs for that to be luck."""
    return steady(agree, known, chance) & (bdtr(known - agree, known, 1 - chance) < UNLIKELY)


def share_outcome(y: Floats, pairs: Pairs) -> bool:
    """Whether pairs all but always have one outcome, those with the event and those without."""
    both = np.array([y[pairs[0]], y[pairs[1]]])
    both = both[:, ~np.isnan(both).any(axis=0)]
    if not both.size or not 0 < (rate := both.mean()) < 1:
        return False
    mixed, chance = int((both[0] != both[1]).sum()), 2 * rate * (1 - rate)
    count = both.shape[1]
    return bool(mixed <= 0.15 * chance * count and bdtr(mixed, count, chance) < UNLIKELY)
