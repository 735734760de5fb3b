"""Each threshold's measures, as in Table 2 of Giacobbe et al., and what a result does to a risk."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._types import Floats
from graftwise.privacy import spaced
from graftwise.study import description
from graftwise.study.analyses.context import Context
from graftwise.study.rounding import finite


class Options(Record):
    at: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(
        tuple(k / 20 for k in range(11)), min_length=1, max_length=101
    )


class Line(Record):
    threshold: float
    true_skill: float | None
    sensitivity: float | None
    specificity: float | None
    ppv: float | None
    npv: float | None
    accuracy: float | None
    lr_positive: float | None
    lr_negative: float | None
    class_weighted_precision: float | None
    class_weighted_f1: float | None


class Shift(Record):
    """The risk before the test, and after each result at the chosen threshold."""

    before: float
    positive: float | None
    negative: float | None


class Result(Record):
    held_out: dict[str, list[Line]]  # by model
    apparent: list[Line]  # the delivered model on the rows that fitted it; a line may be hidden
    shift: Shift


def wanted(context: Context) -> bool:
    return False


def analyse(context: Context, options: Options) -> Result:
    sample, resampled = context.cohort.sample, context.resampled
    delivered, weight = context.settings.models.deliver, sample.weights()
    y = np.broadcast_to(sample.y, resampled.weight.shape)
    held_out = {}
    for key in context.models:
        risk = resampled.held_out[key].risk
        scored = ~np.isnan(risk)
        held_out[key] = _lines(y[scored], risk[scored], resampled.weight[scored], options)
    own = context.fits[delivered].model.predict_proba(sample.frame)[:, 1]
    at, before = context.performance[delivered].at_threshold, np.average(sample.y, weights=weight)
    positive, negative = (
        None if ratio is None else stats.post_test_probability(before, ratio)
        for ratio in (at.lr_positive.estimate, at.lr_negative.estimate)
    )
    return Result(
        held_out=held_out,
        apparent=_shareable(_lines(sample.y, own, weight, options), own, context),
        shift=Shift(before=before, positive=positive, negative=negative),
    )


def _shareable(lines: list[Line], risk: Floats, context: Context) -> list[Line]:
    """Anyone with the model can place a patient between two thresholds, so those are a cell."""
    sample, fitted = context.cohort.sample, context.fits[context.settings.models.deliver]
    context.private["thresholds-apparent"] = pd.DataFrame(line.model_dump() for line in lines)
    wanted = [line.threshold for line in lines]
    if card := description.card_of(fitted.model):  # nor may it divide a line of "Risk by total"
        scores = description.card_totals(card, sample)
        for band in description.bands_of_totals(card, *scores, sample, fitted.threshold):
            low, high = card.risk(np.array([band.first, band.last]))
            inside = risk[(risk >= low - 1e-9) & (risk <= high + 1e-9)]
            wanted = [t for t in wanted if not inside.min(initial=1) < t <= inside.max(initial=0)]
    kept = spaced(
        wanted, lambda low, high: sample.disclosure.divisible((risk >= low) & (risk < high))
    )
    blank = dict.fromkeys(Line.model_fields)
    return [
        line if line.threshold in kept else Line(**blank | {"threshold": line.threshold})
        for line in lines
    ]


def _lines(y: Floats, risk: Floats, weight: Floats, options: Options) -> list[Line]:
    table = stats.threshold_table(y, risk, options.at, weight)
    return [
        Line(threshold=t, **{k: finite(v) for k, v in asdict(row).items()})
        for t, row in zip(options.at, table, strict=True)
    ]
