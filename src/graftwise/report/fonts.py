"""Fonts for labels that matplotlib's own lacks, such as Korean, Japanese and Chinese ones."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager

OWN = "DejaVu Sans"  # comes with matplotlib


def fallbacks(texts: Iterable[str]) -> tuple[list[str], str]:
    """The system's font families that these texts need, and the letters that none of them has."""
    wanted = {letter for text in texts for letter in text if letter.isprintable()}
    return _covering(frozenset(wanted - _letters(OWN)))


@cache
def _covering(letters: frozenset[str]) -> tuple[list[str], str]:
    """Each time the family with most of the letters, so that a label is seldom in two fonts."""
    chosen, left = [], set(letters)
    while left:
        held = {family: left & _letters(family) for family in _installed()}
        best = max(held, key=lambda family: len(held[family]), default=None)
        if best is None or not held[best]:
            break
        chosen.append(best)
        left -= held[best]
    return chosen, "".join(sorted(left))


@cache
def _installed() -> list[str]:
    """The upright families. Those whose name says that they have no serifs come first."""
    manager = font_manager.fontManager
    # matplotlib lists the fonts once and for all, so it misses any that were installed later.
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):  # damaged, or made of pictures
            manager.addfont(file)
    families = {
        font.name
        for font in manager.ttflist
        # A last resort font has a box for every letter.
        if font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")
    }
    return sorted(families, key=lambda name: ("Sans" not in name and "Gothic" not in name, name))


@cache
def _letters(family: str) -> frozenset[str]:
    wanted = font_manager.FontProperties(family=[family], style="normal", weight="normal")
    try:
        file = font_manager.findfont(wanted, fallback_to_default=False)
        return frozenset(map(chr, font_manager.get_font(file).get_charmap()))
    except (OSError, RuntimeError, ValueError):
        return frozenset()
