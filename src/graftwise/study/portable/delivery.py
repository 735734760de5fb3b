"""A fitted estimator as a model file that can be sent on."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import CellWarning, InputError
from graftwise.prepare.variables import Variable, encode
from graftwise.study.formulas import parse
from graftwise.study.intake.cohort import Cohort
from graftwise.study.intake.measures import recognise
from graftwise.study.portable.columns import Column, Unit
from graftwise.study.portable.features import FeatureParameters
from graftwise.study.portable.kinds import check_deliverable, parameters_of
from graftwise.study.portable.model_file import Model, Validated
from graftwise.study.portable.recording import case_mix, origin
from graftwise.study.results import Findings
from graftwise.validation.engine import Fitted

FAR = 4  # without a stated plausible range, this many training ranges beyond it is too far
TRIED_ROWS = 200


def rounded_range(low: float, high: float) -> tuple[float, float]:
    """Limits rounded outwards, so that neither is one patient's value."""
    return _outwards(low, high - low, math.floor), _outwards(high, high - low, math.ceil)


def _outwards(value: float, span: float, direction: Callable[[float], int]) -> float:
    if value == 0:
        return 0.0
    own = math.floor(math.log10(abs(value)))
    digit, exponent = 5, (math.floor(math.log10(span)) if span else own) - 1
    if own <= exponent:  # a small end of a wide range keeps one digit of its own
        digit, exponent = 1, own
    return float(f"{direction(round(value / (digit * 10.0**exponent), 9)) * digit}e{exponent}")


def deliver(fitted: Fitted, cohort: Cohort, findings: Findings, key: str) -> Model:
    check_deliverable(key, fitted.model)
    parameters = parameters_of(fitted.model)
    if isinstance(parameters, FeatureParameters):
        names = {feature.column for feature in parameters.features}
        variables = [v for v in fitted.model.design_.variables if v.name in names]
    else:
        variables = [item.variable for item in fitted.model.card_.items]
    columns = [describe(variable, cohort) for variable in variables]
    mix = case_mix(cohort, columns, encode(variables, cohort.sample.frame, training=True))
    model = Model(
        **findings.model_dump(include={"graftwise", "title", "simulated", "use"}),
        key=key,
        columns=columns,
        parameters=parameters,
        threshold=fitted.threshold,
        performance=validated(findings, key),
        origin=origin(cohort, columns, mix),
    )
    _check_faithful(model, fitted.model, cohort.sample.frame[:TRIED_ROWS], key)
    return model


def _check_faithful(model: Model, estimator: Any, frame: pd.DataFrame, key: str) -> None:
    """What is saved must be what was validated, whatever a subclass has overridden."""
    with warnings.catch_warnings(action="ignore", category=CellWarning):
        values = encode([column.variable() for column in model.columns], frame)
        theirs = estimator.predict_proba(frame)[:, 1]
    scored = np.array([model.parameters.scores_blank(c.name) for c in model.columns], bool)
    ours = model.parameters.risks(model.columns, values, np.isnan(values) & ~scored).filled
    if not np.allclose(ours, theirs, rtol=0, atol=1e-5):
        raise InputError(f'A model file would not give the risks of "{key}". Deliver another.')


def validated(findings: Findings, key: str) -> Validated:
    own, design = findings.models[key], findings.design
    times = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    return Validated(
        method=f"{design.folds}-fold cross-validation of the whole procedure{times}",
        signal=(own.auc.low or 0.0) > 0.5,
        **findings.model_dump(include={"rows", "events", "warnings"}),
        **own.model_dump(include={"auc", "brier", "in_the_large", "slope"}),
        **own.at_threshold.model_dump(include={"sensitivity", "specificity"}),
    )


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
        missing=(*own.missing, *(w for w in settings.data.missing if w not in own.levels)),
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
    low, high = plausible or (measure.possible if measure else (-np.inf, np.inf))
    values = values[(values >= low) & (values <= high)]
    seen = rounded_range(values.min(), values.max())
    seen = max(seen[0], low), min(seen[1], high)
    if not plausible and not (measure and measure.unit):
        far = _far_from(*seen)
        low, high = max(far[0], low), min(far[1], high)
    found: dict[str, Any] = {
        "seen": seen,
        "plausible": (low, high),
        "usual": rounded_range(*np.quantile(values, [0.05, 0.95])),
    }
    if measure and measure.unit:
        factors = {u: measure.analyte.factor(measure.unit, u) for u in measure.analyte.units}
        found["other_units"] = [Unit(name=u, factor=f) for u, f in factors.items() if f != 1]
    return found | {"analyte": measure and measure.analyte.key}


def _far_from(low: float, high: float) -> tuple[float, float]:
    reach = FAR * (high - low or abs(high) or 1.0)
    return rounded_range(max(low - reach, 0.0) if low >= 0 else low - reach, high + reach)
