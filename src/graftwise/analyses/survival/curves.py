"""Curves on a grid of round times, for everyone and by group.

A group's times are among everyone's, and are safe for the other groups together too, since their
curve follows by subtraction.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Bools, Floats
from graftwise.analyses.common.columns import CodedColumn
from graftwise.analyses.survival.follow_up import FollowUpTimes, level_runs
from graftwise.analyses.survival.times import ShownTimes, countable, narrowed, safe_horizons
from graftwise.stats.survival import weighted_incidence


class SurvivalCurve(Record):
    """Values at the first of its course's `times`: it stops where few patients are at risk.

    A value is None where it is hidden, as at a time whose step would rest on few events.
    """

    label: str
    rows: int | None
    events: int | None
    estimate: list[float | None]
    low: list[float | None]
    high: list[float | None]
    at_risk: list[int | None]
    roughly_at_risk: tuple[int | None, ...] = ()  # rounded, and only at the printed times
    roughly_events: int | None = None  # if `events` less those by a horizon would be few


class Comparison(Record):
    by: Literal["risk", "outcome", "column"]
    label: str
    start: float  # the landmark: only rows followed this long are compared
    curves: list[SurvivalCurve]
    p: float | None
    test: Literal["log-rank", "gray"] = "log-rank"


def curve(
    followed: FollowUpTimes,
    rows: Bools,
    label: str,
    reading: ShownTimes,
    cause: int = 1,
    taken: Sequence[float] = (),
) -> SurvivalCurve:
    """It reaches the times that are `taken` by another table, however few are then at risk."""
    time, status, reach = followed.time[rows], followed.status[rows], followed.reach(rows)
    times = [at for at in reading.times if at <= max([reach, *taken])]
    shown = {*(at for at in reading.shown if at <= reach), *taken}
    if followed.rivals:
        fitted = stats.cumulative_incidence(time, status, cause)
    else:
        fitted = stats.kaplan_meier(time, status)
    points, counted = fitted.at(times), [at for at in times if at <= reach]
    estimate, low, high = points.estimate, points.low, points.high
    if followed.censoring:
        own = followed.censoring.within(np.flatnonzero(rows))
        found = weighted_incidence(own, points.time, cause, survival=not followed.rivals)
        estimate, low, high = np.where(
            np.isnan(estimate), np.nan, [found.estimate, found.low, found.high]
        )
    at_risk = dict(zip(counted, fitted.at_risk_at(counted).tolist(), strict=True))

    def read(values: Floats) -> list[float | None]:
        pairs = zip(times, values.round(5), strict=True)
        return [finite(value) if at in shown else None for at, value in pairs]

    events = rows & (followed.status == cause)
    return SurvivalCurve(
        label=label,
        rows=len(time),
        events=None if followed.disclosure.few(events) else int(events.sum()),
        estimate=read(estimate),
        low=read(low),
        high=read(high),
        at_risk=[n if at in reading.counted else None for at, n in at_risk.items()],
        roughly_at_risk=[
            followed.disclosure.roughly(n) if at in reading.ticks else None
            for at, n in at_risk.items()
        ],
    )


def of_rivals(followed: FollowUpTimes, reading: ShownTimes) -> list[SurvivalCurve]:
    """Each competing event's curve. Their sum is known at a horizon, so all are given or none."""
    each = [followed.status == cause for cause in followed.causes]
    taken = safe_horizons(followed, each, reading.horizons)
    free = [time for time in reading.shown if time not in reading.horizons]
    reading, found = replace(reading, shown=free, counted=[]), []
    together = countable(followed, followed.status > 1, reading.horizons)
    for (cause, label), rows in zip(followed.causes.items(), each, strict=True):
        times = narrowed(reading, followed, [followed.known], cause, taken)
        own = curve(followed, followed.known, label, times, cause)
        exact = together and countable(followed, rows, reading.horizons)
        found.append(own if exact else rounded(own, followed))
    return found


def rounded(own: SurvivalCurve, followed: FollowUpTimes) -> SurvivalCurve:
    """With its number of events given only roughly."""
    rough = None if own.events is None else followed.disclosure.roughly(own.events) or None
    return own.model_copy(update={"events": None, "roughly_events": rough})


def exact_table(
    followed: FollowUpTimes, groupings: Sequence[CodedColumn], times: list[float]
) -> pd.DataFrame:
    """Everyone's curves and each level's at every round time, for `private/`."""
    followed, reading = replace(followed, fewest=0), ShownTimes(times, times, times, times)
    groups = {"Everyone": followed.known}
    for column in groupings:
        for place, level in enumerate(column.levels):
            groups[f"{column.label}: {level}"] = followed.known & (column.codes == place)
    found = [
        curve(followed, rows, label, reading)
        for label, rows in groups.items()
        if followed.reach(rows) >= 0
    ]
    found += [
        curve(followed, followed.known, f"Everyone, competing: {label}", reading, cause)
        for cause, label in followed.causes.items()
    ]
    return pd.DataFrame(
        [
            (own.label, *line)
            for own in found
            for line in zip(times, own.estimate, own.low, own.high, own.at_risk, strict=False)
        ],
        columns=["group", "time", "estimate", "low", "high", "at_risk"],
    )


def without_counts(own: SurvivalCurve) -> SurvivalCurve:
    """For a curve that leaves out a few rows, whose number and events its counts would give."""
    return own.model_copy(
        update={"rows": None, "events": None, "at_risk": [None] * len(own.at_risk)}
    )


def compare(
    followed: FollowUpTimes,
    groups: CodedColumn,
    by: Literal["risk", "outcome", "column"],
    reading: ShownTimes,
    start: float = 0.0,
    taken: Sequence[float] = (),
) -> Comparison | None:
    """A curve for each level with enough patients, and a test between those.

    `taken` are times at which another table gives each level's events.
    """
    members = _members(followed, groups, start)
    if len(members) < 2:
        return None
    rows = np.logical_or.reduce(list(members.values()))
    place = np.argmax(list(members.values()), axis=0)
    time, status = followed.time[rows], followed.status[rows]
    if followed.rivals:
        p = stats.gray_test(time, status, place[rows]).p
    else:
        p = stats.log_rank(time, status, place[rows]).p
    found, rest, wholes = {}, followed.known, [followed.known]
    # The group with most events goes first, since each can be read no more often than the last.
    for label in sorted(members, key=lambda label: -(followed.status[members[label]] == 1).sum()):
        rest = rest & ~members[label]
        parts = [members[label], rest] if (followed.status[rest] == 1).any() else [members[label]]
        reading, wholes = narrowed(reading, followed, parts, taken=taken), wholes + parts
        found[label] = curve(followed, members[label], label, reading, taken=taken)
    counted = followed.disclosure.divisible(rest) and not followed.disclosure.few(~followed.known)
    curves = [found[label] if counted else without_counts(found[label]) for label in members]
    events = (own & (followed.status == 1) for own in wholes)
    if not all(countable(followed, own, reading.horizons) for own in events):
        curves = [rounded(own, followed) for own in curves]
    test: Literal["log-rank", "gray"] = "gray" if followed.rivals else "log-rank"
    return Comparison(by=by, label=groups.label, start=start, curves=curves, p=finite(p), test=test)


def _members(followed: FollowUpTimes, groups: CodedColumn, start: float) -> dict[str, Bools]:
    runs, later = level_runs(followed, groups, start), followed.time >= start
    return {groups.joined(run): later & np.isin(groups.codes, run) for run in runs}
