"""Compiled gradient boosting on bin numbers, with Newton steps as in Chen and Guestrin (2016)."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.binned_tree import BIN, GAP, BinnedTree, part
from graftwise.models.newton import sigmoid

ROW_SHARE, FEATURE_SHARE = 0.8, 0.5  # that each tree sees
RIDGE = 1.0
_MODULUS = 2147483647


class Plan(NamedTuple):
    depth: int
    rate: float
    features: int  # that each tree sees
    least: float  # the least curvature in a leaf
    seed: int

    @classmethod
    def of(cls, data: Training, features: int, depth: int, rate: float, seed: int) -> "Plan":
        seen = int(FEATURE_SHARE * features) if features > 4 else features
        # A row adds at most a quarter of its weight, so this keeps `leaf_rows` in each leaf.
        return cls(depth, rate, seen, float(data.leaf_rows * data.weight.max() / 4), seed)


class Booster:
    """Trees grown on the `train` rows. `log_odds` follows every row of `codes`.

    A row stops at a split on a feature that it lacks, and takes that node's step.
    """

    def __init__(self, codes: Codes, data: Training, train: Ints, plan: Plan) -> None:
        self.codes, self.data, self.train, self.plan = codes, data, train, plan
        self.log_odds = np.full(len(codes), logit(data.prevalence))
        self.state = 1 + plan.seed % (_MODULUS - 1)
        self.sizes = (codes & BIN).max(axis=0).astype(np.int64) + 1
        self.grown: list[tuple[Ints, Floats]] = []

    def grow(self, rounds: int) -> None:
        nodes = 2 ** (self.plan.depth + 1) - 1
        links, values = np.full((rounds, 3, nodes), -1), np.zeros((rounds, nodes))
        rows = self.codes, self.sizes, self.data.y, self.data.weight, self.train
        self.state = _boost(*rows, self.log_odds, self.plan, self.state, links, values)
        self.grown += zip(links, values, strict=True)

    def trees(self) -> list[BinnedTree]:
        trees = []
        for links, values in self.grown:
            size = links[2].max() + 2  # the last right child, or the root alone
            feature, first_right, left = links[:, :size].copy()
            trees.append(BinnedTree(feature, first_right, left, values[:size].copy()))
        return trees


@kernel
def _split(
    codes: Codes, sizes: Ints, seen: Ints, rows: Ints, pulls: Floats, least: float, bins: Floats
) -> tuple[int, int, float, float]:
    """The best feature, or -1; its first bin to the right; and each side's step from the node's.

    The sides are compared among the rows that have the feature, so blanks have no say.
    """
    for k in range(len(seen)):
        bins[k, : sizes[seen[k]]] = 0.0
    for row in rows:
        own = np.uint64(row)  # an unsigned index is not checked for wrapping round
        slope, curvature = pulls[own, 0], pulls[own, 1]
        for k in range(len(seen)):
            code = codes[own, np.uint64(seen[k])]
            bins[k, code, 0] += slope
            bins[k, code, 1] += curvature
    best, found = 1e-9, (-1, 0, 0.0, 0.0)
    for k in range(len(seen)):
        slope, curvature, left_slope, left = 0.0, 0.0, 0.0, 0.0
        for b in range(sizes[seen[k]]):
            slope += bins[k, b, 0]
            curvature += bins[k, b, 1]
        for b in range(sizes[seen[k]] - 1):
            left_slope += bins[k, b, 0]
            left += bins[k, b, 1]
            if left >= least and curvature - left >= least:
                excess = left_slope - left * slope / curvature
                down, up = excess / (left + RIDGE), -excess / (curvature - left + RIDGE)
                if excess * (down - up) > best:
                    best, found = excess * (down - up), (seen[k], b + 1, down, up)
    return found


@kernel
def _boost(
    codes: Codes,
    sizes: Ints,
    y: Floats,
    weight: Floats,
    train: Ints,
    log_odds: Floats,
    plan: Plan,
    state: int,
    links: Ints,
    values: Floats,
) -> int:
    """Fill `links` (feature, first right bin, left child) and `values` for each further tree."""
    pool, rows, spare = np.arange(len(sizes)), train.copy(), train.copy()
    pulls, bins = np.zeros((len(y), 2)), np.zeros((plan.features, 256, 2))
    spans = np.zeros((values.shape[1], 3), np.int64)  # a node's part of `rows`, and its depth
    for tree in range(len(values)):
        link, value = links[tree], values[tree]
        count, slope, curvature = 0, 0.0, 0.0
        for row in train:
            state = state * 48271 % _MODULUS
            if state < ROW_SHARE * _MODULUS:
                risk = sigmoid(log_odds[row])
                pulls[row, 0] = weight[row] * (y[row] - risk)
                pulls[row, 1] = weight[row] * risk * (1 - risk)
                slope, curvature = slope + pulls[row, 0], curvature + pulls[row, 1]
                rows[count], count = row, count + 1
        for k in range(len(pool)):
            pool[k] = k
        for k in range(plan.features):
            state = state * 48271 % _MODULUS
            pick = k + state % (len(pool) - k)
            pool[pick], pool[k] = pool[k], pool[pick]
        value[0] = plan.rate * slope / (curvature + RIDGE)
        spans[0, 1], node, size = count, -1, 1
        while node + 1 < size:
            node += 1
            first, last, depth = spans[node, 0], spans[node, 1], spans[node, 2]
            if depth == plan.depth:
                break
            feature, cut, down, up = _split(
                codes, sizes, pool[: plan.features], rows[first:last], pulls, plan.least, bins
            )
            if feature < 0:
                continue
            edge, end = part(rows, spare, first, last, codes[:, feature], cut)
            link[0, node], link[1, node], link[2, node] = feature, cut, size
            value[size], value[size + 1] = (
                value[node] + plan.rate * down,
                value[node] + plan.rate * up,
            )
            spans[size, 0], spans[size, 1], spans[size, 2] = first, edge, depth + 1
            spans[size + 1, 0], spans[size + 1, 1], spans[size + 1, 2] = edge, end, depth + 1
            size += 2
        for row in range(len(y)):
            node = 0
            while link[2, node] >= 0 and codes[row, link[0, node]] < GAP:
                node = link[2, node] + (codes[row, link[0, node]] >= link[1, node])
            log_odds[row] += value[node]
    return state
