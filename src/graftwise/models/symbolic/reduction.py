"""Sequential reduction: an evolved equation at every length, from one term to all of them.

The search gives most rules 1 or 2 points, which suit the company of twenty others. So each shorter
equation has its points fitted again, and the evolved ones stand only at full length.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Bools, Floats, Ints
from graftwise.models.newton import newton
from graftwise.models.symbolic.fitness import MOST_LEAVES, Nodes, RuleTable, Scratch, judge
from graftwise.prepare.rules import Rule, Rules

MOST_POINTS = 5  # for a refitted term
# Ranking under a stiffer ridge favours rules that are strong alone, as a few survivors must be.
STIFFER = 4.0
POINT_COST = 0.25  # the log-likelihood that a larger number must gain to be worth adding up


class Reduction(NamedTuple):
    """Terms from the strongest to the weakest. A cut-off of k keeps the first k."""

    rules: Ints
    points: Ints  # cut-offs from 0 x rules, with 0 for those that were dropped
    scales: Floats  # for each cut-off, the log-odds of a point
    means: Floats  # and the mean total of the rows that it was fitted to

    def log_odds(self, offer: Rules, rows: Ints) -> Floats:
        """Cut-offs x rows, about the training mean: so folds can be pooled."""
        totals = self.points.astype(float) @ offer.met(rows, self.rules)
        return self.scales[:, None] * (totals - self.means[:, None])


def reduce(problem: RuleTable, leaves: Nodes, rules: Sequence[Rule], alike: Bools) -> Reduction:
    """Drop the weakest term in turn, and give those that are left whole points.

    `alike` marks the pairs of variables that say much the same. The weaker of a pair goes first.
    """
    scratch, evolved = Scratch.of(problem), _net_points(leaves, rules)
    left = np.array(sorted(evolved.elements()), np.int32)
    useful = judge(problem, left, scratch)[2] > 0
    order = _by_strength(problem, np.unique(left if useful else left[:0]))
    order = order[np.argsort(_repeats([rules[r].column for r in order], alike), kind="stable")]
    points, scales = np.zeros((len(order) + 1, len(order)), np.int64), np.zeros(len(order) + 1)
    points[-1] = [evolved[rule] for rule in order.tolist()]
    for k in range(1, len(order) + 1):
        if k < len(order):
            points[k, :k] = _whole_points(problem, order[:k], scratch)
        scales[k] = judge(problem, order.repeat(points[k]), scratch)[2]
    shares = problem.met[order] @ problem.weight / problem.weight.sum()
    return Reduction(order.astype(np.int64), points, scales, points @ shares)


def _repeats(columns: list[int], alike: Bools) -> list[bool]:
    """Which terms repeat a stronger one on another variable, that is not itself a repeat."""
    kept: set[int] = set()
    for column in columns:
        if not any(alike[column, other] for other in kept):
            kept.add(column)
    return [column not in kept for column in columns]


def _fitted(problem: RuleTable, rules: Nodes, ridge: float) -> tuple[Floats, Floats]:
    """The design and coefficients, intercept first, of a ridge fit where no rule lowers risk."""
    design, beta = np.ones((len(problem.weight), len(rules) + 1)), np.zeros(len(rules) + 1)
    design[:, 1:], beta[0] = problem.met[rules].T, logit(problem.events / problem.weight.sum())
    totals = np.append(problem.events, problem.rule_events[rules])
    newton(design, problem.weight, totals, np.append(0.0, np.ones(len(rules))), ridge, beta, np.inf)
    return design, beta


def _by_strength(problem: RuleTable, rules: Nodes) -> Nodes:
    """Backward elimination by the Wald statistic. The last rule to go comes first."""
    ridge, order = STIFFER * problem.ridge, rules.copy()
    for k in range(len(order), 1, -1):
        design, beta = _fitted(problem, order[:k], ridge)
        risk = expit(design @ beta)
        information = design.T * (problem.weight * risk * (1 - risk)) @ design
        errors = np.sqrt(np.linalg.inv(information + np.diag([0.0] + [ridge] * k)).diagonal())
        weakest = int((beta / errors)[1:].argmin())
        order[weakest:k] = np.roll(order[weakest:k], -1)
    return order


def _whole_points(problem: RuleTable, rules: Nodes, scratch: Scratch) -> Ints:
    """Refitted coefficients, rounded to the smallest numbers that fit about as well as any."""
    beta = _fitted(problem, rules, problem.ridge)[1][1:]
    relative = beta / (beta.max() or 1.0)
    tops = range(1, min(MOST_POINTS, MOST_LEAVES // len(rules)) + 1)

    def cost(points: Ints) -> float:
        loss = judge(problem, rules.repeat(points), scratch)[0] * problem.weight.sum()
        return float(loss + POINT_COST * points.max())

    return min((np.rint(top * relative).clip(1).astype(np.int64) for top in tops), key=cost)


def _net_points(leaves: Nodes, rules: Sequence[Rule]) -> Counter[int]:
    """Each rule's repeats, less those that its opposite cancels: the two add up to a constant."""
    points = Counter(leaves.tolist())
    number = {(rules[r].column, rules[r].members): r for r in points}
    for (column, members), rule in number.items():
        if (opposite := number.get((column, tuple(not m for m in members)))) is not None:
            both = min(points[rule], points[opposite])
            points.subtract({rule: both, opposite: both})
    return points
