"""Gradient-boosted trees, through XGBoost."""

from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Filler, expand
from graftwise.splits import Split
from graftwise.stats import influence

DEPTHS = (2, 4)
STEP, PATIENCE, MOST_ROUNDS = 10, 3, 600  # stop after PATIENCE idle steps of STEP rounds


class _Trial(NamedTuple):
    loss: float
    depth: int
    rounds: int
    risk: Floats


class Boosting(RiskModel):
    """XGBoost, its depth and rounds chosen by three-fold cross-validated log-loss."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        import xgboost

        # XGBoost sends a blank that it never saw to one side, the highest risk or the lowest.
        self.filler_ = Filler.learn(expand(data.variables, data.values))
        matrix = self._matrix(data.values, data.y, data.weight)
        settings = {
            "objective": "binary:logistic",
            "base_score": data.prevalence,
            "eta": 0.05 if len(data.y) <= 2000 else 0.1,
            "subsample": 0.8,
            "colsample_bytree": 0.5 if matrix.num_col() > 4 else 1.0,
            # A row adds at most a quarter of its weight, so this keeps `leaf_rows` in each leaf.
            "min_child_weight": data.leaf_rows * data.weight.max() / 4,
            "max_bin": 64,
            "nthread": 1,
            "seed": int(rng.integers(2**31)),
            "seed_per_iteration": True,
            "validate_parameters": False,
        }
        folds = data.inner_folds(3, rng)
        trials = [_tune(matrix, data, folds, settings | {"max_depth": depth}) for depth in DEPTHS]
        best = min(trials, key=lambda trial: trial.loss)
        self.depth_, self.rounds_ = best.depth, best.rounds
        self.booster_ = xgboost.train(settings | {"max_depth": best.depth}, matrix, best.rounds)
        return best.risk

    def _matrix(self, values: Floats, y: Floats | None = None, weight: Floats | None = None) -> Any:
        import xgboost

        columns = self.filler_.apply(expand(self.variables_, values)).clip(-1e38, 1e38)
        return xgboost.DMatrix(columns, y, weight=weight, nthread=1)

    def _risk(self, values: Floats) -> Floats:
        return self.booster_.predict(self._matrix(values)).astype(float)


def _tune(matrix: Any, data: Training, folds: list[Split], settings: dict[str, Any]) -> _Trial:
    """Boost the folds in step, until their pooled held-out loss stops falling."""
    import xgboost

    parts = [(matrix.slice(fold.train), matrix.slice(fold.test)) for fold in folds]
    boosters = [xgboost.Booster(settings, part) for part in parts]
    best = _Trial(np.inf, 0, 0, data.y)
    for rounds in range(STEP, MOST_ROUNDS + 1, STEP):
        risk = np.full(len(data.y), data.prevalence)
        for booster, (train, test), fold in zip(boosters, parts, folds, strict=True):
            for iteration in range(rounds - STEP, rounds):
                booster.update(train, iteration)
            risk[fold.test] = booster.predict(test)
        loss = influence.log_loss(data.y, risk, data.weight).value
        if loss < best.loss:
            best = _Trial(loss, settings["max_depth"], rounds, risk)
        elif rounds >= best.rounds + PATIENCE * STEP:
            break
    return best
