"""Gradient boosting on bin numbers, as in Chen and Guestrin (2016): our own, or XGBoost's.

Ours is the default, since XGBoost does not load on a Mac without OpenMP. `binned_tree` grows the
trees, and says how they differ on blanks.
"""

import json
from types import ModuleType
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.errors import InputError, Message, Setting
from graftwise.models.base import Training
from graftwise.models.binned_tree import (
    MASS,
    MODULUS,
    TARGET,
    BinnedRows,
    BinnedTree,
    Growth,
    descend,
    draw,
    first_state,
    grow,
    next_random,
)
from graftwise.models.newton import sigmoid

ROW_SHARE, FEATURE_SHARE = 0.8, 0.5  # that each tree sees
RIDGE = 1.0


class BoostingPlan(NamedTuple):
    depth: int
    rate: float
    features: int  # that each tree sees
    least: float  # the least curvature in a leaf
    seed: int

    @classmethod
    def of(
        cls, data: Training, features: int, depth: int, rate: float, seed: int
    ) -> "BoostingPlan":
        seen = int(FEATURE_SHARE * features) if features > 4 else features
        # A row adds at most a quarter of its weight, so this keeps `leaf_rows` in each leaf.
        return cls(depth, rate, seen, float(data.leaf_rows * data.weight.max() / 4), seed)


class Booster:
    """Trees grown on the `train` rows. `log_odds` follows every row of `codes`.

    A row stops at a split on a feature that it lacks, and takes that node's step.
    """

    def __init__(self, codes: Codes, data: Training, train: Ints, plan: BoostingPlan) -> None:
        self.binned, self.data, self.train, self.plan = BinnedRows.of(codes), data, train, plan
        self.growth = Growth(plan.features, least_mass=plan.least, depth=plan.depth, ridge=RIDGE)
        self.log_odds = np.full(len(codes), logit(data.prevalence))
        self.state = first_state(plan.seed)
        self.grown: list[BinnedTree] = []

    def grow(self, rounds: int) -> None:
        rows = self.binned, self.data.y, self.data.weight, self.train, self.log_odds
        trees, self.state = _boost(*rows, self.growth, self.plan.rate, rounds, self.state)
        self.grown += trees

    def trees(self) -> list[BinnedTree]:
        return self.grown


@kernel
def _boost(
    binned: BinnedRows,
    y: Floats,
    weight: Floats,
    train: Ints,
    log_odds: Floats,
    growth: Growth,
    rate: float,
    rounds: int,
    state: int,
) -> tuple[list[BinnedTree], int]:
    """Grow more trees and add their steps to `log_odds`. Give them, and the generator's state."""
    trees, amounts, rows = [], np.empty((len(y), 2)), train.copy()
    for _ in range(rounds):
        count = 0
        for row in train:
            state = next_random(state)
            if state < ROW_SHARE * MODULUS:
                risk = sigmoid(log_odds[row])
                amounts[row, MASS] = weight[row] * risk * (1 - risk)
                amounts[row, TARGET] = weight[row] * (y[row] - risk)
                rows[count] = row
                count += 1
        pool = np.arange(len(binned.sizes))
        state = draw(pool, 0, growth.tries, state)
        tree, sums = grow(binned, amounts, rows[:count], pool[: growth.tries], growth, state)
        set_steps(tree, sums, rate)
        for row, node in enumerate(descend(tree, binned.columns)):
            log_odds[row] += tree.value[node]
        trees.append(tree)
    return trees, state


@kernel
def set_steps(tree: BinnedTree, sums: Floats, rate: float) -> None:
    """A child's step departs from its parent's as far as its rows differ from its sibling's."""
    tree.value[0] = rate * sums[0, TARGET] / (sums[0, MASS] + RIDGE)
    for node, left in enumerate(tree.left):
        if left >= 0:
            slope = sums[left, TARGET] + sums[left + 1, TARGET]
            curvature = sums[left, MASS] + sums[left + 1, MASS]
            for child in (left, left + 1):
                excess = sums[child, TARGET] - sums[child, MASS] * slope / curvature
                tree.value[child] = tree.value[node] + rate * excess / (sums[child, MASS] + RIDGE)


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
    """A `Booster` that XGBoost grows, as in some recipes' papers. Its `codes` have no gaps."""

    def __init__(self, codes: Codes, data: Training, train: Ints, plan: BoostingPlan) -> None:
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
