"""The values that a column can take. No risk is given for any other."""

import math
import re
from functools import lru_cache

import pandas as pd

from graftwise.clinical.scales import Scale, is_open_ended, match_scale, scale_suffix, stops_at_100
from graftwise.modelfile.columns import Column
from graftwise.tables import level_key
from graftwise.tables.levels import tidy
from graftwise.tables.words import WORDS, roman

MOST_GRADES = 10
LONGEST_TAIL = 100  # times the top of the training range


@lru_cache(maxsize=1024)
def possible(column: Column) -> Scale:
    """A number's `plausible` range, and whether it must be whole.

    Format 1 knew no scores or grades, and its ranges are too wide for them. They are narrowed
    here by what the file does say: the column's name, and its training range.
    """
    low, high = column.plausible or (-math.inf, math.inf)
    if column.whole is not None or column.analyte:
        return Scale(low, high, bool(column.whole))
    if scale := match_scale(column.name, column.label, column.usual):
        narrowed = Scale(max(low, scale.low), min(high, scale.high), scale.whole)
        return narrowed if narrowed.low < narrowed.high else Scale(low, high)
    if seen := column.seen:
        if is_open_ended(column.name, column.label):
            return Scale(low, high)
        if 0 <= seen[0] <= seen[1] <= 100 and stops_at_100(column.name, column.label, column.unit):
            high = min(high, 100.0)
        # Its values may or may not have been whole, so only the range of a grade is assumed.
        starts_at_one = column.usual and column.usual[0] == seen[0] == 1
        if starts_at_one and not column.unit and seen[1] in range(3, 7):
            high = min(high, grade_ceiling(*seen))
    return Scale(low, high)


def whole_from(column: Column) -> float | None:
    """The least that a number can be, if it is refused unless whole."""
    return possible(column).low if column.whole and not column.formula else None


def grade_ceiling(lowest: float, highest: float) -> float:
    """The most that an unknown grade can be. Many values, or a 0, suggest a count, with a tail."""
    if highest > (6 if lowest else 4):
        return 5 * highest
    return 2 * highest if lowest else max(3 * highest, MOST_GRADES)


def as_grade(level: object) -> float:
    """The number that a level is, in digits or Roman numerals; NaN if it is none."""
    key = level_key(level)
    try:
        return float(roman(key) or key)
    except ValueError:
        return math.nan


def grade_suffix(column: Column) -> str | None:
    """A pattern, which JavaScript also reads, for grades such as ASA 3E in lower case."""
    letter = scale_suffix(column.name, column.label)
    grades = "|".join(["[0-9]", *WORDS["roman"]])
    return letter and rf"^({grades})[ -]?(?:{letter}|\({letter}\))$"


def bare_grades(column: Column, cells: pd.Series) -> dict[str, str]:
    """For each cell such as 3E or IIIE, its grade alone."""
    if not (pattern := grade_suffix(column)):
        return {}
    found = {cell: re.match(pattern, tidy(cell).lower()) for cell in cells.unique()}
    return {cell: grade[1] for cell, grade in found.items() if grade}


def scale_of_levels(column: Column) -> Scale | None:
    """The known scale, if any, whose grades a category's levels are."""
    grades = [as_grade(level) for level in column.levels]
    if not grades or not all(map(math.isfinite, grades)):
        return None
    return match_scale(column.name, column.label, (min(grades), max(grades)))
