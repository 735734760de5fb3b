"""Figures made fit to store: with no more digits than mean something, and never NaN."""

import math
from collections.abc import Sequence


def decimals(scale: float, digits: int) -> int:
    """The decimals that show `scale` to so many significant digits. Negative for tens."""
    return digits - 1 - math.floor(math.log10(scale)) if scale > 0 else 0


def round_below(value: float) -> float:
    """The greatest of ... 0.5, 1, 2, 5, 10, 20 ... that does not exceed `value`."""
    power = math.floor(math.log10(value := value * (1 + 1e-9)))
    return max(step for first in (1, 2, 5) if (step := float(f"{first}e{power}")) <= value)


def shown_decimals(quantiles: Sequence[float]) -> int:
    """The decimals that show quantiles as they are, up to three significant digits.

    Whole numbers are never rounded to tens, so that 118 and 1,234 stay as they are.
    """
    span, middle = max(quantiles) - min(quantiles), abs(sorted(quantiles)[len(quantiles) // 2])
    # Over a wide range, a median near 0 would call for digits that say nothing.
    most = max(decimals(max(middle, span / 10), 3), decimals(span, 2) if span else 0, 0)
    exact = (n for n in range(most) if all(math.isclose(round(q, n), q) for q in quantiles))
    return next(exact, most)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
