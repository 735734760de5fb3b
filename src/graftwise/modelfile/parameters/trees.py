"""Forests and boosted trees in the model file, as arrays."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.modelfile.columns import Column, Number, require
from graftwise.modelfile.parameters.features import (
    FeatureParameters,
    FeatureRanges,
    Vector,
)

DEEPEST = 500
STRONGEST_LEAF = 100  # in log-odds
PATHS = 2_000_000  # followed at once


class Tree(Record):
    """Nodes, the root first. A row goes right if its feature is at least `value`."""

    feature: tuple[int, ...]
    """The position of each node's feature, or -1 at a leaf."""
    value: Vector
    """The cut-point, or what a leaf gives."""
    left: tuple[int, ...]
    right: tuple[int, ...]

    def is_sound(self, features: int) -> bool:
        """Whether each node has one parent, which comes before it: every walk then ends."""
        size = len(self.value)
        if not size or {len(self.feature), len(self.left), len(self.right)} != {size}:
            return False
        depth = [1] + [0] * (size - 1)
        for node, (feature, *children) in enumerate(
            zip(self.feature, self.left, self.right, strict=True)
        ):
            if not 0 < depth[node] <= DEEPEST or not -1 <= feature < features:
                return False
            if feature < 0 and children != [-1, -1]:
                return False
            for child in children if feature >= 0 else ():
                if not node < child < size or depth[child]:
                    return False
                depth[child] = depth[node] + 1
        return True


class TreeParameters(FeatureParameters):
    """The kind `trees` is a forest, or boosted trees.

    A forest has no `intercept`, and its risk is the mean of its leaves. The log-odds of boosted
    trees are `intercept` plus the sum of theirs. Risks are kept `floor` away from 0 and 1.
    """

    kind: Literal["trees"] = "trees"
    intercept: Number | None  # None for a forest
    floor: float = Field(ge=0, lt=0.5)
    leaf_rows: int | None = Field(None, ge=1)  # the fewest in a leaf; format 1 does not say
    trees: list[Tree] = Field(min_length=1)
    """The trees, each as arrays with an entry for each node."""

    def check(self, columns: Sequence[Column]) -> None:
        super().check(columns)
        require(all(tree.is_sound(len(self.features)) for tree in self.trees), "the trees")
        boosted = self.intercept is not None
        least, most = (-STRONGEST_LEAF, STRONGEST_LEAF) if boosted else (-1e-9, 1 + 1e-9)
        nodes = (n for t in self.trees for n in zip(t.feature, t.value, strict=True))
        require(all(f >= 0 or least <= v <= most for f, v in nodes), "the leaves")

    def risk(self, matrix: Floats) -> Floats:
        total, rows = np.zeros(len(matrix)), np.arange(len(matrix))
        for tree in self.trees:
            feature, value = np.array(tree.feature), np.array(tree.value)
            branch = np.array([tree.left, tree.right])
            node, going = np.zeros(len(matrix), np.int64), rows
            while len(going := going[feature[node[going]] >= 0]):
                at = node[going]
                node[going] = branch[(matrix[going, feature[at]] >= value[at]).view(np.int8), at]
            total += value[node]
        return leaves_to_risk(total, len(self.trees), self.intercept, self.floor)

    def bounds(self, ranges: FeatureRanges) -> tuple[Floats, Floats]:
        """Each tree at the lowest and the highest leaf within reach: an outer bound."""
        low, high = ranges.low, ranges.high
        sizes = [len(tree.value) for tree in self.trees]
        rows_at_once = 2 * PATHS // sum(sizes) + 1
        roots, count = np.cumsum([0, *sizes[:-1]]), len(sizes)
        feature, value, left, right = (
            np.concatenate([getattr(tree, part) for tree in self.trees])
            for part in ("feature", "value", "left", "right")
        )
        left, right = left + roots.repeat(sizes), right + roots.repeat(sizes)
        totals = np.empty((2, len(low)))
        for first in range(0, len(low), rows_at_once):
            rows = min(rows_at_once, len(low) - first)
            walk, node = np.arange(rows * count), np.tile(roots, rows)  # a row in a tree
            least, most = np.full(len(walk), np.inf), np.full(len(walk), -np.inf)
            while len(node):
                leaf = feature[node] < 0
                np.minimum.at(least, walk[leaf], value[node[leaf]])
                np.maximum.at(most, walk[leaf], value[node[leaf]])
                walk, node = walk[~leaf], node[~leaf]
                cell, cut = (first + walk // count, feature[node]), value[node]
                under, over = low[cell] < cut, high[cell] >= cut
                walk = np.concatenate([walk[under], walk[over]])
                node = np.concatenate([left[node[under]], right[node[over]]])
            totals[:, first : first + rows] = np.reshape([least, most], (2, rows, count)).sum(2)
        lowest, highest = leaves_to_risk(totals, count, self.intercept, self.floor)
        return lowest, highest


def leaves_to_risk(total: Floats, trees: int, intercept: float | None, floor: float) -> Floats:
    """From the sum of each row's leaves: their mean, or with an `intercept` their log-odds."""
    risk = total / trees if intercept is None else expit(intercept + total)
    return risk.clip(floor, 1 - floor)
