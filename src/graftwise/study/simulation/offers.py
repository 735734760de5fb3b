"""The offers that must have been refused, for the real livers to go where they did.

The tables list no refusals. So the list is rebuilt as it stood for each liver, and put in the order
that was in force. Whoever was ahead of the recipient refused, and so did everyone for a discard.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.history.records import INACTIVE, URGENT, History
from graftwise.matching.replay.from_history import livers_of
from graftwise.matching.replay.records import NOBODY, Rules

Order = Callable[[int, Ints, Ints, Floats], Floats]  # donor, listings, rows, wait: higher first
REFUSED, ACCEPTED, NOT_ASKED = range(3)
MOST = (24, 2, 6)  # of each answer, for one liver. Beyond that, a sample stands for them all.
TRIED = 300  # livers on which the orders are compared


class Offers(NamedTuple):
    """The first five have a value for each pair, and the rest one for each liver."""

    liver: Ints
    listing: Ints
    row: Ints
    answer: Ints
    weight: Floats  # the pairs that this one stands for
    donor: Ints
    recipient: Ints  # a patient; NOBODY for a discard
    eligible: Ints


class _List(NamedTuple):
    """Those who could have had one liver."""

    donor: int
    listings: Ints
    rows: Ints
    rank: Ints  # by blood group and urgency, which come before any score. Lower is first.
    waited: Floats
    chosen: Bools

    def ordered(self, order: Order) -> Ints:
        score = order(self.donor, self.listings, self.rows, self.waited)
        return np.lexsort((-self.waited, -score, self.rank))


def infer_offers(history: History, rules: Rules, orders: Sequence[Order]) -> Offers:
    """The order in force is the one of `orders` that best foretells the recipients.

    Under a wrong one, its mistakes would be taken for refusals, and every policy would be blunted.
    """
    donors, misses = history.offered, np.zeros(len(orders))
    for own in _lists(history, rules, donors[:: 1 + len(donors) // TRIED]):
        if own.chosen.any():
            misses += np.log1p([own.chosen[own.ordered(order)].argmax() for order in orders])
    order, random = orders[int(misses.argmin())], np.random.default_rng(0)

    pairs = [np.zeros((5, 0))]
    found: list[tuple[int, int, int]] = []
    for own in _lists(history, rules, donors):
        places = own.ordered(order)
        chosen = np.flatnonzero(own.chosen[places])
        answer = np.full(len(places), REFUSED)
        answer[chosen.max(initial=-1) + 1 if len(chosen) else len(places) :] = NOT_ASKED
        answer[chosen] = ACCEPTED
        for given, most in enumerate(MOST):
            if size := len(kept := places[answer == given]):
                if size > most:
                    kept = kept[((np.arange(most) + random.random()) * size / most).astype(int)]
                part = np.empty((5, len(kept)))
                part[0], part[3], part[4] = len(found), given, size / len(kept)
                part[1], part[2] = own.listings[kept], own.rows[kept]
                pairs.append(part)
        recipient = history.listings.patient[own.listings[own.chosen]].max(initial=NOBODY)
        found.append((own.donor, recipient, len(places)))
    *whole, weight = np.hstack(pairs)
    return Offers._make(
        [*np.array(whole, np.int64), weight, *np.array(found, np.int64).reshape(-1, 3).T]
    )


def _lists(history: History, rules: Rules, donors: Ints) -> Iterator[_List]:
    """A liver that went to someone whom the rules leave out says nothing, and is skipped."""
    listings, updates, grafts = history.listings, history.updates, history.transplants
    had = np.full(len(listings), len(history.donors))
    had[grafts.listing] = grafts.donor
    used = np.bincount(grafts.donor, minlength=len(history.donors)) > 0
    span = np.ptp(updates.time) + abs(updates.time).max() + history.closed + 1
    keys = updates.listing * span + updates.time
    livers = livers_of(history)
    for donor in donors.tolist():
        time, group = livers.time[donor], livers.group[donor]
        on = np.flatnonzero((listings.listed <= time) & (listings.exit >= time) & (had >= donor))
        rows = np.searchsorted(keys, on * span + time, "right") - 1
        crosses = rules.crosses[rows] & rules.compatible[group, rules.group[on]]
        tier = np.where(crosses, 0, rules.tier[group, rules.group[on]])
        measures = livers.measures[donor]
        barred = ((measures < rules.least[on]) | (measures > rules.most[on])).any(axis=1)
        kept = (tier != NOBODY) & ~barred & (updates.status[rows] != INACTIVE)
        on, rows, chosen = on[kept], rows[kept], had[on[kept]] == donor
        if chosen.any() or not used[donor]:
            rank = 2 * tier[kept] + (updates.status[rows] != URGENT)
            yield _List(donor, on, rows, rank, time - listings.listed[on], chosen)
