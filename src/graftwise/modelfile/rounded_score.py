"""How an existing score, such as MELD, becomes points: a round multiple of it, within limits.

A card stores this as ordinary bands, one for each whole point, so whatever reads a card can read
it. Only its printing differs: a sentence stands in for the bands.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

from graftwise._words import plain


class RoundedScore(NamedTuple):
    """The score is multiplied by the size of `per_unit`, rounded, and kept from `low` to `high`.

    That is added to `constant`, or subtracted from it if `per_unit` is negative.

    >>> print(RoundedScore(1, 6, 40))
    1 point for each point, rounded; at least 6 and at most 40
    >>> print(RoundedScore(-1, 3, 15, constant=15))
    Round it, and subtract it from 15; at least 0 and at most 12
    """

    per_unit: float
    low: int
    high: int
    constant: int = 0

    @classmethod
    def of(cls, per_unit: float, cuts: Sequence[float], points: Sequence[int]) -> Self | None:
        """What these bands came from; None if they no longer follow any such rule."""
        if not cuts or not per_unit:
            return None
        low = math.floor(cuts[0] * abs(per_unit))
        found = cls(per_unit, low, low + len(cuts), points[0] - (low if per_unit > 0 else -low))
        return found if (found.cuts, found.points) == (tuple(cuts), tuple(points)) else None

    @property
    def cuts(self) -> tuple[float, ...]:
        halves = ((whole + 0.5) / abs(self.per_unit) for whole in range(self.low, self.high))
        return tuple(float(f"{half:.12g}") for half in halves)

    @property
    def points(self) -> tuple[int, ...]:
        sign = 1 if self.per_unit > 0 else -1
        return tuple(self.constant + sign * whole for whole in range(self.low, self.high + 1))

    def __str__(self) -> str:
        size, limits = abs(self.per_unit), sorted(self.points)
        within = f"at least {limits[0]} and at most {limits[-1]}"
        if self.per_unit == 1 and not self.constant:
            return f"1 point for each point, rounded; {within}"
        steps = ["round it (halves upwards)" if self.low < 0 else "round it"]
        if size > 1:
            steps.insert(0, f"multiply it by {plain(size)}")
        elif size < 1:
            steps.insert(0, f"divide it by {plain(round(1 / size, 6))}")
        if self.per_unit < 0:
            steps.append(f"subtract it from {self.constant}")
        elif self.constant:
            steps.append(f"{'add' if self.constant > 0 else 'subtract'} {abs(self.constant)}")
        said = f"{', '.join(steps[:-1])}, and {steps[-1]}" if len(steps) > 1 else steps[0]
        return f"{said.capitalize()}; {within}"
