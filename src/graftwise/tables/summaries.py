"""What the results in a window come to: the first, the highest, the mean, the slope and so on.

Each summary works on many windows at once. A bound, such as <20, is held as its limit and its
side. A summary that rests on bounds is itself a bound, or is blank where they leave it unknown.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.tables.zones import DAY, NEVER

SIDES = {"<": -2, "<=": -1, "": 0, ">=": 1, ">": 2}
_DECIMALS = 10  # of a sum or a difference, which sheds the noise of binary fractions


class WindowValues(NamedTuple):
    values: Floats
    sides: Ints


class Results(NamedTuple):
    """Results in order of `cell` and time. A cell is one test in the window of one row."""

    cell: Ints
    time: Ints
    known: Ints  # when each could first be seen
    value: Floats
    side: Ints

    def take(self, places: Ints | Bools | slice) -> "Results":
        return Results._make(own[places] for own in self)

    def standing(self) -> Ints | slice:
        """The place of one for each time: the last reported, then the highest."""
        repeated = (self.cell[1:] == self.cell[:-1]) & (self.time[1:] == self.time[:-1])
        if not repeated.any():
            return slice(None)
        order, is_last = np.arange(len(self.cell)), np.append(~repeated, True)
        tied = np.flatnonzero(~is_last | np.append(False, repeated))
        order[tied] = tied[np.lexsort(self.take(tied)[::-1])]
        return order[is_last]


class Groups:
    """Results by their cell. There must be at least one."""

    def __init__(self, results: Results) -> None:
        self.rows = results
        self.first = np.flatnonzero(np.append(True, results.cell[1:] != results.cell[:-1]))
        self.sizes = np.diff(self.first, append=len(results.cell))
        self.last = self.first + self.sizes - 1

    def least(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, self.first)

    def total(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each group's value, for each of its results."""
        return np.repeat(values, self.sizes)

    def at(self, places: Ints) -> WindowValues:
        return WindowValues(self.rows.value[places], self.rows.side[places])


class Summaries:
    """Each summary has a value for each of `cells`, which are those that hold a result."""

    def __init__(self, results: Results, anchors: Ints, slope_points: int) -> None:
        """A cell's number, modulo the number of `anchors`, is its row."""
        self._all, self._anchors, self._slope_points = results, anchors, slope_points
        self._groups = Groups(results.take(results.standing()))
        self.cells = self._groups.rows.cell[self._groups.first]

    def first(self) -> WindowValues:
        return self._groups.at(self._groups.first)

    def last(self) -> WindowValues:
        return self._groups.at(self._groups.last)

    def nearest(self) -> WindowValues:
        """Of two that are as near to the anchor, the later."""
        groups = self._groups
        anchor = groups.spread(self._anchors[self.cells % len(self._anchors)])
        distance = np.abs(groups.rows.time - anchor)
        is_nearest = distance == groups.spread(groups.least(distance))
        return groups.at(-groups.least(np.where(is_nearest, -np.arange(len(anchor)), NEVER)))

    def min(self) -> WindowValues:
        """The lowest of <5 and 3 is <=3."""
        return self._lowest(self._all.value, self._all.side)

    def max(self) -> WindowValues:
        """The highest of >10 and 50 is >=50."""
        values, sides = self._lowest(-self._all.value, -self._all.side)
        return WindowValues(-values, -sides)

    def count(self) -> WindowValues:
        """How many different times have a result."""
        return WindowValues(self._groups.sizes.astype(float), np.zeros(len(self.cells), np.int8))

    def mean(self) -> WindowValues:
        """The mean of <20 and 50 is <35."""
        return self._weighted(self._groups.spread(1 / self._groups.sizes))

    def change(self) -> WindowValues:
        """A rise from <5 to 100 is >95. From <5 to <5, the change is not known."""
        groups, weights = self._groups, np.zeros(len(self._groups.rows.cell))
        weights[groups.first], weights[groups.last] = -1, 1
        return self._weighted(weights, groups.sizes > 1)

    def slope(self) -> WindowValues:
        """Of the least-squares line, per day."""
        groups = self._groups
        since = (groups.rows.time - groups.spread(groups.rows.time[groups.first])).astype(float)
        # Centred in whole microseconds, so that a result at the very middle weighs exactly nothing.
        days = (since - groups.spread(groups.total(since) / groups.sizes)) / DAY
        squares = np.where(groups.sizes > 1, groups.total(days**2), 1)
        return self._weighted(days / groups.spread(squares), groups.sizes >= self._slope_points)

    def _weighted(self, weights: Floats, enough: Bools | bool = True) -> WindowValues:
        """A weighted sum is a bound if its bounds all push it one way, and else is not known."""
        groups = self._groups
        pushes = groups.rows.side * np.sign(weights).astype(np.int8)
        down, up = groups.least(pushes), -groups.least(-pushes)
        known = enough & (down * up >= 0)
        values = groups.total(weights * groups.rows.value).round(_DECIMALS) + 0.0
        sides = np.where(down < 0, down, up)
        return WindowValues(np.where(known, values, np.nan), sides * known)

    @cached_property
    def _all_groups(self) -> Groups:
        return Groups(self._all)

    def _lowest(self, values: Floats, sides: Ints) -> WindowValues:
        groups = self._all_groups

        def least(which: Bools) -> Floats:
            return groups.least(np.where(which, values, np.inf))

        is_open, at_most = groups.least(sides) < 0, least(sides <= 0)
        value = np.where(is_open, at_most, groups.least(values))
        cases = [value == least(sides == -2), is_open, value == at_most, value == least(sides == 1)]
        return WindowValues(value, np.select(cases, [-2, -1, 0, 1], 2))
