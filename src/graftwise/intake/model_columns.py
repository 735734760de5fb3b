"""What a model file says of each column: its levels, unit and ranges."""

from typing import Any

import numpy as np

from graftwise._types import Floats
from graftwise.formulas import parse
from graftwise.intake.analytes import recognise
from graftwise.intake.cohort import Cohort
from graftwise.intake.plausible import from_training, known_scale
from graftwise.modelfile.columns import Column, other_units
from graftwise.prepare.variables import Variable

ANY = (-np.inf, np.inf)


def describe(variable: Variable, cohort: Cohort, kind: str | None = None) -> Column:
    name, settings = variable.name, cohort.rows.settings
    kind = kind or ("category" if variable.levels else "number")
    own = settings.column(name)
    return Column(
        name=name,
        label=cohort.label(name),
        type=kind,
        unit=cohort.unit(name),
        formula=(formula := settings.derived.get(name)),
        inputs=[
            _input(source, cohort) for source in parse(formula, name, cohort.table.records).columns
        ]
        if formula
        else (),
        levels=variable.levels,
        ordered=variable.ordered,
        other=variable.other,
        missing=settings.missing_words(name),
        negative_as_zero=own.negative_as_zero,
        **(_ranges(name, cohort) if kind == "number" else {}),
    )


def _input(name: str, cohort: Cohort) -> Column:
    """A column of which a formula makes a predictor. Only declared levels may be sent on."""
    kinds = {"number": "number", "date": "date"}
    levels = cohort.rows.settings.column(name).levels
    return describe(
        Variable(name, levels), cohort, kinds.get(cohort.table.records[name].type, "category")
    )


def _ranges(name: str, cohort: Cohort) -> dict[str, Any]:
    values: Floats = cohort.rows.frame[name].dropna().to_numpy()
    own = cohort.rows.settings.column(name)
    if not len(values):
        return {}
    measure, plausible = recognise(name, values, cohort.table.records[name], own), own.plausible
    label = cohort.label(name)
    scale = None if measure or own.analyte is False else known_scale(name, label, values)
    low, high = plausible or (measure.possible if measure else scale[:2] if scale else ANY)
    column, disclosure = cohort.rows.frame[name].to_numpy(), cohort.sample.disclosure
    possible = np.where((column >= low) & (column <= high), column, np.nan)
    if seen := disclosure.range(possible):
        seen = max(seen[0], low), min(seen[1], high)
    if seen and not plausible and not scale and (low, high) == ANY:
        scale = from_training(name, label, cohort.unit(name), values, seen)
        low, high = scale.low, scale.high
    found: dict[str, Any] = {
        "seen": seen,
        "plausible": (low, high) if np.isfinite([low, high]).all() else None,
        "whole": bool(scale and scale.whole),
        "usual": disclosure.range(possible, tail=0.05),
    }
    if measure and measure.unit:
        found["other_units"] = other_units(measure.analyte, measure.unit)
    return found | {"analyte": measure and measure.analyte.key}
