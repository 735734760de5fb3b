"""What each rule would add to those already chosen, guessed without fitting it."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints, Singles
from graftwise.models import lanes
from graftwise.models.lanes import LANES
from graftwise.models.newton import cholesky, derivatives, sigmoid
from graftwise.models.point_score.exact.patterns import (
    Groups,
    Patterns,
    Problem,
    count_bits,
    in_order,
)


@kernel
def _shares(patterns: Patterns, beta: Floats, ridge: float) -> Singles:
    """What a patient of each pattern adds to a rule: risk, variance, then its cross terms.

    Whitening those here leaves each rule only a sum of squares to take.
    """
    _, design, weight = patterns
    count, terms = design.shape
    width = (terms + 1) // LANES * LANES + LANES
    shares, factor, risk = (
        np.zeros((count, width), np.float32),
        np.zeros((terms, terms)),
        np.zeros(count),
    )
    cross = np.zeros((terms, count))  # by term, so that the loops over patterns vectorise
    for q in range(count):
        eta = 0.0
        for a in range(terms):
            eta += design[q, a] * beta[a]
            cross[a, q] = design[q, a]
        risk[q] = sigmoid(eta)
    derivatives(cross, weight, risk, np.zeros(count), np.zeros(terms), factor)
    for a in range(terms):
        factor[a, a] += ridge if a else 1e-12
    cholesky(factor)
    for a in range(terms):
        for c in range(a):
            step = factor[a, c]
            for q in range(count):
                cross[a, q] -= step * cross[c, q]
        step = 1 / factor[a, a]
        for q in range(count):
            cross[a, q] *= step
    for q in range(count):
        variance = risk[q] * (1 - risk[q])
        shares[q, 0], shares[q, 1] = risk[q], variance
        for a in range(terms):
            shares[q, a + 2] = variance * cross[a, q]
    return shares


@kernel
def _bin_sums(
    problem: Problem, groups: Groups, patterns: Patterns, shares: Singles, first: int
) -> Singles:
    """For each bin, a vector: the total over its patients of the `shares` from column `first`."""
    (count, width), starts, codes = shares.shape, problem.starts, problem.codes
    size, variables, edges = starts[-1], codes.shape[1], groups.edges
    (order, begins), weight = in_order(patterns[0], count), patterns[2]
    # Everyone starts in the heaviest pattern, whose own patients then need no visit.
    usual = 0
    for q in range(count):
        usual = q if weight[q] > weight[usual] else usual
    base = lanes.load(shares, usual * width + first)
    sums, histogram = lanes.aligned(size), np.zeros(size, np.float32)
    for b in range(size):
        lanes.store(sums, b * LANES, lanes.times(base, lanes.spread(groups.histograms[-1, b])))
    base = lanes.times(base, lanes.spread(-1.0))
    for q in range(count):
        share, is_counted = lanes.add(lanes.load(shares, q * width + first), base), False
        for place in range(begins[q], begins[q + (q != usual)]):
            g = np.uint64(order[place])
            if groups.slot[g] >= 0:
                slot, is_counted = np.uint64(groups.slot[g]), True
                for b in range(size):
                    histogram[b] += groups.histograms[slot, b]
                continue
            for member in range(edges[g], edges[g + np.uint64(1)]):
                i = np.uint64(groups.members[member])
                own = lanes.times(share, lanes.spread(problem.weight[i]))
                for v in range(variables):
                    at = (starts[v] + codes[i, v]) * LANES
                    lanes.store(sums, at, lanes.add(lanes.load(sums, at), own))
        for b in range(size if is_counted else 0):
            own, histogram[b] = lanes.times(share, lanes.spread(histogram[b])), 0.0
            lanes.store(sums, b * LANES, lanes.add(lanes.load(sums, b * LANES), own))
    return sums


@kernel
def screen(
    problem: Problem, groups: Groups, rules: Ints, patterns: Patterns, beta: Floats
) -> Floats:
    """The loss that each rule would save, by a score test adjusted for `rules`; -1 for those."""
    shares, count = _shares(patterns, beta, problem.ridge), len(problem.rule_mask)
    gains, curvatures = np.zeros(count), np.zeros(count)
    is_cross = np.ones(shares.shape[1], np.float32)
    is_cross[0] = is_cross[1] = 0.0
    for first in range(0, shares.shape[1], LANES):
        sums = _bin_sums(problem, groups, patterns, shares, first)
        total, last_variable, summed = lanes.spread(0.0), -1, 0
        crosses = lanes.load(is_cross, first)
        for rule in range(count):
            variable, mask = problem.rule_variable[rule], problem.rule_mask[rule]
            if variable != last_variable or summed & ~mask:  # most rules add a bin to the last one
                total, summed = lanes.spread(0.0), 0
            left, summed, last_variable = mask & ~summed, mask, variable
            start = problem.starts[np.uint64(variable)]
            while left:
                lowest = count_bits(~left & (left - 1))
                total = lanes.add(total, lanes.load(sums, (start + lowest) * LANES))
                left &= left - 1
            if not first:
                gains[rule], curvatures[rule] = lanes.lane(total, 0), lanes.lane(total, 1)
            curvatures[rule] -= lanes.total(lanes.times(lanes.times(total, crosses), total))
    for rule in range(count):
        slope = problem.rule_target[rule] - gains[rule]
        gains[rule] = 0.5 * slope * slope / (max(curvatures[rule], 0.0) + problem.ridge)
    for rule in rules:
        gains[rule] = -1.0
    return gains
