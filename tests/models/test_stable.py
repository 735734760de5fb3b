import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from graftwise.errors import InputError
from graftwise.models.stable import StableLogistic, selection
from graftwise.models.stable.elimination import WeightedRows
from graftwise.models.stable.selection import Selection, SplitTrial, draw_split

PLAN = StableLogistic()._plan()


def known(rows, seed=0, columns=10):
    """x0 raises the risk, x1 lowers it, and x2 does too little to count."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, rng.random(rows) < expit(1.2 * X[:, 0] - X[:, 1] + 0.25 * X[:, 2])


def test_scikit_learn_conventions(check_conventions):
    check_conventions(StableLogistic(splits=5))


def test_the_strong_variables_are_kept_and_refitted_in_any_units():
    X, y = known(800)
    X = X * np.logspace(-3, 3, 10) + 5
    weight = np.random.default_rng(1).uniform(1, 3, 800)
    model = StableLogistic(30).fit(X, y, weight)
    assert model.selected_ == [v.name for v in model.inputs_] == ["x0", "x1"]
    kept = X[:, :2].clip(model.design_.low[:2], model.design_.high[:2])
    kept -= np.average(kept, axis=0, weights=weight)
    kept /= np.sqrt(np.average(kept**2, axis=0, weights=weight))
    effective = weight * weight.sum() / (weight @ weight)
    plain = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(kept, y, effective)
    assert model.unshrunk_.coefficients[:2] == pytest.approx(plain.coef_[0], abs=1e-8)
    assert model.coefficients_[:2] == pytest.approx(model.shrinkage_ * plain.coef_[0], abs=1e-8)
    assert weight @ model.predict_proba(X)[:, 1] == pytest.approx(weight @ y)
    papers = StableLogistic(30, shrink=False).fit(X, y, weight)
    assert papers.predict_proba(X) == pytest.approx(plain.predict_proba(kept), abs=1e-8)
    assert "x2" in StableLogistic(30, min_weight=0.1).fit(X, y, weight).selected_


def both_risks(model, X):
    return model.unshrunk_.risk(model.design_.apply(X)), model.predict_proba(X)[:, 1]


def expected_loss(risk, truth):
    return -np.mean(truth * np.log(risk) + (1 - truth) * np.log1p(-risk))


def true_slope(risk, truth):
    return sm.GLM(truth, sm.add_constant(logit(risk)), sm.families.Binomial()).fit().params[1]


def test_shrinkage_calibrates_new_patients_although_the_variables_were_picked():
    figures = []
    for seed in range(8):
        X, y = known(2150, seed, columns=40)
        truth = expit(1.2 * X[:, 0] - X[:, 1] + 0.25 * X[:, 2])
        model = StableLogistic(50).fit(X[:150], y[:150])
        risks, truth = both_risks(model, X[150:]), truth[150:]
        figures.append([(true_slope(risk, truth), expected_loss(risk, truth)) for risk in risks])
    (slope, loss), (shrunk_slope, shrunk_loss) = np.median(figures, axis=0)
    assert slope < 0.7
    assert shrunk_slope == pytest.approx(1, abs=0.2)
    assert shrunk_loss < loss - 0.01


def test_a_real_effect_that_sits_on_the_bar_is_not_shrunk_away():
    X, y = known(800)
    X = X[:, :1]
    weight = StableLogistic().fit(X, y).selection_.tally()[1][0]
    model = StableLogistic(min_weight=0.999 * weight).fit(X, y)
    assert model.selected_ == ["x0"]
    assert model.shrinkage_ > 0.7


def test_on_noise_shrinkage_brings_the_risks_back_to_the_rate():
    figures = []
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(1120, 40)), np.arange(120) < 60
        model = StableLogistic(50).fit(X[:120], y)
        figures.append([expected_loss(risk, 0.5) for risk in both_risks(model, X[120:])])
    unshrunk, shrunk = np.mean(figures, axis=0) - np.log(2)
    assert unshrunk > 0.07
    assert shrunk < 0.015


def test_with_no_penalty_the_errors_are_those_of_maximum_likelihood():
    X, y = known(400)
    model = StableLogistic(10, C=1e6).fit(X, y)
    used = model.coefficients_ != 0
    plain = sm.Logit(y, sm.add_constant(model.design_.apply(X)[:, used])).fit(disp=0)
    assert used.sum() >= 2
    assert model.standard_errors_[used] == pytest.approx(plain.bse[1:], rel=1e-5)


def test_the_rule_takes_the_mean_weight_over_the_splits_that_kept_a_feature():
    weights = np.array([[0.5, 2, 1, 0.4], [0.5, 0, -1, 0.4], [0, 0, 1, 0.4], [0, 0, -1, 0.4]])
    none = np.zeros(0)
    trials = [
        SplitTrial(np.argsort(row != 0), none, none, int((row == 0).sum()), row, none, 0)
        for row in weights
    ]
    found = Selection(["borderline", "seldom", "fickle", "weak"], PLAN, np.zeros(4, bool), trials)
    occurrence, weight = found.tally()
    assert occurrence.tolist() == [0.5, 0.25, 1, 1]
    assert weight == pytest.approx([0.5, 2, 0, 0.4])
    assert found.chosen().tolist() == [True, False, False, False]


def test_on_noise_the_best_step_looks_good_and_nothing_honest_does():
    validation, test, held_out = [], [], []
    for seed in range(4):
        X, y = np.random.default_rng(seed).normal(size=(290, 73)), np.arange(290) < 141
        model = StableLogistic(30, min_weight=0.2).fit(X, y)
        assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.6
        validation += [t.validation[t.best] for t in model.selection_.trials]
        test += [t.test[t.best] for t in model.selection_.trials]
        held_out.append(np.ma.masked_invalid(model.training_risk_).filled(y.mean()))
    assert np.mean(validation) == pytest.approx(0.70, abs=0.03)
    assert np.mean(test) == pytest.approx(0.5, abs=0.04)
    assert np.mean([roc_auc_score(y, risk) for risk in held_out]) < 0.55


def test_training_risks_discriminate_as_the_model_does_on_new_patients():
    (X, y), (new, new_y) = known(1000), known(5000, seed=1)
    model = StableLogistic(40).fit(X, y)
    expected = roc_auc_score(new_y, model.predict_proba(new)[:, 1])
    assert roc_auc_score(y, model.training_risk_) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("frame", [known(600)[0][:, 3:], pd.DataFrame({"site": ["A"] * 600})])
def test_with_nothing_stable_the_risk_is_the_weighted_prevalence(frame):
    y = np.arange(600) < 150
    model = StableLogistic(20).fit(frame, y, np.where(y, 2, 1))
    assert model.selected_ == model.inputs_ == []
    assert model.predict_proba(frame)[:, 1] == pytest.approx(0.4)
    assert model.training_risk_ == pytest.approx(0.4)


def test_rare_factors_are_screened_out_unless_required():
    X, y = known(600, columns=3)
    row = np.arange(600)
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        thrombosis=row < 25, cause=np.where(row < 20, "Wilson", np.where(row % 2, "HBV", "HCV"))
    )
    frame.loc[row >= 575, "c"] = np.nan
    rare = {"thrombosis = yes", "cause = Wilson", "c is blank"}
    scored = {"preparation": {"scored_blanks": True}}
    assert not rare & set(StableLogistic(5, **scored).fit(frame, y).selection_.names)
    assert rare <= set(StableLogistic(5, min_prevalence=0, **scored).fit(frame, y).selection_.names)
    model = StableLogistic(5, required=["thrombosis", "c"]).fit(frame, y)
    assert {"thrombosis = yes", "c"} <= set(model.selected_)
    assert model.selection_.tally()[0][model.selection_.held].tolist() == [1, 1]


def test_row_order_column_order_and_patient_names_make_no_difference(cohort):
    frame, y, _ = cohort(200)
    rng = np.random.default_rng(0)
    weight, patient, rows = rng.uniform(1, 2, 200), np.arange(200) // 2, rng.permutation(200)
    first = StableLogistic(20).fit(frame, y, weight, patient)
    names = [f"P{p * 7 % 100}" for p in patient[rows]]
    second = StableLogistic(20).fit(frame.iloc[rows, ::-1], y[rows], weight[rows], names)
    assert first.selected_
    np.testing.assert_array_equal(first.predict_proba(frame), second.predict_proba(frame))
    np.testing.assert_array_equal(first.training_risk_[rows], second.training_risk_)


def test_a_patients_rows_stay_together():
    rng, patient = np.random.default_rng(0), np.arange(300) // 5
    X, y = rng.normal(size=(60, 30))[patient], (np.arange(60) % 2)[patient]
    apart, together = (StableLogistic(30).fit(X, y, groups=g) for g in (None, patient))
    assert np.mean([t.test[t.best] for t in apart.selection_.trials]) > 0.8  # copies give it away
    assert np.mean([t.test[t.best] for t in together.selection_.trials]) < 0.65
    assert np.mean([t.validation[0] for t in together.selection_.trials]) < 0.65


def test_a_split_is_seventy_thirty_within_each_outcome():
    y = (np.arange(290) < 141).astype(float)
    rows = WeightedRows(np.zeros((290, 1)), y, np.ones(290))
    split, weight = draw_split(rows, np.arange(290), PLAN, np.random.default_rng(0))
    assert sorted([*split.train, *split.test]) == list(range(290))
    assert (len(split.test), y[split.test].sum()) == (87, 42)
    assert weight.tolist() == [1] * 290


def test_a_sample_of_a_large_table_keeps_its_rare_events_and_its_prevalence():
    y = (np.arange(50_000) < 500).astype(float)
    rows = WeightedRows(np.zeros((50_000, 1)), y, np.ones(50_000))
    split, weight = draw_split(rows, np.arange(50_000), PLAN, np.random.default_rng(0))
    drawn = np.concatenate(split[:2])
    assert len(drawn) == pytest.approx(3000, abs=2)
    assert y[drawn].sum() == 500
    assert np.average(y[drawn], weights=weight[drawn]) == pytest.approx(0.01, rel=0.01)
    assert weight[drawn].sum() == pytest.approx(3000, abs=2)


@pytest.mark.parametrize(("effort", "rows", "steps"), [("default", 400, 8), ("paper", 900, 30)])
def test_only_default_effort_takes_short_cuts(effort, rows, steps, monkeypatch):
    monkeypatch.setattr(selection, "MOST_ROWS", 400)
    monkeypatch.setattr(selection, "MOST_FEATURES", 8)
    model = StableLogistic(15, effort=effort).fit(*known(900, columns=30))
    assert model.selected_ == ["x0", "x1"]
    for trial in model.selection_.trials:
        assert trial.rows == pytest.approx(rows, abs=2)
        assert len(trial.validation) == steps


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"splits": 0}, "splits cannot be '0'"),
        ({"min_occurrence": 50}, "min_occurrence cannot be '50'.*less than or equal to 1"),
        ({"C": float("nan")}, "C cannot be 'nan'"),
        ({"effort": "most"}, "'default' or 'paper'"),
        ({"required": ["x11"]}, 'there is no column "x11"'),
        ({"required": "x9"}, '"x9" is required, but too few'),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    X, y = known(60)
    X[:, 9] = 1
    with pytest.raises(InputError, match=message):
        StableLogistic(**keywords).fit(X, y)
