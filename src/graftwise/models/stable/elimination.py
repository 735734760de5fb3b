"""Backward elimination on one split, scored at each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from graftwise._types import Bools, Floats, Ints
from graftwise.models.stable.kernel import descend, sorted_aucs
from graftwise.splits import Split

TOLERANCE = 1e-7  # on Newton's decrement; coefficients are then right to about 1e-5


class WeightedRows(NamedTuple):
    X: Floats
    y: Floats
    weight: Floats

    def take(self, rows: Ints) -> "WeightedRows":
        return WeightedRows(self.X[rows], self.y[rows], self.weight[rows])

    def only(self, features: Ints | Bools) -> "WeightedRows":
        return WeightedRows(self.X[:, features], self.y, self.weight)

    def moments(self) -> tuple[Floats, Floats]:
        """Weighted means and standard deviations. Dividing by a constant column's gives 0."""
        share = self.weight / self.weight.sum()
        centre = share @ self.X
        spread = np.sqrt(share @ (self.X - centre) ** 2)
        return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.inf)

    def scaled(self, centre: Floats, spread: Floats) -> "WeightedRows":
        return WeightedRows((self.X - centre) / spread, self.y, self.weight)


class EliminationPath(NamedTuple):
    """Step 0 has every feature, and each later step has lost one more of `dropped`."""

    dropped: Ints
    coefficients: Floats  # steps x features
    validation: Floats  # the folds' mean AUC; NaN if no fold has both outcomes
    test: Floats

    @property
    def best(self) -> int:
        """The step with the best validation AUC; of equals, that with the fewest features."""
        rounded = np.nan_to_num(self.validation).round(12)
        return len(rounded) - 1 - int(rounded[::-1].argmax())


def eliminate(
    train: WeightedRows, test: WeightedRows, folds: Sequence[Split], held: Bools, C: float
) -> EliminationPath:
    """Drop the smallest coefficient until one feature, or only the `held` ones, are left.

    The order comes from all of `train`. Each of its `folds` then refits every step to score it.
    """
    order = np.full(len(held) - max(int(held.sum()), 1), -1)
    fixed = np.concatenate([[True], held])
    path = _descend(train, C, order, fixed)
    scored = [
        _aucs(_descend(train.take(fold.train), C, order, fixed), train.take(fold.test))
        for fold in folds
        if mixed(train.y[fold.train]) and mixed(train.y[fold.test])
    ]
    validation = np.mean(scored, axis=0) if scored else np.full(len(path), np.nan)
    return EliminationPath(order - 1, path[:, 1:], validation, _aucs(path, test))


def ridge(rows: WeightedRows, C: float) -> Floats:
    """The intercept and coefficients of one fit."""
    return _descend(rows, C, np.zeros(0, np.int64), np.ones(rows.X.shape[1] + 1, bool), 1e-14)[0]


def thin(train: WeightedRows, held: Bools, C: float, most: int) -> Ints:
    """The features that are left once the smaller half has been dropped until `most` remain."""
    left = np.arange(len(held))
    while len(left) > (most := max(most, int(held.sum()))):
        fit = LogisticRegression(C=C, tol=1e-3, max_iter=1000).fit(*train.only(left))
        size = np.where(held[left], np.inf, np.abs(fit.coef_[0]))
        left = np.sort(left[np.argsort(-size, kind="stable")[: max(len(left) // 2, most)]])
    return left


def mixed(y: Floats) -> bool:
    return bool(0 < y.sum() < len(y))


def _descend(
    rows: WeightedRows, C: float, order: Ints, fixed: Bools, tol: float = TOLERANCE
) -> Floats:
    x = np.ones((len(fixed), len(rows.y)))
    x[1:] = rows.X.T
    return descend(x, rows.y, rows.weight, 1 / C, tol, order, fixed)


def _aucs(path: Floats, rows: WeightedRows) -> Floats:
    if not mixed(rows.y):
        return np.full(len(path), np.nan)
    scores = path[:, 1:] @ rows.X.T
    return sorted_aucs(scores, scores.argsort(axis=1), rows.y, rows.weight)
