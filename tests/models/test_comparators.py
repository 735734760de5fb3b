"""Screening, the lasso, the support vector machine and the grid search."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve

from graftwise import PointScore
from graftwise.errors import InputError
from graftwise.models import svm
from graftwise.models.base import Training, encode
from graftwise.models.boosting import Boosting
from graftwise.models.forest import Forest
from graftwise.models.logistic import LassoLogistic, RidgeLogistic
from graftwise.models.svm import SupportVectors
from graftwise.models.tuning import Trial
from graftwise.prepare.preparation import Preparation

tuned = pytest.mark.parametrize(
    "model", [RidgeLogistic, LassoLogistic, SupportVectors, Forest, Boosting]
)


@pytest.mark.parametrize("model", [PointScore, RidgeLogistic])
def test_screening_drops_what_passes_a_limit_but_nothing_required(model, cohort):
    frame, y, _ = cohort(200)
    row = np.arange(200)
    frame = frame.assign(
        half=frame.noise.mask(row < 100),
        sparse=frame.noise.mask(row < 101),
        rare=row < 9,
        enough=row < 10,
        flat=np.where(row < 6, frame.noise, 0.0),
        cause=frame.cause.mask(row < 7, "Wilson"),
        meld=frame.meld.mask(row < 120),
    )
    asked = Preparation(max_missing=0.5, min_prevalence=0.05)
    fitted = model(preparation=asked, required=["meld"]).fit(frame, y)
    assert fitted.screened_ == [
        ("cause", "rare", 3),
        ("flat", "rare", None),
        ("rare", "rare", None),
        ("sparse", "missing", None),
    ]
    assert fitted.predict_proba(frame.drop(columns=["flat", "rare", "sparse"])).shape == (200, 2)
    if model is RidgeLogistic:
        assert {"cause = Wilson", "cause = HCV"} & {*fitted.design_.names} == {"cause = HCV"}


def test_the_lasso_agrees_with_liblinear(cohort):
    frame, y, _ = cohort(300)
    frame = frame.join(pd.DataFrame(np.random.default_rng(1).normal(size=(300, 15))))
    frame = frame.rename(columns=str)
    model = LassoLogistic().fit(frame, y)
    X = model.design_.apply(encode(model.variables_, frame))
    theirs = LogisticRegression(
        C=model.strength_, l1_ratio=1, solver="liblinear", intercept_scaling=1000, tol=1e-9
    ).fit(X, y)
    assert model.predict_proba(frame) == pytest.approx(theirs.predict_proba(X), abs=1e-3)
    assert 5 <= np.count_nonzero(model.coefficients_) < X.shape[1] - 5


def test_a_machine_on_a_subsample_learns_a_ring_at_the_true_rate(monkeypatch):
    monkeypatch.setitem(svm.MOST_ROWS, "default", 300)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 2))
    y = rng.random(4000) < np.where((x**2).sum(axis=1) > 4, 0.6, 0.03)
    model = SupportVectors().fit(x[:2000], y[:2000])
    risk = model.predict_proba(x[2000:])[:, 1]
    assert len(model.machine_.vectors) <= 300 and "300 of 2,000 rows" in str(model.tuning_)
    assert roc_auc_score(y[2000:], risk) > 0.8
    assert risk.mean() == pytest.approx(y.mean(), abs=0.02)


@tuned
def test_held_out_risks_find_nothing_in_noise(model):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(200, 30)), np.arange(200) % 2
    fitted = model(folds=4, criterion="true-skill").fit(x, y)
    assert roc_auc_score(y, fitted.training_risk_) < 0.62
    assert "4-fold cross-validated true skill chose" in str(fitted.tuning_)


def test_the_criteria_are_scikit_learns():
    rng = np.random.default_rng(0)
    risk, weight = rng.random(80), rng.uniform(1, 3, 80)
    data = Training([], [], np.empty((80, 0)), 1.0 * (rng.random(80) < risk), weight, np.arange(80))
    false, true, _ = roc_curve(data.y, risk, sample_weight=weight)
    expected = {"auc": np.trapezoid(true, false), "true-skill": (true - false).max()}
    for criterion, value in expected.items():
        assert Forest(criterion=criterion)._judge({}, risk, data).skill == pytest.approx(value)


def test_the_criterion_chooses_and_log_loss_settles_a_tie():
    rows = [(0.5, 0.700), (0.7, 0.750), (0.6, 0.748)]
    trials = [Trial({"k": k}, np.empty(0), *row) for k, row in enumerate(rows)]
    assert Forest(criterion="auc")._choose(trials, 5).settings == {"k": 2}


@pytest.mark.parametrize("model", [LassoLogistic, SupportVectors, Boosting])
def test_a_papers_effort_tries_more(model, cohort):
    frame, y, _ = cohort(80)
    tried = [model(effort=e, folds=2).fit(frame, y).tuning_.tried for e in ("default", "paper")]
    assert tried[1] > 2 * tried[0]


@tuned
@pytest.mark.parametrize("option", [{"folds": 1}, {"folds": "5"}, {"criterion": "accuracy"}])
def test_a_bad_option_is_named(model, option, cohort):
    with pytest.raises(InputError, match=f"^{next(iter(option))} is"):
        model(**option).fit(*cohort(60)[:2])
