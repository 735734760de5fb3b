"""Numbers that are better counted than summarised: grades, stages and small counts.

The median and quartiles of an oedema of 0, 0.5 or 1 are all 0, and say nothing. Such a column is
shown as ordered levels. It stays a number for the models and the regressions.
"""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.privacy import FEWEST, Disclosure

ANY = "any value"  # the one level of a column whose other values are all rare
MOST_GRADES = 7  # as a Rankin scale or HLA mismatches have
MOST_UNEVEN = 4  # of other values than whole numbers and halves, which may be a coarse measurement
USUAL_SHARE = 0.9  # of the rows, that must have one of the grades


def find_grades(values: Floats, disclosure: Disclosure) -> tuple[float, ...]:
    """The values that may be named as a column's grades, or none if it is a measurement.

    A measurement whose quartiles are one value, as when most patients lost no blood, has that
    value as its only grade.
    """
    known = ~np.isnan(values)
    distinct, place, rows = np.unique(values[known], return_inverse=True, return_counts=True)
    patients = disclosure.within(known).sizes(place, len(distinct))
    if not (usual := patients >= FEWEST).any():
        return ()
    most = MOST_UNEVEN if (distinct[usual] % 0.5).any() else MOST_GRADES
    named = patients >= disclosure.fewest
    if usual.sum() > most or rows[usual].sum() < USUAL_SHARE * rows.sum():
        low, high = np.quantile(values[known], [0.25, 0.75])
        named &= (distinct == low) & (low == high)
    return tuple(distinct[named].tolist())


def grade_levels(
    values: Floats, grades: tuple[float, ...], disclosure: Disclosure
) -> tuple[Ints, list[str]]:
    """Each row's level, whatever it is for a blank, and the levels' names.

    A rarer value joins the grade below it, as in "≥ 4", or else the lowest grade.
    """
    words = [plain(float(f"{grade:.6g}")) for grade in grades]
    if len(grades) == 1:
        below, above = (
            rows.any() and disclosure.enough(rows)
            for rows in (values < grades[0], values > grades[0])
        )
        lower, higher = (values < grades[0]).any(), (values > grades[0]).any()
        joins = (bool(lower and not below), bool(higher and not above))
        middle = {(False, False): "", (True, False): "≤ ", (False, True): "≥ "}.get(joins)
        if middle is None or (middle and not below and not above):
            return np.zeros(len(values), np.int64), [ANY]
        names = [f"< {words[0]}"] * int(below) + [middle + words[0]]
        codes = 1 * (below & (values >= grades[0])) + 1 * (above & (values > grades[0]))
        return codes, names + [f"> {words[0]}"] * int(above)
    codes, names = np.searchsorted(grades[1:], values, "right"), []
    for place, (grade, word) in enumerate(zip(grades, words, strict=True)):
        own = values[codes == place]
        if not (own > grade).any():
            names.append(f"≤ {word}" if (own < grade).any() else word)
        elif place == len(grades) - 1:
            names.append(f"≥ {word}")
        else:
            start = "" if (own < grade).any() else f"{word} to "
            names.append(f"{start}< {words[place + 1]}")
    return codes, names
