"""What all estimators promise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import PointScore
from graftwise.errors import CellWarning, InputError
from graftwise.models import base, forest, logistic, svm
from graftwise.models.binned_tree import descend, filled_columns
from graftwise.models.boosting import Boosting
from graftwise.models.forest import Forest
from graftwise.models.logistic import LassoLogistic, RidgeLogistic
from graftwise.models.svm import SupportVectors

every_model = pytest.mark.parametrize(
    "model", [PointScore, RidgeLogistic, LassoLogistic, SupportVectors, Forest, Boosting]
)


@pytest.fixture
def _brief(monkeypatch):
    """Fewer trees and penalties, for promises that do not depend on their number."""
    monkeypatch.setattr(forest, "TUNING_TREES", 4)
    monkeypatch.setattr(forest, "TREES", 20)
    monkeypatch.setattr(logistic, "STRENGTHS", np.array([0.1, 1.0]))
    monkeypatch.setattr(logistic, "LASSO_STEPS", np.array([3.0, 30.0]))
    monkeypatch.setitem(svm.COSTS, "default", (1.0,))
    monkeypatch.setitem(svm.GAMMAS, "default", (0.5,))


@every_model
@pytest.mark.usefixtures("_brief")
def test_scikit_learn_conventions(model, check_conventions):
    check_conventions(model())


@every_model
def test_new_patients_get_close_to_their_true_risk(model, cohort):
    frame, y, _ = cohort(600)
    new, new_y, truth = cohort(4000, seed=1)
    fitted = model().fit(frame, y)
    risk = fitted.predict_proba(new)[:, 1]
    assert roc_auc_score(new_y, risk) > roc_auc_score(new_y, truth) - 0.05
    assert np.abs(risk - truth).mean() < np.abs(y.mean() - truth).mean() / 2
    assert fitted.predict_proba(frame)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)


@every_model
@pytest.mark.usefixtures("_brief")
def test_row_order_column_order_and_patient_names_make_no_difference(model, cohort):
    frame, y, _ = cohort(200)
    rng = np.random.default_rng(0)
    weight, patient, rows = rng.uniform(1, 2, 200), np.arange(200) // 2, rng.permutation(200)
    first = model().fit(frame, y, weight, patient)
    names = [f"P{p * 7 % 100}" for p in patient[rows]]
    second = model().fit(frame.iloc[rows, ::-1], y[rows], weight[rows], names)
    np.testing.assert_array_equal(first.predict_proba(frame), second.predict_proba(frame))
    np.testing.assert_array_equal(first.training_risk_[rows], second.training_risk_)


@every_model
@pytest.mark.usefixtures("_brief")
def test_weights_are_relative_and_zero_leaves_a_row_out(model, cohort):
    frame, y, _ = cohort(260)
    weighted = model().fit(frame, y, np.where(np.arange(260) < 200, 1000.0, 0))
    plain = model().fit(frame[:200], y[:200])
    np.testing.assert_array_equal(weighted.predict_proba(frame), plain.predict_proba(frame))
    assert np.isnan(weighted.training_risk_).tolist() == [False] * 200 + [True] * 60


@every_model
@pytest.mark.usefixtures("_brief")
def test_weights_decide_whose_pattern_is_learned(model):
    x = np.arange(400) % 2
    y = np.where(np.arange(400) < 200, x, 1 - x)  # two halves that contradict each other
    fitted = model().fit(pd.DataFrame({"x": x}), y, np.repeat([4.0, 1.0], 200))
    risk = fitted.predict_proba(pd.DataFrame({"x": [0, 1]}))[:, 1]
    assert risk == pytest.approx([0.2, 0.8], abs=0.06)


@every_model
@pytest.mark.usefixtures("_brief")
def test_with_nothing_to_learn_the_risk_is_the_rate(model):
    frame = pd.DataFrame({"site": ["A"] * 100, "empty": np.nan})
    risk = model().fit(frame, np.arange(100) < 30).predict_proba(frame)[:, 1]
    assert risk == pytest.approx(0.3, abs=0.03)


@every_model
@pytest.mark.usefixtures("_brief")
def test_blank_extreme_and_unseen_values_still_get_a_risk(model, cohort):
    frame, y, _ = cohort(300)
    odd = pd.DataFrame(dict.fromkeys(frame, (np.nan, np.nan))).assign(
        meld=[np.nan, 1e300], cause=[None, "Wilson"]
    )
    with pytest.warns(CellWarning, match="Wilson"):
        blank, extreme = model().fit(frame, y).predict_proba(odd)[:, 1]
    assert 0.1 < blank < 0.6
    assert blank < extreme < 1


@pytest.mark.parametrize("model", [RidgeLogistic, LassoLogistic, SupportVectors, Boosting])
def test_tuning_keeps_a_patients_rows_together(model):
    rng, patient = np.random.default_rng(0), np.arange(300) // 5
    x, y = rng.normal(size=(60, 30))[patient], (np.arange(60) % 2)[patient]
    assert roc_auc_score(y, model().fit(x, y).training_risk_) > 0.85  # copies give it away
    assert roc_auc_score(y, model().fit(x, y, groups=patient).training_risk_) < 0.7


@pytest.mark.parametrize("folds", [None, 5])
def test_the_forest_leaves_whole_patients_out(folds):
    rng, patient = np.random.default_rng(0), np.arange(400) // 5
    x, y = rng.normal(size=(80, 30))[patient], (np.arange(80) % 2)[patient]
    assert roc_auc_score(y, Forest(folds=folds).fit(x, y, groups=patient).training_risk_) < 0.7


@pytest.mark.parametrize("model", [Forest, Boosting])
@pytest.mark.parametrize("repeats", [1, 12])
@pytest.mark.usefixtures("_brief")
def test_every_leaf_holds_ten_patients(model, repeats, cohort):
    frame, y, _ = cohort(600)
    patient = np.repeat(np.arange(600), np.where(np.arange(600) < 8, repeats, 1))
    frame, weight = frame.iloc[patient], np.random.default_rng(0).uniform(1, 2, 600)[patient]
    fitted = model().fit(frame, y[patient], weight, patient)
    codes = fitted._binned(fitted.design_.apply(base.encode(fitted.variables_, frame)))
    leaves = np.column_stack([descend(tree, filled_columns(codes)) for tree in fitted.trees_])
    sizes = [pd.Series(patient).groupby(tree).nunique() for tree in leaves.T]
    assert max(map(len, sizes)) > 1
    assert min(map(min, sizes)) >= 10


def test_ridge_coefficients_solve_the_penalised_likelihood(cohort):
    frame, y, _ = cohort(300)
    frame, y = frame.dropna(), y[frame.albumin.notna()]
    model = RidgeLogistic().fit(frame, y)
    residual = y - model.predict_proba(frame)[:, 1]
    gradient = residual @ model.design_.apply(base.encode(model.variables_, frame))
    assert gradient == pytest.approx(model.coefficients_ / model.strength_, abs=0.05)


def test_the_greater_label_is_the_event(cohort):
    frame, y, _ = cohort(200)
    model = PointScore().fit(frame, np.where(y, "yes", "no"))
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.card_ == PointScore().fit(frame, y).card_


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1]}, "X has 60 rows but y has 2"),
        ({"y": [0, 1, np.nan] * 20}, r"y is blank \(NaN\) in 20 rows"),
        ({"y": [0, 1, np.inf] * 20}, "y contains infinity"),
        ({"y": [0, 1, 2] * 20}, "y has 3 values"),
        ({"y": [1] * 60}, "only one class"),
        ({"sample_weight": [1, 2]}, "one number for each of the 60 rows"),
        ({"sample_weight": [1, -1] * 30}, "finite and not negative"),
        ({"sample_weight": [0] * 60}, "every sample weight is zero"),
        ({"groups": ["a", None] * 30}, "never a blank"),
        ({"X": pd.DataFrame(np.ones((60, 2)), columns=["a", "a"])}, 'column is called "a"'),
    ],
)
def test_bad_input_is_named(change, message, cohort):
    frame, y, _ = cohort(60)
    with pytest.raises(InputError, match=message):
        PointScore().fit(**{"X": frame, "y": y} | change)


def test_an_absent_column_is_named(cohort):
    frame, y, _ = cohort(200)
    with pytest.raises(InputError, match='The model needs "meld"'):
        PointScore().fit(frame, y).predict_proba(frame.drop(columns="meld"))
