"""Read the distinct texts of a long table, whose one column of values holds many quantities."""

from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.tables.cells import Cells
from graftwise.tables.draft import Context, Draft
from graftwise.tables.numeric import numerals, read_numbers
from graftwise.tables.settings import ColumnOptions


class Measurements(NamedTuple):
    """For each text: its number, the unit written after it, and what kind of cell it is."""

    values: Floats
    units: list[str]
    signs: (
        np.ndarray
    )  # <, <=, > or >= where the number is the limit of a bound, and otherwise empty
    unreadable: Bools


def read_measurements(
    texts: Any, name: str, options: ColumnOptions, context: Context
) -> Measurements:
    """As `read_column` reads numbers, but a cell's unit and sign are handed back as they are."""
    draft = Draft(Cells(np.arange(len(texts), dtype=np.int32), texts), name, options, context)
    found = numerals(draft)
    units, signs = [""] * len(texts), np.full(len(texts), "", "<U2")
    for index, numeral in found.items():
        units[index], signs[index] = numeral.unit, numeral.limit
    bare = {i: numeral._replace(unit="", flag="", limit="") for i, numeral in found.items()}
    values = read_numbers(draft, bare)
    return Measurements(values, units, signs, np.isnan(values) & ~draft.missing)
