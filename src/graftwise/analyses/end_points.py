"""Several horizons in one study, as in the review by Briceño, Calleja and Hervás."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._words import plain
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.errors import InputError
from graftwise.formulas import holds
from graftwise.intake.cohort import Cohort
from graftwise.intake.outcome import FEWEST_AT_RISK, check_horizon, read_times
from graftwise.outcomes.kinds import DAYS_IN, TimeToEvent
from graftwise.privacy import spaced
from graftwise.settings.study import ModelKeys
from graftwise.splits import repeated_folds
from graftwise.stats.ties import tied
from graftwise.validation.sample import Sample
from graftwise.validation.subsets import Part, judge, trainable, without_outcomes
from graftwise.validation.summary import held_out_risks


class Options(Record):
    # In the study's own unit of time; by default 3 months and 1, 2 and 5 years.
    horizons: tuple[Annotated[float, Field(gt=0)], ...] = Field((), max_length=12)
    models: ModelKeys = ()  # by default the delivered one, the score and ridge, where they run


class EndPoint(Record):
    horizon: str
    models: list[Part]


class Result(Record):
    label: str
    end_points: list[EndPoint]
    refused: list[str]


def check(cohort: Cohort, options: Options) -> None:
    if idle := set(options.models) - set(cohort.rows.settings.models.keys):
        raise InputError(
            f'[analyses.end_points] names "{min(idle)}". Add it to run under [models].'
        )


def analyse(context: Context, options: Options) -> Result:
    cohort, settings = context.cohort, context.settings
    if follow_up := cohort.sample.follow_up:
        time, status, unit = follow_up.time, follow_up.status, settings.outcome.time_unit
        label = cohort.outcome.label
    elif own := settings.follow_up:
        event = cohort.rows.compute(holds, own.event, "The follow-up's event")
        time, status = read_times(cohort.rows, own.time, event, own.competing)
        unit, label = own.time_unit, own.label or own.event
    else:
        raise Skipped("The study has no follow-up. Give the outcome a time and a horizon.")
    if not options.horizons and unit not in DAYS_IN:
        raise Skipped(f"The time is in {unit}. Set horizons = [...] under [analyses.end_points].")
    usual = (
        (90, 365, 730, 1826)
        if unit == "days"
        else [y * 365.25 / DAYS_IN.get(unit, 1) for y in (0.25, 1, 2, 5)]
    )
    known, end_points, refused = np.flatnonzero(~np.isnan(time)), [], []
    horizons = options.horizons or np.round(usual, 2).tolist()
    disclosure, own_horizon = cohort.sample.disclosure, [follow_up.horizon] if follow_up else []

    def many(start: float, end: float) -> bool:
        return not disclosure.few((status == 1) & (time > start) & (time <= end))

    # The events between two horizons are a cell, and so are those with no follow-up.
    counted = spaced(horizons, many, own_horizon) if disclosure.divisible(np.isnan(time)) else []
    for horizon in horizons:
        # Each horizon has splits of its own, stratified by its own events.
        outcome = TimeToEvent(tied(time, horizon), status, (horizon,))
        words = f"{plain(horizon)} {unit}"
        sample = replace(cohort.sample, outcome=outcome).subset(known)
        try:
            _check_followed(sample, unit)
            parts = _validated(context, options, sample, known)
        except InputError as reason:
            refused.append(f"Not judged at {words}. {reason}")
            continue
        if horizon not in counted:
            parts = [without_outcomes(part) for part in parts]
        if disclosure.few(np.isnan(time)):
            parts = [part.model_copy(update={"rows": None}) for part in parts]
        end_points.append(EndPoint(horizon=words, models=parts))
    return Result(label=label, end_points=end_points, refused=refused)


def _check_followed(sample: Sample, unit: str) -> None:
    try:
        check_horizon(sample.target, sample.patients, unit)
    except InputError:  # its message gives one patient's follow-up time
        raise InputError(
            f"Fewer than {FEWEST_AT_RISK} patients were still at risk then, to stand in for the "
            "censored."
        ) from None


def _validated(context: Context, options: Options, sample: Sample, known: np.ndarray) -> list[Part]:
    settings, everyone = context.settings, np.arange(len(sample.y))
    if not trainable(sample, everyone):
        raise InputError("Too few patients had the event by then, or too few were spared it.")
    usual = (settings.models.deliver, "score", "logistic")
    models = {k: context.models[k] for k in options.models or usual if k in context.models}
    splits = repeated_folds(
        sample.strata, sample.patients, settings.validation.folds, 1, settings.seed
    )
    step = f"Validating at {plain(sample.follow_up.horizon if sample.follow_up else 0)}"
    found = context.resample(step, models, splits, sample)
    found = found.with_scores(context.cohort.existing.iloc[known])
    parts = []
    for key, own in found.held_out.items():
        label, factor = context.performance[key].label, held_out_risks(found, key).factor
        parts.append(judge(label, sample, everyone, own.risk, widening=factor))
    return parts


ANALYSIS = Analysis("Other end points", analyse, Options, Result, check=check)
