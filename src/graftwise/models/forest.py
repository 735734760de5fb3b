"""Random forests that resample patients, not rows."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.binned_tree import (
    ROWS_PER_TREE,
    BinnedRows,
    BinnedTree,
    Growth,
    descend,
    filled_columns,
    first_state,
    grow_rate_tree,
)
from graftwise.models.options import check_whole
from graftwise.models.tree_model import TreeModel
from graftwise.models.tuning import TunedModel, gathered
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable

TUNING_TREES, TREES = 50, 200
BREADTHS = (0.5, 1.0, 2.0)  # variables tried at a split, in square roots of their number
LEAVES = {"default": (1,), "paper": (1, 2, 5)}  # in multiples of the smallest allowed
RANKING_TREES = {"default": 60, "paper": 600}
RANKING_FOLDS = 3  # behind `training_risk_`; each has a third of the ranking trees
FOLD_TREES = 20
Nodes = NDArray[np.uint16]


def forest_growth(tries: int, leaf: int) -> Growth:
    """As in scikit-learn's forests. Each leaf keeps `leaf` of the rows that have any weight."""
    return Growth(tries, least_rows=leaf, redraw=True, midway=True)


@dataclass
class GrowingForest:
    """Trees of one setting, and their votes on the rows that they did not see."""

    X: Codes
    data: Training
    tries: int
    leaf: int
    trees: list[BinnedTree] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.votes, self.voters = np.zeros((2, len(self.X)))
        self.columns, self.binned = filled_columns(self.X), BinnedRows.of(self.X)

    def grow(self, seeds: list[int], test: Ints | None = None) -> None:
        """With `test`, trees that vote on those rows alone and are not kept."""
        X, data, growth = self.X, self.data, forest_growth(self.tries, self.leaf)
        everyone = data.patients[-1] + 1
        pool = np.setdiff1d(np.arange(everyone), data.patients[[] if test is None else test])
        draws = max(1, min(len(pool), round(everyone * ROWS_PER_TREE / len(X))))
        for seed in seeds:
            drawn = pool[np.random.default_rng(seed).integers(len(pool), size=draws)]
            times = np.bincount(drawn, minlength=everyone)[data.patients]
            weight = times * data.weight
            tree = grow_rate_tree(self.binned, data.y, weight, growth, first_state(seed))
            rows = np.flatnonzero(times == 0) if test is None else test
            self.vote(tree, times, rows, descend(tree, self.columns)[rows])
            if test is None:
                self.trees.append(tree)

    def vote(self, tree: BinnedTree, times: Ints, rows: Ints, leaves: Nodes) -> None:
        """The tree drew each row so many `times`, and puts the held-out `rows` in these leaves."""
        self.votes[rows] += tree.value[leaves]
        self.voters[rows] += 1

    def held_out(self, floor: float) -> Floats:
        risk = np.full(len(self.X), self.data.prevalence)
        np.divide(self.votes, self.voters, out=risk, where=self.voters > 0)
        return risk.clip(floor, 1 - floor)


class Forest(TunedModel, TreeModel):
    """A random forest of 200 trees, each grown on at most 10,000 rows.

    Out-of-bag votes choose among three numbers of variables to try at a split, unless `folds` is
    given. The paper's effort also tries three sizes of leaf.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        X = self._learn_bins(data)
        # Leaves with no event can make a vote unanimous; a risk of exactly 0 is never warranted.
        self.floor_ = 0.5 / (data.weight.sum() + 1)
        seeds = rng.integers(2**31, size=TREES).tolist()
        tries = {int(np.clip(round(b * X.shape[1] ** 0.5), 1, X.shape[1])) for b in BREADTHS}
        leaves = [times * data.leaf_rows for times in LEAVES[self.effort]]
        forests = {
            (t, leaf): GrowingForest(X, data, t, leaf) for t in sorted(tries) for leaf in leaves
        }
        folds = data.inner_folds(self.folds, rng) if self.folds else []
        tests: list[Ints | None] = [fold.test for fold in folds] if folds else [None]
        first = TUNING_TREES if self.effort == "paper" else 3 * TUNING_TREES // max(len(tests), 3)
        trials = []
        for forest in forests.values():
            for test in tests:
                forest.grow(seeds[:first], test)
            settings = {"variables tried": forest.tries, "least rows in a leaf": forest.leaf}
            trials.append(self._judge(dict(settings), forest.held_out(self.floor_), data))
        chosen = self._choose(trials, out_of_bag=not self.folds)
        self.tries_, leaf = map(int, chosen.settings.values())
        best = forests[self.tries_, leaf]
        for test in tests:  # more voters, for a steadier threshold
            best.grow(seeds[first : TUNING_TREES if folds else TREES], test)
        risk = best.held_out(self.floor_)
        best.grow(seeds[len(best.trees) :])
        self.trees_, self.leaf_rows_ = best.trees, leaf
        return risk


@dataclass(kw_only=True, repr=False, eq=False)
class TopForest(Forest):
    """A random forest on only the variables that a first forest ranks highest.

    The ranking uses rows that the ranking trees did not see. `max_missing` does not apply to this
    model. After `fit`, `variables_` holds only the chosen variables.

    Args:
        top: The number of variables to keep. A required column takes one of the places.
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

        trees, folds = RANKING_TREES[self.effort], data.inner_folds(RANKING_FOLDS, rng)
        kept = chosen(np.arange(len(X)), trees)
        self.variables_ = [v for v, keep in zip(data.variables, kept, strict=True) if keep]
        super()._fit(self._narrowed(data), rng)
        # Out-of-bag rows helped to choose the variables, so the choice is made again.
        risks = []
        for train, test, _ in folds:
            own = np.ascontiguousarray(X[:, chosen(train, trees // RANKING_FOLDS)[owners]])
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
    binned, patients = BinnedRows.of(codes), data.patients[rows]
    excess, gain = weight * (y - np.average(y, weights=weight)), np.zeros(codes.shape[1])
    growth = forest_growth(int(codes.shape[1] ** 0.5), data.leaf_rows)
    for seed in rng.integers(2**31, size=trees).tolist():
        seen = (rng.random(patients[-1] + 1) < min(0.5, ROWS_PER_TREE / len(y)))[patients]
        if seen.all() or not seen.any():
            continue
        tree = grow_rate_tree(binned, y, seen * weight, growth, first_state(seed))
        stops = descend(tree, binned.columns)[~seen]
        reached = np.bincount(stops, excess[~seen], len(tree.value))
        for node in np.flatnonzero(tree.left >= 0)[::-1]:  # children come after their parent
            for child in (tree.left[node], tree.left[node] + 1):
                reached[node] += reached[child]
                gain[tree.feature[node]] += reached[child] * (tree.value[child] - tree.value[node])
    return gain
