"""Patients as patterns of the rules that they meet, and the fit of a set of rules.

Patients are binned: `codes[i, v]` is patient i's bin of variable v. A rule is a variable and a
bit mask of its bins. Under k rules the patients collapse to at most 2^k patterns, and the
cross-entropy of a logistic model depends only on each pattern's weight and each rule's total of
the target. So a refit costs the patterns, not the patients.
"""

from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints, Singles
from graftwise.models.newton import newton

# Each group's pattern, the patterns' design matrix (intercept first) and their weights.
Patterns = tuple[Ints, Floats, Floats]
_MOST_KEYS = 2048  # past this many possible patterns, those that occur are numbered afresh
_MOST_HISTOGRAMS = 10_000


class Problem(NamedTuple):
    codes: Codes  # patients x variables
    columns: Codes  # the same, transposed: both layouts are scanned
    starts: Ints  # where each variable's bins begin in a histogram; the last entry is its size
    weight: Floats
    rule_variable: Ints
    rule_mask: Ints
    rule_target: Floats  # weighted total of the target among the patients who meet the rule
    target: float  # the same total over everyone
    ridge: float


class Groups(NamedTuple):
    """The patients who agree on every rule of a beam, whose sets have most rules in common.

    Each set's patterns are then unions of groups, so the patients are counted once for them all.
    """

    group: Ints  # of each patient
    members: Ints  # the patients, in order of group,
    edges: Ints  # and where each group begins among them
    columns: Codes  # variables x groups: the bins of one member
    weight: Floats
    slot: Ints  # a large group's row of `histograms`; -1 for a small one
    histograms: Singles  # of weight over the bins; the last is everyone's


@kernel
def _numbered(problem: Problem, columns: Codes, rules: Ints) -> tuple[Ints, int]:
    """The pattern of each row that `columns` describes, and how many patterns occur."""
    n = columns.shape[1]
    pattern, count = np.zeros(n, np.int64), 1
    for a in range(len(rules)):
        column, mask = columns[problem.rule_variable[rules[a]]], problem.rule_mask[rules[a]]
        for i in range(n):
            pattern[i] = 2 * pattern[i] + ((mask >> column[i]) & 1)
        count *= 2
        if count >= _MOST_KEYS or a == len(rules) - 1:
            renamed = np.zeros(count, np.int64)
            for i in range(n):
                renamed[np.uint64(pattern[i])] = 1
            count = 0
            for key in range(len(renamed)):
                renamed[key], count = count, count + renamed[key]
            for i in range(n):
                pattern[i] = renamed[np.uint64(pattern[i])]
    return pattern, count


@kernel
def in_order(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Positions sorted by label, and where each label begins among them."""
    edges, order = np.zeros(count + 2, np.int64), np.zeros(len(labels), np.int64)
    for label in labels:
        edges[np.uint64(label + 2)] += 1
    for label in range(count):
        edges[label + 2] += edges[label + 1]
    for i in range(len(labels)):
        place = np.uint64(labels[i] + 1)
        order[np.uint64(edges[place])] = i
        edges[place] += 1
    return order, edges


@kernel
def gather(problem: Problem, rules: Ints) -> Groups:
    starts, codes, variables = problem.starts, problem.codes, len(problem.columns)
    group, count = _numbered(problem, problem.columns, rules)
    members, edges = in_order(group, count)
    columns, weight = np.zeros((variables, count), np.uint8), np.zeros(count)
    slot, large = np.zeros(count, np.int64), 0
    least = max(starts[-1] // variables, len(group) // _MOST_HISTOGRAMS)
    for g in range(count):
        slot[g] = large if edges[g + 1] - edges[g] > least else -1
        large += slot[g] >= 0
    for rule in rules:  # only these variables are looked up
        v = problem.rule_variable[rule]
        for g in range(count):
            columns[v, g] = problem.columns[v, members[edges[g]]]
    histograms = np.zeros((large + 1, starts[-1]), np.float32)
    for g in range(count):
        own = histograms[slot[g]]
        for place in range(edges[g], edges[g + 1]):
            i = np.uint64(members[place])
            w = problem.weight[i]
            weight[g] += w
            for v in range(variables):
                own[np.uint64(starts[v] + codes[i, v])] += w
    for g in range(large):
        for b in range(starts[-1]):
            histograms[large, b] += histograms[g, b]
    return Groups(group, members, edges, columns, weight, slot, histograms)


@kernel
def collapse(problem: Problem, groups: Groups, rules: Ints) -> Patterns:
    """The patterns of some of the rules that `groups` were gathered by."""
    pattern, count = _numbered(problem, groups.columns, rules)
    weight, example = np.zeros(count), np.zeros(count, np.int64)
    for g in range(len(pattern)):
        weight[pattern[g]] += groups.weight[g]
        example[pattern[g]] = g
    design = np.zeros((count, len(rules) + 1))
    for q in range(count):
        design[q, 0] = 1.0
    for a in range(len(rules)):
        column, mask = groups.columns[problem.rule_variable[rules[a]]], problem.rule_mask[rules[a]]
        for q in range(count):
            design[q, a + 1] = (mask >> column[example[q]]) & 1
    return pattern, design, weight


@kernel
def divide(problem: Problem, group: Ints, patterns: Patterns, rule: int) -> tuple[Floats, Floats]:
    """The design and weights under one more rule, in one pass over the patients."""
    pattern, before, _ = patterns
    column, mask = problem.columns[problem.rule_variable[rule]], problem.rule_mask[rule]
    halves, terms = np.zeros(2 * len(before)), before.shape[1]
    for i in range(len(group)):
        half = 2 * pattern[np.uint64(group[i])] + ((mask >> column[i]) & 1)
        halves[np.uint64(half)] += problem.weight[i]
    count = 0
    for key in range(len(halves)):
        count += halves[key] > 0
    design, weight, q = np.zeros((count, terms + 1)), np.zeros(count), 0
    for key in range(len(halves)):
        if halves[key] > 0:
            for a in range(terms):
                design[q, a] = before[key >> 1, a]
            design[q, terms], weight[q] = key & 1, halves[key]
            q += 1
    return design, weight


@kernel
def count_bits(mask: int) -> int:
    """The number of bits that are set. The compiler makes one instruction of this loop."""
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


@kernel
def fit_patterns(
    problem: Problem, rules: Ints, design: Floats, weight: Floats, beta: Floats, bar: float
) -> float:
    """Fit these rules, starting from and overwriting `beta`; return the loss with its penalty."""
    totals, signs = np.zeros(len(beta)), np.zeros(len(beta))
    totals[0] = problem.target
    for a in range(len(rules)):
        totals[a + 1] = problem.rule_target[rules[a]]
    return newton(design, weight, totals, signs, problem.ridge, beta, bar)


def refit(problem: Problem, groups: Groups, rules: Ints, beta: Floats) -> float:
    return fit_patterns(problem, rules, *collapse(problem, groups, rules)[1:], beta, np.inf)
