"""Read the distinct texts of a long table, whose one column of values holds many quantities."""

from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.tables.cells import Cells
from graftwise.tables.draft import Context, Draft
from graftwise.tables.numeric import numerals, read_numbers
from graftwise.tables.options import ColumnOptions


class Measurements(NamedTuple):
    """For each text: its number, the unit written after it, and what kind of cell it is."""

    values: Floats
    units: list[str]
    limits: Bools
    unreadable: Bools


def read_measurements(
    texts: Any, name: str, options: ColumnOptions, context: Context
) -> Measurements:
    """As `read_column` reads numbers, but a cell's unit is handed back and not judged."""
    draft = Draft(Cells(np.arange(len(texts), dtype=np.int32), texts), name, options, context)
    found = numerals(draft)
    units, limits = [""] * len(texts), np.zeros(len(texts), bool)
    for index, numeral in found.items():
        units[index], limits[index] = numeral.unit, bool(numeral.limit)
    values = read_numbers(draft, {i: n._replace(unit="", flag="") for i, n in found.items()})
    return Measurements(values, units, limits, np.isnan(values) & ~draft.missing)
