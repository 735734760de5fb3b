"""The judge of a simulated transplant: how long the graft lasts, and who is listed again.

A graft ends by its loss or by its bearer's death. The hazard is constant between round times, and
each term has one effect in the first 90 days and another afterwards.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.columns import HALF_DAY, opening
from graftwise.matching.history.records import YEAR, History
from graftwise.matching.replay.records import Aftermath, Hazard
from graftwise.study.simulation.poisson import LEVEL, fit_rates
from graftwise.study.simulation.terms import Terms

CUTS = (30.0, 90.0, YEAR, 3 * YEAR)
EARLY = 90.0  # days
FOLLOWED = 0.2  # a period is kept apart if this share of the recipients reach its first quarter
PHASE = 0.25  # the prior SD of an effect's early excess, as a share of that of the effect


@dataclass(frozen=True, eq=False)
class GraftJudge:
    """Each array has a row for each half of the patients, fitted to that half alone."""

    terms: Terms
    half: Ints  # of each listing
    starts: Floats  # the day on which each period starts
    betas: Floats
    early: Floats  # added to `betas` in the early periods, and taken from them in the later
    rates: Floats  # daily, by period
    causes: Floats  # halves x 2 x periods: the rates of death and of loss that go with `betas`
    relisted: float

    def years(self, listings: Ints, rows: Ints, donors: Ints, days: Floats) -> Floats:
        """The years expected with each pair's graft within `days`, which is horizons x pairs."""
        hazards, lived = self._hazards(listings, rows, donors), self._lived(days)
        through = hazards * lived
        alive = np.exp(through - through.cumsum(axis=-1))
        return np.asarray((alive * lived * exprel(-through)).sum(axis=-1) / YEAR)

    def lost(self, listings: Ints, rows: Ints, donors: Ints) -> Floats:
        """The chance that each pair's graft ends within a year."""
        return -np.expm1(-self._hazards(listings, rows, donors) @ self._lived(np.array(YEAR)))

    @property
    def late_rate(self) -> Floats:
        """The daily hazard of a usual recipient in the last period."""
        return self.rates[:, -1]

    def aftermath(self) -> Aftermath:
        score, days = self.terms.score(self.betas, self.half), np.append(self.starts, 30 * YEAR)
        steps = np.pad(self.causes * np.diff(days), ((0, 0), (0, 0), (1, 0)))
        death, loss = (Hazard(score, days, steps[:, k].cumsum(axis=1)) for k in range(2))
        return Aftermath(death, loss, self.relisted)

    def _hazards(self, listings: Ints, rows: Ints, donors: Ints) -> Floats:
        x, half = self.terms.matrix(listings, rows, donors), self.half[listings]
        usual, excess = (x * self.betas[half]).sum(axis=1), (x * self.early[half]).sum(axis=1)
        return self.rates[half] * np.exp(usual[:, None] + excess[:, None] * _phase(self.starts))

    def _lived(self, days: Floats) -> Floats:
        return np.clip(days[..., None] - self.starts, 0, np.diff(self.starts, append=np.inf))


def _phase(starts: Floats) -> Floats:
    return np.where(starts < EARLY, 1.0, -1.0)


class GraftDesign:
    """The real transplants, with a line for each period that a graft entered."""

    def __init__(self, history: History, terms: Terms) -> None:
        grafts = history.transplants
        grafts = grafts.take(np.flatnonzero(grafts.time >= opening(history)))
        ended, days = grafts.ended, np.maximum(grafts.followed, HALF_DAY)
        reached = np.quantile(days, 1 - FOLLOWED) if len(days) else 0
        self.terms, self.starts = terms, np.array([0, *(c for c in CUTS if 1.25 * c < reached)])
        graft, self.period = np.nonzero(days[:, None] > self.starts)
        ends = np.append(self.starts[1:], np.inf)[self.period]
        self.days = np.minimum(days[graft], ends) - self.starts[self.period]
        self.ended = np.isfinite(ended[graft]) & (days[graft] <= ends)
        self.lost = self.ended & (grafts.graft_loss <= grafts.death)[graft]
        self.patient = history.listings.patient[grafts.listing[graft]]
        # Whether a later loss led to a relisting is not known.
        self.traced = self.lost & (grafts.graft_loss[graft] <= history.closed)
        self.relisted = self.traced & np.isin(grafts.listing[graft], history.previous)

        rows = history.update_at(grafts.listing, grafts.time)
        self.x = terms.matrix(grafts.listing, rows, grafts.donor)[graft]
        periods = np.eye(len(self.starts))[self.period]
        self.design = np.hstack([self.x, self.x * _phase(self.starts)[self.period, None], periods])
        levels = np.full(len(self.starts), LEVEL)
        self.spread = np.concatenate([terms.spread, PHASE * terms.spread, levels])

    def fit(self, weights: Floats, half: Ints) -> GraftJudge:
        """`weights` is halves x patients: how often each counts in that half's fit."""
        betas, early, rates, causes = map(np.array, zip(*map(self._fit, weights), strict=True))
        count = weights.sum(axis=0)[self.patient]
        relisted = float(count @ self.relisted / (count @ self.traced or 1))
        return GraftJudge(self.terms, half, self.starts, betas, early, rates, causes, relisted)

    def _fit(self, weight: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        count, size = weight[self.patient], self.x.shape[1]
        rate, found = fit_rates(self.design, count * self.ended, count * self.days, self.spread)
        beta, early, levels = np.split(found, [size, 2 * size])
        at_risk, *events = (
            np.bincount(self.period, count * own, len(self.starts))
            for own in (self.days * np.exp(self.x @ beta), self.ended & ~self.lost, self.lost)
        )
        return beta, early, rate * np.exp(levels), np.array(events) / np.maximum(at_risk, HALF_DAY)
