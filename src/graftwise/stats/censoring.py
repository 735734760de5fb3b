"""Weights by which the patients who were followed stand in for those who were censored.

Kaplan-Meier hands a censored patient's weight evenly to everyone still followed. If the sickest
leave first, as for a transplant, the well then stand in for the sick, and risks come out wrong.
Here each patient still followed takes a share by their own chance of having been censored, from a
Cox model (`_censoring_terms`). That tilt away from the even share is capped, and what the cap holds
back is spread over the rest. So the weights of the rows that they were learned on always sum to
their number, and with no tilt they are Kaplan-Meier's.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.stats._censoring_fit import Fit, Periods
from graftwise.stats._censoring_terms import Dependence as Dependence
from graftwise.stats._censoring_terms import find_dependence

Method: TypeAlias = Literal["predictors", "kaplan-meier"]  # what the weights may depend on
NODES = 16  # tilts are exact at about twice this many times, and run straight between them
ALIKE = 0.5  # the prior SD of the power by which a group's relative hazards differ from everyone's


class Covariates(NamedTuple):
    """What was known of each row at the start. `values` has a category's codes; NaN is blank."""

    names: tuple[str, ...]
    values: Floats
    categories: Bools


def repeats_of(patients: Ints | None, rows: Ints) -> float:
    """How many of these rows count as one patient, whose rows are censored together."""
    if patients is None:
        return 1.0
    counts = np.bincount(patients[rows])
    return float(counts @ counts / counts.sum())


@dataclass(frozen=True, eq=False)
class Censoring:
    """The chance of remaining uncensored, learned from `rows`. It gives weights for every row.

    >>> time, status = np.array([1.0, 2, 3, 9]), np.array([1, 0, 1, 0])
    >>> Censoring(time, status, np.arange(4)).weights(5).tolist()
    [1.0, 0.0, 1.5, 1.5]

    Nothing here checks its input: `stats.censoring_weights` does.
    """

    time: Floats
    status: np.ndarray
    rows: Ints
    patients: Ints | None = None
    depends_on: tuple[str, ...] = ()  # the predictors that were found to matter
    log_hazards: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # periods x rows
    ends: Floats = field(default_factory=lambda: np.zeros(0))  # of the periods

    def dependence(self, covariates: Covariates, shrink: bool = True) -> Dependence:
        """What censoring depends on among `rows`. It is slow to find, and small to keep."""
        rows, (_, values, categories) = self.rows, covariates
        repeats = repeats_of(self.patients, rows)
        own = self.time[rows], self.status[rows], values[rows]
        return find_dependence(*own, categories, repeats, shrink)

    def given(self, covariates: Covariates, found: Dependence | None = None) -> "Censoring":
        """Allowing for the predictors. `found` is their `dependence`, if that is at hand."""
        found = found or self.dependence(covariates)
        if not found.terms:
            return self
        names = tuple(covariates.names[j] for j in found.columns)
        hazards = found.log_hazards(covariates.values)
        return replace(self, depends_on=names, log_hazards=hazards, ends=found.ends)

    def within(self, rows: Ints) -> "Censoring":
        """For a group's own figures, such as a centre's, whose follow-up may be unlike the rest.

        It has its own rate of censoring. Who is censored is as in the whole cohort, more strongly
        or more weakly as far as the group shows it.
        """
        own = replace(self, rows=rows)
        if not self.depends_on or np.array_equal(rows, self.rows):
            return own
        periods, count = own._periods, len(self.ends)
        x = self.log_hazards[:, rows[periods.order]].T
        peak = _Power(periods, x, np.eye(count), np.zeros(count)).peak(np.ones(1))
        power = 1.0 if peak is None else max(round(float(peak[0]), 6), 0)
        return replace(own, log_hazards=power * self.log_hazards)

    @property
    def cap(self) -> float:
        """The weight at which a tilt stops, though any may double Kaplan-Meier's weight.

        It is 8 for 245 patients and 147 for 20,000. So no few patients carry a small study, and a
        large one is left with little bias.
        """
        return math.pow(len(self.rows) / repeats_of(self.patients, self.rows), 2 / 3) / 5

    def weights(self, horizon: float) -> Floats:
        """0 for a row censored before the horizon. The rest are weighted then, or at an event."""
        lost = (self.status == 0) & (self.time < horizon)
        return np.where(lost, 0.0, self.at(np.minimum(self.time, horizon)))

    def own_weights(self, horizon: float) -> Floats:
        """For the risk among `rows`; 0 elsewhere. Past their follow-up, the last risk stands."""
        rows, found = self.rows, np.zeros(len(self.time))
        horizon = min(horizon, self.time[rows].max())
        rows = rows[(self.status[rows] != 0) | (self.time[rows] >= horizon)]
        found[rows] = self._at(rows, np.minimum(self.time[rows], horizon))
        return found

    def at(self, times: Floats | float) -> Floats:
        """1 / the chance that each row is still uncensored just before its own of `times`.

        After the last of `rows` has left, it stays as it was then.
        """
        return self._at(np.arange(len(self.time)), np.broadcast_to(times, self.time.shape))

    def _at(self, rows: Ints, times: Floats) -> Floats:
        distinct, factor = self._factors
        step = np.searchsorted(distinct, times).clip(max=len(distinct) - 1)
        return factor[step] * self._tilt(rows, step)

    @cached_property
    def _periods(self) -> Periods:
        rows = self.rows
        repeats = repeats_of(self.patients, rows)
        return Periods.of(self.time[rows], self.status[rows], repeats, self.ends)

    @cached_property
    def _table(self) -> "_Table":
        time, step = np.unique(self.time[self.rows], return_inverse=True)
        lost = np.bincount(step, self.status[self.rows] == 0)
        at_risk = np.cumsum(np.bincount(step)[::-1])[::-1]
        return _Table(time, step, lost, at_risk)

    @cached_property
    def _tilts(self) -> "_Tilts":
        table, periods = self._table, self._periods
        left = table.at_risk[1:]
        even = np.append(0, np.cumsum(np.log1p(table.lost[:-1] / left)))  # -log of Kaplan-Meier
        gone, grid = np.cumsum(table.lost) - table.lost, np.linspace(0, 1, NODES + 1)
        marks = [np.searchsorted(own, grid * own[-1]) for own in (even, gone)]
        marks.append(np.searchsorted(table.time, self.ends, "right").clip(max=len(even) - 1))
        nodes = np.unique(np.searchsorted(even, even[np.concatenate(marks)]))
        baseline = np.zeros((len(nodes), len(self.ends)))
        for k, rows, sets in periods.sets:
            hazard = sets.baseline(self.log_hazards[k, self.rows[periods.order[rows]]])[1]
            times = np.unique(periods.time[periods.observed[:, k] > 0])
            baseline[:, k] = np.append(0, hazard)[np.searchsorted(times, table.time[nodes])]
        position = np.interp(even, even[nodes], np.arange(len(nodes)))
        hazards = np.exp(self.log_hazards.T.clip(max=50), order="C")
        most = np.maximum(math.log(self.cap) - even[nodes], math.log(2))
        return _Tilts(hazards, baseline, even[nodes], most, position)

    def _tilt(self, rows: Ints, step: Ints) -> Floats:
        """Each of these rows' share, as a multiple of the even one, at its step of `_table`."""
        return self._tilts.between(rows, step) if self.depends_on else np.ones(len(rows))

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """The distinct times, and at each the weight of a row whose tilt is 1."""
        table, rows = self._table, self.rows
        at_risk = self._tilts.at_risk(rows, table.step) if self.depends_on else table.at_risk
        ended = np.bincount(table.step, self._tilt(rows, table.step) * (self.status[rows] != 0))
        # The weight of those who had no event passes, whole, to those who are there the next time.
        passed = np.where(table.lost[:-1] > 0, (at_risk - ended)[:-1] / at_risk[1:], 1)
        return table.time, np.append(1, np.cumprod(passed))


class _Table(NamedTuple):
    time: Floats  # distinct
    step: Ints  # each learning row's place in it
    lost: Ints
    at_risk: Ints


class _Tilts(NamedTuple):
    hazards: Floats  # rows x periods
    baseline: Floats  # nodes x periods: the cumulative hazard of censoring in each
    even: Floats  # at each node: that of Kaplan-Meier
    most: Floats  # at each node: the log of the greatest tilt
    position: Floats  # of each distinct time among the nodes

    def at(self, rows: Ints, node: Ints | int) -> Floats:
        own = np.einsum("...k,...k->...", self.hazards[rows], self.baseline[node])
        return np.exp(np.minimum(own - self.even[node], self.most[node]))

    def between(self, rows: Ints, step: Ints) -> Floats:
        node, part = np.divmod(self.position[step], 1)
        node = node.astype(np.int64)
        before, after = self.at(rows, node), self.at(rows, node + (part > 0))
        return before + part * (after - before)

    def at_risk(self, rows: Ints, step: Ints) -> Floats:
        """At each distinct time, the sum of the tilts of the rows that were followed to it."""
        found = np.zeros(len(self.position))
        for node in range(len(self.even)):
            share = (1 - np.abs(self.position - node)).clip(0)
            there = step >= share.nonzero()[0][0]
            rows, step = rows[there], step[there]
            leaving = np.bincount(step, self.at(rows, node), len(found))
            found += share * np.cumsum(leaving[::-1])[::-1]
        return found


class _Power(Fit):
    """One coefficient for all periods, with a prior about 1: the power of the relative hazards."""

    def value(self, beta: Floats) -> float:
        return super().value(np.repeat(beta, len(self.acts))) - ((beta[0] - 1) / ALIKE) ** 2 / 2

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        score, information = super().derivatives(np.repeat(beta, len(self.acts)))
        return score.sum() - (beta - 1) / ALIKE**2, np.array([[information.sum() + 1 / ALIKE**2]])
