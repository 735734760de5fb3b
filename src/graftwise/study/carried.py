"""What a model file carries for a validation, beyond the model: scores to beat, and age and sex.

Each is stored as a `Column`, so that another table is read and checked for it as for a predictor.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from graftwise._types import Floats
from graftwise.analyses.subgroups import sex_and_age
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe, describe_inputs
from graftwise.modelfile.columns import Column
from graftwise.modelfile.development import CarriedScore
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.lines import RiskLines
from graftwise.modelfile.targets import TargetName
from graftwise.models.existing import LEAST_SLOPE, ExistingScore
from graftwise.prepare.variables import Variable, encode, learn_variable
from graftwise.validation.engine import fit_everyone
from graftwise.validation.fitting import event_risk
from graftwise.validation.sample import Sample


def curves(sample: Sample, score: Floats) -> list[tuple[float, float]]:
    """For each target, the intercept and slope of the logistic curve through a score."""
    frame = pd.DataFrame({"score": score})
    fits = fit_everyone({"score": ExistingScore("score")}, sample.with_frame(frame))
    middle, step = float(np.nanmean(score)), float(np.nanstd(score)) or 1.0
    two, found = pd.DataFrame({"score": [middle, middle + step]}), []
    for fit in fits["score"]:
        low, high = logit(event_risk(fit.model, two))
        slope = float(high - low) / step
        found.append((float(low) - slope * middle, slope))
    return found


def stored_curves(
    found: Sequence[tuple[float, float]], names: Sequence[TargetName]
) -> dict[str, Any]:
    """As a `CarriedScore` holds them. A model of one target has no `names`."""
    if not names:
        return {"curve": found[0], "lines": None}
    knots, own = zip(*sorted(zip((name.at for name in names), found, strict=True)), strict=True)
    intercepts, slopes = zip(*own, strict=True)
    return {
        "curve": found[0],
        "lines": RiskLines(knots=knots, intercepts=intercepts, slopes=slopes),
    }


def carried_scores(cohort: Cohort) -> dict[str, CarriedScore]:
    """Those that pointed the right way, and that their stored form gives again."""
    found, names = {}, cohort.targets if len(cohort.targets) > 1 else ()
    for label, text in cohort.rows.settings.beat.items():
        if label not in cohort.existing:
            continue
        values = cohort.existing[label].to_numpy(float)
        lines = curves(cohort.sample, values)
        try:
            column, reverse = _as_column(label, text, cohort)
            again = enter([column], cohort.table, {})[0].values[cohort.positions]
        except InputError:
            continue
        same = np.isclose(-again if reverse else again, values)[~np.isnan(again + values)]
        if same.size and same.all() and lines[0][1] * np.nanstd(values) > 2 * LEAST_SLOPE:
            fixed = stored_curves(lines, names)
            found[label] = CarriedScore(formula=text, column=column, reverse=reverse, **fixed)
    return found


def _as_column(label: str, text: str, cohort: Cohort) -> tuple[Column, bool]:
    formula, frame = parse(text, label, cohort.table.records), cohort.rows.frame
    steps = [node.operation for node in formula.tree.walk()]
    if steps in (["Column"], ["USub", "Column"]):
        name, cells = formula.columns[0], frame[formula.columns[0]]
        if cells.dtype == "category" and cells.cat.ordered:  # a class counts by its place
            levels, disclosure = tuple(cells.cat.categories), cohort.sample.disclosure
            declared = cohort.rows.settings.column(name).levels
            if not declared and any(disclosure.few((cells == own).to_numpy()) for own in levels):
                raise InputError(f'A level of "{name}" is too rare to be named.')
            return describe(Variable(name, levels), cohort), len(steps) > 1
    if (start := cohort.start) and start.label == label and frame[start.column].dtype.kind == "f":
        # A table that gives the card its score then gives the comparison too.
        return describe(Variable(start.column), cohort), steps == ["USub", "Column"]
    name, text = f"Score to beat: {label}", f"`{text}`" if text in frame else text
    inputs = describe_inputs(text, cohort)
    own = Column(
        name=name, label=name, type="number", whole=False, formula=f"1 * ({text})", inputs=inputs
    )
    return own, False


def described(cohort: Cohort, columns: Sequence[Column]) -> Iterator[tuple[Column, Floats]]:
    """Age and sex with their encoded values, where they are not among these `columns`."""
    frame, patients = cohort.sample.frame, cohort.sample.patients
    for name in sex_and_age(cohort):
        wanted = name in frame and name not in [column.name for column in columns]
        if wanted and (variable := learn_variable(name, frame[name], patients)):
            yield describe(variable, cohort), encode([variable], frame, training=True)[:, 0]
