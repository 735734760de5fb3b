"""The rules that the outcomes alone justify, and the evidence that there is nothing else."""

import math
from collections.abc import Collection

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.models.point_score.additive import INTERCEPT_VARIANCE
from graftwise.models.point_score.exact.patterns import Problem
from graftwise.models.point_score.exact.search import search
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.variables import RARE

MOST_RULES, BEAM, RIDGE = 12, 3, 0.7


def members(masks: Ints, size: int) -> Ints:
    """For each rule, 1 for the bins that meet it and 0 for the others."""
    return (masks[:, None] >> np.arange(size)) & 1


def _masks(bins: Bins, rate: Floats, count: Floats) -> Ints:
    """Thresholds of an ordered variable; of a category, each level and the riskiest few together.

    Where blanks are scored, each comes with and without them.
    """
    order = np.arange(bins.known) if bins.ordered else np.argsort(rate[: bins.known], kind="stable")
    masks = np.cumsum(1 << order[:0:-1])
    if not bins.ordered:
        masks = np.concatenate([masks, 1 << order[1:-1]])
    inside = members(masks, len(count)) @ count
    masks = masks[np.minimum(inside, count[: bins.known].sum() - inside) > RARE - 1e-6]
    if not bins.variable.blanks:
        return masks
    blank = np.array([1 << bins.known])
    return np.concatenate([masks, masks | blank, blank])


def pose(rows: Binned, counts: list[Floats], y: Floats, weight: Floats) -> Problem:
    """The search's problem for rows without gaps. `counts` holds the patients in each bin."""
    masks, totals = [], []
    for bins, count, mass, hits in zip(
        rows.bins, counts, rows.totals(weight), rows.totals(weight * y), strict=True
    ):
        masks.append(_masks(bins, hits / (mass + 1e-12), count))
        totals.append(members(masks[-1], bins.size) @ hits)
    return Problem(
        codes=rows.codes,
        columns=np.ascontiguousarray(rows.codes.T),
        starts=rows.starts,
        weight=weight,
        rule_variable=np.repeat(np.arange(len(masks)), [len(m) for m in masks]),
        rule_mask=np.concatenate(masks),
        rule_target=np.concatenate(totals),
        target=float(weight @ y),
        ridge=RIDGE,
    )


def few_rules(
    binned: Binned,
    counts: list[Floats],
    y: Floats,
    weight: Floats,
    required: Collection[str],
    rng: np.random.Generator,
) -> tuple[dict[int, Bools], float]:
    """The variables of those rules with the cuts that they use, and the log evidence for them.

    Each rule pays for having been picked from so many, and for its coefficient. A `required`
    variable that has no rule is listed with all its cuts.
    """
    problem = pose(binned.completed(y > 0.5, rng), counts, y, weight)
    rate = float(np.average(y, weights=weight))
    information = weight.sum() * rate * (1 - rate)
    choices = max(len(problem.rule_mask), 3)
    price = math.log(choices) - 1 + 0.5 * math.log1p(0.2 * information / RIDGE)
    found = search(problem, MOST_RULES, price, BEAM)
    used = {}
    for v, bins in enumerate(binned.bins):
        own = problem.rule_mask[found.rules[problem.rule_variable[found.rules] == v]]
        if len(own) or bins.variable.name in required:
            used[v] = (np.abs(np.diff(members(own, bins.known))).sum(axis=0) > 0) | (not len(own))
    intercept = 0.5 * math.log1p(INTERCEPT_VARIANCE * information)
    return used, -found.loss - price * len(found.rules) - intercept
