"""Figures made fit to store: rounded so that none is one patient's value, and never NaN."""

import math
from collections.abc import Callable


def decimals(scale: float, digits: int) -> int:
    """The decimals that show `scale` to so many significant digits. Negative for tens."""
    return digits - 1 - math.floor(math.log10(scale)) if scale > 0 else 0


def round_below(value: float) -> float:
    """The greatest of ... 0.5, 1, 2, 5, 10, 20 ... that does not exceed `value`."""
    power = math.floor(math.log10(value := value * (1 + 1e-9)))
    return max(step for first in (1, 2, 5) if (step := float(f"{first}e{power}")) <= value)


def rounded_range(low: float, high: float) -> tuple[float, float]:
    """Limits rounded outwards, so that neither is one patient's value."""
    return _outwards(low, high - low, math.floor), _outwards(high, high - low, math.ceil)


def _outwards(value: float, span: float, direction: Callable[[float], int]) -> float:
    if value == 0:
        return 0.0
    own = math.floor(math.log10(abs(value)))
    digit, exponent = 5, (math.floor(math.log10(span)) if span else own) - 1
    if own <= exponent:  # a small end of a wide range keeps one digit of its own
        digit, exponent = 1, own
    return float(f"{direction(round(value / (digit * 10.0**exponent), 9)) * digit}e{exponent}")


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
