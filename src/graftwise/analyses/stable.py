"""How stable selection reached its equation, with the figures that Wakiya et al. would report. It
runs unasked if the study fits the model `stable`.
"""

from dataclasses import astuple
from typing import TYPE_CHECKING, Literal

import numpy as np

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped
from graftwise.analyses.common.ratios import Imputation
from graftwise.analyses.common.steps import natural_step
from graftwise.analyses.stable_ratios import equation_terms
from graftwise.intake.cohort import Cohort
from graftwise.stats import Estimate, influence
from graftwise.stats.performance import StoredEstimate
from graftwise.stats.regression_terms import Term

if TYPE_CHECKING:
    from graftwise.models.stable import StableLogistic
    from graftwise.models.stable.selection import SplitTrial

MOST_LISTED = 100  # features, beside those that were selected


class Spread(Record):
    """A figure from each split that has it."""

    mean: float
    sd: float | None
    values: list[float]


class EliminationStep(Record):
    """Means over the splits, with `size` features left."""

    size: int
    validation: float
    test: float | None
    example_validation: float
    example_test: float | None
    example_drops: str | None  # the feature that the example split loses next


class Candidate(Record):
    label: str
    occurrence: float
    weight: float | None  # per standard deviation, over the splits that kept it
    selected: bool
    required: bool
    contrary: bool = False  # stable, but left out for going against its declared direction


class StableTerm(Record):
    """A feature of the equation. A flag is 1 or 0, and a "grade" is a level's position from 0."""

    column: str
    label: str
    kind: Literal["number", "grade", "flag"]
    unit: str | None
    levels: list[str]  # of a grade
    limits: tuple[float, float]  # a value beyond them counts as the limit
    coefficient: float  # per unit, in the equation that predicts
    sd: float
    # The odds ratios before shrinkage, as the paper would report them.
    per_sd: StoredEstimate
    per_unit: StoredEstimate
    step: float | None = None  # a natural one, in `unit`; 1 for a grade or flag. Not in format 1
    per_step: StoredEstimate | None = None


class Result(Record):
    splits: int  # those large enough to score
    test_share: float
    folds: int
    C: float
    min_occurrence: float
    min_weight: float
    features: int
    screened: list[str]  # factors too rare to take part
    sampled_rows: int | None  # in a split, if that is fewer than the table has
    validation: Spread  # the best step's AUC, on the folds that chose it
    test: Spread | None
    size: Spread
    apparent: float
    path: list[EliminationStep]
    example_size: int  # at the best step of the split with the median validation AUC
    candidates: list[Candidate]  # the most often kept first
    intercept: float
    shrinkage: float | None = None  # the factor on the fitted coefficients, if they were shrunk
    unshrunk_intercept: float | None = None
    terms: list[StableTerm]
    imputation: Imputation | None = None  # behind the odds ratios, if their variables have blanks


def wanted(context: Context) -> bool:
    return "stable" in context.models


def analyse(context: Context, options: NoOptions) -> Result:
    if not wanted(context):
        raise Skipped('The study does not fit that model. Add "stable" to run under [models].')
    model, cohort = context.fits["stable"].model, context.cohort
    selection, sample = model.selection_, cohort.sample
    if not (trials := selection.trials):
        raise Skipped(
            "No variable was left after screening, or no split had enough patients with and "
            "without the event. Lower min_prevalence or folds under [models.stable]."
        )
    labels = [_label(model, j, cohort) for j in np.flatnonzero(model.candidates_).tolist()]
    best = np.array([(t.validation[t.best], t.test[t.best], len(t.kept)) for t in trials])
    example = trials[np.argsort(best[:, 0], kind="stable")[len(trials) // 2]]
    weight, rows = sample.weights(), round(np.mean([trial.rows for trial in trials]))
    seen = weight > 0
    risk = model.predict_proba(sample.frame)[seen, 1]
    means, is_shrunk = model.design_.centre / model.design_.spread, model.shrinkage_ < 1
    unshrunk = model.unshrunk_.intercept - model.unshrunk_.coefficients @ means
    ratios, imputation = equation_terms(model, cohort)
    return Result(
        **selection.plan.model_dump(exclude={"splits", "min_prevalence", "shrink", "effort"}),
        splits=len(trials),
        features=len(labels),
        screened=_screened(model, cohort),
        sampled_rows=rows if rows < seen.sum() else None,
        validation=_spread(best[:, 0]),
        test=None if np.isnan(best[:, 1]).all() else _spread(best[:, 1]),
        size=_spread(best[:, 2]),
        apparent=influence.auc(sample.y[seen], risk, weight[seen]).value,
        path=_path(trials, example, labels),
        example_size=len(example.kept),
        candidates=_candidates(model, labels),
        intercept=model.intercept_ - model.coefficients_ @ means,
        shrinkage=model.shrinkage_ if is_shrunk else None,
        unshrunk_intercept=unshrunk if is_shrunk else None,
        terms=[
            _term(model, j, ratios[j], cohort)
            for j in np.argsort(-np.abs(model.coefficients_), kind="stable")
            if model.coefficients_[j]
        ],
        imputation=imputation,
    )


def _label(model: "StableLogistic", place: int, cohort: Cohort) -> str:
    feature = model.design_.features[place]
    name = model.design_.variables[feature.variable].name
    return cohort.label(name) + feature.name.removeprefix(name)


def _screened(model: "StableLogistic", cohort: Cohort) -> list[str]:
    levels = {v.name: v.labels for v in model.design_.variables}
    return [
        cohort.label(column) + ("" if level is None else f" = {levels[column][level]}")
        for column, reason, level in model.screened_
        if reason == "rare"
    ]


def _spread(values: Floats) -> Spread:
    values = values[~np.isnan(values)]
    sd = values.std(ddof=1) if len(values) > 1 else None
    return Spread(mean=values.mean(), sd=sd, values=values.round(4).tolist())


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return round(float(known.mean()), 4) if len(known) else None


def _path(
    trials: "list[SplitTrial]", example: "SplitTrial", labels: list[str]
) -> list[EliminationStep]:
    validation, test = np.array([t.validation for t in trials]), np.array([t.test for t in trials])
    steps = len(example.validation)
    return [
        EliminationStep(
            size=len(example.features) - s,
            validation=_mean(validation[:, s]),
            test=_mean(test[:, s]),
            example_validation=_mean(example.validation[[s]]),
            example_test=_mean(example.test[[s]]),
            example_drops=labels[example.features[s]] if s < steps - 1 else None,
        )
        for s in range(steps)
    ]


def _candidates(model: "StableLogistic", labels: list[str]) -> list[Candidate]:
    selection = model.selection_
    (occurrence, weight), chosen = selection.tally(), selection.chosen()
    used = model.used_[model.candidates_]
    return [
        Candidate(
            label=labels[j],
            occurrence=occurrence[j],
            weight=weight[j] if occurrence[j] else None,
            selected=bool(used[j]),
            contrary=bool(chosen[j] and not used[j]),
            required=bool(selection.held[j]),
        )
        for rank, j in enumerate(np.lexsort((-np.abs(weight), -occurrence)))
        if rank < MOST_LISTED or chosen[j]
    ]


def _term(model: "StableLogistic", place: int, fitted: Term, cohort: Cohort) -> StableTerm:
    design, feature = model.design_, model.design_.features[place]
    variable, sd = design.variables[feature.variable], design.spread[place]
    kind = "flag" if feature.kind != "number" else "grade" if variable.levels else "number"
    step, stated = 1.0, cohort.rows.settings.column(variable.name).per
    if kind == "number":  # it enters the equation as it is, and so has no ratio per doubling
        step = stated if isinstance(stated, float) else natural_step(cohort, variable.name)

    def per(amount: float) -> Estimate:
        with np.errstate(over="ignore"):
            return Estimate(*np.power(astuple(fitted.ratio), amount / sd).tolist())

    return StableTerm(
        column=variable.name,
        label=_label(model, place, cohort),
        kind=kind,
        unit=cohort.unit(variable.name) if kind == "number" else None,
        levels=list(variable.levels) if kind == "grade" else [],
        limits=(design.low[place], design.high[place]),
        coefficient=model.coefficients_[place] / sd,
        sd=sd,
        per_sd=fitted.ratio,
        per_unit=per(1),
        step=step,
        per_step=per(step),
    )


ANALYSIS = Analysis("Stable selection", analyse, NoOptions, Result, wanted, case_control=True)
