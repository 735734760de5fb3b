"""A random forest that resamples patients, not rows."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Filler, expand
from graftwise.stats import influence

ROWS_PER_TREE = 10_000
TUNING_TREES, TREES = 50, 200
BREADTHS = (0.5, 1.0, 2.0)  # variables tried at a split, in square roots of their number


@dataclass
class _Wood:
    """Trees of one breadth, and their out-of-bag votes."""

    tries: int
    votes: Floats
    voters: Floats
    trees: list[DecisionTreeRegressor] = field(default_factory=list)

    def grow(self, X: NDArray[np.float32], data: Training, seeds: list[int]) -> None:
        patients = data.patients[-1] + 1
        draws = max(1, round(patients * min(1.0, ROWS_PER_TREE / len(X))))
        for seed in seeds:
            drawn = np.random.default_rng(seed).integers(patients, size=draws)
            times = np.bincount(drawn, minlength=patients)[data.patients]
            # On a 0/1 outcome, squared error splits as Gini impurity does.
            tree = DecisionTreeRegressor(
                min_samples_leaf=data.leaf_rows, max_features=self.tries, random_state=seed
            )
            self.trees.append(tree.fit(X, data.y, times * data.weight, check_input=False))
            self.votes += np.where(times, 0.0, tree.predict(X, check_input=False))
            self.voters += times == 0

    def out_of_bag(self, data: Training) -> Floats:
        risk = np.full(len(data.y), data.prevalence)
        return np.divide(self.votes, self.voters, out=risk, where=self.voters > 0)


class Forest(RiskModel):
    """A random forest, with the variables tried at a split chosen by out-of-bag Brier score."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.filler_ = Filler.learn(expand(data.variables, data.values))
        X = self._matrix(data.values)
        seeds = rng.integers(2**31, size=TREES).tolist()
        tries = {int(np.clip(round(b * X.shape[1] ** 0.5), 1, X.shape[1])) for b in BREADTHS}
        woods = [_Wood(t, np.zeros(len(X)), np.zeros(len(X))) for t in sorted(tries)]
        with config_context(skip_parameter_validation=True):
            for wood in woods:
                wood.grow(X, data, seeds[:TUNING_TREES])
            best = min(
                woods, key=lambda w: influence.brier(data.y, w.out_of_bag(data), data.weight).value
            )
            best.grow(X, data, seeds[TUNING_TREES:])
        self.trees_, self.tries_ = best.trees, best.tries
        # Leaves with no event can make a vote unanimous; a risk of exactly 0 is never warranted.
        self.floor_ = 0.5 / (data.weight.sum() + 1)
        return best.out_of_bag(data).clip(self.floor_, 1 - self.floor_)

    def _matrix(self, values: Floats) -> NDArray[np.float32]:
        filled = self.filler_.apply(expand(self.variables_, values))
        return np.ascontiguousarray(filled.clip(-1e38, 1e38), dtype=np.float32)

    def _risk(self, values: Floats) -> Floats:
        X = self._matrix(values)
        total = sum(tree.predict(X, check_input=False) for tree in self.trees_)
        return np.clip(total / len(self.trees_), self.floor_, 1 - self.floor_)
