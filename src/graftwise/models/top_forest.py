"""A forest refitted on its most important variables, as in the review of Briceño and others."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.models.base import Training
from graftwise.models.comparator import gathered
from graftwise.models.forest import ROWS_PER_TREE, Forest, Wood
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable

RANKING_TREES = {"default": 60, "paper": 600}
FOLDS = 3  # behind `training_risk_`; each has a third of the ranking trees
FOLD_TREES = 20


class TopForest(Forest):
    """Ranks the variables with one forest, and fits a `Forest` to the `top` ones.

    `max_missing` does not apply to it. A `required` column takes one of the places. The other
    options are those of `TunedModel`. After `fit`, `variables_` holds only the chosen ones.
    """

    def __init__(
        self,
        *,
        top: int = 15,
        folds: int | None = None,
        criterion: str = "log-loss",
        effort: str = "default",
        preparation: Preparation | None = None,
        required: Sequence[str] | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            folds=folds,
            criterion=criterion,
            effort=effort,
            preparation=preparation,
            required=required,
            random_state=random_state,
        )
        self.top = top

    def _screen(self, variables: list[Variable], values: Floats, asked: Preparation) -> Floats:
        return super()._screen(variables, values, asked.model_copy(update={"max_missing": None}))

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self._check_options()
        if isinstance(self.top, bool) or not isinstance(self.top, Integral) or self.top < 1:
            raise InputError(f"top is {self.top!r}. Give a whole number of variables, such as 15.")
        if len(data.variables) <= self.top:
            return super()._fit(data, rng)
        X, owners = self._learn_bins(data), self.design_.owners
        names = {self.required} if isinstance(self.required, str) else set(self.required or ())
        needed = np.array([v.name in names for v in data.variables])

        def chosen(rows: Ints, trees: int) -> Bools:
            gain = np.bincount(owners, _gains(X, data, rows, trees, rng), len(needed))
            return needed | (np.lexsort((-gain, ~needed)).argsort() < self.top)

        trees, folds = RANKING_TREES[self.effort], data.inner_folds(FOLDS, rng)
        with config_context(skip_parameter_validation=True):
            kept = chosen(np.arange(len(X)), trees)
            self.variables_ = [v for v, keep in zip(data.variables, kept, strict=True) if keep]
            super()._fit(self._narrowed(data), rng)
            # Out-of-bag rows helped to choose the variables, so the choice is made again.
            risks = []
            for train, test, _ in folds:
                own = np.ascontiguousarray(X[:, chosen(train, trees // FOLDS)[owners]])
                wood = Wood(own, data, min(self.tries_, own.shape[1]), data.leaf_rows)
                wood.grow(rng.integers(2**31, size=FOLD_TREES).tolist(), test)
                risks.append(wood.held_out(self.floor_)[test])
        return gathered(data, folds, risks)

    def _narrowed(self, data: Training) -> Training:
        names = {v.name for v in self.variables_}
        kept = [v.name in names for v in data.variables]
        return replace(data, variables=self.variables_, values=data.values[:, kept])

    def _settle(self, data: Training) -> None:
        super()._settle(self._narrowed(data))


def _gains(
    X: NDArray[np.float32], data: Training, rows: Ints, trees: int, rng: np.random.Generator
) -> Floats:
    """For each feature, how far its splits moved unseen patients' risks the right way.

    Impurity on a tree's own rows would favour any number over any yes/no column.
    """
    X, y, weight, patients = X[rows], data.y[rows], data.weight[rows], data.patients[rows]
    excess, gain = weight * (y - np.average(y, weights=weight)), np.zeros(X.shape[1])
    shared = np.random.RandomState(rng.integers(2**31))
    for _ in range(trees):
        seen = (rng.random(patients[-1] + 1) < min(0.5, ROWS_PER_TREE / len(y)))[patients]
        if seen.all() or not seen.any():
            continue
        fit = DecisionTreeRegressor(
            min_samples_leaf=data.leaf_rows, max_features="sqrt", random_state=shared
        ).fit(X, y, seen * weight, check_input=False)
        tree, inner = fit.tree_, fit.tree_.children_left >= 0
        reached, risk = excess[~seen] @ tree.decision_path(X[~seen]), tree.value.ravel()
        for child in (tree.children_left[inner], tree.children_right[inner]):
            moved = reached[child] * (risk[child] - risk[inner])
            gain += np.bincount(tree.feature[inner], moved, len(gain))
    return gain
