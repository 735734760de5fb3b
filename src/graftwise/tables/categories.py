"""Read a column as a category, with one name for each level."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise.tables.levels import SEROLOGY, SEXES, YES_NO, level_key, match_level, tidy, unmarked
from graftwise.tables.numerals import Numeral
from graftwise.tables.text_column import TextColumn
from graftwise.tables.words import is_none


def read_category(
    column: TextColumn, found: dict[int, Numeral], given_order: Sequence[str] = ()
) -> pd.Categorical:
    """The level of each distinct text. `given_order` is the source's own order of levels."""
    texts = column.cells.texts.to_pylist()
    if levels := column.options.levels:
        names = {}
        for index in np.flatnonzero(~column.declared_missing).tolist():
            level = match_level(texts[index], levels)
            if level is None and index in found and found[index].serology:
                level = match_level(found[index].serology, levels)
            if level is not None:
                names[index], column.missing[index] = level, False
            elif is_none(texts[index].strip()) and set(levels) in (set(YES_NO), set(SEXES)):
                column.missing[index] = True
        ordered = True
    else:
        restore_levels(column)
        spelt = {i: _spelling(texts[i]) for i in np.flatnonzero(~column.missing).tolist()}
        spelt |= {i: numeral.serology for i, numeral in found.items() if numeral.serology}
        names, levels, ordered = _name_levels(column, spelt, given_order)
    negative = match_level("negative", levels)
    if column.options.negative_as_zero and negative is not None:
        column.note(column.missing, "given as untested were read as negative")
        names |= dict.fromkeys(np.flatnonzero(column.missing).tolist(), negative)
        column.missing[:] = False
    position = {level: code for code, level in enumerate(levels)}
    codes = np.full(len(texts), -1)
    codes[list(names)] = [position[name] for name in names.values()]
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=str), ordered=ordered)


def restore_levels(column: TextColumn) -> None:
    """Some words for missing are values in the right company: - beside +, and Na beside K."""
    present = set(column.words.values())
    meant = {"-"} if present & {"+", "++", "+++", "1+", "2+", "3+"} else set()
    meant |= {"Na", "NA"} if present & {"K", "Cl", "CL"} and "A" not in present else set()
    for index, text in column.cells.scan.words.items():
        if text in meant and not column.declared_missing[index]:
            column.missing[index] = False


def _spelling(text: str) -> str:
    return unmarked(" ".join(text.split()))


def _name_levels(
    column: TextColumn, spelt: dict[int, str], given_order: Sequence[str]
) -> tuple[dict[int, str], tuple[str, ...], bool]:
    keys = {i: level_key(text) for i, text in spelt.items()}
    if {"0", "1", *YES_NO} >= set(keys.values()) and set(keys.values()) & set(YES_NO):
        keys = {i: {"0": "no", "1": "yes"}.get(key, key) for i, key in keys.items()}
    usual = _usual_names(column, spelt, keys)
    if set(keys.values()) - {"none"} in (set(YES_NO), set(SEXES)):
        column.missing[[i for i in keys if keys[i] == "none"]] = True
        keys = {i: key for i, key in keys.items() if key != "none"}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for index, key in keys.items():
        spellings[key][spelt[index]] += int(column.cells.counts[index])
    commonest = {key: _commonest(key, seen) for key, seen in spellings.items()}
    name = {key: key if key in usual else text for key, text in commonest.items()}
    names = {i: name[key] for i, key in keys.items()}
    respelt = (i for i, k in keys.items() if len(spellings[k]) > 1 and spelt[i] != commonest[k])
    column.note(respelt, "were joined to a level that is spelt another way")

    present = set(names.values())
    if present and present <= set(SEROLOGY):
        gray = any(level.startswith("gray") for level in present)
        return names, SEROLOGY if gray else (SEROLOGY[0], SEROLOGY[-1]), True
    for pair in (YES_NO, SEXES):
        if present and present <= set(pair):
            return names, pair, False
    rank = {level_key(level): place for place, level in enumerate(given_order)}
    order = sorted(name, key=lambda key: (rank.get(key, 0), _natural(name[key])))
    return names, tuple(name[key] for key in order), False


def _usual_names(column: TextColumn, spelt: dict[int, str], keys: dict[int, str]) -> set[str]:
    """The keys that are also their level's name. F is female only in company that says so."""
    present = set(keys.values())
    usual = set(SEROLOGY) if present <= set(SEROLOGY) else set()
    for pair in (YES_NO, SEXES):
        members = [i for i in keys if keys[i] in pair]
        others = present - set(pair)
        most = 2 * column.count(members) > column.count(keys) and len(others) <= 2
        in_words = any(len(spelt[i]) > 1 for i in members)
        if (set(pair) <= present and (most or others <= {"none"})) or (in_words and not others):
            usual |= set(pair)
    return usual


def _commonest(key: str, seen: Counter[str]) -> str:
    text = min(seen, key=lambda text: (-seen[text], text))
    return key if re.fullmatch(r"-?\d+\.0+", text) else text


def _natural(level: str) -> tuple[int, list[tuple[float, str]], str]:
    """Sorts 2 before 10, and bands from the lowest up."""
    text = tidy(level).casefold()
    end = -1 if text.startswith("<") else 1 if text.startswith(">") else 0
    parts = re.findall(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)|([^0-9]+)", text.lstrip("<>= "))
    return end, [(float(number), "") if number else (np.inf, word) for number, word in parts], level
