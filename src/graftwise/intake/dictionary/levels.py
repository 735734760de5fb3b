"""A dictionary's choices as a column's settings: its levels, their order, and its missing codes."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from graftwise.intake.dictionary.sheet import WORDS, Entry
from graftwise.intake.vocabulary import words_of
from graftwise.settings.columns import ColumnSettings
from graftwise.tables import ColumnOptions, level_key, match_level
from graftwise.tables.levels import YES_NO, CodedLevels, codes_of, tidy
from graftwise.tables.typed_files import labelled_missing
from graftwise.tables.words import is_missing, roman

DOES_NOT_APPLY = "does not apply"  # a level, where "not applicable" is read as a blank
FEW = 12  # values; a number with no more might be taken for codes
_RANKS = {word: rank for rank, words in enumerate(WORDS["grades"]["rising"]) for word in words}


def split_choices(entry: Entry) -> tuple[CodedLevels, tuple[str, ...]]:
    """Its levels, and the codes that stand for a blank."""
    choices = {code: label or code for code, label in entry.choices.items()}
    by_value = {_number(code): code for code in choices}
    absent = labelled_missing({v: choices[code] for v, code in by_value.items()}, ColumnOptions())
    missing = {*map(by_value.__getitem__, absent), *entry.missing}
    if entry.closed and len(choices) == 2:  # as "Done" and "Not done"
        missing = set(entry.missing)
    kept = {code: label for code, label in choices.items() if code not in missing}
    if set(map(level_key, kept.values())) == set(YES_NO):
        kept = dict(sorted(((c, level_key(text)) for c, text in kept.items()), key=lambda p: p[1]))
    levels = CodedLevels(kept.values(), kept)
    if levels.clash():
        levels = CodedLevels((f"{label} (code {code})" for code, label in kept.items()), kept)
    return CodedLevels(()) if levels.clash() else levels, tuple(sorted(missing))


def _number(code: str) -> float | str:
    return float(code) if re.fullmatch(r"-?\d+(?:\.\d+)?", code) else code


def known_codes(cells: pd.Series, levels: CodedLevels, missing: tuple[str, ...]) -> pd.Series:
    """Each cell's code, if there are `levels`, or else the cell; NaN where it is not known."""
    blank, codes = set(map(level_key, missing)), dict(zip(levels, levels.codes, strict=True))

    def code(cell: str) -> str | None:
        if blank and level_key(cell) in blank:
            return None
        if levels:
            return codes.get(levels.match(cell) or "")
        return None if is_missing(cell) else cell

    places, distinct = pd.factorize(cells)
    return pd.Series(np.array([*map(code, distinct.tolist())], object)[places], dtype=object)


def fits(entry: Entry, cells: pd.Series, codes: pd.Series, missing: tuple[str, ...]) -> bool:
    """Whether the column holds its levels. A pain scale may be labelled only at its ends."""
    coded = int(codes.count())
    strays = known_codes(cells[codes.isna()], CodedLevels(()), missing).dropna()
    if entry.closed:
        return len(strays) <= coded
    several = len(entry.choices.keys() - set(missing)) > 1
    return several and strays.nunique() <= 2 and 20 * len(strays) <= coded


def level_settings(
    entry: Entry, levels: CodedLevels, own: ColumnSettings, hidden: bool
) -> dict[str, Any]:
    """What a dictionary's levels add to the study's. `hidden`: the field did not always apply."""
    if codes_of(own.levels):
        return {}
    if own.levels:  # the study's order, of labels that the table holds as codes
        labelled = all(match_level(level, list(levels)) for level in own.levels)
        return {"levels": levels.among(own.levels)} if labelled else {}
    ordered = entry.scale == "ordinal" or (entry.scale != "nominal" and _is_scale(levels))
    if len(levels) == 2 and levels != YES_NO:  # two levels need no order, so keep the dictionary's
        ordered = not hidden or any(is_missing(tidy(level)) for level in levels)
    if hidden:
        levels = levels.among((DOES_NOT_APPLY, *levels))
    ordered = ordered or bool(own.direction) if own.ordered is None else own.ordered
    return {"levels": levels, "ordered": ordered}


def _is_scale(levels: CodedLevels) -> bool:
    """Such as none, mild and severe; grades I to IV; or bands of a number."""
    words = [words_of(re.sub(r" \(code .*", "", level)) or [""] for level in levels]
    ranks = [_rank(own) for own in words]
    known = [rank for rank in ranks if rank is not None]
    return len(known) == len(levels) > 2 and all(a < b for a, b in pairwise(known))


def _rank(words: list[str]) -> float | None:
    first, *rest = words
    if first in WORDS["grades"]["numbered"] and rest:
        return int(rest[0]) if rest[0].isdecimal() else roman(rest[0])
    if all(word.isdecimal() for word in words):
        return sum(map(int, words)) / len(words)
    if first in _RANKS:
        return _RANKS[first] / len(_RANKS) - (not _RANKS[first])  # none comes before grade 1
    return None if rest else roman(first)


def type_setting(entry: Entry, codes: pd.Series) -> Mapping[str, str]:
    """The type of a column without levels, where the table might not show it."""
    if entry.scale == "text":
        return {"type": "text"}
    if not 2 < codes.nunique() <= FEW or pd.to_numeric(codes.dropna(), errors="coerce").hasnans:
        return {}
    kind = {"nominal": "category", "quantity": "number", "ordinal": "number"}.get(entry.scale)
    return {"type": kind} if kind else {}
