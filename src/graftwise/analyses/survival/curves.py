"""Curves on a grid of round times, for everyone and by group.

A step of a curve says when some patients had the event, so a curve is read only at times with
enough events between them. A group's times are among everyone's, and are safe for the other groups
together too, since their curve follows by subtraction.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite, round_below
from graftwise._types import Bools, Floats, Ints
from graftwise.analyses.common.columns import CodedColumn
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.privacy import Disclosure, spaced
from graftwise.validation.sample import Sample

YEAR = DAYS_IN["years"]
AT_RISK = 10  # patients at risk, below which a curve stops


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


class Comparison(Record):
    by: Literal["risk", "outcome", "column"]
    label: str
    start: float  # the landmark: only rows followed this long are compared
    curves: list[SurvivalCurve]
    p: float | None  # of the log-rank test


@dataclass(frozen=True)
class FollowUpTimes:
    """The follow-up of the sample's rows. `time` is NaN for those that are left out."""

    time: Floats
    status: Ints
    patients: Ints
    competing: bool
    fewest: int

    @classmethod
    def of(cls, time: Floats, status: Ints, sample: Sample) -> Self:
        competing = bool((status[~np.isnan(time)] == 2).any())
        return cls(time, status, sample.patients, competing, sample.suppress_below)

    @property
    def disclosure(self) -> Disclosure:
        """Its outcome is the event at any time."""
        return Disclosure(
            self.patients, np.where(self.known, self.status == 1, np.nan), self.fewest
        )

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)

    def until(self, end: float | None) -> Self:
        if end is None:
            return self
        status = np.where(self.time > end, 0, self.status)
        return replace(self, time=np.minimum(self.time, end), status=status)

    def reach(self, rows: Bools) -> float:
        """The last time with `AT_RISK` of these patients at risk; negative if there is none.

        Where nothing is withheld, one patient is enough.
        """
        fewest = max(AT_RISK, self.fewest) if self.fewest else 1
        longest = np.full(self.patients.max() + fewest, -1.0)
        np.maximum.at(longest, self.patients[rows], self.time[rows])
        return float(np.partition(longest, -fewest)[-fewest])


def grid(end: float, horizon: float | None, unit: str) -> tuple[list[float], list[float]]:
    """Between 30 and 75 round times up to `end`, and the few of them to print.

    Over three years or more of days, they are round in years: to the day, and 1825 where that is
    the horizon.
    """
    per = YEAR if unit == "days" and end >= 3 * YEAR else 1.0
    tick = round_below(end / per / 3)
    steps = range(math.floor(end / per / tick * 10 + 1e-9) + 1)
    times = [float(f"{step * tick / 10:.6g}") for step in steps]
    if per == YEAR:
        days = (float(math.floor(years * YEAR)) for years in times)
        times = [horizon if horizon and abs(day - horizon) < 3 else day for day in days]
    extra = [horizon] if horizon and horizon <= end else []
    return sorted({*times, *extra}), times[::10]


@dataclass(frozen=True)
class ShownTimes:
    """The times of a course, and those of them at which a curve may be read."""

    times: list[float]
    ticks: list[float]  # the times that a report prints, the horizon first
    shown: list[float]
    counted: list[float]  # those at which the number at risk may be given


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

    def not_few(start: float, end: float) -> bool:
        return not any(disclosure.few(rows & (time > start) & (time <= end)) for rows in events)

    def enough(start: float, end: float) -> bool:
        # Between the printed times, a flat stretch would only narrow down when the next few came.
        return all(disclosure.enough(rows & (time > start) & (time <= end)) for rows in events)

    def leave(start: float, end: float) -> bool:
        gone = (time >= start) & (time < end)
        return not any(
            disclosure.few(rows & gone & (followed.status == status))
            for rows in groups
            for status in range(3)
        )

    # After the horizon comes the last printed time that fits, so that the curve is not cut short.
    reach, first = followed.reach(groups[0]), reading.ticks[:1]
    ticks = spaced([t for t in first if t in reading.shown], not_few, taken)
    printed = [t for t in reading.ticks if t in reading.shown]
    for last in sorted((t for t in printed if t <= reach), reverse=True):
        if last in (ticks := spaced([last], not_few, ticks)):
            break
    ticks = spaced(printed, not_few, ticks)
    shown = spaced(reading.shown, enough, ticks)
    counted = spaced([t for t in reading.ticks if t in reading.counted and t in ticks], leave)
    return replace(reading, shown=shown, counted=counted)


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
    if followed.competing:
        fitted = stats.cumulative_incidence(time, status, cause)
    else:
        fitted = stats.kaplan_meier(time, status)
    points, counted = fitted.at(times), [at for at in times if at <= reach]
    at_risk = dict(zip(counted, fitted.at_risk_at(counted).tolist(), strict=True))

    def read(values: Floats) -> list[float | None]:
        pairs = zip(times, values.round(5), strict=True)
        return [finite(value) if at in shown else None for at, value in pairs]

    events = rows & (followed.status == cause)
    return SurvivalCurve(
        label=label,
        rows=len(time),
        events=None if followed.disclosure.few(events) else int(events.sum()),
        estimate=read(points.estimate),
        low=read(points.low),
        high=read(points.high),
        at_risk=[n if at in reading.counted else None for at, n in at_risk.items()],
        roughly_at_risk=[
            followed.disclosure.roughly(n) if at in reading.ticks else None
            for at, n in at_risk.items()
        ],
    )


def exact_table(
    followed: FollowUpTimes, groupings: Sequence[CodedColumn], times: list[float]
) -> pd.DataFrame:
    """Everyone's curve and each level's at every round time, for `private/`."""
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
    """A curve for each level with enough patients, and the log-rank test between those.

    `taken` are times at which another table gives each level's events.
    """
    members = _members(followed, groups, start)
    if len(members) < 2:
        return None
    rows = np.logical_or.reduce(list(members.values()))
    place = np.argmax(list(members.values()), axis=0)
    test = stats.log_rank(followed.time[rows], followed.status[rows] == 1, place[rows])
    found, rest = {}, followed.known
    # The group with most events goes first, since each can be read no more often than the last.
    for label in sorted(members, key=lambda label: -(followed.status[members[label]] == 1).sum()):
        rest = rest & ~members[label]
        parts = [members[label], rest] if (followed.status[rest] == 1).any() else [members[label]]
        reading = narrowed(reading, followed, parts, taken=taken)
        found[label] = curve(followed, members[label], label, reading, taken=taken)
    counted = followed.disclosure.divisible(rest) and not followed.disclosure.few(~followed.known)
    curves = [found[label] if counted else without_counts(found[label]) for label in members]
    return Comparison(by=by, label=groups.label, start=start, curves=curves, p=finite(test.p))


def _members(followed: FollowUpTimes, groups: CodedColumn, start: float) -> dict[str, Bools]:
    """The levels that can bear a curve. One with few events, or few without, joins a neighbour."""
    levels = [(followed.time >= start) & (groups.codes == k) for k in range(len(groups.levels))]
    members = [([place], rows) for place, rows in enumerate(levels) if rows.any()]
    disclosure = followed.disclosure
    while len(members) > 1:
        unfit = (
            k
            for k, (_, rows) in enumerate(members)
            if not disclosure.divisible(rows) or followed.reach(rows) < 0
        )
        if (k := next(unfit, None)) is None:
            break
        k = min(k, len(members) - 2)
        (places, rows), (more, others) = members[k : k + 2]
        members[k : k + 2] = [(places + more, rows | others)]
    return {groups.joined(places): rows for places, rows in members}
