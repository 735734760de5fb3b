"""Gradient-boosted trees, and the search for their depth and number."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, logit

from graftwise._types import Floats, Ints
from graftwise.models.base import Training
from graftwise.models.boosted_trees import Booster, BoostingPlan, XGBooster, load_xgboost
from graftwise.models.options import check_choice
from graftwise.models.tree_model import TreeModel
from graftwise.models.tuning import Trial, TunedModel, gathered

LIBRARIES: dict[str, type[Booster | XGBooster]] = {"graftwise": Booster, "xgboost": XGBooster}
DEPTHS = {"default": (2, 4), "paper": (1, 2, 3, 4, 6)}
PAPER_RATES = (0.02, 0.05, 0.1)
STEP, PATIENCE, MOST_ROUNDS = 10, 3, 600  # stop after PATIENCE idle steps of STEP rounds


@dataclass(kw_only=True, repr=False, eq=False)
class Boosting(TunedModel, TreeModel):
    """Small trees, each fitted to what those before it left unexplained.

    Three folds choose a depth of 2 or 4, and up to 600 trees. The paper's effort tries five depths
    and three learning rates.

    Args:
        library: What grows the trees: `"graftwise"`, or `"xgboost"`. On a Mac, XGBoost needs OpenMP
            (`brew install libomp`).
    """

    library: str = "graftwise"
    _usual_folds = 3

    @property
    def uses_xgboost(self) -> bool:
        return self.library == "xgboost"

    def check_ready(self) -> None:
        check_choice("library", self.library, LIBRARIES)
        if self.uses_xgboost:
            load_xgboost()

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.check_ready()
        codes, seed = self._learn_bins(data), int(rng.integers(2**31))
        folds = data.inner_folds(self._folds, rng)
        if self.uses_xgboost:  # given blanks, it would learn which way to send them
            codes = self._binned(self.design_.drawn(data, rng))

        def booster(train: Ints, depth: int, rate: float) -> Booster | XGBooster:
            plan = BoostingPlan.of(data, codes.shape[1], depth, rate, seed)
            return LIBRARIES[self.library](codes, data, train, plan)

        def path(depth: int, rate: float) -> Iterator[Trial]:
            """Boost the folds in step, and judge their pooled held-out risks as they go."""
            boosters = [(booster(fold.train, depth, rate), fold.test) for fold in folds]
            for rounds in range(STEP, MOST_ROUNDS + 1, STEP):
                for own, _ in boosters:
                    own.grow(STEP)
                risk = gathered(data, folds, (expit(own.log_odds[test]) for own, test in boosters))
                settings = {"depth": depth, "learning rate": rate, "trees": rounds}
                yield self._judge(settings, risk, data)

        rates = PAPER_RATES if self.effort == "paper" else [0.05 if len(data.y) <= 2000 else 0.1]
        trials = []
        for depth, rate in product(DEPTHS[self.effort], rates):
            trials += self._follow(path(depth, rate), PATIENCE)
        best = self._choose(trials)
        self.depth_, self.rounds_ = int(best.settings["depth"]), int(best.settings["trees"])
        final = booster(np.arange(len(codes)), self.depth_, best.settings["learning rate"])
        final.grow(self.rounds_)
        self.trees_, self.leaf_rows_ = final.trees(), data.leaf_rows
        self.base_odds_ = float(logit(data.prevalence))
        return best.risk
