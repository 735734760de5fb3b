"""LogitBoost with one-variable lines, alone or in a tree (Landwehr and others, 2005)."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.tree import DecisionTreeClassifier

from graftwise._types import Floats, Ints
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel, padded
from graftwise.models.linear import LinearModel, LogisticEquation
from graftwise.models.tuning import Trial, TunedModel, gathered
from graftwise.prepare.matrix import Design
from graftwise.splits import Split

MOST_ROUNDS = 200
PATIENCE = {"default": 15, "paper": 50}
LARGEST_RESPONSE = 3.0  # bounds the step that a badly predicted row asks for
DEEPEST = {"default": 3, "paper": 5}
NODE_ROUNDS = (2, 8)  # that a node adds to its parent's equation
LEAVES = 3  # the smallest node, in multiples of the smallest leaf of a plain tree


def boost(
    X: Floats, y: Floats, weight: Floats, line: LogisticEquation | None = None
) -> Iterator[LogisticEquation]:
    """`line`, by default the event rate, and then the equation after each further round."""
    line = line or LogisticEquation(
        float(logit(np.average(y, weights=weight))), np.zeros(X.shape[1])
    )
    squares = X * X
    while True:
        yield line
        if not X.shape[1]:
            continue
        risk = line.risk(X)
        curvature = np.maximum(risk * (1 - risk), np.abs(y - risk) / LARGEST_RESPONSE)
        mass, pull = weight * np.maximum(curvature, 1e-10), weight * (y - risk)
        centre = mass @ X / mass.sum()
        spread = mass @ squares - mass.sum() * centre**2
        covariance = pull @ X - pull.sum() * centre
        slopes = covariance / np.where(spread > 1e-8 * mass.sum(), spread, np.inf)
        best = np.argmax(slopes * covariance)
        coefficients = line.coefficients.copy()
        coefficients[best] += slopes[best]
        level = pull.sum() / mass.sum() - slopes[best] * centre[best]
        line = LogisticEquation(float(line.intercept + level), coefficients)


def boosted(
    X: Floats, y: Floats, weight: Floats, rounds: int, line: LogisticEquation | None = None
) -> LogisticEquation:
    """The equation after so many rounds."""
    return next(islice(boost(X, y, weight, line), rounds, None))


class BoostedLines(TunedModel):
    """A model that chooses its rounds of LogitBoost by cross-validation."""

    def _best_rounds(self, X: Floats, data: Training, folds: Sequence[Split]) -> Trial:
        paths = [(boost(X[a], data.y[a], data.weight[a]), X[b]) for a, b, _ in folds]
        trials = (
            self._judge(
                {"rounds": rounds},
                gathered(data, folds, (next(path).risk(held) for path, held in paths)),
                data,
            )
            for rounds in range(MOST_ROUNDS + 1)
        )
        return self._choose(self._follow(trials, PATIENCE[self.effort]))


class LogitBoost(BoostedLines, LinearModel):
    """A logistic equation to which each round of boosting adds the line of one variable.

    Five folds choose the number of rounds, up to 200.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = self.design_.centred(data)
        best = self._best_rounds(X, data, data.inner_folds(self._folds, rng))
        self.rounds_ = int(best.settings["rounds"])
        self.intercept_, self.coefficients_ = boosted(X, data.y, data.weight, self.rounds_)
        return best.risk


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
    """A logistic model tree, in which each node boosts onward from its parent's equation.

    Five folds choose the rounds and the depth, which is at most 3, or 5 at the paper's effort. At a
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
