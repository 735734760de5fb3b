"""Each rule's decision, written once. `match` calls these functions, and `kernels` compiles them.

So they keep to what both NumPy and numba understand. Candidates are in the usual order, and a
comparison speaks for putting j ahead of i. Those two are positions, or arrays of positions.

A *fit* is one model's figures for a shortlist: quantities x (least, most) x candidates. In an array
of fits or of gains, the model comes first and its refits follow.
"""

from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints

# A fit's quantities. SUIT + SURVIVAL and SUIT + LOSS are how far this liver lowers a candidate's
# log-odds below a usual liver's, by each output, as far as validation bore that out.
SURVIVAL, LOSS, SUIT, QUANTITIES = 0, 1, 2, 4
LEAST_GAIN = 0.01  # years: less is no reason to pass anyone over, however sure it is


class Margins(NamedTuple):
    """The least gaps that the published rule counts, as probabilities."""

    survival: float = 0.03
    """The gap in predicted survival."""
    loss: float = 0.05
    """The gap in the loss index."""


PAPER = Margins()


class Criteria(NamedTuple):
    """What it takes to go ahead of a sicker candidate."""

    margins: Margins = PAPER
    interaction: float = 1.5  # the least odds ratio by which a liver must suit someone better
    agreement: float = 0.9  # the share of refits that must agree
    # The factor on each output's interactions that validation bore out; 0 if it showed none.
    trust: tuple[float, float] = (0.0, 0.0)


def counts(gap: Any, margin: float) -> Any:
    """A gap of exactly the margin counts, though 0.92 - 0.89 may fall a hair short."""
    return gap >= margin - 1e-9


def first_near_best(outlook: tuple[Floats, Floats, Margins], left: Ints) -> int:
    """The published rule. Of those `left`, the first who is near the best survival and loss."""
    survival, loss, margins = outlook
    best, lowest = -np.inf, np.inf
    for row in left:
        best = max(best, survival[row])
    for row in left:
        if not counts(best - survival[row], margins.survival):
            lowest = min(lowest, loss[row])
    for k, row in enumerate(left):
        near = not counts(best - survival[row], margins.survival)
        if near and not counts(loss[row] - lowest, margins.loss):
            return k
    return 0


def last_firm(firm: Bools, left: Ints) -> int:
    """Of those `left`, the last who has `firm` grounds against everyone before them."""
    for k in range(len(left) - 1, 0, -1):
        passed = 0
        while passed < k and firm[left[k], left[passed]]:
            passed += 1
        if passed == k:
            return k
    return 0


def one_by_one(pick: Any, grounds: Any, movable: Bools, ranked: Ints) -> None:
    """Fill each place with the `pick` of those left. Nobody crosses one who is not movable."""
    for place in range(len(ranked)):
        ranked[place] = place
    reach = 0
    for place in range(len(ranked)):
        reach = max(reach, place)
        while reach < len(ranked) and movable[reach]:
            reach += 1
        if reach > place + 1:
            for k in range(place + pick(grounds, ranked[place:reach]), place, -1):
                ranked[k], ranked[k - 1] = ranked[k - 1], ranked[k]


def prefers(fit: Floats, j: Any, i: Any, margins: Margins) -> tuple[Any, Any]:
    """By output, whether the published rule takes j at their worst over i at their best."""
    gain = fit[SURVIVAL, 0, j] - fit[SURVIVAL, 1, i]
    safer = counts(fit[LOSS, 0, i] - fit[LOSS, 1, j], margins.loss)
    return counts(gain, margins.survival), safer & ~counts(-gain, margins.survival)


def suits(fit: Floats, output: int, j: Any, i: Any) -> Any:
    """How much better this liver suits j than i, as a log odds ratio.

    What the liver does to everyone, and what a candidate brings to any liver, both cancel.
    """
    return fit[SUIT + output, 0, j] - fit[SUIT + output, 1, i]


def has_grounds(fit: Floats, j: Any, i: Any, margins: Margins, ratio: float) -> tuple[Any, Any]:
    """By output, whether j has the better outlook and is better suited by this odds ratio."""
    lives, safer = prefers(fit, j, i, margins)
    return (
        lives & counts(suits(fit, SURVIVAL, j, i), np.log(ratio)),
        safer & counts(suits(fit, LOSS, j, i), np.log(ratio)),
    )


def guard_support(fits: Floats, j: Any, i: Any, criteria: Criteria) -> Any:
    """The share of refits that have grounds.

    A refit needs half the interaction, on the log scale. Its part is to show that the effect is no
    accident; asking nine in ten for the full size would ask the model for far more.
    """
    votes = 0 * (j - i)
    for refit in range(1, len(fits)):
        lives, safer = has_grounds(fits[refit], j, i, criteria.margins, criteria.interaction**0.5)
        votes += lives | safer
    return votes / max(len(fits) - 1, 1)


def guard_allows(fits: Floats, j: Any, i: Any, criteria: Criteria) -> Any:
    lives, safer = has_grounds(fits[0], j, i, criteria.margins, criteria.interaction)
    return (lives | safer) & counts(guard_support(fits, j, i, criteria), criteria.agreement)


def gains_more(gains: Floats, j: Any, i: Any) -> Any:
    """Whether the model expects j to gain more years from this liver: candidates x fits."""
    return counts(gains[j, 0] - gains[i, 0], LEAST_GAIN)


def benefit_support(gains: Floats, j: Any, i: Any) -> Any:
    """The share of refits in which j gains more."""
    votes = 0 * (j - i)
    for refit in range(1, gains.shape[1]):
        votes += gains[j, refit] > gains[i, refit]
    return votes / max(gains.shape[1] - 1, 1)


def benefit_allows(gains: Floats, j: Any, i: Any, criteria: Criteria) -> Any:
    return gains_more(gains, j, i) & counts(benefit_support(gains, j, i), criteria.agreement)
