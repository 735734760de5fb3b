"""How well a sum of rules predicts.

Each sum gets an intercept and a scale, by a Newton loop of its own that allocates nothing. With
`models.newton` in its place, a whole search takes 1.4 times as long.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats

Nodes = NDArray[np.int32]  # a tree in prefix order: a rule's number at a leaf, or ADD
ADD = -1
MOST_LEAVES = 128  # so that a row's total fits in a byte


class RuleTable(NamedTuple):
    """The training rows, as the rules that they meet."""

    met: Codes  # rules x rows
    weight: Floats
    rule_events: Floats  # the weight of the events that meet each rule
    events: float
    ridge: float  # the precision of a normal prior on each rule's log odds ratio

    @classmethod
    def pose(cls, met: Codes, y: Floats, weight: Floats, ridge: float) -> Self:
        rule_events = np.einsum("ri,i->r", met, weight * y)
        return cls(met, weight, rule_events, float(weight @ y), float(ridge))


class Scratch(NamedTuple):
    """Working space, so that judging a tree allocates nothing."""

    totals: Codes  # of each row
    mass: Floats  # the weight at each total
    repeats: Codes  # of each rule; all 0 between uses

    @classmethod
    def of(cls, problem: RuleTable) -> Self:
        rules, rows = problem.met.shape
        return cls(np.zeros(rows, np.uint8), np.zeros(MOST_LEAVES + 1), np.zeros(rules, np.uint8))


@kernel
def _line(mass: Floats, events: float, event_total: float, ridge: float) -> tuple[float, ...]:
    """Newton's method for intercept and scale. Totals are whole numbers, so the rows collapse."""
    weight = mean = 0.0
    low, high = len(mass), 0
    for t in range(len(mass)):
        if mass[t] > 0:
            weight, mean, low, high = weight + mass[t], mean + t * mass[t], min(low, t), t
    mean /= weight
    excess = event_total - events * mean
    centre, scale = math.log(events / (weight - events)), 0.0
    # A sum that runs the wrong way keeps a scale of 0: points only ever add risk.
    for _ in range(40 if excess > 1e-9 * weight else 0):
        g0, g1, h00, h01, h11 = events, excess - ridge * scale, 1e-12, 0.0, ridge + 1e-12
        odds, ratio = math.exp(centre + scale * (low - mean)), math.exp(scale)
        for t in range(low, high + 1):
            spared = 1 / (1 + odds)
            expected, x = mass[t] * (1 - spared), t - mean
            g0, g1, spread = g0 - expected, g1 - expected * x, expected * spared
            h00, h01, h11 = h00 + spread, h01 + spread * x, h11 + spread * x * x
            odds *= ratio
        d1 = (h00 * g1 - h01 * g0) / (h00 * h11 - h01 * h01)
        d0 = (g0 - h01 * d1) / h00
        # With a rare outcome a full step can overshoot for good.
        length = min(1.0, 3 / (abs(d0) + abs(d1) * max(high - mean, mean - low) + 1e-12))
        centre, scale = centre + length * d0, max(scale + length * d1, 0.0)
        if g0 * d0 + g1 * d1 < 1e-5 * weight:
            break
    loss = (0.5 * ridge * scale - excess) * scale - events * centre
    odds, ratio = math.exp(centre + scale * (low - mean)), math.exp(scale)
    for t in range(low, high + 1):
        if mass[t] > 0:
            loss += mass[t] * math.log(1 + odds)
        odds *= ratio
    return loss / weight, centre - scale * mean, scale


@kernel
def judge(problem: RuleTable, nodes: Nodes, scratch: Scratch) -> tuple[float, ...]:
    """The mean penalised log-loss of the sum of these leaves, its intercept and its scale."""
    met, weight = problem.met, problem.weight
    totals, mass, repeats = scratch
    leaves, squares, event_total = 0, 0.0, 0.0
    for rule in nodes:
        if rule != ADD:
            repeats[rule] += 1
            leaves += 1
    for i in range(len(totals)):
        totals[i] = 0
    for rule in nodes:
        if rule != ADD and repeats[rule]:
            points, repeats[rule] = repeats[rule], 0
            squares += float(points) ** 2
            event_total += points * problem.rule_events[rule]
            for i in range(len(totals)):
                totals[i] += points * met[np.uint32(rule), i]
    for t in range(leaves + 1):
        mass[t] = 0.0
    for i in range(len(totals)):
        mass[totals[i]] += weight[i]
    return _line(mass[: leaves + 1], problem.events, event_total, problem.ridge * squares)
