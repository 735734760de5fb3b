"""Boosted trees grown by XGBoost, for the recipes whose papers used it."""

import json
from types import ModuleType

import numpy as np

from graftwise._types import Codes, Floats, Ints
from graftwise.errors import InputError, Message, Setting
from graftwise.models.base import Training
from graftwise.models.binned_tree import BinnedTree
from graftwise.models.boosted_trees import ROW_SHARE, Plan


def load_xgboost() -> ModuleType:
    try:
        import xgboost
    except (ImportError, OSError, ValueError) as error:  # its XGBoostError is a ValueError
        raise InputError(
            "This study asks for XGBoost, which cannot load on this computer.",
            Message(
                'On a Mac it needs OpenMP: run "brew install libomp". Or use Graftwise\'s own '
                "boosted trees, which are as accurate: set ",
                Setting(("models", "boosting", "library"), "graftwise"),
                ".",
            ),
        ) from error
    return xgboost


class XGBooster:
    """The counterpart of `boosted_trees.Booster`. Its `codes` have no gaps."""

    def __init__(self, codes: Codes, data: Training, train: Ints, plan: Plan) -> None:
        xgboost = load_xgboost()
        self.everyone = xgboost.DMatrix(codes, data.y, weight=data.weight, nthread=1)
        self.train, self.rounds = self.everyone.slice(train), 0
        settings = {
            "objective": "binary:logistic",
            "base_score": data.prevalence,
            "max_depth": plan.depth,
            "eta": plan.rate,
            "subsample": ROW_SHARE,
            "colsample_bytree": plan.features / codes.shape[1],
            "min_child_weight": plan.least,
            "max_bin": 64,
            "nthread": 1,
            "seed": plan.seed,
            "seed_per_iteration": True,
            "validate_parameters": False,
        }
        self.booster = xgboost.Booster(settings, [self.train, self.everyone])

    @property
    def log_odds(self) -> Floats:
        return self.booster.predict(self.everyone, output_margin=True).astype(float)

    def grow(self, rounds: int) -> None:
        for iteration in range(self.rounds, self.rounds + rounds):
            self.booster.update(self.train, iteration)
        self.rounds += rounds

    def trees(self) -> list[BinnedTree]:
        stored = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]
        trees = []
        for tree in stored["model"]["trees"]:
            keys = ("split_indices", "split_conditions", "left_children")
            feature, value, left = (np.array(tree[key]) for key in keys)
            first_right = np.ceil(value).astype(np.int64)
            trees.append(BinnedTree(np.where(left >= 0, feature, -1), first_right, left, value))
        return trees
