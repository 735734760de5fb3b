"""An update of a given model, cross-validated through the one engine."""

import math
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, Message, Setting, check_known
from graftwise.intake.outcome import check_events
from graftwise.modelfile.development import UpdateMethod
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.risks import ONE_RISK, Recalibration
from graftwise.models.existing import LEAST_SLOPE
from graftwise.splits import repeated_folds
from graftwise.stats import influence
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.refit import Refittable, Refitter, as_frame
from graftwise.study.results import UPDATED, Update
from graftwise.validation.engine import Resampled, fit_everyone, resample
from graftwise.validation.fitting import Corrected
from graftwise.validation.workers import Workers


class Recalibrator(BaseEstimator):
    """Fits an intercept, and any slope, to the column "risk". It never reverses a ranking."""

    def __init__(self, slope: bool) -> None:
        self.slope = slope

    def fit(self, X: pd.DataFrame, y: Floats, sample_weight: Floats) -> Self:
        risk = X["risk"].to_numpy()
        self.found_ = influence.slope(y, risk, sample_weight).value if self.slope else 1.0
        slope = 1.0 if math.isnan(self.found_) else max(self.found_, LEAST_SLOPE)
        # At the best slope, the best intercept is that of the joint fit.
        intercept = influence.in_the_large(y, Recalibration(slope=slope)(risk), sample_weight).value
        self.line_ = Recalibration(intercept=np.nan_to_num(intercept), slope=slope)
        self.training_risk_ = self.line_(risk)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        risk = self.line_(X["risk"].to_numpy())
        return np.column_stack([1 - risk, risk])


@dataclass(frozen=True)
class Updated:
    parameters: Parameters
    threshold: float
    summary: Update
    resampled: Resampled
    calls: Bools  # the rows that it calls positive


def check_update(model: Model, how: str) -> None:
    check_known("update", how, get_args(UpdateMethod), "update")
    if how == "intercept" and not model.gives_risk:
        raise InputError(
            "This table gives no risks, so it has no intercept to update.",
            Message("Use ", Setting(("update",), "slope"), "."),
        )
    if how == "refit" and not (isinstance(model.parameters, Refittable) and model.columns):
        what = {"trees": "trees have", "network": "a network has"}.get(model.kind, "this model has")
        raise InputError(
            f"A refit re-estimates a card's points or an equation's coefficients, and {what} none.",
            Message("Use ", Setting(("update",), "intercept"), " or slope, or build a new model."),
        )


def update(model: Model, how: UpdateMethod, table: ExternalTable, workers: Workers) -> Updated:
    cohort = table.cohort
    settings, sample = cohort.rows.settings, cohort.sample
    policy, seed, folds = settings.threshold, settings.seed, settings.validation.folds
    check_events(*sample.sides(), folds)
    estimator: Any
    if how == "refit" and isinstance(model.parameters, Refittable):
        estimator = Refitter(model.parameters, model.columns)
        sample = sample.with_frame(as_frame(table.values, table.unknown))
    else:
        estimator = Recalibrator(slope=how == "slope")
        sample = sample.with_frame(pd.DataFrame({"risk": table.risk}))
    fits = fit_everyone({UPDATED: estimator}, sample, policy, seed)
    final = fits[UPDATED][sample.focus]
    fit, prior = final.model, Recalibration()
    if isinstance(fit, Corrected):
        fit, prior = fit.model, Recalibration(intercept=fit.offset)
    if isinstance(fit, Refitter):
        parameters: Parameters = fit.parameters_.recalibrated(prior)
        summary = Update(how=how, intercept=None, slope=None, freedom=fit.width_)
    else:
        if not fit.found_ > 0:
            raise InputError(
                "No slope can be fitted: here the model's risks are all alike, go the wrong way, "
                "or split the outcomes perfectly.",
                Message(
                    "Run it without ",
                    Setting(("update",), words="an update"),
                    " to see its report.",
                ),
            )
        line = prior.after(fit.line_)
        parameters = model.parameters.recalibrated(line)
        summary = Update(how=how, **line.model_dump(), freedom=None)
    repeats = settings.validation.repeats_for(len(sample.y))
    splits = repeated_folds(sample.strata, sample.patients, folds, repeats, seed)
    resampled = resample(
        {UPDATED: estimator}, sample, splits, policy=policy, seed=seed, workers=workers
    )
    risk = parameters.risks(model.columns, table.values, table.unknown).filled
    calls = risk >= final.threshold - ONE_RISK
    return Updated(parameters, final.threshold, summary, resampled.with_final(fits), calls)
