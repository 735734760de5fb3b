"""Offer each donor's organ in turn, so that nobody gets two."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.policies.ordering import Order, Policy
from graftwise.matching.policies.published_rule import usual_order
from graftwise.matching.policies.shortlist import Shortlist

TRIED = 25  # unranked candidates of one offer whom the model is asked about; the rest might lead


class Queue(NamedTuple):
    """The waiting list, with an entry for each candidate."""

    urgent: Bools
    score: Floats  # NaN where there is none
    waiting: Floats
    tie_break: Ints  # the lower goes first where all else is equal
    ceiling: Floats  # the most that a score which is not known could be

    def order(self, hopeful: Bools | bool = False) -> Ints:
        """The usual order: the urgent, then by score, waiting time and identifier.

        Those who are `hopeful` and have no score are placed by their ceiling.
        """
        score = np.where(hopeful & np.isnan(self.score), self.ceiling, self.score)
        order = usual_order(score, self.waiting, self.tie_break)
        return order[np.argsort(~self.urgent[order], kind="stable")]


class Offer(NamedTuple):
    """What became of one organ. Candidates are given by their positions in the `Queue`."""

    eligible: Ints  # in the usual order
    shortlist: Shortlist  # of the first of them
    order: Order  # of the shortlist
    unresolved: Bools  # neither eligible nor ruled out, for want of data
    contends: Bools  # unresolved, and might be chosen once their own data are mended

    @property
    def ranked(self) -> Ints:
        """The shortlisted, the chosen one first; empty if nobody is eligible."""
        return self.eligible[self.order.ranked]


def allocate(
    queue: Queue,
    barred: Bools,
    unknown: Bools,
    describe: Callable[[int, Ints], Shortlist],
    policy: Policy,
    size: int,
) -> list[Offer]:
    """An offer for each donor, in the order given.

    `barred` and `unknown`, donors x candidates, mark the pairs that are ruled out, and those that
    cannot be ruled in. The first `size` of the eligible, and all who are urgent, are shortlisted.
    `describe(donor, candidates)` predicts for them.
    """

    def ask(donor: int, eligible: Ints) -> tuple[Shortlist, Order]:
        shortlist = describe(donor, eligible[: max(size, queue.urgent[eligible].sum())])
        return shortlist, policy(shortlist)

    usual, unscored = queue.order(), np.isnan(queue.score) & ~queue.urgent
    taken, offers = np.zeros(len(usual), bool), []
    for donor in range(len(barred)):
        available = ~taken & ~barred[donor]
        unresolved = available & (unknown[donor] | unscored)
        eligible = usual[(available & ~unresolved)[usual]]
        shortlist, order = ask(donor, eligible)
        # A newcomer can pass only those at the head of the shortlist who may be moved.
        reach = min(int(order.movable.cumprod().sum()), size - 1)
        contends = _contenders(queue, eligible, unresolved, reach, partial(ask, donor))
        offers.append(Offer(eligible, shortlist, order, unresolved, contends))
        taken[offers[-1].ranked[:1]] = True
    return offers


def _contenders(
    queue: Queue,
    eligible: Ints,
    unresolved: Bools,
    reach: int,
    ask: Callable[[Ints], tuple[Shortlist, Order]],
) -> Bools:
    """Who would be chosen, or could be, if they alone joined the eligible at their best place."""
    at_best, contends = queue.order(unresolved), np.zeros(len(unresolved), bool)
    places = np.isin(at_best, eligible).cumsum()  # how many of the eligible are ahead
    near = unresolved[at_best] & (places <= reach)
    contends[at_best[near]] = True
    for row, place in zip(at_best[near][:TRIED], places[near], strict=False):
        if reach:
            shortlist, order = ask(np.insert(eligible, place, row))
            # Where the prediction itself rests on the missing value, it cannot rule anyone out.
            contends[row] = order.ranked[0] == place or not shortlist.sound[place]
    return contends
