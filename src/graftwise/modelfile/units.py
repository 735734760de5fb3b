"""A column's unit in the model, and what converts a new table's unit to it."""

from functools import lru_cache

import numpy as np

from graftwise import clinical
from graftwise.clinical.units import readings
from graftwise.modelfile.columns import Column
from graftwise.modelfile.names import split_unit
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import unit_key

SAME = "same"  # in place of a unit: the model's, whatever the values look like
_DAYS = {unit_key(unit): days for unit, days in DAYS_IN.items()} | {"hour": 1 / 24, "min": 1 / 1440}


def is_fraction(column: Column) -> bool:
    """Whether its training values ran from 0 to 1, whatever its heading said."""
    return bool(not column.unit and column.seen and 0 <= column.seen[0] <= column.seen[1] <= 1)


def may_be_hundredths(column: Column) -> bool:
    """Format 1, whose columns lack `whole`, read a workbook's 30% as 0.3 whatever its unit."""
    small = column.whole is None and column.seen and max(map(abs, column.usual or column.seen)) <= 2
    return bool(small and column.unit in (None, "%"))


@lru_cache(maxsize=1024)
def possible_units(column: Column) -> tuple[str, ...]:
    """The unit that the model states; or else those that its training values can have been in."""
    known = column.known_analyte()
    named = None if known or is_fraction(column) else split_unit(column.name)[1]
    if stated := column.unit or named:
        return (stated,)
    if not (known and column.usual):
        return ()
    likely = known.likely_units(np.linspace(*column.usual, 9)[1:5])
    top = (column.seen or column.usual)[1]
    # The top of a range was rounded outwards, and may lie a little past what is possible.
    fitting = [unit for unit in likely if top <= 1.5 * known.possible(unit)[1]] or likely
    return tuple([unit for unit in fitting if unit not in known.entry.get("rare", ())] or fitting)


def model_unit(column: Column) -> str | None:
    """Its unit, if the model states it or only one fits its training values."""
    units = possible_units(column)
    return units[0] if len(units) == 1 else None


def factor(column: Column, unit: str, ours: str | None = None) -> float | None:
    """What the model's values are multiplied by to be in `unit`, if that is known.

    `ours` is the unit to take them in, for a model that does not settle it.
    """
    if unit == SAME:
        return 1.0
    if not (ours := ours or model_unit(column)):
        return None
    keys = unit_key(tidy(ours)), unit_key(tidy(unit))
    if keys[0] == keys[1] or clinical.same_unit(ours, unit):
        return 1.0
    if known := column.known_analyte():
        return (
            known.factor(ours, unit) if known.unit_named(ours) and known.unit_named(unit) else None
        )
    if keys[0] in _DAYS and keys[1] in _DAYS:
        return _DAYS[keys[0]] / _DAYS[keys[1]]
    powers = {a.power - b.power for a in readings(ours) for b in readings(unit) if a.kind == b.kind}
    return 10.0 ** powers.pop() if len(powers) == 1 and powers != {0} else None
