"""Numbers, counts and names as text, for every layer."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise


def plain(number: float) -> str:
    """A number as one would write it, in full: 3 and 150000, not 3.0 and 1.5e5."""
    import numpy as np  # here, so that the command line's help does not wait for it

    return np.format_float_positional(number, trim="-")


def risk_words(value: float) -> str:
    """A predicted risk, which never shows as 0% or 100%. The calculator rounds the same way."""
    if value < 0.001 or value > 0.99:
        return "< 0.1%" if value < 0.5 else "> 99%"
    tenths = math.floor(1000 * value + 0.5)
    return f"{tenths / 10:.1f}%" if tenths < 100 else f"{math.floor(100 * value + 0.5)}%"


def time_words(length: float, unit: str) -> str:
    """A length of time as a clinician says it: in years or months, if it is those to the day.

    >>> [time_words(days, "days") for days in (1, 30, 90, 183, 365, 1000, 1826)]
    ['1 day', '30 days', '90 days', '6 months', '1 year', '1000 days', '5 years']
    """
    if unit == "days":
        years, months = round(length / 365.25), 3 * round(length / (365.25 / 4))
        if years and 365 * years <= length <= math.ceil(365.25 * years):
            length, unit = years, "years"
        elif 0 < months < 36 and abs(length - months * 365.25 / 12) < 0.75:
            length, unit = months, "months"
    elif unit == "months" and length and not length % 12:
        length, unit = length / 12, "years"
    elif unit == "years" and length < 2 and length % 1 and not 4 * length % 1:
        length, unit = 12 * length, "months"
    return f"{plain(length)} {unit.removesuffix('s') if length == 1 else unit}"


def band_labels(cuts: Sequence[float]) -> list[str]:
    """The bands that rising cut-points make. Each starts at its cut-point."""
    words = [plain(cut) for cut in cuts]
    if not words:
        return ["any value"]
    between = [f"{low} to < {high}" for low, high in pairwise(words)]
    return [f"< {words[0]}", *between, f"≥ {words[-1]}"]


def whole_band_labels(cuts: Sequence[float], lowest: float) -> list[str]:
    """The same bands, for a number that is whole and at least `lowest`.

    >>> whole_band_labels([1, 2, 2.5, 5], 0)
    ['0', '1', '2', '3 to 4', '≥ 5']
    """
    starts = [math.ceil(cut) for cut in cuts]
    if not starts or len(set(starts)) < len(starts):  # a band would hold no whole number
        return band_labels(cuts)
    first = str(starts[0] - 1) if starts[0] - 2 < lowest <= starts[0] - 1 else f"< {starts[0]}"
    between = [str(a) if a == b - 1 else f"{a} to {b - 1}" for a, b in pairwise(starts)]
    return [first, *between, f"≥ {starts[-1]}"]


def counted(count: int, sentence: str, noun: str = "value") -> str:
    """``counted(1, "were read")`` is "1 value was read"."""
    if count == 1:
        return f"1 {noun} {sentence.replace('were ', 'was ')}"
    return f"{count:,} {noun}s {sentence}"


def in_series(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def name_key(name: object) -> str:
    """A column's name without case or punctuation. %, < and > stay: they change what it holds."""
    text = unicodedata.normalize("NFKC", str(name)).casefold().replace("μ", "u")
    return re.sub(r"[^\w%<>]|_", "", text)


def toml_value(value: object) -> str:
    """Text, a number, a list or a table as TOML, on one line so that no name can end a comment."""
    if isinstance(value, dict):
        pairs = (f"{toml_key(str(key))} = {toml_value(own)}" for key, own in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)
