"""A fitted estimator as a model file that can be sent on."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import CellWarning, InputError
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe
from graftwise.modelfile.columns import Column
from graftwise.modelfile.model import Model, Validated
from graftwise.modelfile.parameters import Parameters
from graftwise.models.base import RiskModel
from graftwise.prepare.variables import encode
from graftwise.stats.claims import foremost
from graftwise.study.development import case_mix, development
from graftwise.study.results import Findings
from graftwise.validation.fitting import Fitted

TRIED_ROWS = 200


def deliver(fitted: Fitted, cohort: Cohort, findings: Findings, key: str) -> Model:
    parameters, columns, values = _as_stored(fitted.model, cohort)
    mix = case_mix(cohort, columns, values)
    content = findings.model_dump(include={"graftwise", "title", "simulated", "use"}) | {
        "key": key,
        "columns": columns,
        "parameters": parameters,
        "threshold": fitted.threshold,
        "performance": validated(findings, key),
        "origin": development(cohort, columns, mix),
    }
    model = Model.checked(content, f'"{key}" cannot be saved')
    _check_faithful(model, fitted.model, cohort.sample.frame[:TRIED_ROWS], key)
    return model


def ranges(estimator: RiskModel, cohort: Cohort) -> tuple[Bools, tuple[Floats, Floats]]:
    """The rows that its model file could score in full, and the range of risks of the others."""
    parameters, columns, values = _as_stored(estimator, cohort)
    unknown = _unknown(parameters, columns, values)
    lacking, limits = unknown.sum(axis=1) > 0, np.zeros((2, len(values)))
    limits[:, lacking] = parameters.risks(columns, values[lacking], unknown[lacking])[1:3]
    return ~lacking, (limits[0], limits[1])


def _as_stored(estimator: RiskModel, cohort: Cohort) -> tuple[Parameters, list[Column], Floats]:
    """Its parameters, the columns that they read, and the cohort's encoded values of those."""
    columns = [describe(variable, cohort) for variable in estimator.inputs_]
    values = encode(estimator.inputs_, cohort.sample.frame, training=True)
    return estimator.stored_parameters(), columns, values


def _unknown(parameters: Parameters, columns: Sequence[Column], values: Floats) -> Bools:
    return np.isnan(values) & ~np.array([parameters.scores_blank(c.name) for c in columns], bool)


def _check_faithful(model: Model, estimator: RiskModel, frame: pd.DataFrame, key: str) -> None:
    """What is saved must be what was validated, whatever a subclass has overridden."""
    with warnings.catch_warnings(action="ignore", category=CellWarning):
        values = encode([column.variable() for column in model.columns], frame)
        theirs = estimator.predict_proba(frame)[:, 1]
    unknown = _unknown(model.parameters, model.columns, values)
    ours = model.parameters.risks(model.columns, values, unknown).filled
    if not np.allclose(ours, theirs, rtol=0, atol=1e-5):
        raise InputError(f'A model file would not give the risks of "{key}".', "Deliver another.")


def validated(findings: Findings, key: str) -> Validated:
    own = findings.models[key]
    rivals = findings.rivals() if key == findings.delivered else []
    # How to mend the study file is no concern of whoever uses the model.
    mends = findings.reversals.values()
    return Validated(
        method=findings.design.words(" of the whole procedure"),
        signal=own.signal,
        **findings.model_dump(include={"rows", "events", "patients", "patients_with_event"}),
        warnings=[line for line in findings.warnings if not any(mend in line for mend in mends)],
        outdone_by=foremost([rival for rival in rivals if rival.existing], own.auc.estimate or 0.0),
        **own.model_dump(include={"auc", "brier", "in_the_large", "slope", "ici", "blanks"}),
        **own.at_threshold.model_dump(
            include={"threshold", "sensitivity", "specificity", "ppv", "npv"}
        ),
    )
