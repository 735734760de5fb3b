"""The rules that the outcomes alone justify, and the evidence that there is nothing else."""

import math
from collections.abc import Collection

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.models.point_score.additive import INTERCEPT_VARIANCE
from graftwise.models.point_score.exact.patterns import Problem
from graftwise.models.point_score.exact.search import search
from graftwise.prepare.bins import Binned
from graftwise.prepare.variables import RARE

MOST_RULES, BEAM, RIDGE = 12, 3, 0.7


def members(masks: Ints, size: int) -> Ints:
    """For each rule, 1 for the bins that meet it and 0 for the others."""
    return (masks[:, None] >> np.arange(size)) & 1


def pose(rows: Binned, counts: Floats, y: Floats, weight: Floats) -> Problem:
    """The search's problem for rows without gaps. `counts` is the table of each bin's patients.

    The rules are the thresholds of an ordered variable; of a category, each level and the riskiest
    few together. Where blanks are scored, each comes with and without them.
    """
    layout, hits = rows.layout, rows.table(weight * y)
    known, places = layout.holds_values, np.arange(hits.shape[1])
    counts = counts[:, : len(places)]
    rank = np.where(layout.ordered[:, None], places, hits / (rows.table(weight) + 1e-12))
    order = np.where(known, rank, np.inf).argsort(axis=1, kind="stable")

    def by_rule(table: np.ndarray) -> np.ndarray:
        """Variables x rules: the sum of `table` over each rule's bins."""
        ranked = np.take_along_axis(table, order, axis=1) * known
        return np.hstack([ranked[:, ::-1].cumsum(axis=1), ranked])

    def with_blanks(table: np.ndarray) -> np.ndarray:
        plain, blank = by_rule(table), (table * (layout.exists & ~known)).sum(axis=1)[:, None]
        return np.hstack([plain, plain + blank, blank])

    inside, everyone = by_rule(counts), (counts * known).sum(axis=1)[:, None]
    middle = (places > 0) & (places < layout.known[:, None] - 1) & ~layout.ordered[:, None]
    usable = np.hstack([(known & (places > 0))[:, ::-1], middle])
    usable &= np.minimum(inside, everyone - inside) > RARE - 1e-6
    usable = np.hstack([usable, usable & layout.scored[:, None], layout.scored[:, None]])
    return Problem(
        codes=rows.codes,
        columns=np.ascontiguousarray(rows.codes.T),
        starts=rows.starts,
        weight=weight,
        rule_variable=np.repeat(np.arange(len(usable)), usable.sum(axis=1)),
        rule_mask=with_blanks(np.broadcast_to(1 << places, hits.shape))[usable],
        rule_target=with_blanks(hits)[usable],
        target=float(weight @ y),
        ridge=RIDGE,
    )


def few_rules(
    binned: Binned,
    counts: Floats,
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
    used, owners = {}, problem.rule_variable[found.rules]
    for v, bins in enumerate(binned.bins):
        if v in owners.data or bins.variable.name in required:
            own = problem.rule_mask[found.rules[owners == v]]
            used[v] = (np.abs(np.diff(members(own, bins.known))).sum(axis=0) > 0) | (not len(own))
    intercept = 0.5 * math.log1p(INTERCEPT_VARIANCE * information)
    return used, -found.loss - price * len(found.rules) - intercept
