"""A plain multilayer perceptron, trained by gradient alone."""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.design_matrix import DesignMatrixModel, padded
from graftwise.models.tuning import TunedModel, out_of_fold
from graftwise.prepare.matrix import Design

UNITS = 8
DECAYS = {"default": (100.0, 30.0, 10.0, 3.0), "paper": (100.0, 50.0, 30.0, 10.0, 3.0, 1.0, 0.3)}
STEPS = {"default": 60, "paper": 500}


class _Network(NamedTuple):
    fit: MLPClassifier

    def risk(self, X: Floats) -> Floats:
        return self.fit.predict_proba(X)[:, 1]


class Perceptron(TunedModel, DesignMatrixModel):
    """A perceptron with eight rectified hidden units. Three folds choose its weight decay."""

    _usual_folds = 3

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.design_ = Design.learn(data)
        X = padded(self.design_.drawn(data, rng))
        folds = data.inner_folds(self._folds, rng)
        learn = partial(_learn, steps=STEPS[self.effort], seed=int(rng.integers(2**31)))
        trials = [
            self._judge({"decay": d}, out_of_fold(partial(learn, decay=d), X, data, folds), data)
            for d in DECAYS[self.effort]
        ]
        best = self._choose(trials)
        self.network_ = learn(X, data.y, data.weight, decay=best.settings["decay"])
        return best.risk

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return self.network_.risk(padded(matrix))


def _learn(X: Floats, y: Floats, weight: Floats, decay: float, steps: int, seed: int) -> _Network:
    fit = MLPClassifier((UNITS,), solver="lbfgs", alpha=decay, max_iter=steps, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # steps are few
        return _Network(fit.fit(X, y, weight))
