"""Gradient-boosted trees, through XGBoost."""

import json
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy.special import logit

from graftwise._types import Floats
from graftwise.models.base import Training
from graftwise.models.ensemble import Ensemble, TreeModel
from graftwise.models.tuning import Trial, TunedModel
from graftwise.splits import Split

DEPTHS = {"default": (2, 4), "paper": (1, 2, 3, 4, 6)}
PAPER_RATES = (0.02, 0.05, 0.1)
STEP, PATIENCE, MOST_ROUNDS = 10, 3, 600  # stop after PATIENCE idle steps of STEP rounds


class Boosting(TunedModel, TreeModel):
    """XGBoost, its depth and rounds chosen in three folds by default. See `TunedModel`."""

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        import xgboost

        self._check_options()
        # Filled first: XGBoost sends a blank that it never saw to the highest risk or the lowest.
        matrix = xgboost.DMatrix(self._learn_bins(data), data.y, weight=data.weight, nthread=1)
        fixed = {
            "objective": "binary:logistic",
            "base_score": data.prevalence,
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
        folds = data.inner_folds(self.folds or 3, rng)
        rates = PAPER_RATES if self.effort == "paper" else [0.05 if len(data.y) <= 2000 else 0.1]
        trials = []
        for depth, rate in product(DEPTHS[self.effort], rates):
            settings = fixed | {"max_depth": depth, "eta": rate}
            trials += self._follow(self._boost(matrix, data, folds, settings), PATIENCE)
        best = self._choose(trials, self.folds or 3)
        self.depth_, self.rounds_ = int(best.settings["depth"]), int(best.settings["trees"])
        settings = fixed | {"max_depth": self.depth_, "eta": best.settings["learning rate"]}
        self.booster_ = xgboost.train(settings, matrix, self.rounds_)
        self.base_odds_ = float(logit(data.prevalence))
        return best.risk

    def _boost(
        self, matrix: Any, data: Training, folds: list[Split], settings: dict[str, Any]
    ) -> Iterator[Trial]:
        """Boost the folds in step, and judge their pooled held-out risks as they go."""
        import xgboost

        parts = [(matrix.slice(fold.train), matrix.slice(fold.test)) for fold in folds]
        boosters = [xgboost.Booster(settings, part) for part in parts]
        named = {"depth": settings["max_depth"], "learning rate": settings["eta"]}
        for rounds in range(STEP, MOST_ROUNDS + 1, STEP):
            risk = np.full(len(data.y), data.prevalence)
            for booster, (train, test), fold in zip(boosters, parts, folds, strict=True):
                for iteration in range(rounds - STEP, rounds):
                    booster.update(train, iteration)
                risk[fold.test] = booster.predict(test)
            yield self._judge(named | {"trees": rounds}, risk, data)

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return self.booster_.inplace_predict(self._binned(matrix)).astype(float)

    def ensemble(self) -> Ensemble:
        stored = json.loads(self.booster_.save_raw("json"))["learner"]["gradient_booster"]
        trees = []
        for tree in stored["model"]["trees"]:
            feature, value, left, right = (
                np.array(tree[key])
                for key in ("split_indices", "split_conditions", "left_children", "right_children")
            )
            trees.append(self._nodes(feature, np.ceil(value), value, left, right))
        return Ensemble(trees, self.base_odds_)
