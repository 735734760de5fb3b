"""How far ahead the models can see, as in the review by Briceño, Calleja and Hervás.

The end points are the targets of one outcome, on the study's own splits, so the score is one card
for them all. A study with those horizons has such held-out risks already. Any other, such as one
of a yes or a no with a `[follow_up]` beside it, gets them from one more round of folds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Annotated

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Ints
from graftwise._words import time_words
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.errors import InputError
from graftwise.formulas import holds
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_options import model_options
from graftwise.intake.outcome import FEWEST_AT_RISK, check_horizon, read_times
from graftwise.models.catalogue import make_model
from graftwise.models.joint import GradeModel
from graftwise.outcomes.kinds import DAYS_IN, TimeToEvent
from graftwise.privacy import FEWEST, spaced
from graftwise.settings.models import ModelKeys
from graftwise.splits import Split
from graftwise.stats.ties import tied
from graftwise.validation import across
from graftwise.validation.engine import Resampled, resample
from graftwise.validation.sample import Sample
from graftwise.validation.subsets import Part, judge, trainable, without_outcomes
from graftwise.validation.summary import held_out_risks


class Options(Record):
    """The models' performance at other horizons. It runs only on request, and needs an outcome with
    a time, or a `[follow_up]`. The card that it fits for these horizons is not delivered: for that,
    give the outcome several horizons.
    """

    horizons: tuple[Annotated[float, Field(gt=0)], ...] = Field((), max_length=12)
    """The times at which to judge, in the follow-up's unit. By default they are the study's own if
    it has several, and otherwise 3 months and 1, 2 and 5 years. A horizon with too few events or
    patients at risk is listed as not judged.
    """
    models: ModelKeys = ()
    """The models to judge, among those that the study runs. By default they are the delivered one,
    `score` and `logistic`. Scores to beat are always included.
    """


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
    studied = settings.outcome.horizons
    horizons = sorted(set(options.horizons or (studied if len(studied) > 1 else _usual(unit))))
    known, disclosure = np.flatnonzero(~np.isnan(time)), cohort.sample.disclosure

    def at(*wanted: float) -> Sample:
        outcome = TimeToEvent(reduce(tied, horizons, time), status, wanted)
        return replace(cohort.sample, outcome=outcome).subset(known)

    splits = [
        Split(np.flatnonzero(np.isin(known, train)), np.flatnonzero(np.isin(known, test)))
        for train, test, repeat in context.resampled.splits
        if repeat == 0
    ]
    faults = {h: "" if h in studied else _fault(at(h), splits, unit) for h in horizons}
    refused = [f"Not judged at {time_words(h, unit)}. {why}" for h, why in faults.items() if why]
    if not (judged := tuple(horizon for horizon, why in faults.items() if not why)):
        return Result(label=label, end_points=[], refused=refused)
    usual = options.models or (context.delivered, "score", "logistic")
    keys = [key for key in dict.fromkeys(usual) if key in context.models]
    keys = [
        key for key in keys if not isinstance(context.models[key], GradeModel) or key == "score"
    ]
    if not keys:
        raise Skipped('None of its models can learn a time. Add "score" to run under [models].')
    found, rungs = context.resampled, studied
    if not set(judged) <= set(studied):
        found, rungs = _resampled(context, keys, at(*judged), splits, known), judged

    def many(start: float, end: float) -> bool:
        return not disclosure.few((status == 1) & (time > start) & (time <= end))

    # The events between two horizons are a cell, and so are those with no follow-up.
    shown = [h for h, own in zip(studied, across.counted(cohort.sample), strict=False) if own]
    counted = spaced(judged, many, shown) if disclosure.divisible(np.isnan(time)) else []
    end_points = []
    for horizon in judged:
        parts = _parts(context, found.at(rungs.index(horizon)), keys)
        if horizon not in counted:
            parts = [without_outcomes(part) for part in parts]
        if disclosure.few(np.isnan(time)):
            parts = [part.model_copy(update={"rows": None}) for part in parts]
        end_points.append(EndPoint(horizon=time_words(horizon, unit), models=parts))
    return Result(label=label, end_points=end_points, refused=refused)


def _usual(unit: str) -> list[float]:
    if unit not in DAYS_IN:
        raise Skipped(f"The time is in {unit}. Set horizons = [...] under [analyses.end_points].")
    if unit == "days":
        return [90, 365, 730, 1826]
    return [round(years * DAYS_IN["years"] / DAYS_IN[unit], 2) for years in (0.25, 1, 2, 5)]


def _fault(sample: Sample, splits: Sequence[Split], unit: str) -> str:
    """Why this horizon cannot be judged, if it cannot."""
    try:
        check_horizon(sample.target, sample.patients, unit)
    except InputError:  # its message gives one patient's follow-up time
        return (
            f"Fewer than {FEWEST_AT_RISK} patients were still at risk then, to stand in for the "
            "censored."
        )
    everyone = np.arange(len(sample.y))
    if trainable(sample, everyone) and _can_learn(sample, splits, everyone):
        return ""
    return "Too few patients had the event by then, or too few were spared it."


def _can_learn(sample: Sample, splits: Sequence[Split], rows: Ints) -> bool:
    """Whether each training set has enough among these rows, on both sides of every target."""
    trains = [np.intersect1d(split.train, rows) for split in splits]
    return all(min(own.sides(train)) >= FEWEST for own in sample.by_target() for train in trains)


def _resampled(
    context: Context, keys: Sequence[str], sample: Sample, splits: Sequence[Split], known: Ints
) -> Resampled:
    settings, options = context.settings, model_options(context.cohort)
    models = {k: make_model(k, options, settings.models.options(k), "horizons") for k in keys}
    step, seed, workers = "Validating at other end points", settings.seed, context.workers
    found = resample(models, sample, splits, seed=seed, workers=workers, step=step)
    scores = context.cohort.existing.iloc[known]
    usable = [k for k in scores if _can_learn(sample, splits, np.flatnonzero(scores[k].notna()))]
    return found.with_scores(scores[usable])


def _parts(context: Context, found: Resampled, keys: Sequence[str]) -> list[Part]:
    """The models, and then the scores to beat, at the target in focus."""
    everyone, parts = np.arange(len(found.sample.y)), []
    for key in (*keys, *(label for label in context.cohort.existing if label in found.risks)):
        label, factor = context.performance[key].label, held_out_risks(found, key).factor
        risk = found.held_out[key].risk
        parts.append(judge(label, found.sample, everyone, risk, widening=factor))
    return parts


ANALYSIS = Analysis("Other end points", analyse, Options, Result, check=check)
