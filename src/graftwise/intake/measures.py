"""What clinical knowledge says about a numeric column: its unit, and values that cannot be."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise import clinical
from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.clinical import Analyte
from graftwise.errors import InputError
from graftwise.settings.study import ColumnSettings
from graftwise.tables import ColumnRecord


@dataclass(frozen=True)
class Measure:
    """A column that is a known analyte. `unit` is None unless the study or the file states it."""

    analyte: Analyte
    unit: str | None
    likely: list[str]  # the units that its values fit
    possible: tuple[float, float]  # in its unit, or else in the likeliest that holds its values
    belied: str | None = None  # a unit that the file states, and that its values do not fit


def recognise(
    name: str, values: Floats, record: ColumnRecord, own: ColumnSettings
) -> Measure | None:
    if own.analyte is False or len(np.unique(known := values[~np.isnan(values)])) < 3:
        return None
    analyte = (
        clinical.analyte(own.analyte)
        if own.analyte
        else clinical.match_analyte(name, own.label or record.label)
    )
    if analyte is None:
        return None
    stated = own.unit or record.unit or clinical.unit_in_name(name, analyte)
    unit, likely = stated and analyte.unit_named(stated), analyte.likely_units(known)
    if not likely or (stated and not unit):
        return None

    def outside(unit: str) -> float:
        low, high = analyte.possible(unit)
        return float(np.mean((known < low) | (known > high)))

    if unit and outside(unit) > 0.5:
        if own.unit and not analyte.mixed(known):
            raise InputError(
                f'"{name}" is given in {stated}, but most of its values are impossible for '
                f"{analyte.label.lower()} in that unit, and fit {likely[0]}. Correct its unit, or "
                "set analyte = false for it if it is something else."
            )
        return Measure(analyte, None, likely, (-np.inf, np.inf), belied=stated)
    bounding = unit or min((*likely, *analyte.units), key=lambda unit: max(outside(unit), 0.02))
    low, high = (float(f"{limit:.3g}") for limit in analyte.possible(bounding))
    return Measure(analyte, unit or None, likely, (low, high))


def doubt(values: Floats, measure: Measure, rows: Ints, impossible: bool = True) -> str | None:
    """A warning that can be sent on: it gives rows and counts, but no value."""
    if mixed := measure.analyte.mixed(values[~np.isnan(values)]):
        main, other, count = mixed
        return (
            f"It seems to mix units: {count} values look like {other}, and the rest like {main}. "
            "They are used as written. Convert them, and run again."
        )
    if measure.belied:
        return (
            f"The file gives it in {measure.belied}, but its values fit {measure.likely[0]}. "
            "Correct the file, or set its unit."
        )
    low, high = measure.possible
    if not impossible or not len(odd := rows[(values < low) | (values > high)]):
        return None
    return (
        f"It has {len(odd)} impossible value{'s' * (len(odd) > 1)} (first: row {odd.min()}). Such "
        f"values are used as written. Correct them, or set plausible = [{plain(low)}, "
        f"{plain(high)}] for this column to read them as blank."
    )


def within(column: pd.Series, limits: tuple[float, float]) -> tuple[pd.Series, int]:
    """The column with blanks for values outside a declared plausible range, and their count."""
    if column.dtype.kind != "f":
        raise InputError(f'"{column.name}" is not a number, so it takes no plausible range.')
    outside = (column < limits[0]) | (column > limits[1])
    if outside.sum() > column.count() / 2:
        raise InputError(
            f'Most values of "{column.name}" are outside its plausible range, {plain(limits[0])} '
            f"to {plain(limits[1])}. Give the range in the column's own unit."
        )
    return column.mask(outside), int(outside.sum())
