"""What clinical knowledge says about a numeric column: its unit, and values that cannot be."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise import clinical
from graftwise._types import Floats
from graftwise._words import plain
from graftwise.clinical import Analyte
from graftwise.errors import FileWords, InputError
from graftwise.intake.decisions import Decision, Kind, TableEvidence, column_setting
from graftwise.settings.columns import ColumnSettings
from graftwise.tables import ColumnRecord


@dataclass(frozen=True)
class AnalyteColumn:
    """A column that is a known analyte. `unit` is None unless the study or the file states it."""

    analyte: Analyte
    unit: str | None
    likely: list[str]  # the units that its values fit
    possible: tuple[float, float]  # in its unit, or else in the likeliest that holds its values
    belied: str | None = None  # a unit that the file states, and that its values do not fit

    def unit_decision(self, name: str) -> Decision:
        if self.unit:
            kind, evidence = Kind.STATED_UNIT, TableEvidence(self.unit)
        else:
            kind, evidence = Kind.LIKELY_UNIT, TableEvidence(self.likely[0], (*self.likely[1:],))
        return Decision(kind, name, evidence, column_setting(name, "unit"))


def named_analyte(name: str, record: ColumnRecord, own: ColumnSettings) -> Analyte | None:
    """The analyte that the study or the heading says it is, whatever its values."""
    if own.analyte:
        return clinical.analyte(own.analyte)
    return None if own.analyte is False else clinical.match_analyte(name, own.label or record.label)


def stated_unit(
    name: str, analyte: Analyte, record: ColumnRecord, own: ColumnSettings
) -> str | None:
    return own.unit or record.unit or clinical.unit_in_name(name, analyte)


def recognise(
    name: str, values: Floats, record: ColumnRecord, own: ColumnSettings
) -> AnalyteColumn | None:
    if own.analyte is False or len(np.unique(known := values[~np.isnan(values)])) < 3:
        return None
    if (analyte := named_analyte(name, record, own)) is None:
        return None
    stated = stated_unit(name, analyte, record, own)
    unit, likely = stated and analyte.unit_named(stated), analyte.likely_units(known)
    if not likely or (stated and not unit):
        return None
    outside = {other: analyte.impossible(known, other).mean() for other in analyte.units}
    # A file's unit is also belied if the bulk fits only another, and many values cannot be in it.
    misfit = unit and not own.unit and all(analyte.factor(unit, other) != 1 for other in likely)
    if unit and outside[unit] > (0.05 if misfit else 0.5):
        if own.unit and not analyte.mixed(known):
            raise InputError(
                f'"{name}" is given in {stated}, but most of its values are impossible for '
                f"{analyte.label.lower()} in that unit, and fit {likely[0]}.",
                FileWords(
                    "Correct its unit, or set analyte = false for it if it is something else.",
                    "Correct its unit, or say that it is something else.",
                ),
                column=name,
                setting=column_setting(name, "unit", likely[0]),
            )
        return AnalyteColumn(analyte, None, likely, (-np.inf, np.inf), belied=stated)
    bounding = unit or min((*likely, *analyte.units), key=lambda unit: max(outside[unit], 0.02))
    low, high = (float(f"{limit:.3g}") for limit in analyte.possible(bounding))
    return AnalyteColumn(analyte, unit or None, likely, (low, high))


def doubt(name: str, measure: AnalyteColumn) -> Decision | None:
    """What is odd about its unit. It gives no value, so it can be sent on."""
    if measure.belied:
        fitting = measure.likely[0]
        evidence = TableEvidence(fitting, (measure.belied,))
        return Decision(Kind.WRONG_UNIT, name, evidence, column_setting(name, "unit", fitting))
    return None


def within(column: pd.Series, limits: tuple[float, float]) -> tuple[pd.Series, int]:
    """The column with blanks for values outside a declared plausible range, and their count."""
    name = str(column.name)
    setting = column_setting(name, "plausible")
    if column.dtype.kind != "f":
        cause = f'"{name}" is not a number, so it takes no plausible range.'
        raise InputError(cause, column=name, setting=setting)
    outside = (column < limits[0]) | (column > limits[1])
    if outside.sum() > column.count() / 2:
        raise InputError(
            f'Most values of "{name}" are outside its plausible range, {plain(limits[0])} to '
            f"{plain(limits[1])}.",
            "Give the range in the column's own unit.",
            column=name,
            setting=setting,
        )
    return column.mask(outside), int(outside.sum())
