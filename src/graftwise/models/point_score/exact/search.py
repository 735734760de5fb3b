"""The beam search for the few rules that best fit the outcomes."""

from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.models.point_score.exact.patterns import (
    Groups,
    Problem,
    collapse,
    divide,
    fit_patterns,
    gather,
    refit,
)
from graftwise.models.point_score.exact.screen import screen

BEAM = 10
REFITS_PER_PLACE = 2  # the screen is a close guess, so few more are refitted than are kept


@kernel
def _least(values: Floats) -> int:
    best, least = 0, np.inf
    for i in range(len(values)):
        if values[i] < least:
            best, least = i, values[i]
    return best


@kernel
def _is_listed(sets: Ints, count: int) -> bool:
    """Whether row `count` holds the same rules as an earlier row, in any order."""
    for earlier in range(count):
        common = 0
        for a in range(sets.shape[1]):
            for b in range(sets.shape[1]):
                common += sets[earlier, a] == sets[count, b]
            if common <= a:
                break
        if common == sets.shape[1]:
            return True
    return False


@kernel
def _rank(
    sets: Ints, betas: Floats, losses: Floats, count: int, rules: Ints, beta: Floats, loss: float
) -> None:
    """Put a set in its place among the first `count`, whose last drops out."""
    for place in range(count - 1, -1, -1):
        passes = place > 0 and losses[place - 1] > loss
        losses[place] = losses[place - 1] if passes else loss
        for a in range(len(rules)):
            sets[place, a] = sets[place - 1, a] if passes else rules[a]
        for a in range(len(beta)):
            betas[place, a] = betas[place - 1, a] if passes else beta[a]
        if not passes:
            break


@kernel
def grow(
    problem: Problem,
    groups: Groups,
    sets: Ints,
    betas: Floats,
    losses: Floats,
    width: int,
    wanted: int,
    bar: float,
) -> tuple[Ints, Floats, Floats]:
    """Up to `wanted` sets below `bar`, best first, that add one rule to one of `sets`.

    `width` says how many are tried. A set whose loss is NaN is fitted first, in place.
    """
    (parents, k), tries = sets.shape, REFITS_PER_PLACE * width + 2
    patterns = [collapse(problem, groups, sets[parent]) for parent in range(parents)]
    guesses, leading = np.zeros((parents, len(problem.rule_mask) + 1)), np.zeros(parents)
    for parent in range(parents):
        if np.isnan(losses[parent]):
            _, design, weight = patterns[parent]
            losses[parent] = fit_patterns(
                problem, sets[parent], design, weight, betas[parent], np.inf
            )
        gains = screen(problem, groups, sets[parent], patterns[parent], betas[parent])
        own = guesses[parent]
        for rule in range(len(gains)):
            own[rule] = losses[parent] - gains[rule] if gains[rule] >= 0 else np.inf
        own[-1] = np.inf  # there may be no rule at all
        leading[parent] = own[_least(own)]
    tried, fit, count = np.zeros((tries, k + 1), np.int64), np.zeros(k + 2), 0
    best, fits, found = (
        np.zeros((wanted, k + 1), np.int64),
        np.zeros((wanted, k + 2)),
        np.zeros(wanted),
    )
    kept = 0
    while count < tries:
        parent = _least(leading)
        if leading[parent] == np.inf:
            break
        own = guesses[parent]
        tried[count, k] = rule = _least(own)
        own[rule] = np.inf
        leading[parent] = own[_least(own)]
        for a in range(k):
            tried[count, a] = sets[parent, a]
        if _is_listed(tried, count):
            continue
        for a in range(k + 2):
            fit[a] = betas[parent, a] if a <= k else 0.0
        design, weight = divide(problem, groups.group, patterns[parent], rule)
        loss = fit_patterns(problem, tried[count], design, weight, fit, bar)
        if loss < bar:
            kept = min(kept + 1, wanted)
            _rank(best, fits, found, kept, tried[count], fit, loss)
            bar = found[-1] if kept == wanted else bar
        count += 1
    return best[:kept], fits[:kept], found[:kept]


class Found(NamedTuple):
    rules: Ints
    beta: Floats  # intercept first
    loss: float


def swap(problem: Problem, found: Found) -> Found:
    """Exchange single rules until no exchange helps."""
    (rules, beta, loss), unchanged = found, 0
    turn, groups = np.array([0, *range(2, len(beta)), 1]), gather(problem, rules)
    while unchanged < len(rules):
        # The first rule leaves, and it or its better rejoins at the end.
        rules, beta = rules[turn[1:] - 1], beta[turn]
        rest = rules[None, :-1].copy(), beta[None, :-1].copy(), np.array([np.nan])
        sets, betas, losses = grow(problem, groups, *rest, 1, 1, loss - 1e-7 * abs(loss))
        unchanged += 1
        if len(losses) and sets[0, -1] != rules[-1]:
            rules, beta, loss, unchanged = sets[0], betas[0], losses[0], 1
            groups = gather(problem, rules)
    return Found(rules, beta, loss)


def search(problem: Problem, max_terms: int, price: float = 0.0, beam: int = BEAM) -> Found:
    """The best set of at most `max_terms` rules, when each must save `price` in loss."""
    sets, betas = np.zeros((1, 0), np.int64), np.zeros((1, 1))
    losses = np.array([refit(problem, gather(problem, sets[0]), sets[0], betas[0])])
    best = Found(sets[0], betas[0], losses[0])
    for k in range(1, max_terms + 1):
        groups = gather(problem, np.array(sorted({*sets.ravel().tolist()}), np.int64))
        wanted = beam if k < max_terms else 1
        sets, betas, losses = grow(problem, groups, sets, betas, losses, beam, wanted, np.inf)
        if not len(losses):
            break
        if losses[0] + price * (k - len(best.rules)) < best.loss:
            best = Found(sets[0], betas[0], losses[0])
        elif k > len(best.rules) + 1:  # one step may be idle: the edges of a band pay jointly
            break
    return swap(problem, best)
