"""The chance that an offer is accepted, learned from where the real livers went.

Some livers are unusable, and nobody would take them. For the rest, each candidate in turn accepts
with a logistic chance. A discard may be of either kind, so the two are fitted together, by EM.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from graftwise._types import Floats
from graftwise.matching.replay.records import NOBODY, PairScore
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.study.simulation.offers import ACCEPTED, NOT_ASKED, Offers
from graftwise.study.simulation.terms import Terms

LEVEL = 5.0  # the prior SD of an intercept
ROUNDS = 100  # of EM, at most
SETTLED = 0.001  # it stops once the discards' chances of being unusable change so little
SURE = 40.0  # log-odds that make any offer certain


class Acceptance(NamedTuple):
    score: PairScore  # log-odds
    unusable: Floats  # for each donor, the chance of that, given what became of the liver
    chance: float  # the share of a usable liver's offers that are accepted


class _Fit(NamedTuple):
    accepts: Floats
    unusable: Floats


class AcceptanceDesign:
    def __init__(self, offers: Offers, terms: Terms) -> None:
        self.offers, self.terms, self.discarded = offers, terms, offers.recipient == NOBODY
        self.x = _with_ones(terms.matrix(offers.listing, offers.row, offers.donor[offers.liver]))
        self.of_livers = _with_ones(terms.donor.values[offers.donor])
        start = _Fit(np.zeros(self.x.shape[1]), np.zeros(self.of_livers.shape[1]))
        everyone = np.ones(len(offers.donor))
        self.whole = self._improved(start, everyone)
        # Many registries list no liver that was discarded, or too few for the refusals seen.
        spare = self._spare(self.whole, everyone, 0.0)
        self.hastened = spare > 2 * np.sqrt(spare + self.discarded.sum() + 1e-9)

    def fit(self, weight: Floats, random: np.random.Generator) -> Acceptance:
        """A liver counts as often as its recipient does in `weight`. Discards are resampled too."""
        offers, count = self.offers, random.poisson(size=len(self.discarded)).astype(float)
        count[~self.discarded] = weight[offers.recipient[~self.discarded]]
        fit = self._improved(self.whole, count)
        fold = np.zeros(len(self.terms.listing.values), np.int64)
        score = self.terms.score(fit.accepts[None, 1:], fold)
        haste = self._haste(fit, count) if self.hastened else 0.0
        score.donor[0, offers.donor, 1] += haste / np.maximum(offers.eligible, 1)
        unusable = np.zeros(len(self.terms.donor.values))
        unusable[offers.donor] = own = self._unusable(fit)
        asked = offers.weight * (count * (1 - own))[offers.liver] * (offers.answer != NOT_ASKED)
        chance = asked @ (offers.answer == ACCEPTED) / (asked.sum() or 1)
        return Acceptance(score._replace(own=score.own + fit.accepts[0]), unusable, float(chance))

    def _improved(self, fit: _Fit, count: Floats) -> _Fit:
        offers, terms, unusable = self.offers, self.terms, self._unusable(fit)
        for _ in range(ROUNDS):
            weight = offers.weight * (count * (1 - unusable))[offers.liver]
            rows = np.flatnonzero((weight > 1e-6) & (offers.answer != NOT_ASKED))
            accepted = 1.0 * (offers.answer[rows] == ACCEPTED)
            both = np.concatenate([count * unusable, count * (1 - unusable)])
            kinds = np.repeat([1.0, 0.0], len(count))
            fit = _Fit(
                _logistic(self.x[rows], accepted, weight[rows], terms.spread, fit.accepts),
                _logistic(
                    np.tile(self.of_livers, (2, 1)), kinds, both, terms.donor.spread, fit.unusable
                ),
            )
            before, unusable = unusable, self._unusable(fit)
            if abs(unusable - before).sum() <= SETTLED * self.discarded.sum():
                break
        return fit

    def _refused_by_all(self, fit: _Fit, haste: float = 0.0) -> Floats:
        """The log of each liver's chance of that, were it usable."""
        offers = self.offers
        odds = self.x @ fit.accepts + haste / offers.eligible[offers.liver]
        each = offers.weight * log_expit(-odds)
        return np.bincount(offers.liver, each, len(offers.donor)).astype(float)

    def _unusable(self, fit: _Fit) -> Floats:
        return np.asarray(
            self.discarded * expit(self.of_livers @ fit.unusable - self._refused_by_all(fit))
        )

    def _spare(self, fit: _Fit, count: Floats, haste: float) -> float:
        """How many more discards the model expects of the real lists than there were."""
        unusable = self._unusable(fit)
        expected = unusable + (1 - unusable) * np.exp(self._refused_by_all(fit, haste))
        return float(count @ (expected - self.discarded))

    def _haste(self, fit: _Fit, count: Floats) -> float:
        """Log-odds to add, divided by the list's length, for discards to be as they were."""

        def excess(haste: float) -> float:
            return self._spare(fit, count, haste) - 0.1

        most = SURE * self.offers.eligible.max()
        return float(brentq(excess, 0, most, xtol=0.01)) if excess(0) > 0 else 0.0


def _with_ones(x: Floats) -> Floats:
    return np.hstack([np.ones((len(x), 1)), x])


def _logistic(x: Floats, y: Floats, weight: Floats, spread: Floats, start: Floats) -> Floats:
    likelihood = LogisticLikelihood(x, y, weight, precision=np.append(LEVEL, spread) ** -2.0)
    found = maximise(likelihood, start, tolerance=1e-3)
    if found is None:
        raise ArithmeticError("A ridge regression did not converge.")
    return found
