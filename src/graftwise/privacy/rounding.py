"""Limits that are round numbers, and not anybody's value."""

import math
from collections.abc import Callable


def round_outwards(low: float, high: float) -> tuple[float, float]:
    """Two round limits that enclose these: 0.63 and 412 become 0.6 and 450."""
    return _outwards(low, high - low, math.floor), _outwards(high, high - low, math.ceil)


def _outwards(value: float, span: float, direction: Callable[[float], int]) -> float:
    if value == 0:
        return 0.0
    own = math.floor(math.log10(abs(value)))
    digit, exponent = 5, (math.floor(math.log10(span)) if span else own) - 1
    if own <= exponent:  # a small end of a wide range keeps one digit of its own
        digit, exponent = 1, own
    return float(f"{direction(round(value / (digit * 10.0**exponent), 9)) * digit}e{exponent}")
