"""A fitted estimator as a model file that can be sent on."""

import math
from collections.abc import Callable

import numpy as np

from graftwise._types import Floats
from graftwise.models.card import Card
from graftwise.prepare.variables import Variable
from graftwise.study.inputs import Column
from graftwise.study.intake import Cohort
from graftwise.study.model_file import CardItem, ScoreParameters
from graftwise.study.settings import Settings

FAR = 4  # without a stated plausible range, this many training ranges beyond it is too far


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


def score_parameters(card: Card) -> ScoreParameters:
    items = [
        CardItem(
            column=i.variable.name, cuts=i.cuts, points=i.points, blank=i.blank, typical=i.typical
        )
        for i in card.items
    ]
    return ScoreParameters(
        intercept=card.intercept, scale=card.scale, terms=card.terms, items=items
    )


def describe(variable: Variable, cohort: Cohort, settings: Settings) -> Column:
    own, record = settings.column(variable.name), cohort.table.records[variable.name]
    seen = plausible = None
    if not variable.levels:
        values: Floats = cohort.sample.frame[variable.name].to_numpy()
        seen = rounded_range(np.nanmin(values), np.nanmax(values))
        plausible = own.plausible or _far_from(*seen)
    return Column(
        name=variable.name,
        label=own.label or record.label or variable.name,
        type="category" if variable.levels else "number",
        unit=own.unit or record.unit,
        seen=seen,
        plausible=plausible,
        levels=variable.levels,
        ordered=variable.ordered,
        other=variable.other,
        missing=(*own.missing, *(w for w in settings.data.missing if w not in own.levels)),
        negative_as_zero=own.negative_as_zero,
    )


def _far_from(low: float, high: float) -> tuple[float, float]:
    reach = FAR * (high - low or abs(high) or 1.0)
    return rounded_range(max(low - reach, 0.0) if low >= 0 else low - reach, high + reach)
