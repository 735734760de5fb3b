"""Judging risks at a horizon, when some patients were censored before it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.stats._checks import (
    group_codes,
    numbers,
    probabilities,
    to_horizon,
)
from graftwise.stats._life_table import LifeTable
from graftwise.stats.censoring import Censoring, Covariates
from graftwise.stats.decision import NetBenefit
from graftwise.stats.influence import Linearised, log, mean
from graftwise.stats.intervals import Estimate, log_wald, wald
from graftwise.stats.odds import CLIP
from graftwise.stats.regression_terms import Predictors, named_columns


def censoring_weights(
    time: ArrayLike,
    status: ArrayLike,
    horizon: float,
    learn_from: ArrayLike | None = None,
    *,
    predictors: Predictors | None = None,
    groups: ArrayLike | None = None,
) -> Floats:
    """Weights by which patients whose outcome is known stand in for those censored earlier.

    Pass them as `sample_weight` to any measure, with the outcome `(status == 1) & (time <=
    horizon)`. A patient with an earlier competing event is a non-event. Learned on all the rows and
    without predictors, they give an event rate equal to the cumulative incidence.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        horizon: The time by which events are counted.
        learn_from: The positions of the rows on which the chance of remaining uncensored is
            estimated, by default all. If it reaches 0 there, its last positive value is used.
        predictors: Numeric columns, which may have blanks. Censoring then depends on those that the
            evidence supports. Without them, the weights are Kaplan-Meier's.
        groups: Each row's patient, where a patient can have several rows.

    Returns:
        A weight for each row. It is 0 for a row that was censored before the horizon, and otherwise
        1 over the chance of being still followed at its event or at the horizon.

    Examples:
        >>> censoring_weights([1, 2, 3, 9], [1, 0, 1, 0], horizon=5).round(2).tolist()
        [1.0, 0.0, 1.5, 1.5]
    """
    times, ended, end = to_horizon(time, status, horizon)
    rows = np.arange(len(times)) if learn_from is None else _positions(learn_from, len(times))
    codes = group_codes(groups, np.ones(len(times), dtype=bool))
    censoring = Censoring(times, ended, rows, codes)
    if predictors is not None:
        named = {str(name): values for name, values in named_columns(predictors)}
        values = np.array([numbers(v, n, len(times), allow_nan=True) for n, v in named.items()])
        covariates = Covariates(
            tuple(named), values.reshape(-1, len(times)).T, np.zeros(len(named), bool)
        )
        censoring = censoring.given(covariates)
    return censoring.weights(end)


def net_benefit_at_horizon(
    time: ArrayLike,
    status: ArrayLike,
    risk: ArrayLike,
    horizon: float,
    thresholds: ArrayLike,
    *,
    groups: ArrayLike | None = None,
) -> NetBenefit:
    """Net benefit under censoring, from the cumulative incidence among those who would be treated.

    If their follow-up ends before the horizon, their last incidence is used.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        risk: The predicted risks, from 0 to 1.
        horizon: The time by which events are counted.
        thresholds: The risks from which a patient would be treated.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> net_benefit_at_horizon([1, 2, 9], [1, 0, 0], [0.9, 0.1, 0.2], 5, [0.5]).model.round(2)
        array([0.33])
    """
    times, ended, end = to_horizon(time, status, horizon)
    n = len(times)
    p, cuts = probabilities(risk, "risk", n), probabilities(thresholds, "thresholds").copy()
    codes = group_codes(groups, np.ones(n, dtype=bool))
    everyone = LifeTable(times, ended).incidence_at(end).value
    odds = cuts / np.maximum(1 - cuts, CLIP)
    table = np.zeros((3, len(cuts)))
    for column, cut in enumerate(cuts):
        if not (positive := p >= cut).any():
            continue
        part, scale = positive.mean(), 1 + odds[column]
        incidence = LifeTable(times[positive], ended[positive]).incidence_at(end)
        gain = incidence.value - (1 - incidence.value) * odds[column]
        influence = gain * (positive - part) / n
        influence[positive] += part * scale * incidence.influence
        benefit = wald(part * gain, Linearised(part * gain, influence).variance(codes), most=1)
        table[:, column] = benefit.estimate, benefit.low, benefit.high
    return NetBenefit(cuts, table[0], table[1], table[2], everyone - (1 - everyone) * odds)


def observed_expected_at_horizon(
    time: ArrayLike,
    status: ArrayLike,
    risk: ArrayLike,
    horizon: float,
    *,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The cumulative incidence at a horizon over the mean risk of all rows, censored or not.

    With censoring weights, `calibration` divides by the weighted mean risk of the uncensored rows
    instead.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        risk: The predicted risks, from 0 to 1.
        horizon: The time by which events are counted.
        groups: Each row's patient, where a patient can have several rows.
    """
    times, ended, end = to_horizon(time, status, horizon)
    n = len(times)
    observed = LifeTable(times, ended).incidence_at(end)
    expected = mean(probabilities(risk, "risk", n), np.ones(n))
    ratio = observed.value / expected.value if expected.value else math.nan
    codes = group_codes(groups, np.ones(n, dtype=bool))
    return log_wald(ratio, (log(observed) - log(expected)).variance(codes))


def _positions(learn_from: ArrayLike, rows: int) -> Ints:
    positions = np.asarray(learn_from)
    if (
        positions.ndim != 1
        or not positions.size
        or positions.dtype.kind not in "iu"
        or not 0 <= positions.min() <= positions.max() < rows
    ):
        raise InputError(
            f"learn_from must list positions from 0 to {rows - 1}.",
            "Give at least one whole number; turn a mask into positions with numpy.flatnonzero.",
        )
    return positions
