"""A logistic model tree (Landwehr and others, 2005): a LogitBoost equation in every leaf."""

from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from graftwise._types import Floats, Ints
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel, padded
from graftwise.models.linear import LogisticEquation
from graftwise.models.logitboost import BoostedLines, boosted
from graftwise.models.tuning import gathered
from graftwise.prepare.matrix import Design

DEEPEST = {"default": 3, "paper": 5}
NODE_ROUNDS = (2, 8)  # that a node adds to its parent's equation
LEAVES = 3  # the smallest node, in multiples of the smallest leaf of a plain tree


class _TreeOfEquations(NamedTuple):
    splits: DecisionTreeClassifier
    lines: list[LogisticEquation]  # by node

    def risk(self, X: Floats, depth: int) -> Floats:
        """By the equations of the tree cut back to `depth`."""
        risk, depths = np.empty(len(X)), self.splits.tree_.compute_node_depths() - 1
        for node, rows in enumerate(_members(self.splits, X)):  # parents come first
            if depths[node] <= depth:
                risk[rows] = self.lines[node].risk(X[rows])
        return risk


class ModelTree(BoostedLines, DesignMatrixModel):
    """Splits by entropy, each node boosting onward from its parent's equation. See `TunedModel`.

    Cross-validation chooses the root's rounds, then the depth and the other nodes' rounds. At a
    `depth_` of 0 it is `LogitBoost`.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X, y, weight = padded(self.design_.drawn(data, rng)), data.y, data.weight
        folds, seed = data.inner_folds(self._folds, rng), int(rng.integers(2**31))
        flat = self._best_rounds(X, data, folds)
        first, deepest = int(flat.settings["rounds"]), DEEPEST[self.effort]

        def grow(rows: Ints) -> dict[int, _TreeOfEquations]:
            part = X[rows], y[rows], weight[rows]
            splits = DecisionTreeClassifier(
                criterion="entropy",
                max_depth=deepest,
                min_samples_leaf=LEAVES * data.leaf_rows,
                random_state=seed,
            ).fit(*part)
            root = boosted(*part, first)
            return {rounds: _furnish(splits, *part, root, rounds) for rounds in NODE_ROUNDS}

        grown = [(grow(train), X[test]) for train, test, _ in folds]
        trials = [flat._replace(settings={"depth": 0, "rounds": first})]
        for depth in range(1, deepest + 1):
            for rounds in NODE_ROUNDS:
                risk = gathered(data, folds, (t[rounds].risk(held, depth) for t, held in grown))
                settings = {"depth": depth, "rounds": first, "rounds a node": rounds}
                trials.append(self._judge(dict(settings), risk, data))
        best = self._choose(trials)
        self.depth_ = int(best.settings["depth"])
        rounds = int(best.settings.get("rounds a node", NODE_ROUNDS[0]))
        self.tree_ = grow(np.arange(len(y)))[rounds]
        return best.risk

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return self.tree_.risk(padded(matrix), self.depth_)


def _members(splits: DecisionTreeClassifier, X: Floats) -> list[Ints]:
    """The rows that pass through each node."""
    paths = splits.decision_path(X).tocsc()
    return np.split(paths.indices, paths.indptr[1:-1])


def _furnish(
    splits: DecisionTreeClassifier,
    X: Floats,
    y: Floats,
    weight: Floats,
    root: LogisticEquation,
    rounds: int,
) -> _TreeOfEquations:
    tree, members = splits.tree_, _members(splits, X)
    lines = [root] * tree.node_count
    for parent in np.flatnonzero(tree.children_left >= 0):
        for child in (tree.children_left[parent], tree.children_right[parent]):
            rows = members[child]
            lines[child] = boosted(X[rows], y[rows], weight[rows], rounds, lines[parent])
    return _TreeOfEquations(splits, lines)
