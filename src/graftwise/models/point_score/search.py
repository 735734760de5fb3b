"""The compiled search for the few rules that best reproduce a target risk.

Patients are binned: `codes[i, v]` is patient i's bin of variable v. A rule is a variable and a
bit mask of its bins. Under k rules the patients collapse to at most 2^k patterns, and the
cross-entropy of a logistic model depends only on each pattern's weight and each rule's total of
the target. So a refit costs the patterns, not the patients.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.models.point_score.newton import cholesky, newton, sigmoid

BEAM = 10
REFITS_PER_PLACE = 2  # the screen is a close guess, so few more are refitted than are kept


class Problem(NamedTuple):
    codes: Codes  # patients x variables
    columns: Codes  # the same, transposed: both layouts are scanned
    starts: Ints  # where each variable's bins begin in a histogram; the last entry is its size
    weight: Floats
    rule_variable: Ints
    rule_mask: Ints
    rule_sign: Floats  # +1 or -1 where the direction is declared, else 0
    rule_target: Floats  # weighted total of the target among the patients who meet the rule
    target: float  # the same total over everyone
    required: Bools  # variables that must be in
    max_variables: int
    ridge: float


@njit(cache=True)
def collapse(problem: Problem, rules: Ints) -> tuple[Ints, Floats, Floats]:
    """Each patient's pattern, the patterns' design matrix (intercept first) and their weights."""
    n, k = len(problem.weight), len(rules)
    pattern = np.zeros(n, np.int64)
    count = 1
    for rule in rules:
        column, mask = problem.columns[problem.rule_variable[rule]], problem.rule_mask[rule]
        renamed = np.zeros(2 * count, np.int64)
        for i in range(n):
            key = 2 * pattern[i] + ((mask >> column[i]) & 1)
            pattern[i] = key
            renamed[key] = 1
        count = 0
        for key in range(len(renamed)):
            seen = renamed[key]
            renamed[key] = count
            count += seen
        for i in range(n):
            pattern[i] = renamed[pattern[i]]
    weight = np.zeros(count)
    example = np.zeros(count, np.int64)
    for i in range(n):
        weight[pattern[i]] += problem.weight[i]
        example[pattern[i]] = i
    design = np.zeros((count, k + 1))
    for q in range(count):
        design[q, 0] = 1.0
        for a in range(k):
            code = problem.codes[example[q], problem.rule_variable[rules[a]]]
            design[q, a + 1] = (problem.rule_mask[rules[a]] >> code) & 1
    return pattern, design, weight


@njit(cache=True)
def refit(problem: Problem, rules: Ints, beta: Floats) -> float:
    """Fit these rules, starting from and overwriting `beta`; return the penalised loss."""
    _, design, weight = collapse(problem, rules)
    totals, signs = np.zeros(len(beta)), np.zeros(len(beta))
    totals[0] = problem.target
    for a in range(len(rules)):
        totals[a + 1] = problem.rule_target[rules[a]]
        signs[a + 1] = problem.rule_sign[rules[a]]
    return newton(design, weight, totals, signs, problem.ridge, beta)


@njit(cache=True)
def _bin_sums(problem: Problem, rules: Ints, beta: Floats) -> tuple[Floats, Floats]:
    """For each bin, the Hessian against each term and (last row) the expected events."""
    pattern, design, weight = collapse(problem, rules)
    count, terms = design.shape
    size = problem.starts[-1]
    # Chain the patients of each pattern, so that one small histogram serves them in turn.
    head, following = np.zeros(count, np.int64), np.zeros(len(pattern), np.int64)
    for i in range(len(pattern) - 1, -1, -1):
        following[i] = head[pattern[i]]
        head[pattern[i]] = i + 1
    sums, hessian = np.zeros((terms + 1, size)), np.zeros((terms, terms))
    histogram = np.zeros(size)
    starts, codes = problem.starts, problem.codes
    for q in range(count):
        link = head[q]
        while link:
            i = link - 1
            w = problem.weight[i]
            for v in range(codes.shape[1]):
                histogram[np.uint64(starts[v] + codes[i, v])] += w
            link = following[i]
        eta = 0.0
        for a in range(terms):
            eta += design[q, a] * beta[a]
        risk = sigmoid(eta)
        spread = risk * (1 - risk)
        for a in range(terms):
            if design[q, a]:
                for b in range(size):
                    sums[a, b] += spread * histogram[b]
                for c in range(a + 1):
                    hessian[a, c] += spread * weight[q] * design[q, c]
        for b in range(size):
            sums[terms, b] += risk * histogram[b]
            histogram[b] = 0.0
    for a in range(terms):
        hessian[a, a] += problem.ridge if a else 1e-12
    return sums, hessian


@njit(cache=True)
def _allowed(problem: Problem, rules: Ints) -> tuple[Bools, bool]:
    """The variables that the next rule may use, and whether a required one is still owed."""
    used = np.zeros(len(problem.required), np.bool_)
    for rule in rules:
        used[problem.rule_variable[rule]] = True
    count, owed = 0, False
    for v in range(len(used)):
        count += used[v]
        owed |= problem.required[v] and not used[v]
    for v in range(len(used)):
        if owed:
            used[v] = problem.required[v] and not used[v]
        elif count < problem.max_variables:
            used[v] = True
    return used, owed


@njit(cache=True)
def screen(problem: Problem, rules: Ints, beta: Floats) -> Floats:
    """The loss that each rule would save, by a score test adjusted for `rules`; -1 if barred."""
    sums, factor = _bin_sums(problem, rules, beta)
    cholesky(factor)
    terms, size = len(beta), sums.shape[1]
    # Whitening the bins' cross terms once leaves each rule only a sum of squares to take.
    table = np.zeros((size, terms + 2))
    for b in range(size):
        table[b, terms], table[b, terms + 1] = sums[terms, b], sums[0, b]
    for a in range(terms):
        for c in range(a):
            for b in range(size):
                sums[a, b] -= factor[a, c] * sums[c, b]
        for b in range(size):
            sums[a, b] /= factor[a, a]
            table[b, a] = sums[a, b]
    allowed, owed = _allowed(problem, rules)
    gains = np.zeros(len(problem.rule_mask))
    total = np.zeros(terms + 2)
    for rule in range(len(gains)):
        gains[rule] = -1.0
        variable, mask = problem.rule_variable[rule], problem.rule_mask[rule]
        if not allowed[variable]:
            continue
        for a in range(terms + 2):
            total[a] = 0.0
        b = problem.starts[variable]
        while mask:
            if mask & 1:
                for a in range(terms + 2):
                    total[a] += table[b, a]
            mask >>= 1
            b += 1
        slope, curvature = problem.rule_target[rule] - total[terms], total[terms + 1]
        for a in range(terms):
            curvature -= total[a] * total[a]
        gain = 0.5 * slope * slope / (max(curvature, 0.0) + problem.ridge)
        if slope * problem.rule_sign[rule] >= 0:
            gains[rule] = gain
        elif owed:
            gains[rule] = 1e-9 / (1 + gain)  # it must go in: the least contradicted is best
    for rule in rules:
        gains[rule] = -1.0
    return gains


@njit(cache=True)
def _take_least(values: Floats) -> int:
    """The position of the least finite value, which is then struck out; -1 if there is none."""
    best, least = -1, np.inf
    for i in range(len(values)):
        if values[i] < least:
            best, least = i, values[i]
    if best >= 0:
        values[best] = np.inf
    return best


@njit(cache=True)
def _is_listed(sets: Ints, count: int) -> bool:
    """Whether row `count` holds the same rules as an earlier row, in any order."""
    for earlier in range(count):
        common = 0
        for a in sets[earlier]:
            for b in sets[count]:
                common += a == b
        if common == sets.shape[1]:
            return True
    return False


@njit(cache=True)
def grow(
    problem: Problem, sets: Ints, betas: Floats, losses: Floats, width: int
) -> tuple[Ints, Floats, Floats]:
    """The best `width` sets, best first, that add one rule to one of `sets`."""
    k, choices = sets.shape[1], len(problem.rule_mask)
    guesses = np.zeros(len(sets) * choices)
    for parent in range(len(sets)):
        gains = screen(problem, sets[parent], betas[parent])
        for rule in range(choices):
            guess = losses[parent] - gains[rule] if gains[rule] >= 0 else np.inf
            guesses[parent * choices + rule] = guess
    tries = REFITS_PER_PLACE * width + 2
    tried, fits, found = (
        np.zeros((tries, k + 1), np.int64),
        np.zeros((tries, k + 2)),
        np.zeros(tries),
    )
    count = 0
    while count < tries:
        pick = _take_least(guesses)
        if pick < 0:
            break
        parent = pick // choices
        for a in range(k):
            tried[count, a] = sets[parent, a]
        tried[count, k] = pick % choices
        if not _is_listed(tried, count):
            for a in range(k + 1):
                fits[count, a] = betas[parent, a]
            found[count] = refit(problem, tried[count], fits[count])
            count += 1
    kept = min(width, count)
    sets, betas, losses = np.zeros((kept, k + 1), np.int64), np.zeros((kept, k + 2)), np.zeros(kept)
    unranked = np.zeros(count)
    for i in range(count):
        unranked[i] = found[i]
    for place in range(kept):
        pick = _take_least(unranked)
        losses[place] = found[pick]
        for a in range(k + 1):
            sets[place, a] = tried[pick, a]
        for a in range(k + 2):
            betas[place, a] = fits[pick, a]
    return sets, betas, losses


@njit(cache=True)
def swap(problem: Problem, rules: Ints, beta: Floats, loss: float, width: int) -> float:
    """Exchange single rules, in place, until no exchange helps; return the loss."""
    k = len(rules)
    rest, start, rest_loss = np.zeros((1, k - 1), np.int64), np.zeros((1, k)), np.zeros(1)
    unchanged = 0
    while unchanged < k:
        # The first rule leaves, and it or its better rejoins at the end.
        leaving, leaving_beta = rules[0], beta[1]
        start[0, 0] = beta[0]
        for a in range(k - 1):
            rules[a] = rest[0, a] = rules[a + 1]
            beta[a + 1] = start[0, a + 1] = beta[a + 2]
        rules[k - 1], beta[k] = leaving, leaving_beta
        rest_loss[0] = refit(problem, rest[0], start[0])
        sets, betas, losses = grow(problem, rest, start, rest_loss, width)
        unchanged += 1
        if len(losses) and losses[0] < loss - 1e-7 * abs(loss) and sets[0, k - 1] != leaving:
            rules[k - 1], loss, unchanged = sets[0, k - 1], losses[0], 1
            for a in range(k + 1):
                beta[a] = betas[0, a]
    return loss


class Found(NamedTuple):
    rules: Ints
    beta: Floats  # intercept first
    loss: float


def search(problem: Problem, max_terms: int, price: float = 0.0, beam: int = BEAM) -> Found:
    """The best set of at most `max_terms` rules, when each must save `price` in loss."""
    sets, betas = np.zeros((1, 0), np.int64), np.zeros((1, 1))
    losses = np.array([refit(problem, sets[0], betas[0])])
    best, owed = Found(sets[0], betas[0], losses[0]), problem.required.sum()
    for k in range(1, max_terms + 1):
        sets, betas, losses = grow(problem, sets, betas, losses, beam)
        if not len(losses):
            break
        if k <= owed or losses[0] + price * (k - len(best.rules)) < best.loss:
            best = Found(sets[0], betas[0], losses[0])
        elif (
            k > len(best.rules) + 1
        ):  # one idle step is allowed: the two edges of a band pay jointly
            break
    if not len(best.rules):
        return best
    return best._replace(loss=swap(problem, best.rules, best.beta, best.loss, 1))
