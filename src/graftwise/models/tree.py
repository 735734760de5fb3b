"""One pruned decision tree, standing in for C4.5."""

from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel, padded
from graftwise.models.tuning import Trial, TunedModel, out_of_fold
from graftwise.prepare.matrix import Design
from graftwise.stats import influence

# The bits of information that a leaf must earn. The first leaves only the root.
PRICES = {"default": (1e9, 14, 9, 6, 4), "paper": (1e9, 32, 22, 16, 11, 8, 6, 4, 3, 2)}
DEEPEST = 8
SMOOTHING = 2.0  # patients at the overall rate added to each leaf, so that no risk is 0 or 1


class _Tree(NamedTuple):
    tree: DecisionTreeClassifier
    risks: Floats  # by node

    def risk(self, X: Floats) -> Floats:
        return self.risks[self.tree.apply(X)]


class PrunedTree(TunedModel, DesignMatrixModel):
    """A decision tree with binary splits by entropy, which stands in for C4.5.

    Five folds choose how far it is pruned, by cost-complexity.
    """

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = padded(self.design_.drawn(data, rng))
        folds = data.inner_folds(self._folds, rng)
        learn = partial(_learn, leaf=data.leaf_rows, seed=int(rng.integers(2**31)))
        trials: list[Trial] = []
        with config_context(skip_parameter_validation=True):
            for price in PRICES[self.effort]:
                risk = out_of_fold(partial(learn, price=price), X, data, folds)
                trial = self._judge({"bits a leaf": price}, risk, data)
                if not trials or _clearly_better(risk, trials[0].risk, data):
                    trials.append(trial)
            best = self._choose(trials)
            self.tuning_ = self.tuning_.model_copy(update={"tried": len(PRICES[self.effort])})
            self.tree_ = learn(X, data.y, data.weight, price=best.settings["bits a leaf"])
        return best.risk

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return self.tree_.risk(padded(matrix))


def _clearly_better(risk: Floats, root: Floats, data: Training) -> bool:
    """By a standard error of log-loss: a split that wins by luck costs dearly on new patients."""
    own, flat = (influence.log_loss(data.y, r, data.weight) for r in (risk, root))
    gain = flat - own
    return bool(gain.value > gain.variance(data.patients) ** 0.5)


def _learn(X: Floats, y: Floats, weight: Floats, price: float, leaf: int, seed: int) -> _Tree:
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_depth=DEEPEST,
        min_samples_leaf=leaf,
        ccp_alpha=price / weight.sum(),
        random_state=seed,
    ).fit(X, y, weight)
    size, rate = tree.tree_.weighted_n_node_samples, tree.tree_.value[:, 0, 1]
    return _Tree(tree, (size * rate + SMOOTHING * rate[0]) / (size + SMOOTHING))
