"""What a model file says of each column: its levels, unit and ranges.

A model gives no single risk for a value outside its column's plausible range. The first of these
rules that applies sets the range.

| Column | Range |
| --- | --- |
| One with `plausible` in the study file | That range. |
| A known test | What a living patient can have, in the stated unit or else the likeliest. |
| A known scale or vital sign | Its scale, provided that nine in ten training values lie on it. |
| A stay, an amount lost or given, or a marker such as troponin | Up to 100 times the top. |
| An unknown grade | Whole numbers from 0 to twice the top, or five times if it has many values. |
| Any other | Four training ranges beyond each end, but not below 0 if no training value was. |

"The top" is that of the rounded training range, which leaves out the most extreme patients, so the
limits do not show how extreme anybody was.

An unknown grade has no unit, and only whole numbers from 0 or 1 to at most 10. If it starts at 0 or
is mostly 1, it may be a count, and goes up to 50 unless its name calls it a grade or a stage. Under
the last rule, a skewed column reaches further, up to 100 times the top. A percentage stops at 100,
unless its name or its values show that it need not. A column in which nearly everyone had one value
has no limit.
"""

import math
from typing import Any

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.scales import Scale, is_graded, is_open_ended, match_scale, stops_at_100
from graftwise.formulas import parse
from graftwise.intake.analytes import recognise
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.columns import Column, other_units
from graftwise.modelfile.possible import LONGEST_TAIL, MOST_GRADES, grade_ceiling
from graftwise.modelfile.shifts import SHARES, piles, sizes
from graftwise.prepare.variables import Variable
from graftwise.privacy import round_outwards
from graftwise.tables.levels import SEXES, YES_NO

ANY = (-np.inf, np.inf)
FAR = 4  # training ranges beyond the training range
MOST_COUNTED = 50  # of something of which no training patient had more than 10
FEWEST_GRADED = 30  # values, before all being whole shows that they must be


def describe(variable: Variable, cohort: Cohort, kind: str | None = None) -> Column:
    name, settings, records = variable.name, cohort.rows.settings, cohort.table.records
    kind = kind or ("category" if variable.levels else "number")
    formula, coded = settings.derived.get(name), records[name].coded
    return Column(
        name=name,
        label=cohort.label(name),
        type=kind,
        unit=cohort.unit(name),
        formula=formula,
        inputs=describe_inputs(formula, cohort) if formula else (),
        levels=variable.levels,
        codes=coded.among(variable.levels).codes if coded else (),
        ordered=variable.ordered,
        other=variable.other,
        missing=tuple(dict.fromkeys((*settings.missing_words(name), *records[name].missing_codes))),
        negative_as_zero=settings.column(name).negative_as_zero,
        **(_ranges(name, cohort) if kind == "number" else {}),
    )


def describe_inputs(formula: str, cohort: Cohort) -> list[Column]:
    records, inputs = cohort.table.records, []
    for source in parse(formula, "A formula", records).columns:
        own = records[source].type if records[source].type in ("number", "date") else "category"
        inputs.append(describe(_as_input(source, cohort), cohort, own))
    return inputs


def _as_input(name: str, cohort: Cohort) -> Variable:
    """Of a formula's input, only declared levels may be sent on, or a file's commoner labels."""
    own, coded = cohort.rows.settings.column(name), cohort.table.records[name].coded
    cells, disclosure = cohort.rows.frame[name], cohort.sample.disclosure
    if not (coded or own.levels) and cells.dtype == "category":
        # These tell nothing of anybody, and let a table that has 1 and 2 for them be noticed.
        pair = tuple(cells.cat.categories)
        return Variable(name, pair if pair in (YES_NO, SEXES) else ())
    if not coded or own.levels:
        return Variable(name, coded or own.levels, own.ordered is not False)
    common = tuple(level for level in coded if disclosure.enough((cells == level).to_numpy()))
    return Variable(name, common, ordered=bool(own.ordered), other=bool(common))


def _ranges(name: str, cohort: Cohort) -> dict[str, Any]:
    values: Floats = cohort.rows.frame[name].dropna().to_numpy()
    own = cohort.rows.settings.column(name)
    if not len(values):
        return {}
    measure, plausible = recognise(name, values, cohort.table.records[name], own), own.plausible
    label = cohort.label(name)
    scale = None if measure or own.analyte is False else known_scale(name, label, values)
    low, high = plausible or (measure.possible if measure else scale[:2] if scale else ANY)
    vouched = own.real_values or own.mixed_units is False
    if vouched and not plausible and (values.min() < low or values.max() > high):
        low, high, scale = *ANY, None  # the study knows better than the catalogue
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
        "usual": (usual := disclosure.range(possible, tail=0.05)),
        "piles": [code for code in piles(values, usual) if disclosure.enough(column == code)],
    }
    if centiles := disclosure.quantiles(sizes(possible), SHARES):
        found["sizes"] = [float(f"{centile:.2g}") for centile in centiles]
    if measure and measure.unit:
        found["other_units"] = other_units(measure.analyte, measure.unit)
    return found | {"analyte": measure and measure.analyte.key}


def known_scale(name: str, label: str, values: Floats) -> Scale | None:
    """The score or vital sign that a column is, by its name and the bulk of its values."""
    low, high = np.quantile(values, [0.05, 0.95])
    scale = match_scale(name, label, (low, high))
    return scale and scale._replace(whole=scale.whole and bool(np.mean(values % 1 == 0) > 0.98))


def from_training(
    name: str, label: str, unit: str | None, values: Floats, seen: tuple[float, float]
) -> Scale:
    """The range past which a value is a slip, for a column that the catalogues do not know.

    The limits are worked out from `seen`, which leaves out the most extreme patients, and from
    the middle of the values. So they say nothing of how extreme anybody was.
    """
    low, high = seen
    if low == high:  # nearly everyone had one value, which says nothing of the rest
        return Scale(-math.inf, math.inf)
    open_ended = is_open_ended(name, label)
    graded = len(values) >= FEWEST_GRADED and not (unit or open_ended) and not (values % 1).any()
    if graded and values.min() in (0, 1) and high > 1 and values.max() <= MOST_GRADES:
        # It may count something, and so have a long tail, if it starts at 0 or is mostly 1.
        counts = (low == 0 or np.mean(values == 1) > 0.5) and not is_graded(name, label)
        return Scale(0, MOST_COUNTED if counts else grade_ceiling(low, math.ceil(high)), whole=True)
    reach = FAR * (high - low)
    least, most = low - reach, high + reach
    if low >= 0:
        # A few small negative values show a quantity that has a sign. Far ones are codes.
        least = least if ((values < 0) & (values > low - high)).any() else max(least, 0.0)
        middle, upper = np.quantile(values, [0.5, 0.9])
        tail = max((upper / middle) ** 2.5, (high / middle) ** 2) if middle > 0 else LONGEST_TAIL
        most = max(most, high * (LONGEST_TAIL if open_ended else min(tail, LONGEST_TAIL)))
    least, most = round_outwards(least, most)
    if (
        low >= 0
        and high <= 100
        and np.mean(values > 100) < 0.01
        and stops_at_100(name, label, unit)
    ):
        most = min(most, 100.0)
    return Scale(least, most)
