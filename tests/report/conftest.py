from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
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


@pytest.fixture(scope="session")
def fading_table():
    """Simulated patients whose creatinine matters only in their first year."""

    def draw(rows, seed):
        rng = np.random.default_rng(seed)
        age, creatinine = rng.integers(20, 85, rows), rng.uniform(0.5, 3, rows).round(1)
        early = rng.exponential(9000 * np.exp(-1.6 * (creatinine - 1) - 0.02 * (age - 50)))
        death = np.where(early < 365, early, 365 + rng.exponential(2500 * np.exp(1 - age / 50)))
        lost = rng.uniform(200, 6000, rows)
        days = np.minimum(death, lost).round() + 1
        frame = {"age": age, "creatinine": creatinine, "days": days, "died": 1 * (death < lost)}
        return pd.DataFrame(frame)

    return draw


@pytest.fixture(scope="session")
def over_time(quick, fading_table):
    """A card for 1, 3 and 5 years, whose effect fades."""
    settings = {
        "outcome": {"time": "days", "event": "died == 1", "label": "death"}
        | {"horizon": [365, 1096, 1826]},
        "beat": {"Seniority": "age"},
        "analyses": {"risk_groups": True, "table_one": True},
    }
    return quick(fading_table(900, 0), None, settings=settings)


@pytest.fixture(scope="session")
def by_grade(quick, fading_table):
    frame = fading_table(500, 1)
    noise = np.random.default_rng(2).logistic(size=len(frame))
    frame["stage"] = np.digitize(1.5 * frame.creatinine + noise, [1.5, 3, 4.5])
    settings = {
        "outcome": {"column": "stage", "grades": [0, 1, 2, 3], "label": "kidney injury"},
        "analyses": {"risk_groups": True, "table_one": True},
    }
    return quick(frame.drop(columns=["days", "died"]), None, settings=settings)
