"""The policies. Each is a function from a `Shortlist` to an `Order`, listed in `POLICIES`."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Bools, Ints
from graftwise.matching.policies import decisions
from graftwise.matching.policies.decisions import LOSS, SURVIVAL, counts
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
    UP_BY_BENEFIT = auto()  # they passed the rival, as they gain more years
    DOWN_BY_BENEFIT = auto()
    EXCEPTED = auto()  # an exception gives them their place
    GAINS_MOST = auto()  # of those who are left
    HELD_BACK = auto()  # they gain more than the one chosen, but the rival keeps their place
    GAIN_UNCERTAIN = auto()  # the rival may gain more, but too few refits agree
    GAIN_BLOCKED = auto()  # the rival gains more, but may not pass someone between the two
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
    outlook = *shortlist.fits[0, [SURVIVAL, LOSS], 0], shortlist.criteria.margins
    order = _one_by_one(
        shortlist, decisions.first_near_best, lambda: outlook, Cause.UP_BY_MARGIN, shortlist.movable
    )
    for row in np.flatnonzero(order.cause == Cause.DOWN_BY_MARGIN).tolist():
        preferred = np.asarray(shortlist.gaps[:, :, row].any(axis=0))
        if not preferred[order.rival[row]]:  # the published rule measures its gaps from the best
            order.rival[row] = (preferred & order.movable).argmax()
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

    def firm() -> Any:
        return decisions.guard_allows(shortlist.fits, *shortlist.pairs, shortlist.criteria)

    order = _one_by_one(
        shortlist, decisions.last_firm, firm, Cause.UP_BY_INTERACTION, shortlist.movable
    )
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


def benefit(shortlist: Shortlist) -> Order:
    """Most years gained first, where refits agree. Whoever has an exception keeps their place."""
    if shortlist.gains is None:
        return sickest_first(shortlist)
    (years, excepted), criteria = shortlist.gains, shortlist.criteria

    def firm() -> Any:
        return decisions.benefit_allows(years, *shortlist.pairs, criteria)

    movable = shortlist.movable & ~excepted
    order = _one_by_one(shortlist, decisions.last_firm, firm, Cause.UP_BY_BENEFIT, movable)
    order.cause[excepted & ~shortlist.urgent] = Cause.EXCEPTED
    for place, row in enumerate(order.ranked.tolist()):
        if order.cause[row] != Cause.USUAL:
            continue
        behind = order.ranked[place + 1 :]
        rivals = behind[decisions.gains_more(years, behind, row) & shortlist.sound[behind]]
        if not len(rivals):
            order.cause[row], fixed = Cause.GAINS_MOST, np.flatnonzero(~movable[:place])
            if len(fixed) and decisions.gains_more(years, row, order.ranked[0]):
                order.cause[row], order.rival[row] = Cause.HELD_BACK, fixed[-1]
            continue
        order.rival[row] = rival = rivals[years[rivals, 0].argmax()]
        sure = counts(shortlist.support[rival, row], criteria.agreement)
        order.cause[row] = Cause.GAIN_BLOCKED if sure else Cause.GAIN_UNCERTAIN
    return order


POLICIES: dict[str, Policy] = {
    "sickest_first": sickest_first,
    "unguarded": unguarded,
    "guarded": guarded,
    "benefit": benefit,
}


def _one_by_one(
    shortlist: Shortlist,
    pick: Callable[[Any, Ints], int],
    grounds: Callable[[], Any],
    up: Cause,
    movable: Bools,
) -> Order:
    """The order that `pick` makes, and why. In `Cause`, going down comes next after going `up`."""
    ranked, cause, rival, _ = sickest_first(shortlist)
    cause[~shortlist.sound & ~shortlist.urgent] = Cause.UNSOUND
    if movable.any():
        decisions.one_by_one(pick, grounds(), movable, ranked)
    for place in np.flatnonzero(movable).tolist():
        row, ahead, behind = ranked[place], ranked[:place], ranked[place + 1 :]
        if len(overtakers := ahead[ahead > row]):
            cause[row], rival[row] = up + 1, overtakers[0]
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
