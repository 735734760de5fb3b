"""Follow candidates from cross-sections of the list, as if nobody were transplanted.

A cross-section holds those who could be offered a liver on one date, with the values known then
(Gong and Schaubel 2013). Each is followed until they leave the list, with a weight that grows with
the hazard of transplant that they wait out. Removal as too sick counts as death.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.matching.benefit.columns import (
    after_recovery,
    candidate_columns,
    holding_until,
    opening,
)
from graftwise.matching.benefit.courses import STEP_DAYS, Courses
from graftwise.matching.benefit.support import CLASSES, severity
from graftwise.matching.benefit.weights import heaviest
from graftwise.matching.history.records import (
    DIED,
    INACTIVE,
    LIVING_DONOR,
    TOO_SICK,
    TRANSPLANTED,
    URGENT,
    History,
)

SPACING = 60.0  # days between cross-sections
NEGLIGIBLE = 1e-4  # a weight
BRIEF = 2  # from this class of severity, a state seldom lasts until the next cross-section


@dataclass(frozen=True)
class Sections:
    """Each array but `ends` has a value for each candidate in each cross-section."""

    row: Ints  # the update that held
    time: Floats
    patient: Ints
    last: Ints  # the update at their exit
    days: Floats  # until their follow-up ended
    died: Bools
    grafted: Bools
    severity: Ints
    ends: Floats  # of each update

    @classmethod
    def at(cls, history: History, row: Ints, time: Floats) -> Self:
        ends, last = holding_until(history)
        listing = history.updates.listing[row]
        reason = history.listings.reason[listing]
        days, died = after_recovery(history)
        return cls(
            row,
            time,
            history.listings.patient[listing],
            last[listing],
            ends[last[listing]] - time + days[listing],
            np.isin(reason, (DIED, TOO_SICK)) | died[listing],
            np.isin(reason, (TRANSPLANTED, LIVING_DONOR)),
            severity(candidate_columns(history), len(ends))[row],
            ends,
        )

    @classmethod
    def of(cls, history: History) -> Self:
        """On regular dates; and, since those miss short stays, on joining and when very ill."""
        updates, ends, opened = history.updates, holding_until(history)[0], opening(history)
        usable = (updates.status != INACTIVE) & (ends > np.maximum(updates.time, opened))
        if history.score:
            usable &= updates.measured | (updates.status == URGENT)
        rows = np.flatnonzero(usable)
        first = np.ceil(np.maximum(updates.time[rows], opened) / SPACING)
        counts = (np.ceil(ends[rows] / SPACING) - first).astype(np.int64)
        steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        regular = SPACING * (np.repeat(first, counts) + steps)

        joins = np.diff(updates.listing[rows], prepend=-1) > 0
        ill = severity(candidate_columns(history), len(ends))[rows] >= BRIEF
        time = updates.time[rows]
        added = rows[(joins | ill) & (time >= opened) & (time % SPACING != 0)]
        row, time = np.r_[np.repeat(rows, counts), added], np.r_[regular, updates.time[added]]
        order = np.lexsort((time, row))
        return cls.at(history, row[order], time[order])

    def take(self, kept: Ints) -> Self:
        own = {name: values[kept] for name, values in vars(self).items() if name != "ends"}
        return replace(self, **own)

    def follow(self, courses: Courses, cuts: Floats, count: Floats) -> tuple[Floats, Floats]:
        """The weighted days and deaths, each periods x people. `count` is how often each counts.

        A weight is stabilised by the rate of transplant among all who were as ill at the
        cross-section, which the survival model knows too.
        """
        period, size = period_of(cuts, self.days), CLASSES * len(cuts)
        cells, completed = self.severity * len(cuts) + period, courses.completed[self.last]
        grafts, leaving, partly = (
            np.bincount(cells, count * own, size).reshape(CLASSES, -1)
            for own in (self.grafted * (1 - completed), 1.0, self.days - cuts[period])
        )
        through = leaving.sum(axis=1, keepdims=True) - leaving.cumsum(axis=1)
        raw = partly + through * np.diff(cuts, append=cuts[-1])
        usual = np.divide(grafts, raw, out=np.zeros(raw.shape), where=raw > 0)
        limit = np.log(heaviest(int(np.count_nonzero(np.bincount(self.patient)))))
        cuts, (days, deaths) = np.append(cuts, np.inf), np.zeros((2, len(cuts), len(count)))
        people = self.row, self.last, self.time, self.days, self.severity
        weight = _follow(*people, self.ends, courses.hazard.rate, cuts, usual, limit, days)
        deaths[period, np.arange(len(count))] = weight * self.died

        left = courses.state[self.last], courses.frailty[self.last], self.days, self.severity
        weight *= self.grafted * completed
        steps, until = np.cumsum(STEP_DAYS), courses.closed - self.time
        rates = courses.dying, usual + courses.lost
        _complete(*left, period, until, weight, *rates, steps, cuts, days, deaths)
        return days * count, deaths * count


def period_of(cuts: Floats, days: Floats) -> Ints:
    """A period includes its end."""
    return np.maximum(np.searchsorted(cuts, days) - 1, 0)


def days_in_periods(cuts: Floats, days: Floats) -> Floats:
    return np.clip(days - cuts[:, None], 0, np.diff(cuts, append=np.inf)[:, None])


@kernel
def _follow(
    rows: Ints,
    lasts: Ints,
    times: Floats,
    days: Floats,
    classes: Ints,
    ends: Floats,
    rate: Floats,
    cuts: Floats,
    usual: Floats,
    limit: float,
    weighted: Floats,
) -> Floats:
    """Add to the `weighted` days, and give each person's weight at the end.

    The integral is exact, since a weight's log is a straight line between updates and cuts.
    """
    final, most = np.zeros(len(rows)), np.exp(limit)
    for person in range(len(rows)):
        row, period, now, log, weight = rows[person], 0, 0.0, 0.0, 1.0
        while now < days[person]:
            listed = row <= lasts[person]
            update_end = ends[row] - times[person] if listed else days[person]
            until = min(update_end, cuts[period + 1])
            slope = (rate[row] if listed else 0.0) - usual[classes[person], period]
            next_log = log + slope * (until - now)
            next_weight = np.exp(min(next_log, limit))
            if abs(next_log - log) < 1e-7:
                area = weight * (until - now)
            else:
                above = max(next_log, limit) - max(log, limit)
                area = (next_weight - weight + most * above) / slope
            weighted[period, person] += area
            now, log, weight = until, next_log, next_weight
            row += update_end <= until
            period += cuts[period + 1] <= until
        final[person] = weight
    return final


@kernel
def _complete(
    states: Ints,
    frailties: Floats,
    starts: Floats,
    classes: Ints,
    periods: Ints,
    ends: Floats,
    weights: Floats,
    dying: Floats,
    usual: Floats,
    steps: Floats,
    cuts: Floats,
    days: Floats,
    deaths: Floats,
) -> None:
    """Add the days and deaths expected of recipients, for as long as others were followed."""
    for person in range(len(states)):
        now, weight, period, step = starts[person], weights[person], periods[person], 0
        below = int(frailties[person])
        part, rates = frailties[person] - below, dying[states[person]]
        while now < ends[person] and weight > NEGLIGIBLE and step < len(steps):
            step_end = starts[person] + steps[step]
            until = min(step_end, cuts[period + 1], ends[person])
            hazard = (1 - part) * rates[below, step] + part * rates[below + 1, step]
            decay = hazard + usual[classes[person], period] + 1e-9
            gone = weight * (1 - np.exp(-decay * (until - now)))
            days[period, person] += gone / decay
            deaths[period, person] += gone / decay * hazard
            now, weight = until, weight - gone
            step += step_end <= until
            period += cuts[period + 1] <= until
