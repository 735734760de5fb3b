"""Recognise a score, a grade, a vital sign or a percentage in a column's name."""

from functools import lru_cache
from typing import Any, NamedTuple

from graftwise._paths import data_file
from graftwise.clinical.names import LONGEST, name_words, names_among

_SCALES = "clinical/scales.toml"
_AVERAGES = {"mean", "median"}


class Scale(NamedTuple):
    """The values that a score can take, such as the whole numbers from 3 to 15."""

    low: float
    high: float
    whole: bool = False


def match_scale(name: str, label: str | None, usual: tuple[float, float] | None) -> Scale | None:
    """``match_scale("preop_asa", None, (1, 4))``: the scale that a column plainly is, if any.

    `usual` holds most of the column's values, and must lie on the scale. Without it, the scale is
    taken at its widest.
    """
    for _, entry, words in _named(name, label):
        ranges, whole = entry["ranges"], entry.get("whole", False) and not _AVERAGES & {*words}
        if usual is None:
            return Scale(min(r[0] for r in ranges), max(r[1] for r in ranges), whole)
        for low, high in ranges:
            if low <= usual[0] and usual[1] <= high:
                return Scale(low, high, whole)
    return None


def scale_key(name: str, label: str | None) -> str | None:
    """The key of the scale that a column is named for, whatever its values."""
    return next((key for key, _, _ in _named(name, label)), None)


def scale_suffix(name: str, label: str | None) -> str | None:
    """The letter that may follow a grade of the scale that a column is named for, as in ASA 3E."""
    return next((entry["suffix"] for _, entry, _ in _named(name, label) if "suffix" in entry), None)


def stops_at_100(name: str, label: str | None, unit: str | None) -> bool:
    """Whether a column is a percentage of a whole, unlike a percentage of a predicted value."""
    words = {word for text in (name, label, unit) for word in name_words((text or "")[:LONGEST])}
    percent, past = (words.intersection(data_file(_SCALES)[key]) for key in ("percent", "past_100"))
    return bool(percent) and not past


def is_graded(name: str, label: str | None) -> bool:
    """Whether a column is called a grade, a stage or the like, and so is no count."""
    words = {word for text in (name, label) for word in name_words((text or "")[:LONGEST])}
    return not words.isdisjoint(data_file(_SCALES)["graded"])


def is_open_ended(name: str, label: str | None) -> bool:
    """Whether a column is like days in intensive care or troponin, which have no near ceiling."""
    texts = [(text or "")[:LONGEST] for text in (name, label)]
    words = {word for text in texts for word in name_words(f"{text} {text.lower()}")}  # TnT
    cancelling = (*data_file(_SCALES)["graded"], *data_file(_SCALES)["percent"])
    return not words.isdisjoint(data_file(_SCALES)["open_ended"]) and words.isdisjoint(cancelling)


@lru_cache(8192)  # each check of a table asks again
def _named(name: str, label: str | None) -> list[tuple[str, dict[str, Any], list[str]]]:
    """Each scale that the name or the label stands for, with the words that say so."""
    found = []
    for words in (name_words(text[:LONGEST]) for text in (name, label) if text):
        for key, entry in data_file(_SCALES)["scales"].items():
            aliases = {alias.replace(" ", "") for alias in entry["names"]}
            if names_among(words, aliases, data_file(_SCALES)["harmless"]):
                found.append((key, entry, words))
    return found
