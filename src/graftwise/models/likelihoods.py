"""The likelihood of times or of grades, given an index for each row such as a linear predictor."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, log_expit, logit

from graftwise._types import Floats, Ints
from graftwise.stats.censoring import Censoring
from graftwise.stats.partial_likelihood import RiskSets, Ties

PERIODS = 16  # each has as many events as the next


class IndexLikelihood(Protocol):
    """Of some rows' outcomes. It may have parameters of its own, which are not penalised."""

    start: Floats  # those parameters where the index is 0

    def at(self, index: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, and its slope in each row's index and in its own parameters."""

    def intercepts(self, index: Floats, own: Floats, knots: Floats) -> Floats:
        """The link of the risk at each knot, where the index is 0."""


class RiskEntries(NamedTuple):
    """What goes into the risk sets. A row has one entry, until it is `completed`."""

    source: Ints  # each entry's row
    time: Floats
    status: Floats
    weight: Floats

    def of(self, rows: Ints) -> "RiskEntries":
        """Those of some rows, which are given in order and numbered afresh."""
        kept = np.isin(self.source, rows)
        source = np.searchsorted(rows, self.source[kept])
        return RiskEntries(source, self.time[kept], self.status[kept], self.weight[kept])

    def completed(self, censoring: Censoring) -> "RiskEntries":
        """With each competing event shared out among the times when it might have been censored.

        Fine and Gray keep such a row at risk for as long as it would have been followed. `RiskSets`
        takes that to be the same for everyone. Here it is by the row's own chance of censoring,
        which is held level through each of some periods.
        """
        rival = self.status == 2
        marks = np.linspace(0, 1, 2 * PERIODS + 1)[1:]
        middles, ends = np.quantile(self.time[self.status == 1], marks).reshape(-1, 2).T
        later = np.array([censoring.at(middle)[rival] for middle in middles])
        stays = np.minimum.accumulate((censoring.at(self.time)[rival] / later).clip(max=1))
        leaves = -np.diff(stays, axis=0, prepend=1.0, append=0.0)  # at 0, and then at each end
        when, which = leaves.nonzero()
        rows = np.flatnonzero(rival)[which]
        time = np.maximum(np.append(0, ends)[when], self.time[rows])
        copies = self.source[rows], time, 0 * time, self.weight[rows] * leaves[when, which]
        joined = zip(self, copies, strict=True)
        return RiskEntries._make(np.concatenate([part[~rival], more]) for part, more in joined)


class Hazards:
    """The partial likelihood. Ties are broken as R does: `coxph` by Efron, and `crr` by Breslow."""

    start = np.zeros(0)

    def __init__(self, entries: RiskEntries, ties: Ties) -> None:
        self.source, time, status, weight = entries
        self.sets, self.events = RiskSets(time, status, weight, ties), weight * (status == 1)

    def at(self, index: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        eta = index[self.source]
        slope = np.bincount(self.source, self.events - self.sets.expected(eta), len(index))
        return self.sets.value(eta), slope.astype(float), own

    def intercepts(self, index: Floats, own: Floats, knots: Floats) -> Floats:
        times, hazard = self.sets.baseline(index[self.source])
        return np.log(np.append(hazard[0] / 2, hazard)[np.searchsorted(times, knots, "right")])


class Grades:
    """Its parameters are the first intercept, and the logarithm of each step down to the next."""

    def __init__(self, place: Ints, weight: Floats, grades: int) -> None:
        self.place, self.weight = place, weight
        mass = np.bincount(place, weight, grades) + 0.5  # an inner fold may lack a grade
        intercepts = logit(1 - np.cumsum(mass)[:-1] / mass.sum())
        self.start = np.append(intercepts[0], np.log(-np.diff(intercepts)))

    def at(self, index: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        place, weight, grades = self.place, self.weight, len(own) + 1
        intercepts, steps = _intercepts(own)
        edges = np.concatenate([[np.inf], intercepts, [-np.inf]])
        upper, lower = edges[place] + index, edges[place + 1] + index
        # expit(upper) - expit(lower) has three factors, none of which loses digits.
        inner, room = np.bincount(place, weight, grades)[1:-1], -np.expm1(-steps)
        value = weight @ (log_expit(upper) + log_expit(-lower)) + inner @ np.log(room)
        up, down = weight * expit(-upper), weight * expit(lower)
        each = np.bincount(place, up, grades)[1:] - np.bincount(place, down, grades)[:-1]
        later = np.cumsum(each[::-1])[::-1]
        by_step = steps * (inner * (1 - room) / room - later[1:])
        return float(value), up - down, np.append(later[0], by_step)

    def intercepts(self, index: Floats, own: Floats, knots: Floats) -> Floats:
        return _intercepts(own)[0]


def _intercepts(own: Floats) -> tuple[Floats, Floats]:
    """The log-odds of each grade or worse at an index of 0, and the steps between them."""
    steps = np.exp(own[1:].clip(-20, 5))
    return own[0] - np.append(0, np.cumsum(steps)), steps
