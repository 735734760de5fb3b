"""Each threshold's measures, as in Table 2 of Giacobbe et al., and what a result does to a risk."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Floats
from graftwise.analyses.base import Analysis, Context, Output
from graftwise.models.cards import CardModel
from graftwise.prepare.roundest import roundest
from graftwise.privacy import spaced
from graftwise.validation.totals import CardTotals


class Options(Record):
    """Sensitivity, specificity, true skill, predictive values and likelihood ratios of every model
    at a range of thresholds, with Fagan's nomogram. It runs only on request.
    """

    at: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(
        tuple(k / 20 for k in range(11)), min_length=1, max_length=101
    )
    """The risks to use as thresholds."""


class ThresholdLine(Record):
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
    held_out: dict[str, list[ThresholdLine]]  # by model
    apparent: list[ThresholdLine]  # the delivered model on the rows that fitted it
    shift: Shift


def analyse(context: Context, options: Options) -> Output[Result]:
    sample, resampled = context.cohort.sample, context.resampled
    delivered, weight = context.delivered, sample.weights()
    y = np.broadcast_to(sample.y, resampled.weight.shape)
    held_out = {}
    for key in context.models:
        risk = resampled.held_out[key].risk
        scored = ~np.isnan(risk)
        held_out[key] = _lines(y[scored], risk[scored], resampled.weight[scored], options.at)
    own = context.fits[delivered].model.predict_proba(sample.frame)[:, 1]
    at, before = context.performance[delivered].at_threshold, np.average(sample.y, weights=weight)
    positive, negative = (
        None if ratio is None else stats.post_test_probability(before, ratio)
        for ratio in (at.lr_positive.estimate, at.lr_negative.estimate)
    )
    exact = _lines(sample.y, own, weight, options.at)
    table = pd.DataFrame(line.model_dump() for line in exact)
    result = Result(
        held_out=held_out,
        apparent=_lines(sample.y, own, weight, _shareable(options.at, own, context)),
        shift=Shift(before=before, positive=positive, negative=negative),
    )
    return Output(result, {"thresholds-apparent": table})


def _shareable(asked: Sequence[float], risk: Floats, context: Context) -> list[float]:
    """Anyone with the model can place a patient between two thresholds, so those are a cell."""
    sample, fitted = context.cohort.sample, context.fits[context.delivered]
    if isinstance(fitted.model, CardModel):
        card = fitted.model.shifted_card_
        # Its thresholds must lie between the lines of "Risk by total", and not within one.
        bands = context.total_bands(CardTotals.of(card, sample))
        gaps = [card.risk(np.array([a.last, b.first])).tolist() for a, b in pairwise(bands)]
        asked = [t for t in asked if t == 0] + [
            next((t for t in asked if low < t <= high), None) or roundest(low, high, high)
            for low, high in gaps
            if low < min(high, max(asked))
        ]
    divisible = sample.disclosure.divisible
    return spaced(asked, lambda low, high: divisible((risk >= low) & (risk < high)))


def _lines(y: Floats, risk: Floats, weight: Floats, at: Sequence[float]) -> list[ThresholdLine]:
    table = stats.threshold_table(y, risk, at, weight) if at else []
    return [
        ThresholdLine(threshold=t, **{k: finite(v) for k, v in asdict(row).items()})
        for t, row in zip(at, table, strict=True)
    ]


ANALYSIS = Analysis("Table of thresholds", analyse, Options, Result, case_control=True)
