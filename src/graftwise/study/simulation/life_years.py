"""From the spells of one replay to everyone's fates, with the years that the judges expect."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.tables import Unseen
from graftwise.matching.history.records import YEAR, History
from graftwise.matching.replay import records as replay
from graftwise.matching.replay.records import NOBODY, Exit, Graft
from graftwise.study.simulation.fates import DIED, REMOVED, TRANSPLANTED, WAITING, Fates
from graftwise.study.simulation.graft_judge import GraftJudge
from graftwise.study.simulation.waiting_judge import STEP, WaitingJudge

_FATES = np.full(len(Exit), REMOVED)
_FATES[[Exit.WAITING, Exit.ABSENT]] = WAITING
_FATES[Exit.TRANSPLANTED], _FATES[[Exit.DIED, Exit.TOO_SICK]] = TRANSPLANTED, DIED


@dataclass(frozen=True, eq=False)
class Judges:
    history: History
    horizons: tuple[float, ...]
    grafts: GraftJudge
    waits: WaitingJudge
    unseen: Unseen

    def fates(self, spells: replay.Fates) -> Fates:
        n, fate = len(self.history.listings), _FATES[spells.exit]
        present, grafted = spells.exit != Exit.ABSENT, np.flatnonzero(fate == TRANSPLANTED)
        first = grafted[grafted < n]
        lost, unseen = np.zeros(n), spells.unlike[:n] > 0
        lost[first] = self.grafts.lost(first, spells.row[first], spells.donor[first])
        unseen[first] = self.unseen.pair(spells.row[first], spells.donor[first])
        again, discarded = spells.listing[n:], np.zeros(len(spells.recipients), bool)
        offered = self.history.offered
        discarded[offered] = (spells.recipients[offered] == NOBODY).all(axis=1)
        return Fates(
            replayed=present[:n],
            fate=fate[:n],
            left=np.nan_to_num(spells.left[:n]),
            donor=spells.donor[:n],
            life_years=np.array(
                [np.bincount(spells.listing, own, n) for own in self._years(spells, fate)]
            ),
            graft_loss=lost,
            unseen=unseen & present[:n],
            relistings=np.bincount(again, minlength=n),
            retransplants=np.bincount(again[fate[n:] == TRANSPLANTED], minlength=n),
            died_relisted=np.bincount(again[fate[n:] == DIED], minlength=n) > 0,
            discarded=discarded,
        )

    def _years(self, spells: replay.Fates, fate: Ints) -> Floats:
        """Horizons x spells: the years on the list, and those from leaving it to the next spell.

        A graft's years are expected ones, and those after its loss are as they were drawn.
        """
        listing, row, left = spells.listing, spells.row, spells.left
        until, present = self._until[:, listing], spells.exit != Exit.ABSENT
        years = np.fmax(np.minimum(left, until) - np.maximum(spells.listed, 0), 0) / YEAR
        days = np.fmax(until - left, 0)

        own = np.flatnonzero(fate == TRANSPLANTED)
        years[:, own] += self.grafts.years(listing[own], row[own], spells.donor[own], days[:, own])
        own = np.flatnonzero((spells.graft == Graft.RELISTED) & (spells.next_spell == NOBODY))
        years[:, own] += np.interp(until[:, own] - spells.graft_ended[own], *self._relisted)
        own = np.flatnonzero(present & (fate == WAITING))
        years[:, own] += self.waits.years(listing[own], row[own], days[:, own])

        before = self.history.previous
        back = np.flatnonzero((before != NOBODY) & present[: len(before)])
        back = back[fate[before[back]] == REMOVED]
        away = spells.listed[back] - left[before[back]]
        years[:, before[back]] += np.minimum(days[:, before[back]], away) / YEAR
        own = np.setdiff1d(np.flatnonzero(fate == REMOVED), before[back])
        years[:, own] += self.waits.years_removed(
            listing[own], row[own], spells.exit[own], days[:, own]
        )
        return np.asarray(years)

    @cached_property
    def _until(self) -> Floats:
        """Horizons x listings: the day on which the patient's years stop being counted."""
        listings = self.history.listings
        entry, on = np.full(self.history.patients, np.inf), listings.exit >= 0
        np.minimum.at(entry, listings.patient[on], np.maximum(listings.listed[on], 0))
        entry = np.minimum(entry, self.history.end)
        return entry[listings.patient] + YEAR * np.array(self.horizons)[:, None]

    @cached_property
    def _relisted(self) -> tuple[Floats, Floats]:
        """Days, and the years within them for one who is listed again when no liver will come."""
        real = np.flatnonzero(self.history.listings.retransplant)
        days = np.arange(0, max(self.horizons) * YEAR + STEP, STEP)
        years = self.waits.years(real, self.history.first_update[real], days[:, None])
        return days, years.sum(axis=1) / max(len(real), 1)
