"""Recognise a score, a grade, a vital sign or a percentage in a column's name."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from graftwise.clinical.names import LONGEST, is_harmless, name_words

_AVERAGES = {"mean", "median"}


class Scale(NamedTuple):
    """The values that a score can take, such as the whole numbers from 3 to 15."""

    low: float
    high: float
    whole: bool = False


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(files("graftwise.clinical").joinpath("scales.toml").read_text("utf-8"))


def match_scale(name: str, label: str | None, usual: tuple[float, float] | None) -> Scale | None:
    """``match_scale("preop_asa", None, (1, 4))``: the scale that a column plainly is, if any.

    `usual` holds most of the column's values, and must lie on the scale. Without it, the scale is
    taken at its widest.
    """
    for words in (name_words(text[:LONGEST]) for text in (name, label) if text):
        for entry in _catalogue()["scales"].values():
            if not _is_named(words, {alias.replace(" ", "") for alias in entry["names"]}):
                continue
            ranges, whole = entry["ranges"], entry.get("whole", False) and not _AVERAGES & {*words}
            if usual is None:
                return Scale(min(r[0] for r in ranges), max(r[1] for r in ranges), whole)
            for low, high in ranges:
                if low <= usual[0] and usual[1] <= high:
                    return Scale(low, high, whole)
    return None


def scale_suffix(name: str, label: str | None) -> str | None:
    """The letter that may follow a grade of the scale that a column is named for, as in ASA 3E."""
    for entry in (own for own in _catalogue()["scales"].values() if "suffix" in own):
        aliases = {alias.replace(" ", "") for alias in entry["names"]}
        if any(_is_named(name_words(text[:LONGEST]), aliases) for text in (name, label) if text):
            return str(entry["suffix"])
    return None


def stops_at_100(name: str, label: str | None, unit: str | None) -> bool:
    """Whether a column is a percentage of a whole, unlike a percentage of a predicted value."""
    words = {word for text in (name, label, unit) for word in name_words((text or "")[:LONGEST])}
    percent, past = (words.intersection(_catalogue()[key]) for key in ("percent", "past_100"))
    return bool(percent) and not past


def is_open_ended(name: str, label: str | None) -> bool:
    """Whether a column is like days in intensive care or troponin, which have no near ceiling."""
    texts = [(text or "")[:LONGEST] for text in (name, label)]
    words = {word for text in texts for word in name_words(f"{text} {text.lower()}")}  # TnT
    cancelling = (*_catalogue()["graded"], *_catalogue()["percent"])
    return not words.isdisjoint(_catalogue()["open_ended"]) and words.isdisjoint(cancelling)


def _is_named(words: list[str], aliases: set[str]) -> bool:
    """Whether the words are one of these names, among words that change nothing."""
    reached = {0: False}  # for each count of words accounted for, whether a name was among them
    for end in range(1, len(words) + 1):
        for start, named in list(reached.items()):
            run = "".join(words[start:end])
            if run in aliases or is_harmless(run) or run in _catalogue()["harmless"]:
                reached[end] = reached.get(end, False) or named or run in aliases
    return reached.get(len(words), False)
