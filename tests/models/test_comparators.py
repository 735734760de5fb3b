"""The Pareto network and its comparators: what all promise, and what each is."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from graftwise.errors import InputError
from graftwise.models import bayes, forest, perceptron, tree
from graftwise.models.bayes import NaiveBayes
from graftwise.models.forest import TopForest
from graftwise.models.logistic import PlainLogistic
from graftwise.models.logitboost import LogitBoost, ModelTree, boosted
from graftwise.models.majority import Majority
from graftwise.models.pareto import ParetoNetwork, regularisation
from graftwise.models.perceptron import Perceptron
from graftwise.models.tree import PrunedTree
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import encode

MODELS = {
    "pareto": partial(ParetoNetwork, population=10, generations=4),
    "multiple": PlainLogistic,
    "logitboost": partial(LogitBoost, folds=2),
    "tree": partial(PrunedTree, folds=2),
    "model-tree": partial(ModelTree, folds=2),
    "bayes": NaiveBayes,
    "mlp": partial(Perceptron, folds=2),
    "top-forest": partial(TopForest, top=5),
}
each = pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(forest, "TUNING_TREES", 4)
    monkeypatch.setattr(forest, "TREES", 20)
    monkeypatch.setitem(perceptron.DECAYS, "default", (3.0,))
    monkeypatch.setitem(perceptron.STEPS, "default", 20)
    monkeypatch.setitem(tree.PRICES, "default", (1e9, 9, 4))


def risk(model, frame):
    return model.predict_proba(frame)[:, 1]


def check_all(model):
    check_estimator(model, on_skip=None)


def matrix(model, frame):
    return model.design_.apply(encode(model.variables_, frame))


@each
def test_scikit_learn_conventions(model, check_conventions, monkeypatch):
    monkeypatch.setattr(regularisation, "PATHS", [regularisation.PATHS[0][:1]])
    monkeypatch.setattr("graftwise.models.logitboost.MOST_ROUNDS", 5)
    monkeypatch.setattr("graftwise.models.forest.RANKING_TREES", {"default": 6})
    monkeypatch.setattr("graftwise.models.logistic.FOLDS", 2)
    # The tree never splits the few rows of the check of weights, and so passes it too.
    (check_all if isinstance(model(), PrunedTree) else check_conventions)(model())


def test_the_majority_class_is_the_weighted_prevalence():
    fitted = Majority().fit(np.arange(4.0)[:, None], [0, 0, 0, 1], [1, 1, 1, 7])
    assert risk(fitted, [[0.0], [9.0]]) == pytest.approx(0.7)
    assert fitted.predict([[0.0]]) == [1]
    check_all(Majority())


@each
def test_it_learns_from_a_raw_frame(model, cohort):
    (frame, y, _), (new, new_y, truth) = cohort(1200), cohort(3000, seed=1)
    fitted = model().fit(frame, y)
    found = roc_auc_score(new_y, risk(fitted, new))
    assert found > roc_auc_score(new_y, truth) - (0.1 if isinstance(fitted, PrunedTree) else 0.05)
    assert roc_auc_score(y, fitted.training_risk_) == pytest.approx(found, abs=0.06)
    assert risk(fitted, frame).mean() == pytest.approx(y.mean(), abs=0.02)


@each
def test_order_and_rows_of_no_weight_make_no_difference(model, cohort):
    frame, y, _ = cohort(240)
    rows = np.random.default_rng(0).permutation(240)
    first = model().fit(frame[:200], y[:200])
    second = model().fit(frame.iloc[rows, ::-1], y[rows], 50.0 * (rows < 200))
    np.testing.assert_array_equal(risk(first, frame), risk(second, frame))
    expected = np.append(first.training_risk_, [np.nan] * 40)[rows]
    np.testing.assert_array_equal(second.training_risk_, expected)


@each
def test_weights_decide_whose_pattern_is_learned(model):
    x = np.arange(400) % 2
    y = np.where(np.arange(400) < 200, x, 1 - x)
    fitted = model().fit(pd.DataFrame({"x": x}), y, np.repeat([4.0, 1.0], 200))
    assert risk(fitted, pd.DataFrame({"x": [0, 1]})) == pytest.approx([0.2, 0.8], abs=0.05)


@each
def test_with_nothing_to_learn_the_risk_is_the_rate(model):
    frame = pd.DataFrame({"site": ["A"] * 100, "empty": np.nan})
    assert risk(model().fit(frame, np.arange(100) < 30), frame) == pytest.approx(0.3, abs=0.03)


@each
def test_training_risks_keep_a_patients_rows_together(model):
    rng, patient = np.random.default_rng(0), np.arange(500) // 5
    x, y = rng.normal(size=(100, 30))[patient], (np.arange(100) % 2)[patient]
    assert roc_auc_score(y, model().fit(x, y).training_risk_) > 0.68  # copies give it away
    assert roc_auc_score(y, model().fit(x, y, groups=patient).training_risk_) < 0.62


def test_multiple_logistic_is_maximum_likelihood(cohort):
    frame, y, _ = cohort(500)
    model = PlainLogistic().fit(frame, y)
    names, known = model.design_.names, frame.albumin.notna()
    X = pd.DataFrame(matrix(model, frame), columns=names).drop(columns="cause = HBV")
    at_mean = X.assign(albumin=X.albumin.where(known, X.albumin[known].mean()))
    expected = sm.Logit(y, sm.add_constant(at_mean)).fit(disp=0).predict(sm.add_constant(X))
    assert not model.separated_
    assert risk(model, frame) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("complete", [True, False])
def test_multiple_logistic_survives_separation(complete):
    x = np.arange(300) < 8
    y = x if complete else x | (np.arange(300) % 3 == 0)
    model = PlainLogistic().fit(frame := pd.DataFrame({"x": x}), y)
    assert model.separated_
    assert 0.7 < risk(model, frame)[0] < 0.99
    assert risk(model, frame)[-1] == pytest.approx(y[8:].mean(), abs=0.01)


def test_logitboost_adds_a_variable_a_round_and_ends_at_maximum_likelihood():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(400, 4)), rng.uniform(1, 3, 400)
    y = 1.0 * (rng.random(400) < expit(X @ [0.5, 1.5, 0, 0] - 1))
    assert np.flatnonzero(boosted(X, y, weight, 1).coefficients).tolist() == [1]
    expected = sm.GLM(y, sm.add_constant(X), sm.families.Binomial(), var_weights=weight).fit()
    assert np.append(*boosted(X, y, weight, 300)) == pytest.approx(expected.params, abs=1e-5)


def test_logitboost_stops_before_the_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 30))
    model = LogitBoost().fit(X, rng.random(600) < expit(1.5 * X[:, 0] - X[:, 1]))
    assert {"x0", "x1"} <= {v.name for v in model.inputs_}
    assert len(model.inputs_) < 10


def test_the_tree_finds_a_corner_and_is_pruned_away_on_noise(monkeypatch):
    monkeypatch.undo()
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 6))
    corner = (X[:, 0] > 0) & (X[:, 1] > 0)
    model = PrunedTree().fit(X, rng.random(800) < np.where(corner, 0.7, 0.1))
    assert model.tree_.tree.get_n_leaves() == 3
    assert (model.predict(X) == corner).mean() > 0.95
    assert PrunedTree().fit(X, rng.random(800) < 0.2).tree_.tree.get_n_leaves() == 1


def test_the_model_tree_gives_each_group_its_own_line():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(4000) < 0.5, rng.normal(size=(4000, 3))])
    truth = expit(np.where(X[:, 0], 1 + 2 * X[:, 1], -2 - 2 * X[:, 1]))
    y = rng.random(4000) < truth
    split, flat = (m().fit(X[:800], y[:800]) for m in (ModelTree, LogitBoost))
    assert split.depth_ >= 1
    assert np.abs(risk(split, X) - truth).mean() < np.abs(risk(flat, X) - truth).mean() / 3


def test_naive_bayes_is_scikit_learns_gaussian_and_categorical_together(cohort, monkeypatch):
    monkeypatch.setattr(bayes, "VARIANCE_FLOOR", 0)
    frame, y, _ = cohort(500)
    frame = frame[["age", "meld", "cause", "dialysis"]]
    model = NaiveBayes().fit(frame, y)
    numbers = matrix(model, frame)[:, [model.design_.names.index(n) for n in ("age", "meld")]]
    codes = np.column_stack([pd.factorize(frame[n])[0] for n in ("cause", "dialysis")])
    parts = risk(GaussianNB().fit(numbers, y), numbers), risk(CategoricalNB().fit(codes, y), codes)
    expected = expit(logit(parts).sum(axis=0) - logit(y.mean()))
    assert risk(model, frame) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("impute", ["median", "chained"])
def test_the_top_forest_keeps_the_useful_variables_however_blank(impute):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(800, 20))).add_prefix("noise")
    frame["flag"], frame["gappy"] = rng.random(800) < 0.3, rng.normal(size=800)
    y = rng.random(800) < expit(1.2 * frame.flag + 1.5 * frame.gappy - 1)
    frame.loc[rng.random(800) < 0.3, "gappy"] = np.nan
    asked = Preparation(max_missing=0.1, impute=impute)
    model = TopForest(top=3, preparation=asked, required=["noise7"]).fit(frame, y)
    assert [v.name for v in model.variables_] == ["flag", "gappy", "noise7"]
    assert roc_auc_score(y, risk(model, frame[["gappy", "flag", "noise7"]])) > 0.75
    with pytest.raises(InputError, match="top is 0"):
        TopForest(top=0).fit(frame, y)


def test_choosing_the_top_variables_does_not_flatter_the_training_risks():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 150)), rng.random(300) < 0.5
    assert roc_auc_score(y, TopForest(top=8).fit(X, y).training_risk_) < 0.57
