"""Curves of a censored follow-up: survival, cumulative incidence and the follow-up itself.

`status` is 0 for censored, 1 for the event, and 2 or more for competing events. Where an event and
a censoring share a time, the event comes first. Times that differ only by rounding error are equal.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats, Ints
from graftwise.errors import check_known
from graftwise.stats._checks import (
    follow_up,
    numbers,
    one_cause,
    share,
    to_horizon,
)
from graftwise.stats._life_table import LifeTable
from graftwise.stats.censoring import Censoring
from graftwise.stats.influence import mean
from graftwise.stats.intervals import Estimate, Z, wald
from graftwise.stats.ties import tolerance


@dataclass(frozen=True, eq=False)
class CurvePoints:
    """A curve, read at some times.

    Attributes:
        time: The times.
        estimate: The curve's value at each.
        low: Its lower limit. Limits are NaN once survival reaches 0 or incidence reaches 1.
        high: Its upper limit.
        se: Its standard error.
    """

    time: Floats
    estimate: Floats
    low: Floats
    high: Floats
    se: Floats


@dataclass(frozen=True, eq=False)
class Curve(CurvePoints):
    """A step function, which has the arrays of `CurvePoints` at each distinct time.

    Attributes:
        at_risk: The number who were followed to each time or beyond.
        events: The number of events at each time.
        start: The value before the first time.
        complete: Whether all of the last patients had an event, so that the curve is known for ever
            after.
    """

    at_risk: Ints
    events: Ints
    start: float
    complete: bool

    def at(self, times: ArrayLike) -> CurvePoints:
        """Read the curve, counting events on the day.

        Args:
            times: Any times. The curve is NaN beyond the end of follow-up, unless it is complete.
        """
        when, gap = numbers(times, "times").copy(), tolerance(self.time)
        step = np.searchsorted(self.time, when + gap, side="right")
        known = (when - gap <= self.time[-1]) | self.complete

        def read(values: Floats, first: float) -> Floats:
            return np.where(known, np.append(first, values)[step], np.nan)

        estimate, low, high = (read(v, self.start) for v in (self.estimate, self.low, self.high))
        return CurvePoints(when, estimate, low, high, read(self.se, 0))

    def at_risk_at(self, times: ArrayLike) -> Ints:
        """The number who were followed to each time or beyond.

        Args:
            times: Any times.
        """
        when = numbers(times, "times") - tolerance(self.time)
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, when)]


@dataclass(frozen=True, eq=False)
class KaplanMeier(Curve):
    """A `Curve` of survival.

    Attributes:
        median: The median time. It and its limits are NaN where they are not reached.
    """

    median: Estimate

    def quantile(self, part: float) -> Estimate:
        """The time by which a share of the patients have had the event, or NaN if they never have.

        Args:
            part: That share, such as 0.25.
        """
        level = 1 - share(part, "part")
        return Estimate(*(_fall(self.time, v, level) for v in (self.estimate, self.low, self.high)))


def kaplan_meier(
    time: ArrayLike, event: ArrayLike, *, interval: Literal["log-log", "log"] = "log-log"
) -> KaplanMeier:
    """The Kaplan-Meier curve of the share still free of the event, with Greenwood's error.

    Args:
        time: Each row's length of follow-up.
        event: 1 where follow-up ended in the event, and 0 where it was censored.
        interval: The scale of the limits. R's default is `"log"`.

    Examples:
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

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.

    Examples:
        >>> reverse_kaplan_meier([1, 2, 3, 8, 9], [1, 1, 2, 0, 0]).median.estimate
        8.5
    """
    times, ended = follow_up(time, status)
    return kaplan_meier(times, ended == 0)


def restricted_mean(time: ArrayLike, event: ArrayLike, horizon: float) -> Estimate:
    """The mean time free of the event up to a horizon: the area under the Kaplan-Meier curve.

    Args:
        time: Each row's length of follow-up.
        event: 1 where follow-up ended in the event, and 0 where it was censored.
        horizon: The time up to which the area is taken.

    Examples:
        >>> restricted_mean([1, 3, 9, 9], [1, 1, 0, 0], horizon=5).estimate
        3.5
    """
    times, ended, end = to_horizon(*follow_up(time, event, competing=False), horizon)
    table = LifeTable(times, ended)
    strips = table.survival * np.diff(np.minimum(table.time, end), append=end)
    remaining = np.cumsum(strips[::-1])[::-1]
    return wald(min(times.min(), end) + remaining[0], float(remaining**2 @ table.greenwood), 0, end)


def cumulative_incidence(time: ArrayLike, status: ArrayLike, cause: int = 1) -> Curve:
    """The Aalen-Johansen curve of the share who have had an event, with other events competing.

    Its variance is by the delta method, and its limits are on the log-log scale.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        cause: The status of the event of interest. Any other event competes with it.

    Examples:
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
