"""The policies. Each is a function from a `Shortlist` to an `Order`, listed in `POLICIES`."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Ints
from graftwise.matching.policies.published_rule import counts, near_best
from graftwise.matching.policies.shortlist import Shortlist

NOBODY = -1


class Cause(IntEnum):
    """What decided a candidate's place."""

    USUAL = auto()  # the usual order, and nothing more
    URGENT = auto()
    UNSOUND = auto()  # their prediction rests on a blank, doubtful or unfamiliar value
    UP_BY_MARGIN = auto()  # they passed the rival on a better outlook alone
    DOWN_BY_MARGIN = auto()
    UP_BY_INTERACTION = auto()  # they passed the rival, as this liver also suits them better
    DOWN_BY_INTERACTION = auto()
    # The rest say why the sickest candidate stays first.
    UNEARNED = auto()  # validation showed no interaction
    UNRIVALLED = auto()
    RIVAL_ONLY_FITTER = auto()
    RIVAL_UNCERTAIN = auto()  # too few refits agree
    RIVAL_BLOCKED = auto()  # by someone between the two


class Order(NamedTuple):
    """A policy's answer. All but `ranked` have an entry for each position on the shortlist."""

    ranked: Ints  # the positions, the chosen one first
    cause: Ints
    rival: Ints  # the other candidate in the comparison that decided, or `NOBODY`
    movable: Bools  # whom this policy is free to move


Policy = Callable[[Shortlist], Order]


def sickest_first(shortlist: Shortlist) -> Order:
    """The usual order, whatever the model predicts."""
    n = len(shortlist.urgent)
    cause = np.where(shortlist.urgent, Cause.URGENT, Cause.USUAL)
    return Order(np.arange(n), cause, np.full(n, NOBODY), np.zeros(n, bool))


def unguarded(shortlist: Shortlist) -> Order:
    """The published rule, again and again on those who are left."""
    model, margins = shortlist.model, shortlist.criteria.margins

    def pick(left: list[int]) -> int:
        loss = None if model.loss is None else model.loss[0, left]
        return left[near_best(model.survival[0, left], loss, margins).argmax()]

    order = _one_by_one(shortlist, pick, Cause.UP_BY_MARGIN, Cause.DOWN_BY_MARGIN)
    if _sickest_stays(order):
        order.rival[0] = rival = _challenger(shortlist)
        order.cause[0] = Cause.UNRIVALLED if rival == NOBODY else Cause.RIVAL_BLOCKED
    return order


def guarded(shortlist: Shortlist) -> Order:
    """The published rule, but nobody is passed without firm grounds against that very candidate."""
    if not any(shortlist.criteria.trust):
        order = sickest_first(shortlist)
        if _sickest_stays(order):
            order.cause[0] = Cause.UNEARNED
        return order
    agreement = shortlist.criteria.agreement

    def pick(left: list[int]) -> int:
        firm = shortlist.grounds.any(axis=0) & counts(shortlist.support, agreement)
        return max(j for k, j in enumerate(left) if firm[j, left[:k]].all())

    order = _one_by_one(shortlist, pick, Cause.UP_BY_INTERACTION, Cause.DOWN_BY_INTERACTION)
    if _sickest_stays(order):
        order.rival[0] = rival = _challenger(shortlist)
        if rival == NOBODY:
            order.cause[0] = Cause.UNRIVALLED
        elif not shortlist.grounds[:, rival, 0].any():
            order.cause[0] = Cause.RIVAL_ONLY_FITTER
        elif not counts(shortlist.support[rival, 0], agreement):
            order.cause[0] = Cause.RIVAL_UNCERTAIN
        else:
            order.cause[0] = Cause.RIVAL_BLOCKED
    return order


POLICIES: dict[str, Policy] = {
    "sickest_first": sickest_first,
    "unguarded": unguarded,
    "guarded": guarded,
}


def _one_by_one(
    shortlist: Shortlist, pick: Callable[[list[int]], int], up: Cause, down: Cause
) -> Order:
    """Fill each place with the `pick` of those left. Nobody crosses one who is not movable."""
    ranked, cause, rival, _ = sickest_first(shortlist)
    movable, left = shortlist.movable, ranked.tolist()
    cause[~movable & ~shortlist.urgent] = Cause.UNSOUND
    for place in range(len(ranked)):
        reach = next((k for k, row in enumerate(left) if not movable[row]), len(left))
        ranked[place] = pick(left[:reach]) if reach else left[0]
        left.remove(ranked[place])
    for place in np.flatnonzero(movable).tolist():
        row, ahead, behind = ranked[place], ranked[:place], ranked[place + 1 :]
        if len(overtakers := ahead[ahead > row]):
            cause[row], rival[row] = down, overtakers[0]
            preferred = np.asarray(shortlist.gaps[:, :, row].any(axis=0))
            if not preferred[overtakers[0]]:  # the published rule measures its gaps from the best
                rival[row] = (preferred & movable).argmax()
        elif len(passed := behind[behind < row]):
            cause[row], rival[row] = up, passed[shortlist.support[row, passed].argmin()]
    return Order(ranked, cause, rival, movable)


def _sickest_stays(order: Order) -> bool:
    """Whether there is a sickest candidate, who keeps their place for no cause yet given."""
    return len(order.cause) > 0 and order.cause[0] == Cause.USUAL


def _challenger(shortlist: Shortlist) -> int:
    """Of those with a better outlook than the sickest, who comes nearest to passing them."""
    rivals = np.flatnonzero(shortlist.gaps[:, :, 0].any(axis=0) & shortlist.sound).tolist()
    suited = [j for j in rivals if shortlist.grounds[:, j, 0].any()]
    return max(suited or rivals, key=lambda j: shortlist.support[j, 0], default=NOBODY)
