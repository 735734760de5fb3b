"""A compiled random forest that resamples patients, not rows."""

from dataclasses import dataclass, field

import numpy as np

from graftwise._types import Codes, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.binned_tree import BinnedTree, grow_tree
from graftwise.models.tree_model import TreeModel
from graftwise.models.tuning import TunedModel

ROWS_PER_TREE = 10_000
TUNING_TREES, TREES = 50, 200
BREADTHS = (0.5, 1.0, 2.0)  # variables tried at a split, in square roots of their number
LEAVES = {"default": (1,), "paper": (1, 2, 5)}  # in multiples of the smallest allowed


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
        self.columns = np.ascontiguousarray(self.X.T)

    def grow(self, seeds: list[int], test: Ints | None = None) -> None:
        """With `test`, trees that vote on those rows alone and are not kept."""
        X, data = self.X, self.data
        everyone = data.patients[-1] + 1
        pool = np.setdiff1d(np.arange(everyone), data.patients[[] if test is None else test])
        draws = max(1, min(len(pool), round(everyone * ROWS_PER_TREE / len(X))))
        for seed in seeds:
            drawn = pool[np.random.default_rng(seed).integers(len(pool), size=draws)]
            times = np.bincount(drawn, minlength=everyone)[data.patients]
            tree = grow_tree(self.columns, data.y, times * data.weight, self.tries, self.leaf, seed)
            rows = np.flatnonzero(times == 0) if test is None else test
            self.votes[rows] += tree.rate[tree.leaves(X, rows)]
            self.voters[rows] += 1
            if test is None:
                self.trees.append(tree)

    def held_out(self, floor: float) -> Floats:
        risk = np.full(len(self.X), self.data.prevalence)
        np.divide(self.votes, self.voters, out=risk, where=self.voters > 0)
        return risk.clip(floor, 1 - floor)


class Forest(TunedModel, TreeModel):
    """A random forest, tuned out of bag unless `folds` is given. See `TunedModel`."""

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
