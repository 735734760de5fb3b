"""Which column of a new table is which of the model's, and the unit that its heading states."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from graftwise._words import name_key
from graftwise.clinical.names import LONGEST, unit_splits
from graftwise.clinical.units import readings
from graftwise.modelfile.columns import Column
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import is_unit

_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]\s*")


@lru_cache(maxsize=4096)
def split_unit(heading: str) -> tuple[str, str | None]:
    """``Albumin (g/L)`` or ``albumin_g_l`` as the name alone, and the unit if there is one."""
    if len(heading) > LONGEST:
        return heading, None
    if (found := _BRACKETED.fullmatch(heading)) and (readings(found[2]) or is_unit(tidy(found[2]))):
        return found[1], found[2].strip()
    for rest, unit in unit_splits(heading):
        # Outside brackets, a short word is more often part of the name, as in protein_c.
        if len(unit) > 2 or unit.casefold() in ("%", "kg", "lb", "cm"):
            return rest, unit.replace("_", "/")
    return heading, None


def _exact(column: Column, heading: str) -> bool:
    return heading == column.name


def _by_name(column: Column, heading: str) -> bool:
    return name_key(heading) == name_key(column.name) != ""


def _by_label(column: Column, heading: str) -> bool:
    return name_key(heading) == name_key(column.label) != ""


def _but_for_a_unit(column: Column, heading: str) -> bool:
    if column.type != "number":
        return False
    own = {name_key(split_unit(text)[0]) for text in (column.name, column.label)}
    return name_key(split_unit(heading)[0]) in own - {""}


_SUREST_FIRST: tuple[Callable[[Column, str], bool], ...] = (
    _exact,
    _by_name,
    _by_label,
    _but_for_a_unit,
)


def headings_for(columns: Iterable[Column], headings: Collection[str]) -> dict[str, list[str]]:
    """For each column that the table may have, the headings that fit it best.

    A heading that fits one column is not offered to another that it fits less well.
    """
    found: dict[str, list[str]] = {}
    waiting, free = list(columns), list(headings)
    for fits in _SUREST_FIRST:
        own = {c.name: [heading for heading in free if fits(c, heading)] for c in waiting}
        found |= {name: fitting for name, fitting in own.items() if fitting}
        taken = {heading for fitting in own.values() for heading in fitting}
        waiting = [column for column in waiting if column.name not in found]
        free = [heading for heading in free if heading not in taken]
    return found
