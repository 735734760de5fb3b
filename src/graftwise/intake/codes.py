"""Tell a code for "missing", such as 999, from a measurement, by one column's values alone.

The column's body is its values that do not look like codes. A value that does is judged by how
far it lies from the body, how many rows have it, and whether the body's tail could reach it.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from graftwise._types import Bools, Floats, Ints

_NINES = {10.0**digits - 1 for digits in range(2, 10)} | {99.9, 99.99, 999.9, 999.99, 9999.9}
_LONG = {float(digit * length) for digit in "678" for length in range(3, 8)} | {88.8, 888.8}
_LONG |= {10.0**digits - less for digits in range(3, 8) for less in (2, 3, 4)}
_SHORT = {7.0, 8.0, 9.0, 77.0, 88.0, 97.0, 98.0, 9.9, 9.99}  # often true values too
# Such a value says nothing of the patient who has it, so it may be named and stored.
CONVENTIONAL = frozenset(
    sign * code for code in _NINES | _LONG | _SHORT for sign in (1, -1)
) | frozenset(map(float, range(-6, 0)))

PILE, LARGE_PILE = 3, 5  # rows: to be more than a coincidence, and to be worth a question
MANY_VALUES = 10  # distinct values, for a column to be a measurement and not a few codes
_TAIL = 20  # the greatest values, from which the length of the tail is judged


@dataclass
class Codes:
    """The values that plainly stand for "missing", and those that may."""

    sure: list[float] = field(default_factory=list)
    doubtful: list[float] = field(default_factory=list)


def find_codes(values: Floats, possible: tuple[float, float] | None = None) -> Codes:
    """`values` has no blanks. Within what is known to be `possible`, only a large pile counts."""
    distinct, counts = np.unique(values, return_counts=True)
    found, shaped = Codes(), np.isin(distinct, list(CONVENTIONAL))
    if np.isin(distinct, range(-6, 0)).sum() > 1 and (np.abs(distinct) < 1).any():
        shaped &= (distinct < -8) | (distinct > 0)  # a change or a scale that runs on below 0
    body = ~shaped
    if not body.any():
        return found
    for end in np.flatnonzero(body)[[0, -1]]:
        others = body & (distinct != distinct[end])
        if _is_odd_pile(distinct[end], counts[end], distinct[others], counts[others]):
            found.doubtful.append(float(distinct[end]))
            body = others
    outside = np.maximum(distinct[body][0] - distinct, distinct - distinct[body][-1])
    body |= shaped & (outside < 0)
    strays, family = [], _family_above(distinct, counts, body)
    for place in sorted(np.flatnonzero(shaped), key=lambda place: outside[place]):
        code, count = float(distinct[place]), int(counts[place])
        body[place] = False
        rest = _Body(distinct[body], counts[body])
        could_be = possible is not None and possible[0] <= code <= possible[1]
        if rest.rules_out(code, count) and (count >= LARGE_PILE or not could_be):
            found.sure.append(code)
        elif code in family or rest.doubts(code, count):
            found.doubtful.append(code)
        elif rest.is_far(code):
            strays += [] if could_be else [code]
        else:
            body[place] = True
    # Codes come in families: beside a pile of 99s, one 97 is another.
    kin = [s for s in {*strays, *family} if any(0.7 < s / code < 1.3 for code in found.sure)]
    found.sure = sorted({*found.sure, *kin})
    found.doubtful = [code for code in found.doubtful if code not in kin]
    return found


def _family_above(distinct: Floats, counts: Ints, body: Bools) -> list[float]:
    """Codes such as 77, 88 and 99 that are all that lies above the body, if they make a pile."""
    top = distinct[body][-MANY_VALUES:]
    above = (distinct > top[-1]) & np.isin(distinct, list(CONVENTIONAL)) & (distinct >= 77)
    if above.sum() < 2 or counts[above].sum() < LARGE_PILE or len(top) < MANY_VALUES:
        return []
    apart = distinct[above][0] - top[-1] > 4 * np.median(np.diff(top))
    return distinct[above].tolist() if apart else []


def _is_odd_pile(value: float, count: int, distinct: Floats, counts: Ints) -> bool:
    """Whether a value of no usual shape may be a code: a 0 apart from all else, or 1000000."""
    if count < LARGE_PILE or len(distinct) < MANY_VALUES:
        return False
    rest = _Body(distinct, counts)
    if value == 0 and rest.low > 0:
        # A true 0 has small values next to it, or is a dose that most were not given.
        least, tenth, lower, upper = rest.quantiles(0.01, 0.1, 0.25, 0.75)
        stops_short = tenth < 1.6 * least and least > 5 * np.median(np.diff(distinct[:MANY_VALUES]))
        apart = (stops_short and upper < 4 * least) or least > 1.5 * (upper - lower) > 0
        return bool(apart and rest.low > 0.4 * least and 0.01 <= count / counts.sum() <= 0.6)
    return bool(abs(value) > 5 * max(rest.high, -rest.low) or value <= -10 < 0 <= rest.low)


@dataclass(frozen=True)
class _Body:
    distinct: Floats  # in rising order
    counts: Ints

    @property
    def low(self) -> float:
        return float(self.distinct[0])

    @property
    def high(self) -> float:
        return float(self.distinct[-1])

    @property
    def whole(self) -> bool:
        return not (self.distinct % 1).any()

    def quantiles(self, *shares: float) -> Floats:
        return np.quantile(self.distinct, shares, weights=self.counts, method="inverted_cdf")

    def gap(self, code: float) -> float:
        return max(code - self.high, self.low - code)

    def is_far(self, code: float) -> bool:
        return self.gap(code) > max((self.high - self.low) / 2, 1)

    def rules_out(self, code: float, count: int) -> bool:
        """Whether the code cannot be one more of these values."""
        if len(self.distinct) < 2:
            return (code >= 999 or code <= -99) and abs(code) > 10 * abs(self.high)
        if code < 0 <= self.low:
            # A short scale may run on below 0, as -1, 0 and 1 do.
            apart = self.gap(code) > 4 or not self.whole or self.low >= 3
            below_tail = not self.whole or self.gap(code) > self.quantiles(0.25)[0] - self.low
            alone = code in (-1, -9) and self.low > 0 and below_tail
            return code <= -77 or (apart and (count >= PILE or bool(alone)))
        if not self.is_far(code):
            return False
        if abs(code) < 10:
            is_pair = len(self.distinct) == 2 and self.whole and self.low in (0, 1)
            return is_pair and self.high == self.low + 1 and (code == 9 or count >= PILE)
        if 0 < code < self.low:
            return code in _NINES and count >= LARGE_PILE
        if count >= PILE:
            return count * self._surprise(code) > 9
        twice = abs(code) > 2 * max(self.high, -self.low)
        return abs(code) not in _SHORT and twice and self._surprise(code) > 7

    def doubts(self, code: float, count: int) -> bool:
        """Whether so many rows have the code that it may well not be a value."""
        if count < LARGE_PILE or len(self.distinct) < 2:
            return False
        if code < 0 <= self.low:
            return True
        if len(self.distinct) < MANY_VALUES:
            unbroken = self.whole and self.high - self.low < len(self.distinct) + 1
            return self.gap(code) >= (2 if code == 9 else 3) if unbroken else self.is_far(code)
        if self.gap(code) < 0 and abs(code) not in _NINES | _LONG:
            return False
        place = np.searchsorted(self.distinct, code)
        top = slice(-MANY_VALUES, None)
        reached = 0 < code - self.high <= 3 * np.median(np.diff(self.distinct[top]))
        if reached and count <= self.counts[top].sum():  # a ceiling, which holds the tail's end
            return False
        neighbours = self.counts[max(place - 5, 0) : place + 5]
        return self.is_far(code) or bool(count >= 3 * neighbours.max() + 3)

    def _surprise(self, code: float) -> float:
        """Minus the log of the chance that a value beyond the body lies as far out as the code.

        The tail is taken to be a power law, the longest that measurements have (Hill 1975).
        """
        side = slice(None, None, -1 if code > 0 else 1)
        farthest, counts = np.sign(code) * self.distinct[side], self.counts[side]
        tail = np.repeat(farthest[:_TAIL], np.minimum(counts[:_TAIL], _TAIL))[:_TAIL]
        tail = np.log(tail[tail > 0])
        if len(tail) < LARGE_PILE:
            return math.log(abs(code) / max(self.high, -self.low))
        return float((math.log(abs(code)) - tail[0]) / max(tail.mean() - tail[-1], 0.05))
