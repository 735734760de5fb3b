"""Whole points from fitted coefficients."""

import math

import numpy as np
from scipy.special import expit

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.models.newton import newton
from graftwise.models.point_score.patterns import Problem, collapse, gather
from graftwise.models.point_score.search import Found

SCALES = 40


@kernel
def _losses(scores: Floats, weight: Floats, target: float, hits: Floats, ridges: Floats) -> Floats:
    """For each card, the loss under its best intercept and scale.

    `scores` holds its whole total for each pattern, and `hits` the target's sum of that total.
    """
    losses, totals, signs = np.zeros(len(scores)), np.zeros(2), np.zeros(2)
    totals[0], signs[1] = target, 1.0
    for card in range(len(scores)):
        low, high, mass = np.inf, -np.inf, 0.0
        for score in scores[card]:
            low, high = min(low, score), max(high, score)
        size = int(high - low) + 1
        design, pooled, line = np.zeros((size, 2)), np.zeros(size), np.zeros(2)
        for level in range(size):
            design[level, 0], design[level, 1] = 1.0, low + level
        for q in range(len(weight)):
            pooled[int(scores[card, q] - low)] += weight[q]
            mass += weight[q]
        totals[1], line[0] = hits[card], math.log(target / (mass - target))
        losses[card] = newton(design, pooled, totals, signs, ridges[card], line, np.inf)
    return losses


def undiluted(problem: Problem, found: Found, gaps: Bools, target: Floats) -> tuple[Problem, Found]:
    """The same rules, at the strength that they have in the patients who have the values.

    The search saw stand-ins for the `gaps`. They have no bearing on the target, so they weaken a
    rule in proportion to their number. Here each gap counts as typical instead, and the problem's
    totals are moved to what they would be if the stand-ins were real.
    """
    variables, weight = problem.rule_variable[found.rules], problem.weight
    met = (problem.rule_mask[found.rules] >> problem.codes[:, variables]) & 1
    known, ones = ~gaps[:, variables], np.ones(len(weight))
    typical = np.column_stack(
        [ones, np.where(known, met, weight @ (met * known) / (weight @ known))]
    )
    beta, signs = found.beta.copy(), np.append(0.0, problem.rule_sign[found.rules])
    newton(typical, weight, (weight * target) @ typical, signs, problem.ridge, beta, np.inf)
    expected, totals = weight * expit(beta[0] + met @ beta[1:]), problem.rule_target.copy()
    totals[found.rules] = expected @ met + problem.ridge * beta[1:]
    moved = problem._replace(rule_target=totals, target=float(expected.sum()))
    return moved, found._replace(beta=beta)


def whole_points(problem: Problem, found: Found, max_points: int, price: float) -> Ints:
    """Signed points for each rule, 0 where it is dropped.

    Round at many scales, then move single points while that helps. A rule keeps its sign and must
    save `price`, unless it stands for a required variable.
    """
    if not len(found.rules):
        return np.zeros(0, np.int64)
    _, design, weight = collapse(problem, gather(problem, found.rules), found.rules)
    met, beta = design[:, 1:], found.beta[1:]
    totals = problem.rule_target[found.rules]
    declared = problem.rule_sign[found.rules]
    sign = np.where(declared != 0, declared, np.where(beta < 0, -1, 1)).astype(np.int64)
    least = _must_stay(problem, found).astype(np.int64)

    def best_of(sizes: Ints) -> tuple[Ints, float]:
        sizes = np.clip(sizes, least, max_points)
        points = (sign * sizes).astype(float)
        ridges = problem.ridge * (points * points).sum(axis=1) + 1e-9
        loss = _losses(points @ met.T, weight, problem.target, points @ totals, ridges)
        # Of two cards that fit alike, the one with smaller numbers is easier to add up.
        loss += price * (sizes > 0).sum(axis=1) + 1e-7 * abs(loss) * sizes.sum(axis=1)
        return sizes[loss.argmin()], loss.min()

    relative: Floats = np.abs(beta) / max(np.abs(beta).max(), 1e-12)
    tops = np.linspace(0.6, 1.3 * max_points, SCALES)
    sizes = np.rint(np.outer(tops, relative)).astype(np.int64)
    best, loss = best_of(sizes[np.append(True, (sizes[1:] != sizes[:-1]).any(axis=1))])
    moves = np.vstack([np.eye(len(beta), dtype=np.int64), -np.eye(len(beta), dtype=np.int64)])
    while (near := best_of(best + moves))[1] < loss:
        best, loss = near
    return sign * best


def _must_stay(problem: Problem, found: Found) -> Bools:
    """The strongest rule of each required variable."""
    variables = problem.rule_variable[found.rules]
    stay = np.zeros(len(variables), bool)
    for variable in np.flatnonzero(problem.required):
        stay[np.argmax(np.where(variables == variable, np.abs(found.beta[1:]), -1.0))] = True
    return stay
