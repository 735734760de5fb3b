"""Curves on a grid of round times, for everyone and by group."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from graftwise import stats
from graftwise._types import Bools, Floats, Ints
from graftwise.study.analyses.common.described import Described
from graftwise.study.analyses.survival.result import Comparison, Curve
from graftwise.study.rounding import finite, round_below

FEWEST = 10  # patients at risk, below which a curve stops


@dataclass(frozen=True)
class Followed:
    """The sample's rows. `time` is NaN for those that are left out."""

    time: Floats
    status: Ints
    patients: Ints
    competing: bool | np.bool_

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)

    def until(self, end: float | None) -> Self:
        if end is None:
            return self
        status = np.where(self.time > end, 0, self.status)
        return replace(self, time=np.minimum(self.time, end), status=status)

    def reach(self, rows: Bools) -> float:
        """The last time with `FEWEST` of these patients at risk; negative if there is none."""
        longest = np.full(self.patients.max() + FEWEST, -1.0)
        np.maximum.at(longest, self.patients[rows], self.time[rows])
        return float(np.partition(longest, -FEWEST)[-FEWEST])


def grid(end: float, horizon: float | None) -> tuple[list[float], list[float]]:
    """Between 30 and 75 round times up to `end`, and the few of them to print."""
    tick = round_below(end / 3)
    steps = range(math.floor(end / tick * 10 + 1e-9) + 1)
    times = [float(f"{step * tick / 10:.6g}") for step in steps]
    extra = [horizon] if horizon and horizon <= end else []
    return sorted({*times, *extra}), times[::10]


def curve(followed: Followed, rows: Bools, label: str, times: list[float], cause: int = 1) -> Curve:
    time, status, reach = followed.time[rows], followed.status[rows], followed.reach(rows)
    shown = [at for at in times if at <= reach]
    if followed.competing:
        fitted = stats.cumulative_incidence(time, status, cause)
    else:
        fitted = stats.kaplan_meier(time, status)
    points = fitted.at(shown)
    return Curve(
        label=label,
        rows=len(time),
        events=int((status == cause).sum()),
        estimate=points.estimate.round(5).tolist(),
        low=[finite(value) for value in points.low.round(5)],
        high=[finite(value) for value in points.high.round(5)],
        at_risk=fitted.at_risk_at(shown).tolist(),
    )


def compare(
    followed: Followed,
    groups: Described,
    by: Literal["risk", "outcome", "column"],
    times: list[float],
    start: float = 0.0,
) -> Comparison | None:
    """A curve for each level with enough patients, and the log-rank test between those."""
    members = {
        place: rows
        for place in range(len(groups.levels))
        if followed.reach(rows := (followed.time >= start) & (groups.values == place)) >= 0
    }
    if len(members) < 2:
        return None
    rows = np.logical_or.reduce(list(members.values()))
    test = stats.log_rank(followed.time[rows], followed.status[rows] == 1, groups.values[rows])
    curves = [curve(followed, own, groups.levels[k], times) for k, own in members.items()]
    return Comparison(by=by, label=groups.label, start=start, curves=curves, p=finite(test.p))
