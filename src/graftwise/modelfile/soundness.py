"""Limits that tell a damaged or mistyped model from any real one.

A model is checked when it is opened, and before it is saved. These faults are refused:

| Part | Fault |
| --- | --- |
| Any number | It is NaN or infinite, or is a weight, cut-point or limit beyond 1e25. |
| The whole | A threshold is outside 0 to 1, or every risk is within 1e-7 of 0 or of 1. |
| Columns | A range is reversed, a level repeats, a unit's factor is wrong, or an input is lost. |
| A card | Cut-points are out of order, the scale is over 30, or totals span over 5,000 points. |
| A card that was not typed in | Its scale or any of its points are negative. |
| Equations and networks | Weights do not match the features, or one moves a sum by over 10,000. |
| Several targets | Risks fall with time or rise with the grade, or the lines miss the main one. |
| Trees | A node has no parent or two, there is a cycle, or a leaf is impossible. |

A number that was changed to another reasonable number cannot be noticed.
"""

import numpy as np

from graftwise.modelfile.card import Card, LogisticMap
from graftwise.modelfile.columns import Column, require
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.parameters.features import FeatureParameters

NEVER = 1e-7  # a model that gives nobody a risk between this and its complement predicts nothing
# In log-odds. One overlapping patient in 100,000 can give an update a step of 23 for one point.
STEEPEST_POINT, STRONGEST_FITTED_ITEM = 30, 60


def check_sound(parameters: Parameters, columns: list[Column], typed: bool, updated: bool) -> None:
    """Raise `ValueError` for what no fitted, updated or published model does.

    Each kind of parameters checks that its own parts fit together. The limits here concern the
    whole, and are far wider than any real model needs.
    """
    require(all((c.type == "number") != bool(c.levels) for c in columns), "the columns' types")
    if isinstance(parameters, CardParameters):
        _check_card(parameters.card(columns), typed, updated)
        if parameters.scale is None:
            return
    elif not isinstance(parameters, FeatureParameters):
        return  # an equation's columns need have no limits
    blank = np.full((1, len(columns)), np.nan)
    with np.errstate(all="ignore"):
        anyone = parameters.risks(columns, blank, np.isnan(blank))
    low, high = np.sort([anyone.filled[0], anyone.low[0], anyone.high[0]])[[0, -1]]
    if not (low <= 1 - NEVER and high >= NEVER):
        raise ValueError("it gives every patient a risk of 0% or 100%. Check its intercept.")


def _check_card(card: Card, typed: bool, updated: bool) -> None:
    """A `typed` card comes from a publication, whose points may protect."""
    line = card.risk_map if isinstance(card.risk_map, LogisticMap) else None
    scale = line.scale if line else 0.0
    if abs(scale) > STEEPEST_POINT:
        raise ValueError(f"a scale of {scale:g} is impossible: it is the log-odds of one point.")
    if typed:
        return
    require(line, "the card's intercept and scale")
    if scale < 0:
        raise ValueError("the card's scale is negative, so that more points would mean less risk.")
    for item in card.items:
        least, most = min(item.choices), max(item.choices)
        sound = least - 1e-6 <= item.typical <= most + 1e-6 and least >= 0
        sound &= updated or scale * (most - least) <= STRONGEST_FITTED_ITEM
        require(sound, f'the points of "{item.variable.name}"')
