"""A forest refitted on its most important variables, as in the review of Briceño and others."""

from dataclasses import dataclass, replace

import numpy as np

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.binned_tree import grow_tree
from graftwise.models.forest import ROWS_PER_TREE, Forest, GrowingForest
from graftwise.models.options import check_whole
from graftwise.models.tuning import gathered
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable

RANKING_TREES = {"default": 60, "paper": 600}
FOLDS = 3  # behind `training_risk_`; each has a third of the ranking trees
FOLD_TREES = 20


@dataclass(kw_only=True, repr=False, eq=False)
class TopForest(Forest):
    """Ranks the variables with one forest, and fits a `Forest` to the `top` ones.

    `max_missing` does not apply to it. A `required` column takes one of the places. The other
    options are those of `TunedModel`. After `fit`, `variables_` holds only the chosen ones.
    """

    top: int = 15

    def _screen(self, variables: list[Variable], values: Floats, asked: Preparation) -> Floats:
        return super()._screen(variables, values, asked.model_copy(update={"max_missing": None}))

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        check_whole("top", self.top)
        if len(data.variables) <= self.top:
            return super()._fit(data, rng)
        X, owners = self._learn_bins(data), self.design_.owners
        needed = np.array([v.name in data.required for v in data.variables])

        def chosen(rows: Ints, trees: int) -> Bools:
            gain = np.bincount(owners, _gains(X, data, rows, trees, rng), len(needed))
            return needed | (np.lexsort((-gain, ~needed)).argsort() < self.top)

        trees, folds = RANKING_TREES[self.effort], data.inner_folds(FOLDS, rng)
        kept = chosen(np.arange(len(X)), trees)
        self.variables_ = [v for v, keep in zip(data.variables, kept, strict=True) if keep]
        super()._fit(self._narrowed(data), rng)
        # Out-of-bag rows helped to choose the variables, so the choice is made again.
        risks = []
        for train, test, _ in folds:
            own = np.ascontiguousarray(X[:, chosen(train, trees // FOLDS)[owners]])
            forest = GrowingForest(own, data, min(self.tries_, own.shape[1]), data.leaf_rows)
            forest.grow(rng.integers(2**31, size=FOLD_TREES).tolist(), test)
            risks.append(forest.held_out(self.floor_)[test])
        return gathered(data, folds, risks)

    def _narrowed(self, data: Training) -> Training:
        names = {v.name for v in self.variables_}
        kept = [v.name in names for v in data.variables]
        return replace(data, variables=self.variables_, values=data.values[:, kept])

    def _settle(self, data: Training) -> None:
        super()._settle(self._narrowed(data))


def _gains(X: Codes, data: Training, rows: Ints, trees: int, rng: np.random.Generator) -> Floats:
    """For each feature, how far its splits moved unseen patients' risks the right way.

    Impurity on a tree's own rows would favour any number over any yes/no column.
    """
    codes, y, weight = X[rows], data.y[rows], data.weight[rows]
    columns, patients = np.ascontiguousarray(codes.T), data.patients[rows]
    excess, gain = weight * (y - np.average(y, weights=weight)), np.zeros(len(columns))
    tries = int(len(columns) ** 0.5)
    for seed in rng.integers(2**31, size=trees).tolist():
        seen = (rng.random(patients[-1] + 1) < min(0.5, ROWS_PER_TREE / len(y)))[patients]
        if seen.all() or not seen.any():
            continue
        tree = grow_tree(columns, y, seen * weight, tries, data.leaf_rows, seed)
        stops = tree.stops(codes, np.flatnonzero(~seen))
        reached = np.bincount(stops, excess[~seen], len(tree.rate))
        for node in np.flatnonzero(tree.left >= 0)[::-1]:  # children come after their parent
            for child in (tree.left[node], tree.left[node] + 1):
                reached[node] += reached[child]
                gain[tree.feature[node]] += reached[child] * (tree.rate[child] - tree.rate[node])
    return gain
