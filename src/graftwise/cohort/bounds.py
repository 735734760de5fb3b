"""Carry bounds, such as <20, through the joins, which take only numbers."""

from collections.abc import Sequence

import numpy as np

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.cohort.windows import TimedValues
from graftwise.tables.bounds import stand_in

# Each bound travels as a number a trace to its own side of its limit. So it sorts where it
# should, and no measured result has that value.
_TRACE = {"<": -2e-13, "<=": -1e-13, ">=": 1e-13, ">": 2e-13}
_NEEDS = {"change": ("first", "last"), "min": ("min_at_most",), "max": ("max_at_least",)}
_REVERSED = str.maketrans("<>", "><")


def sides(signs: np.ndarray) -> Ints:
    """-1 where the true value lies below the number, 1 where above, and 0 where it was measured."""
    return np.isin(signs, (">", ">=")).astype(np.int64) - np.isin(signs, ("<", "<="))


class ResultBounds:
    """The bounds of one laboratory file."""

    def __init__(self) -> None:
        self._known: dict[float, tuple[str, float]] = {}  # by its number: the sign and the limit

    def summarise(
        self, values: TimedValues, anchor: Ints, before: int, after: int, summaries: Sequence[str]
    ) -> dict[str, Floats]:
        """`values.summarise`, where a summary that rests on a bound is itself a bound."""
        needed = [more for name in summaries for more in _NEEDS.get(name, ()) if self._known]
        found = values.summarise(anchor, before, after, [*summaries, *needed])
        if "change" in found:
            found["change"] = found["change"].round(10)
        for test in range(values.tests if self._known else 0):
            own = {name: rows[test] for name, rows in found.items()}
            if "change" in own:
                found["change"][test] = self._change(own["change"], own["first"], own["last"])
            if "min" in own:
                found["min"][test] = self._extreme(own["min"], own["min_at_most"], "<=")
            if "max" in own:
                found["max"][test] = self._extreme(own["max"], own["max_at_least"], ">=")
        return {name: found[name] for name in summaries}

    def marked(self, values: Floats, signs: np.ndarray) -> Floats:
        """The values as they travel. `signs` has "" for a measured one."""
        values, bounds = values.copy(), np.flatnonzero(signs != "")
        for sign, trace in _TRACE.items():
            rows = bounds[(signs[bounds] == sign) & ~np.isnan(values[bounds])]
            limits, which = np.unique(values[rows], return_inverse=True)
            numbers = limits + trace * np.where(limits == 0, 1, np.abs(limits))
            self._known |= {
                n: (sign, limit) for n, limit in zip(numbers.tolist(), limits.tolist(), strict=True)
            }
            values[rows] = numbers[which]
        return values

    def _change(self, change: Floats, first: Floats, last: Floats) -> Floats:
        """A rise from <5 to 100 is >95. From <5 to <5, the change is not known, and is blank."""
        start, end = self._signs(first), self._signs(last)
        signs = np.full(len(change), "", "<U2")
        for row in np.flatnonzero((start != "") | (end != "")):
            both = {start[row].translate(_REVERSED), end[row]} - {""}
            signs[row] = min(both, key=len)
            if not np.isnan(change[row]):  # a large limit's trace would outlast the rounding
                was, now = (self._known.get(v, ("", v))[1] for v in (first[row], last[row]))
                change[row] = round(now - was, 10)
            if len({sign[0] for sign in both}) > 1:
                change[row] = np.nan
        return self.marked(change, signs)

    def _extreme(self, found: Floats, limit: Floats, sign: str) -> Floats:
        """The lowest of <5 and 3 is <=3, and the highest of >10 and 50 is >=50.

        `limit` is NaN, and `found` stands, where no bound is open on the side of `sign`.
        """
        open_ = ~np.isnan(limit)
        measured = open_ & ~np.isin(limit, list(self._known))
        return self.marked(np.where(open_, limit, found), np.where(measured, sign, ""))

    def unmarked(self, values: Floats) -> tuple[Floats, np.ndarray | None]:
        """The values with stand-ins for bounds; and, if there is a bound, all as text."""
        rows = np.flatnonzero(np.isin(values, list(self._known)))
        if not len(rows):
            return values, None
        bounds = [self._known[value] for value in values[rows].tolist()]
        numbers = values.copy()
        cells = np.array([None if np.isnan(v) else plain(v) for v in values.tolist()], object)
        numbers[rows] = [stand_in(*bound) for bound in bounds]
        cells[rows] = [sign + plain(limit) for sign, limit in bounds]
        return numbers, cells

    def _signs(self, values: Floats) -> np.ndarray:
        return np.array([self._known.get(value, ("",))[0] for value in values.tolist()], "<U2")
