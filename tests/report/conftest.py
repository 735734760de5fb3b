from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.neural_network import MLPClassifier

from graftwise.models import forest
from graftwise.models.pareto import ParetoNetwork
from graftwise.prepare.matrix import Design
from graftwise.study import run

CHAINED = {"impute": "chained", "imputations": 3}
SCORED = {"scored_blanks": True}
KINDS = {
    "ridge": ("logistic", SCORED),
    "lasso": ("lasso", CHAINED),
    "forest": ("forest", {"impute": "shapiro", "stable": ["creatinine"]}),
    "boosting": ("boosting", {"impute": "chained"}),
    "network": ("pareto", SCORED),
}


class SmallNetwork(ParetoNetwork):
    """A network that is stored as ours is, but that scikit-learn fits and predicts with."""

    def __init__(self, preparation=None, random_state=0):
        self.preparation, self.random_state = preparation, random_state

    def _fit(self, data, rng):
        self.design_ = Design.learn(data, scale="range")
        self.net_ = MLPClassifier(
            3, activation="logistic", solver="lbfgs", alpha=0.3, tol=1e-2, random_state=0
        ).fit(self.design_.apply(data.values), data.y)
        self.hidden_weights_, self.hidden_bias_ = self.net_.coefs_[0].T, self.net_.intercepts_[0]
        self.output_weights_ = self.net_.coefs_[1][:, 0]
        self.output_bias_ = float(self.net_.intercepts_[1][0])
        return self._risk(data.values)

    def _matrix_risk(self, matrix):
        return self.net_.predict_proba(matrix)[:, 1]


@pytest.fixture(scope="session")
def delivered(quick, patients):
    """`delivered(name)`: a study that delivers one of `KINDS`, its estimator and its table."""

    @cache
    def study(name):
        key, prepare = KINDS[name]
        frame, rng = patients(500), np.random.default_rng(1)
        frame["grade"] = np.array(["low", "mid", "high"])[
            (3 * expit(rng.normal(size=500) + (frame.died == "yes"))).astype(int)
        ]
        frame.loc[:7, "creatinine"] = np.nan  # too few to be scored
        frame.loc[100:139, "ward"] = None
        settings = {
            "models": {"run": [key], "deliver": key},
            "prepare": prepare,
            "validation": {"folds": 2},
            "columns": {"grade": {"levels": ["low", "mid", "high"]}},
        }
        fits, deliver = [], run.deliver
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(forest, "TUNING_TREES", 5)
            patch.setattr(forest, "TREES", 30)
            patch.setattr(run, "deliver", lambda *given: fits.append(given[0]) or deliver(*given))
            if key == "pareto":
                patch.setattr(run, "make_model", lambda *_: SmallNetwork(prepare))
            results = quick(frame, settings=settings)
        return SimpleNamespace(
            results=results, model=results.model, estimator=fits[0][0].model, frame=frame
        )

    return study


@pytest.fixture(params=KINDS)
def any_kind(request, delivered):
    return delivered(request.param)


@pytest.fixture
def usual():
    numbers = {"age": 50, "creatinine": 1.0, "crp": 20.0, "noise": 0.0}
    return numbers | {"sex": "male", "ward": "medical", "grade": "mid"}
