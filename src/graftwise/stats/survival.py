"""Censored follow-up: curves, censoring weights and net benefit at a horizon.

`status` is 0 for censored, 1 for the event, and 2 or more for competing events. Where an event and
a censoring share a time, the event comes first. Times that differ only by rounding error are equal.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats, Ints
from graftwise.errors import InputError, check_known
from graftwise.stats._checks import (
    follow_up,
    group_codes,
    numbers,
    one_cause,
    probabilities,
    share,
    single,
)
from graftwise.stats._life_table import LifeTable
from graftwise.stats.censoring import Censoring, Covariates
from graftwise.stats.decision import NetBenefit
from graftwise.stats.influence import Linearised, log, mean
from graftwise.stats.intervals import Estimate, Z, log_wald, wald
from graftwise.stats.odds import CLIP
from graftwise.stats.regression_terms import Predictors, named_columns
from graftwise.stats.ties import tied, tolerance


@dataclass(frozen=True, eq=False)
class CurvePoints:
    """A curve's value, 95% limits and standard error at each `time`."""

    time: Floats
    estimate: Floats
    low: Floats
    high: Floats
    se: Floats


@dataclass(frozen=True, eq=False)
class Curve(CurvePoints):
    """A step function with a point at each distinct time, and the value `start` before the first.

    `at_risk` counts those followed to that time or beyond. `complete` says that all of the last
    patients had an event, so that the curve is known for ever after.
    """

    at_risk: Ints
    events: Ints
    start: float
    complete: bool

    def at(self, times: ArrayLike) -> CurvePoints:
        """The curve at `times`, counting events on the day. NaN beyond the end of follow-up."""
        when, gap = numbers(times, "times").copy(), tolerance(self.time)
        step = np.searchsorted(self.time, when + gap, side="right")
        known = (when - gap <= self.time[-1]) | self.complete

        def read(values: Floats, first: float) -> Floats:
            return np.where(known, np.append(first, values)[step], np.nan)

        estimate, low, high = (read(v, self.start) for v in (self.estimate, self.low, self.high))
        return CurvePoints(when, estimate, low, high, read(self.se, 0))

    def at_risk_at(self, times: ArrayLike) -> Ints:
        """How many were followed to each of `times` or beyond."""
        when = numbers(times, "times") - tolerance(self.time)
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, when)]


@dataclass(frozen=True, eq=False)
class KaplanMeier(Curve):
    """A survival curve. The `median` and its limits are NaN where they are not reached."""

    median: Estimate

    def quantile(self, part: float) -> Estimate:
        """The time by which this share have had the event. NaN where it is not reached."""
        level = 1 - share(part, "part")
        return Estimate(*(_fall(self.time, v, level) for v in (self.estimate, self.low, self.high)))


def kaplan_meier(
    time: ArrayLike, event: ArrayLike, *, interval: Literal["log-log", "log"] = "log-log"
) -> KaplanMeier:
    """The share still free of the event, with Greenwood's standard error.

    >>> curve = kaplan_meier([1, 2, 3, 4], [1, 1, 1, 1])
    >>> curve.at([0, 1]).estimate.tolist(), curve.median.estimate
    ([1.0, 0.75], 2.5)
    """
    check_known("interval", interval, ("log-log", "log"))
    table = LifeTable(*follow_up(time, event, competing=False))
    survival = table.survival
    se = survival * np.sqrt(np.cumsum(table.greenwood))
    low, high = _limits(survival, se, interval)
    median = Estimate(*(_fall(table.time, values, 0.5) for values in (survival, low, high)))
    complete = bool(survival[-1] == 0)
    return KaplanMeier(
        table.time, survival, low, high, se, table.at_risk, table.events, 1.0, complete, median
    )


def reverse_kaplan_meier(time: ArrayLike, status: ArrayLike) -> KaplanMeier:
    """The share who would still be followed, had no event ended their follow-up.

    Its `median` is the median follow-up (Schemper and Smith, 1996). The plain median of the times
    is shorter, and the more so the sicker the patients are.

    >>> reverse_kaplan_meier([1, 2, 3, 8, 9], [1, 1, 2, 0, 0]).median.estimate
    8.5
    """
    times, ended = follow_up(time, status)
    return kaplan_meier(times, ended == 0)


def restricted_mean(time: ArrayLike, event: ArrayLike, horizon: float) -> Estimate:
    """The mean time free of the event up to `horizon`: the area under the Kaplan-Meier curve.

    >>> restricted_mean([1, 3, 9, 9], [1, 1, 0, 0], horizon=5).estimate
    3.5
    """
    times, ended, end = _to_horizon(*follow_up(time, event, competing=False), horizon)
    table = LifeTable(times, ended)
    strips = table.survival * np.diff(np.minimum(table.time, end), append=end)
    remaining = np.cumsum(strips[::-1])[::-1]
    return wald(min(times.min(), end) + remaining[0], float(remaining**2 @ table.greenwood), 0, end)


def cumulative_incidence(time: ArrayLike, status: ArrayLike, cause: int = 1) -> Curve:
    """The share who have had `cause`, other events competing (Aalen-Johansen, log-log limits).

    >>> cumulative_incidence([1, 2, 3, 4], [2, 1, 0, 1]).at([2, 4]).estimate.tolist()
    [0.25, 0.75]
    """
    table = LifeTable(*one_cause(time, status, cause))
    se = np.sqrt(table.incidence_variance())
    low, high = _limits(table.incidence, se, "log-log")
    complete = bool(table.survival[-1] == 0)
    return Curve(
        table.time, table.incidence, low, high, se, table.at_risk, table.events, 0.0, complete
    )


def censoring_weights(
    time: ArrayLike,
    status: ArrayLike,
    horizon: float,
    learn_from: ArrayLike | None = None,
    *,
    predictors: Predictors | None = None,
    groups: ArrayLike | None = None,
) -> Floats:
    """Weights that let the rows with a known outcome at `horizon` stand for those censored earlier.

    >>> censoring_weights([1, 2, 3, 9], [1, 0, 1, 0], horizon=5).round(2).tolist()
    [1.0, 0.0, 1.5, 1.5]

    The outcome to go with them is `(status == 1) & (time <= horizon)`. The chance of remaining
    uncensored is estimated on the rows at the positions `learn_from`, and is held at its last
    positive value if it reaches 0 there. With `predictors`, which are numbers, it depends on those
    of them that the evidence supports. `groups` names each row's patient.
    """
    times, ended, end = _to_horizon(time, status, horizon)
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


def weighted_incidence(
    censoring: Censoring, times: Floats, cause: int = 1, survival: bool = False
) -> CurvePoints:
    """The share of `censoring.rows` who have had `cause`, weighted as at each of these horizons.

    With Kaplan-Meier's weights it is the Aalen-Johansen estimate. The limits take the weights as
    known, which makes them a little wide. With `survival`, it is the share who have not.
    """
    hit = censoring.status == cause
    found = [mean(1.0 * (hit & (censoring.time <= t)), censoring.own_weights(t)) for t in times]
    value = np.array([1 - own.value if survival else own.value for own in found]).clip(0, 1)
    se = np.sqrt([own.variance(censoring.patients) for own in found])
    return CurvePoints(times, value, *_limits(value, se, "log-log"), se)


def net_benefit_at_horizon(
    time: ArrayLike,
    status: ArrayLike,
    risk: ArrayLike,
    horizon: float,
    thresholds: ArrayLike,
    *,
    groups: ArrayLike | None = None,
) -> NetBenefit:
    """Net benefit, from the cumulative incidence at `horizon` among those with `risk >= threshold`.

    >>> net_benefit_at_horizon([1, 2, 9], [1, 0, 0], [0.9, 0.1, 0.2], 5, [0.5]).model.round(2)
    array([0.33])

    If follow-up of those rows ends before the horizon, their last incidence is used.
    """
    times, ended, end = _to_horizon(time, status, horizon)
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
    """The cumulative incidence at `horizon` over the mean risk of all rows, censored or not."""
    times, ended, end = _to_horizon(time, status, horizon)
    n = len(times)
    observed = LifeTable(times, ended).incidence_at(end)
    expected = mean(probabilities(risk, "risk", n), np.ones(n))
    ratio = observed.value / expected.value if expected.value else math.nan
    codes = group_codes(groups, np.ones(n, dtype=bool))
    return log_wald(ratio, (log(observed) - log(expected)).variance(codes))


def _limits(value: Floats, se: Floats, interval: str) -> tuple[Floats, Floats]:
    """Limits on the log or log-log scale. A curve still at its start has that value as both."""
    inside = (value > 0) & (value < 1)
    safe = np.where(inside, value, 0.5)
    if interval == "log":
        factor = np.exp(Z * se / safe)
        low, high = safe / factor, np.minimum(safe * factor, 1)
    else:
        power = np.exp(np.minimum(-Z * se / (safe * np.log(safe)), 700))
        low, high = safe**power, safe ** (1 / power)
    # A curve that has run its whole course has no standard error to go by.
    edge = np.where(np.logical_or.accumulate(inside), np.nan, value)
    return np.where(inside, low, edge), np.where(inside, high, edge)


def _fall(time: Floats, survival: Floats, level: float) -> float:
    """The first time at or below `level`; the middle of the stretch, if it stays at that level."""
    reached, passed = survival <= level + 1e-10, survival < level - 1e-10
    if not reached.any():
        return math.nan
    return float(time[reached.argmax()] + time[passed.argmax() if passed.any() else -1]) / 2


def _to_horizon(time: ArrayLike, status: ArrayLike, horizon: float) -> tuple[Floats, Floats, float]:
    (times, ended), end = follow_up(time, status), single(horizon, "horizon")
    if end <= 0:
        raise InputError(f"horizon is {end:g}.", "Give a time above 0.")
    times = tied(times, end)
    if end > (last := times.max()) and (ended[times == last] == 0).any():
        raise InputError(
            f"Nobody was followed to the horizon of {end:g}: the longest follow-up is {last:g}.",
            "Choose an earlier horizon, in the same unit as the times.",
        )
    return times, ended, end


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
