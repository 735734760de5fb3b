"""The round times of a course, and those of them at which a curve may be read.

A step of a curve says when some patients had the event, so a curve is read only at times with
enough events between them. Other tables count the events by each of the study's horizons, so the
step from any time to a horizon must be safe too.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graftwise._rounding import round_below
from graftwise._types import Bools
from graftwise.analyses.survival.follow_up import FollowUpTimes
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.privacy import spaced

Fit = Callable[[float, float], bool]  # whether the step between two times may be shown


def grid(end: float, horizons: Sequence[float], unit: str) -> tuple[list[float], list[float]]:
    """Between 30 and 75 round times up to `end`, and the few of them to print.

    A long course of days or months is round in years, or in three or six months. A time in days is
    then a whole day, and 1825 or 180 where that is a horizon.
    """
    tick, month = round_below(end / 3), {"days": DAYS_IN["months"], "months": 1.0}.get(unit)
    if month and (third := end / month / 3) >= 3:
        tick = month * (12 * round_below(third / 12) if third >= 12 else 6 if third >= 6 else 3)
    elif unit == "days" and end >= 90:
        tick = 30 if end < 180 else 60
    steps = range(math.floor(end / tick * 10 + 1e-9) + 1)
    times = [float(f"{step * tick / 10:.8g}") for step in steps]
    if unit == "days" and tick % 1:
        days = (float(math.floor(time + 0.4)) for time in times)
        times = [next((h for h in horizons if abs(day - h) < h / 50), day) for day in days]
    times = [time for time in times if time <= end]
    return sorted({*times, *(own for own in horizons if own <= end)}), times[::10]


@dataclass(frozen=True)
class ShownTimes:
    """The times of a course, and those of them at which a curve may be read."""

    times: list[float]
    ticks: list[float]  # the times that a report prints, the horizons first
    shown: list[float]
    counted: list[float]  # those at which the number at risk may be given
    horizons: Sequence[float] = ()  # the main one first


def _not_few(followed: FollowUpTimes, events: Sequence[Bools]) -> Fit:
    disclosure, time = followed.disclosure, followed.time
    return lambda start, end: (
        not any(disclosure.few(rows & (time > start) & (time <= end)) for rows in events)
    )


def _leave(followed: FollowUpTimes, groups: Sequence[Bools]) -> Fit:
    disclosure, time = followed.disclosure, followed.time
    ways = [rows & (followed.status == own) for rows in groups for own in (0, 1, *followed.causes)]
    return lambda start, end: (
        not any(disclosure.few(rows & (time >= start) & (time < end)) for rows in ways)
    )


def _apart(times: Sequence[float], others: Sequence[float], fit: Fit) -> list[float]:
    """Those of `times` whose step to every one of the `others` may be shown."""
    return [time for time in times if all(fit(min(time, own), max(time, own)) for own in others)]


def _tabled(horizons: Sequence[float], fit: Fit) -> list[float]:
    """The horizons by which another table may count these events."""
    given = _apart(horizons, [-np.inf], fit)
    return _apart(given, given[:1], fit)


def _open_ended(fit: Fit) -> Fit:
    """For horizons, which come before the total: that is rounded if it is not `countable`."""
    return lambda start, end: end == np.inf or fit(start, end)


def safe_horizons(
    followed: FollowUpTimes, events: Sequence[Bools], horizons: Sequence[float]
) -> list[float]:
    """Those at which each of these kinds of event may be given, though not then its total."""
    tabled = _tabled(horizons, fit := _not_few(followed, events))
    return spaced(tabled, _open_ended(fit))


def countable(followed: FollowUpTimes, events: Bools, horizons: Sequence[float]) -> bool:
    """Whether these events may be counted: the number after each horizon would then follow."""
    fit = _not_few(followed, [events])
    return all(fit(own, np.inf) for own in _tabled(horizons, fit))


def for_everyone(
    followed: FollowUpTimes, times: list[float], ticks: list[float], horizons: Sequence[float]
) -> ShownTimes:
    """Every time. The number at risk at a horizon follows from the study's totals."""
    counted = [*horizons[:1], *_apart(times, horizons, _leave(followed, [followed.known]))]
    return ShownTimes(times, [*horizons, *ticks], times, [0.0, *counted], horizons)


def narrowed(
    reading: ShownTimes,
    followed: FollowUpTimes,
    groups: Sequence[Bools],
    cause: int = 1,
    taken: Sequence[float] = (),
) -> ShownTimes:
    """`reading`, without the times that would make a small step in any of these groups."""
    disclosure, time = followed.disclosure, followed.time
    events = [rows & (followed.status == cause) for rows in groups]
    not_few = _not_few(followed, events)

    def enough(start: float, end: float) -> bool:
        # Between the printed times, a flat stretch would only narrow down when the next few came.
        return all(disclosure.enough(rows & (time > start) & (time <= end)) for rows in events)

    free = _apart(reading.shown, _tabled(reading.horizons, not_few), not_few)
    # After the horizons comes the last printed time that fits, so that the curve is not cut short.
    reach = followed.reach(groups[0])
    ticks = spaced([t for t in reading.horizons if t in free], _open_ended(not_few), taken)
    printed = [t for t in reading.ticks if t in free]
    for last in sorted((t for t in printed if t <= reach), reverse=True):
        if last in (ticks := spaced([last], not_few, ticks)):
            break
    ticks = spaced(printed, not_few, ticks)
    wanted = [t for t in reading.ticks if t in reading.counted and t in ticks]
    counted = spaced(wanted, _leave(followed, groups))
    return replace(reading, shown=spaced(free, enough, ticks), counted=counted)
