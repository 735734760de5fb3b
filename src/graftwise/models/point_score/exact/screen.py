"""What each rule would add to those already chosen, guessed without fitting it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints, Singles
from graftwise.models.newton import cholesky, derivatives, sigmoid
from graftwise.models.point_score.exact.patterns import (
    Groups,
    Patterns,
    Problem,
    count_bits,
    in_order,
)

LANES = 16  # of single precision, which is ample for a screen: two totals, an intercept, 13 rules

intrinsic: Any = extending.intrinsic  # its functions are called without their first argument


@intrinsic
def add_lanes(_: Any, target: Any, at: Any, source: Any, start: Any, scale: Any) -> Any:
    """``target[at : at + LANES] += scale * source[start : start + LANES]``, as one vector.

    Both arrays are taken as flat, and no bound is checked. numba does not reach this instruction by
    itself: with a plain loop the search takes 13% longer, which is its whole margin over the target
    of twice imodels' speed.
    """
    if not all(a.dtype == types.float32 and a.layout == "C" for a in (target, source)):
        return None  # numba then refuses the call

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, values[place])
            first = builder.gep(array.data, [values[place + 1]])
            return builder.bitcast(first, vector.as_pointer())

        factor, into = vector(ir.Undefined), address(0)
        for lane in range(LANES):
            factor = builder.insert_element(factor, values[4], ir.IntType(32)(lane))
        added = builder.fmul(factor, builder.load(address(2), align=4))
        builder.store(builder.fadd(builder.load(into, align=4), added), into, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), write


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
def _bin_sums(problem: Problem, groups: Groups, pattern: Ints, shares: Singles) -> Singles:
    """The total of `shares` over the patients in each bin."""
    (count, width), starts, codes = shares.shape, problem.starts, problem.codes
    size, variables, edges = starts[-1], codes.shape[1], groups.edges
    order, begins = in_order(pattern, count)
    sums, histogram = np.zeros((size, width), np.float32), np.zeros(size)
    for q in range(count):
        patients = 0
        for place in range(begins[q], begins[q + 1]):
            patients += edges[order[place] + 1] - edges[order[place]]
        few = 2 * patients * variables < 3 * size  # not worth a pass over every bin
        for place in range(begins[q], begins[q + 1]):
            g = order[place]
            if groups.slot[g] >= 0 and not few:
                slot = np.uint64(groups.slot[g])
                for b in range(size):
                    histogram[b] += groups.histograms[slot, b]
                continue
            for member in range(edges[g], edges[g + 1]):
                i = np.uint64(groups.members[member])
                w = problem.weight[i]
                if few:
                    for lane in range(0, width, LANES):
                        for v in range(variables):
                            at = (starts[v] + codes[i, v]) * width
                            add_lanes(sums, at + lane, shares, q * width + lane, w)
                else:
                    for v in range(variables):
                        histogram[np.uint64(starts[v] + codes[i, v])] += w
        if not few:
            for lane in range(0, width, LANES):
                for b in range(size):
                    add_lanes(sums, b * width + lane, shares, q * width + lane, histogram[b])
            for b in range(size):
                histogram[b] = 0.0
    return sums


@kernel
def screen(
    problem: Problem, groups: Groups, rules: Ints, patterns: Patterns, beta: Floats
) -> Floats:
    """The loss that each rule would save, by a score test adjusted for `rules`; -1 for those."""
    sums = _bin_sums(problem, groups, patterns[0], _shares(patterns, beta, problem.ridge))
    gains, width = np.zeros(len(problem.rule_mask)), sums.shape[1]
    total, last_variable, summed = np.zeros(width, np.float32), -1, 0
    for rule in range(len(gains)):
        variable, mask = problem.rule_variable[rule], problem.rule_mask[rule]
        if variable != last_variable or summed & ~mask:  # most rules add a bin to the last one
            summed = 0
            for a in range(width):
                total[a] = 0.0
        left, summed, last_variable = mask & ~summed, mask, variable
        while left:
            lowest = count_bits(~left & (left - 1))
            start = (problem.starts[variable] + lowest) * width
            for lane in range(0, width, LANES):
                add_lanes(total, lane, sums, start + lane, 1.0)
            left &= left - 1
        slope, curvature = problem.rule_target[rule] - total[0], total[1]
        for a in range(2, len(beta) + 2):
            curvature -= total[a] * total[a]
        gains[rule] = 0.5 * slope * slope / (max(curvature, 0.0) + problem.ridge)
    for rule in rules:
        gains[rule] = -1.0
    return gains
