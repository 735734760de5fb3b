"""A column's values, counted among the patients with and without the event."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import xlogy

from graftwise._types import Floats, Ints
from graftwise.prepare.variables import RARE

FEW = 10  # distinct values; a number with no more may be a set of codes


@dataclass(frozen=True)
class Sides:
    """Each row's side, 1 with the event and 0 without, and how much of a patient it counts for."""

    side: Ints
    weight: Floats

    @classmethod
    def of(cls, event: Floats, patients: Ints | None) -> "Sides":
        """A patient's rows on one side count as one, so repeats cannot make a pattern of chance."""
        side = event.astype(np.int64)
        own = np.arange(len(side)) if patients is None else 2 * patients + side
        return cls(side, 1 / np.bincount(own)[own])

    def count(self, codes: Ints, size: int) -> Floats:
        """Patients with each code, by side. Rounding takes out the order of the rows."""
        counts = np.bincount(2 * codes + self.side, self.weight, 2 * size)
        return np.asarray(counts, float).reshape(size, 2).round(6)


@dataclass(frozen=True)
class Tally:
    """In every array of counts, the last axis is the side: without the event, then with it."""

    counts: Floats  # a row for each distinct value, in rising order
    blank: Floats
    numbers: Floats | None  # those values, if they are quantities

    @classmethod
    def of(cls, column: pd.Series, sides: Sides) -> "Tally":
        codes, values = pd.factorize(column, sort=True)
        counts = sides.count(codes + 1, len(values) + 1)
        ordered = column.dtype.kind == "f" and len(values) > 2
        return cls(counts[1:], counts[0], values.to_numpy() if ordered else None)

    @cached_property
    def filled(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    @cached_property
    def total(self) -> Floats:
        return self.filled + self.blank

    @property
    def is_measured(self) -> bool:
        """Whether it is a number with many values, found on both sides."""
        return self.numbers is not None and len(self.numbers) > FEW and bool(self.filled.all())

    def quantile(self, side: int, share: float) -> float:
        assert self.numbers is not None
        reached = np.cumsum(self.counts[:, side])
        return float(self.numbers[np.searchsorted(reached, share * reached[-1])])

    @cached_property
    def auc(self) -> float:
        """Of the filled cells, with higher values taken to mean the event."""
        return _auc(self.counts)

    @cached_property
    def errors(self) -> float:
        """How many standard errors the filled cells lie from having no link with the event."""
        if not self.filled.all():
            return 0.0
        if self.numbers is None:
            return float(departure(self.counts, self.filled).max())
        return float(abs(self.auc - 0.5) * np.sqrt(12 * self.filled.prod() / self.filled.sum()))

    @cached_property
    def strength(self) -> float:
        """The best AUC that the column reaches alone. A blank counts as a value."""
        if self.numbers is None:
            return self._by_level()
        middle = np.searchsorted(np.cumsum(self.counts.sum(axis=1)), self.filled.sum() / 2)
        places = (0, middle, len(self.counts))
        areas = (_auc(np.insert(self.counts, place, self.blank, axis=0)) for place in places)
        best = max(max(area, 1 - area) for area in areas)
        return max(best, self._by_level()) if len(self.counts) <= FEW else best

    @cached_property
    def strength_of_one(self) -> float:
        """The best AUC of having one value, or a blank, against having any other."""
        shares = np.vstack([self.counts, self.blank]) / self.total
        return float(0.5 + np.abs(shares[:, 1] - shares[:, 0]).max() / 2)

    def _by_level(self) -> float:
        counts = np.vstack([self.counts, self.blank])
        rare = counts.sum(axis=1) < RARE
        counts = np.vstack([counts[~rare], counts[rare].sum(axis=0)])
        sizes = np.maximum(counts.sum(axis=1, keepdims=True), 2)
        # Among many levels, some hold the events by chance. So there a patient is given the rate
        # of the others who share the level.
        own = float(len(counts) > FEW + 2)
        rates = (counts[:, 1:] - own * np.array([0, 1])) / (sizes - own)
        distinct, place = np.unique(rates.ravel(), return_inverse=True)
        ranked = np.zeros((len(distinct), 2))
        np.add.at(ranked, (place, np.resize([0, 1], len(place))), counts.ravel())
        return _auc(ranked)


def _auc(counts: Floats) -> float:
    others, events = counts.T
    pairs = others.sum() * events.sum()
    return float(events @ (np.cumsum(others) - others / 2) / pairs) if pairs else 0.5


def departure(groups: Floats, total: Floats) -> Floats:
    """How many standard errors each group's share of events lies from the rest's (the G test)."""
    cells = np.stack([groups, np.maximum(total - groups, 0)])
    expected = cells.sum(axis=-1, keepdims=True) * total / total.sum()
    deviance = 2 * (xlogy(cells, cells) - xlogy(cells, expected)).sum(axis=(0, -1))
    return np.asarray(np.sqrt(np.maximum(deviance, 0)))
