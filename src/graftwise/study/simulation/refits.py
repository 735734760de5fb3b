"""One refit: split and resample the patients, and learn again all that a replay rests on.

The patients are cut into two halves. A candidate is ranked by models that were fitted to the other
half, and is judged by models, and borrows courses, from their own. So no policy is judged by the
patients that it learned from. The resample is Rubin's (1981) Bayesian bootstrap, which reweights
the patients and drops none, so that a small half keeps its few events.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.history.records import MELDS, History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.policies import kernels
from graftwise.matching.policies.rule import Prepared
from graftwise.matching.preparation import formulas
from graftwise.matching.preparation.definitions import Definition
from graftwise.matching.preparation.rules import BenefitRefits, prepare
from graftwise.matching.preparation.values import Values
from graftwise.matching.replay.from_history import likeness_of, livers_of, records_of, rules_of
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.records import Lenders, World, constant_score
from graftwise.study.simulation.acceptance import Acceptance, AcceptanceDesign
from graftwise.study.simulation.graft_judge import GraftDesign
from graftwise.study.simulation.life_years import Judges
from graftwise.study.simulation.offers import Order, infer_offers
from graftwise.study.simulation.terms import Terms
from graftwise.study.simulation.waiting_judge import WaitingDesign

SPLIT, UNUSABLE = range(101, 103)  # streams of random numbers
APART = 50.0  # between the halves, in the units of likeness: only status outweighs it


class Refit(NamedTuple):
    half: Ints  # of each listing
    world: World
    lenders: Lenders
    acceptance: Acceptance
    policies: list[Prepared]
    judges: Judges

    def world_of(self, seed: int, replay: int) -> World:
        """Without the livers that nobody would take."""
        chance, livers = self.acceptance.unusable, self.world.livers
        usable = np.random.default_rng([seed, UNUSABLE, replay]).random(len(chance)) >= chance
        return self.world._replace(livers=livers._replace(grafts=livers.grafts * usable))


class Designs:
    """What every refit shares. It holds the data in the shape that each model wants."""

    def __init__(
        self, history: History, settings: SimulationSettings, policies: Sequence[Definition]
    ) -> None:
        self.history, self.settings, self.policies = history, settings, tuple(policies)
        named = [name for own in policies for name in _columns(own)]
        terms = Terms.of(history, [*named, *settings.benefit_columns])
        self.grafts = GraftDesign(history, terms)
        self.waits = WaitingDesign(history, max(settings.horizons))
        self.acceptance = None
        if settings.acceptance is None:
            offers = infer_offers(
                history,
                rules_of(history, settings.abo, settings.learn_abo),
                _orders(history, policies[0]),
            )
            self.acceptance = AcceptanceDesign(offers, terms)
        # With few deaths the replays still run, and it is the verdict that is withheld.
        benefit = BenefitDesign(
            history, settings.benefit_columns, fewest_deaths=0, fewest=settings.suppress_below
        )
        self.unseen, self.benefit = benefit.unseen, None
        if any(own.needs_benefit for own in policies):
            self.benefit = benefit, BenefitRefits.of(benefit, settings.horizons[0], settings.seed)

    def refit(self, number: int) -> Refit:
        history, settings = self.history, self.settings
        random = np.random.default_rng([settings.seed, SPLIT, number])
        halves, weight = _halves(history, random), random.exponential(size=history.patients)
        own, half = weight * (halves == np.arange(2)[:, None]), halves[history.listings.patient]

        grafts = self.grafts.fit(own, half)
        waits = self.waits.fit(own, half, grafts.late_rate)
        records, acceptance = records_of(history), self._acceptance(weight, random)
        places = np.column_stack([likeness_of(history), APART * half[history.updates.listing]])
        rules = rules_of(history, settings.abo, settings.learn_abo)
        return Refit(
            half,
            World(
                records,
                livers_of(history),
                rules,
                acceptance.score,
                grafts.aftermath(),
                history.end,
            ),
            find_lenders(records, places, weight[history.listings.patient]),
            acceptance,
            self._policies(half, own[::-1], int(random.integers(2**32))),
            Judges(history, settings.horizons, grafts, waits, self.unseen),
        )

    def _acceptance(self, weight: Floats, random: np.random.Generator) -> Acceptance:
        if self.acceptance:
            return self.acceptance.fit(weight, random)
        chance, donors = self.settings.acceptance or 1.0, len(self.history.donors)
        odds = np.log(chance / (1 - chance)) if chance < 1 else np.inf
        return Acceptance(
            constant_score(odds, records_of(self.history), donors), np.zeros(donors), chance
        )

    def _policies(self, half: Ints, weights: Floats, seed: int) -> list[Prepared]:
        if not self.benefit:
            return prepare(self.policies, self.history, half, weights, seed)
        design, refits = self.benefit
        tables = [design.tables(design.fit(own), self.settings.horizons[0]) for own in weights]
        # A worker's large arrays are read-only, for which numba would compile the loop again.
        return prepare(self.policies, self.history, half, weights, seed, tables, deepcopy(refits))


def _halves(history: History, random: np.random.Generator) -> Ints:
    """Each patient's. Those with the same real outcome are dealt out in turn."""
    listings, grafts = history.listings, history.transplants
    outcome = np.zeros(history.patients)
    outcome[listings.patient] = listings.reason
    outcome[listings.patient[grafts.listing[np.isfinite(grafts.death)]]] = -1
    halves = np.empty(history.patients, np.int64)
    halves[np.lexsort((random.random(history.patients), outcome))] = np.arange(len(halves)) % 2
    return halves


def _columns(policy: Definition) -> list[str]:
    return [
        *(policy.score.columns if policy.score else ()),
        *(own.name for own in (policy.model.columns if policy.model else ())),
    ]


def _orders(history: History, baseline: Definition) -> list[Order]:
    """The baseline's usual order, and the built-in ones that might have been in force instead."""

    def by_score(name: str) -> Order:
        score = np.maximum(getattr(history.updates, name), history.updates.exception)
        return lambda donor, listings, rows, waited: score[rows]

    def as_baseline(donor: int, listings: Ints, rows: Ints, waited: Floats) -> Floats:
        kernels.score(own.rule, donor, listings, rows, waited, scores := np.empty(len(rows)))
        return scores

    orders = [by_score(name) for name in MELDS if history.has(name)]
    orders.append(lambda donor, listings, rows, waited: waited)
    if baseline.kind != "formula" or not baseline.score:
        return orders
    own = formulas.compiled(baseline.score, Values(history))
    return [own.score or as_baseline, *orders]
