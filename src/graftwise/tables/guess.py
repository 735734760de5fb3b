"""Choose a column's type from all of its cells, so that a few bad ones never change it."""

import re

import numpy as np

from graftwise.tables.dates import Readings, serial_days
from graftwise.tables.levels import SEROLOGY, YES_NO, level_key
from graftwise.tables.numerals import Numeral
from graftwise.tables.numeric import is_negative
from graftwise.tables.text_column import TextColumn
from graftwise.tables.words import is_none

_NUMBER = r"[$€£]?\d+(?:[.,]\d+)?k?"
_STAGE = re.compile(r"\d ?[a-eA-E]\d?")
# 20-50, 9/10, 1:40, 2+ and 3 or more name a level: they are not mistyped numbers.
_BAND = re.compile(
    rf"[(\[<>= ]*{_NUMBER} ?(?:(?:[-_/:~]|to) ?[<= ]*{_NUMBER}|\+|(?:or|and) \w+)\D{{0,12}}"
    rf"|[(\[]{_NUMBER}, ?{_NUMBER}[)\]]"
)
_CODE_LIST = re.compile(r"\d\d?(?:, ?\d\d?){2,}")
_MISTYPED = re.compile(r"[(~≈]? ?-?\d+(?:[.,]+\d+)? ?[-)?]?")
_DATE_NAME = re.compile(r"(?<![a-z])(?:date|dob)(?![a-z])|datum|fecha", re.IGNORECASE)
_FEW = 10


def guess_type(column: TextColumn, numerals: dict[int, Numeral], dates: dict[int, Readings]) -> str:
    """One of number, category, text, date and empty."""
    filled = ~column.missing
    if not filled.any():
        return "number" if column.options.negative_as_zero else "empty"
    # 65+ may as well be a band beside 18-64, so it is no sign of a column of numbers.
    numerals = {i: numeral for i, numeral in numerals.items() if not numeral.plus}
    words = {
        i: text
        for i, text in column.words.items()
        if i not in numerals and i not in dates and not is_none(text)
    }
    numbers = filled & ~np.isnan(column.cells.scan.values)
    numbers[list(numerals)] = True
    dated, undated = column.count(dates), column.count(numbers)
    # Only some of a spreadsheet's dates may have been given a date's format.
    if dates or _DATE_NAME.search(column.name):
        serial = column.count(serial_days(column, dates))
        if (dates and serial >= 0.9 * undated) or (serial == undated and not words):
            dated, undated = dated + serial, undated - serial
    if dated > undated and (dated >= column.count(words) or len(dates) >= max(len(words), 3)):
        return "date"
    words |= {i: column.words[i] for i in dates}
    if _are_identifiers(column):
        return "text"
    if _are_numbers(column, numbers, numerals, words):
        return "number"
    return "text" if _is_free_text(column, numerals) else "category"


def _are_identifiers(column: TextColumn) -> bool:
    """Digits that a float would spoil: more than 15 of them, or distinct ones such as 007."""
    values = column.cells.scan.values
    present = ~column.missing & ~np.isnan(values)
    if not present.any() or (values[present] % 1 != 0).any():
        return False
    rows = column.count(present)
    if values[present].max() >= 1e15:
        return 2 * column.count(present & column.cells.matching(r"\d{16,}")) >= rows
    distinct = present.sum() >= 0.9 * rows
    return bool(distinct and (present & column.cells.matching(r"0\d{2,}")).any())


def _are_numbers(
    column: TextColumn, numbers: np.ndarray, numerals: dict[int, Numeral], words: dict[int, str]
) -> bool:
    if column.options.negative_as_zero and numbers.any():
        words = {i: text for i, text in words.items() if not is_negative(text)}
    n_numbers, n_words = column.count(numbers), column.count(words)
    if not n_numbers:
        return False
    if not words and not numerals:
        return True
    values = column.cells.scan.values.copy()
    values[list(numerals)] = [numeral.value for numeral in numerals.values()]
    limits = {i: numeral for i, numeral in numerals.items() if numeral.limit}
    exact = numbers.copy()
    exact[list(limits)] = False
    seen = np.unique(values[exact])
    whole = bool((seen % 1 == 0).all())
    distinct = len(np.unique(values[numbers]))

    if limits and not words and whole and distinct == 2 and n_numbers >= _FEW:
        return False  # <20 and >100 alone are two levels, to be named as they are written
    if len(words) <= 100:
        keys = {level_key(text) for text in words.values()}
        if keys and keys <= set(YES_NO) and set(seen) <= {0, 1} and not numerals:
            return False
        classed = sum(bool(numeral.serology) for numeral in numerals.values()) == numbers.sum()
        if keys and keys <= set(SEROLOGY) and classed:
            return n_numbers >= n_words
        if sum(bool(_CODE_LIST.fullmatch(text)) for text in words.values()) >= 2:
            return False
    if whole and len(seen) <= _FEW and _are_levels(column, seen, limits, words, n_numbers):
        return False
    mistyped = [i for i, text in words.items() if _MISTYPED.fullmatch(text)]
    if n_numbers + column.count(mistyped) >= n_words - column.count(mistyped):
        # Blood group O is often written 0.
        return not (whole and distinct == 1 and len(words) > 1 and 10 * n_words > n_numbers)
    measured = (
        not whole or distinct > _FEW or (2 * distinct > n_numbers and seen.max(initial=0) > 12)
    )
    spellings = len({text.casefold() for text in words.values()})
    return measured and spellings <= max(distinct, 5 if distinct > 1 else 1)


def _are_levels(
    column: TextColumn,
    seen: np.ndarray,
    limits: dict[int, Numeral],
    words: dict[int, str],
    n_numbers: int,
) -> bool:
    """Whether a few whole numbers and limits stand among stages or bands."""
    stages = [i for i, text in words.items() if _STAGE.fullmatch(text)]
    bands = [i for i, text in words.items() if len(text) < 40 and _BAND.fullmatch(text)]
    labelled, top = column.count(stages + bands), seen.max(initial=0)
    if labelled >= n_numbers or (top <= 12 and 10 * labelled >= n_numbers):
        return True
    if stages and 1 < top <= 6:
        return True
    if not len(seen):  # <65 and >=65
        sides = [{n.value for n in limits.values() if side in n.limit} for side in "<>"]
        return len(limits) <= _FEW and any(0 <= b - a <= 1 for a in sides[0] for b in sides[1])
    # Reading 0, 1 and >1 as numbers would pour one level into another.
    strict = [i for i in limits if "=" not in limits[i].limit and limits[i].value in seen]
    return len(seen) <= 4 and top <= 5 and 10 * column.count(strict) >= n_numbers


def _is_free_text(column: TextColumn, numerals: dict[int, Numeral]) -> bool:
    filled = np.flatnonzero(~column.missing).tolist()
    rows = column.count(filled)
    if 2 * len(filled) <= rows:
        return False
    texts = {
        (numerals[i].serology if i in numerals else "") or column.words.get(i, str(i)).casefold()
        for i in filled
    }
    if len(texts) > _FEW:
        return 2 * len(texts) > rows
    return len(texts) == rows and all(re.fullmatch(r"[a-z]+[-_ ]?\d{3,}", text) for text in texts)
