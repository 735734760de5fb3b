"""The learned policies as rules that the invented registry's own allocation can follow.

Each is fitted to the whole of a registry's tables, and then meets candidates with fresh luck.
"""

from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np

from graftwise._types import Floats
from graftwise.matching.benefit.columns import candidate_columns
from graftwise.matching.benefit.curves import term_matrix
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.history.records import ACTIVE, URGENT, YEAR, History
from graftwise.matching.policies.kernels import reorder
from graftwise.matching.policies.rule import Rule
from graftwise.matching.preparation.definitions import Definition
from graftwise.matching.preparation.rules import REFITS, BenefitRefits, _side_by_side, prepare
from graftwise.study.simulated.registry_offers import RULES, Known, World


def with_world(history: History, world: World) -> History:
    """The history, and after it a world's listings and visits, of which no outcome is known."""
    people, visits, n = world.people, world.courses.visits, len(history.listings)
    # A relisting has no date until a graft is lost, so it takes that of the first listing.
    age = (np.tile(people["listed"][: world.entrants], 3) - people["born"]) / YEAR
    listings = {name: people[name] for name in ("female", "cancer", "retransplant")}
    listings |= {"age": age, "listed": 0 * age}
    updates = {
        name: visits[name] for name in ("meld", "sodium", "albumin", "dialysis", "exception")
    }
    updates |= {"listing": n + visits["listing"], "time": visits["day"]}
    updates |= {
        "status": np.where(visits["urgent"], URGENT, ACTIVE),
        "measured": visits["day"] >= 0,
    }
    longer = {}
    for name, added in (("listings", listings), ("updates", updates)):
        own, size = getattr(history, name), len(next(iter(added.values())))
        columns = {key: np.append(getattr(own, key), values) for key, values in added.items()}
        longer[name] = own.take(np.append(np.arange(len(own)), np.zeros(size, int)), **columns)
    return replace(history, **longer)


class Learned:
    def __init__(self, history: History, policies: list[Definition], horizon: float) -> None:
        self.history, self.policies, self.horizon = history, policies, horizon
        self.design = design = BenefitDesign(history, fewest_deaths=0)
        self.fits = [design.fit(), *(design.refit(0, number) for number in range(REFITS))]
        self.rules, self.trusted = cache(self._rules), False

    def _rules(self, world: World) -> dict[str, Rule]:
        history, design = with_world(self.history, world), copy(self.design)
        _ = design.support  # it stays that of the real history
        design.history, design.candidates = history, candidate_columns(history)
        design._waiting_rows, design._graft_rows = (
            term_matrix(form.terms, len(history.updates), design.candidates, {})
            for form in (design.waiting, design.graft)
        )
        tables = [design.tables(fit, self.horizon) for fit in self.fits]
        refits = BenefitRefits(_side_by_side(tables), design.unseen)
        fold, weights = np.zeros(len(history.listings), int), np.ones((1, self.history.patients))
        ready = prepare(self.policies, history, fold, weights, 0, tables[:1], refits)
        self.trusted = any(own.trusted for own in ready)
        return {own.name: it.rule for own, it in zip(self.policies, ready, strict=True)}

    def score(self, name: str, known: Known) -> Floats:
        """The usual order, with each shortlist in turn put in the policy's."""
        rule, urgent, waited = self.rules(known.world)[name], known["urgent"], known["waiting_days"]
        order = np.lexsort((-waited, -RULES["meld"](known), ~urgent))
        listings, rows = (
            known.listings + len(self.history.listings),
            known.visits + len(self.history.updates),
        )
        start = 0
        while rule.shortlist and start < len(order):
            own = order[start : max(start + rule.shortlist, urgent.sum())]
            places, donor = np.empty(len(own), np.int64), known.donor["number"]
            reorder(rule, donor, listings[own], rows[own], waited[own], urgent[own], places)
            own[:], start = own[places], start + len(own)
        return -np.argsort(order).astype(float)
