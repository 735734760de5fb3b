"""Cox, Fine-Gray, proportional odds and the joint forests, against R and against known truths."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise.errors import InputError
from graftwise.explain.shapley import shap_values
from graftwise.models import joint_equations
from graftwise.models.joint_equations import RidgeCox, RidgeProportionalOdds
from graftwise.models.joint_forests import OrdinalForest, SurvivalForest
from graftwise.prepare.matrix import Design

KINDS = [RidgeCox, SurvivalForest, RidgeProportionalOdds, OrdinalForest]
every_kind = pytest.mark.parametrize("kind", KINDS)


def outcome(event, time):
    return np.rec.fromarrays([np.asarray(event), np.asarray(time, float)], names="event,time")


def simulated(kind, index, rng):
    """An outcome of the kind that the model takes, and its targets from the likeliest down."""
    if kind in (RidgeProportionalOdds, OrdinalForest):
        return np.digitize(index + rng.logistic(size=len(index)), [-1, 0.5, 2]), [1, 2, 3]
    ends = rng.exponential([np.full(len(index), 6), 3 * np.exp(-index), np.full(len(index), 9)])
    return outcome(ends.argmin(axis=0), ends.min(axis=0)), [4, 2, 1, 0.5, 0.01]


def cohort(kind, rows=400, seed=0, effect=0.08):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"meld": rng.integers(6, 41, rows), "noise": rng.normal(size=rows)})
    frame["ward"] = rng.choice(["ICU", "medical", "surgical"], rows)
    return frame, *simulated(kind, effect * (frame.meld.to_numpy() - 23), rng)


@pytest.fixture
def textbook(shared, monkeypatch):
    """R's answers and its table, with no penalty and no number pulled in."""
    monkeypatch.setattr(joint_equations, "STRENGTHS", np.array([1e9]))
    monkeypatch.setattr(Design, "learn", partial(Design.learn, clip=False))
    rows = pd.read_csv(shared / "data/pbc/pbc.csv").dropna(subset="trt")
    want = json.loads((shared / "reference/r/time-to-event.json").read_text())
    return want, rows.assign(log_bili=np.log(rows.bili))


def coefficients(model, terms):
    own = model.stored_parameters()
    by_name = dict(zip((f.column for f in own.features), own.coefficients, strict=True))
    return [by_name[term] for term in terms]


@pytest.mark.parametrize(("key", "transplant"), [("cox", 0), ("fine_gray", 2)])
def test_without_a_penalty_it_matches_r(textbook, key, transplant):
    want, trial = textbook
    X, y = trial[want["terms"]], outcome(trial.status.map({0: 0, 1: transplant, 2: 1}), trial.time)
    model = RidgeCox(censoring="kaplan-meier").fit(X, y)
    assert coefficients(model.at(1826), want["terms"]) == pytest.approx(want[key]["coef"], abs=2e-4)
    risks = model.predict_risk(X.head(5), want["horizons"])
    # R's baseline steps at each death, and ours runs smoothly between round times.
    np.testing.assert_allclose(risks, want[key]["risk_first_5"], atol=0.02)


def test_without_a_penalty_proportional_odds_match_r(textbook):
    want, trial = textbook
    terms, want = ["log_bili", "albumin", "hepato"], want["proportional_odds"]
    model = RidgeProportionalOdds().fit(trial[terms], trial.stage)
    assert coefficients(model.at(3), terms) == pytest.approx(want["coef"], abs=1e-4)
    thresholds = [-model.at(stage).stored_parameters().intercept for stage in (2, 3, 4)]
    assert thresholds == pytest.approx(want["thresholds"], abs=3e-4)


def band_errors(model, seed, rows=10_000):
    """MELD bands x two times, in Fine and Gray's design, with censoring that rises with MELD."""
    rng, times = np.random.default_rng(seed), np.array([0.5, 1.5])
    meld = rng.integers(6, 41, rows)
    ratio, u = np.exp(0.09 * (meld - 20)), rng.random(rows)
    base = (1 - (1 - u) ** (1 / ratio)) / 0.3
    ended = np.where(base < 1, -np.log1p(-base.clip(max=0.999999)), rng.exponential(size=rows))
    lost = rng.exponential(2 * np.exp(-0.08 * (meld - 20))).clip(max=3)
    y = outcome(np.where(lost < ended, 0, 2 - (base < 1)), np.minimum(lost, ended))
    X, true = pd.DataFrame({"meld": meld}), 1 - (1 + 0.3 * np.expm1(-times)) ** ratio[:, None]
    error = pd.DataFrame(model.fit(X, y).predict_risk(X, times) - true)
    return error.groupby(np.digitize(meld, [15, 25, 33])).mean().to_numpy()


@pytest.mark.parametrize("kind", [RidgeCox, SurvivalForest])
def test_incidences_are_true_though_the_sickest_are_censored_first(kind):
    def bias(model):
        return np.abs(np.mean([band_errors(model, seed) for seed in range(3)], axis=0)).max()

    if kind is RidgeCox:
        assert bias(kind()) < 0.01 < 0.03 < bias(kind(censoring="kaplan-meier"))
    else:
        assert bias(kind()) < 0.03


@pytest.mark.parametrize("kind", [RidgeProportionalOdds, OrdinalForest])
def test_each_grade_gets_its_true_risk(kind):
    frame, y, _ = cohort(kind, 3000)
    true = expit(0.08 * (frame.meld.to_numpy()[:, None] - 23) - [-1, 0.5, 2])
    assert np.abs(kind().fit(frame, y).predict_risk(frame) - true).mean() < 0.04


def test_a_forest_ranks_patients_differently_early_and_late():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 2, (1500, 2)), columns=["surgery", "cancer"])
    early = rng.random(1500) < 0.03 + 0.3 * X.surgery
    time = np.where(early, rng.random(1500), 1 + rng.exponential(np.where(X.cancer, 2, 30)))
    model = SurvivalForest().fit(X, outcome(time < 8, time.clip(max=8)))
    risks = model.predict_risk(pd.DataFrame({"surgery": [1, 0], "cancer": [0, 1]}), [1, 6])
    np.testing.assert_allclose(risks, [[0.33, 0.43], [0.03, 0.92]], atol=0.07)


@every_kind
def test_risks_keep_their_order_and_each_target_is_an_ordinary_model(kind):
    frame, y, targets = cohort(kind, 150)
    model, new = kind().fit(frame, y), cohort(kind, seed=1)[0]
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.2)
    risks = model.predict_risk(new, targets)
    assert (np.diff(risks) <= 1e-12).all() and ((risks > 0) & (risks < 1)).all()
    assert model.at(targets[1]).predict_proba(new)[:, 1] == pytest.approx(risks[:, 1])


@every_kind
def test_training_risks_are_held_out_and_noise_is_shrunk(kind):
    frame, y, targets = cohort(kind, effect=0)
    frame = frame.join(
        pd.DataFrame(np.random.default_rng(1).normal(size=(400, 30))).add_prefix("x")
    )
    model = kind().fit(frame, y).at(targets[1])
    had = (y.event == 1) & (y.time <= 2) if y.dtype.names else y >= 2
    assert roc_auc_score(had, model.predict_proba(frame)[:, 1]) > 0.6
    assert roc_auc_score(had, model.training_risk_) < 0.56 and model.training_risk_.std() < 0.04


@every_kind
def test_the_order_of_rows_and_rows_without_weight_make_no_difference(kind):
    frame, y, targets = cohort(kind, 250)
    order, weight = np.random.default_rng(0).permutation(250), 1.0 * (np.arange(250) < 200)
    one = kind().fit(frame[:200], y[:200])
    other = kind().fit(frame.iloc[order], y[order], 3 * weight[order])
    assert other.predict_risk(frame, targets) == pytest.approx(one.predict_risk(frame, targets))
    held_out = other.at(targets[0]).training_risk_[order.argsort()]
    assert held_out[:200] == pytest.approx(one.at(targets[0]).training_risk_)
    assert np.isnan(held_out[200:]).all()


@every_kind
def test_weights_set_the_population(kind):
    rng, flag = np.random.default_rng(0), np.arange(2000) % 2
    y, targets = simulated(kind, 2.0 * flag - 1, rng)
    X = pd.DataFrame({"noise": rng.integers(0, 2, 2000)})
    weighted = kind().fit(X, y, np.where(flag, 1, 1e-3)).predict_risk(X[:9], targets[:3])
    alone = kind().fit(X[flag == 1], y[flag == 1]).predict_risk(X[:9], targets[:3])
    np.testing.assert_allclose(weighted, alone, atol=0.04)


@pytest.mark.parametrize("kind", [RidgeCox, RidgeProportionalOdds])
def test_a_patients_copies_are_kept_together_and_add_no_evidence(kind):
    frame, y, _ = cohort(kind, 120, effect=0)
    frame = frame.join(
        pd.DataFrame(np.random.default_rng(1).normal(size=(120, 30))).add_prefix("x")
    )
    rows = np.repeat(np.arange(120), 5)
    together, apart = (kind().fit(frame.iloc[rows], y[rows], groups=own) for own in (rows, None))
    assert together.index(frame).std() < 0.2 < 0.5 < apart.index(frame).std()


@every_kind
def test_being_blank_teaches_nothing_and_leaves_the_mean_risk_right(kind):
    rng = np.random.default_rng(0)
    blank = rng.random(1500) < 0.4
    frame = pd.DataFrame({"lactate": np.where(blank, np.nan, rng.lognormal(size=1500).round(2))})
    y, targets = simulated(kind, 2.5 * blank - 1, rng)
    risk = kind().fit(frame, y).predict_risk(frame, targets[1:2])[:, 0]
    everyone = kind().fit(frame.assign(lactate=1), y).predict_risk(frame[:1], targets[1:2]).item()
    assert [risk[blank].mean(), risk[~blank].mean()] == pytest.approx([everyone] * 2, abs=0.05)


def test_attribution_adds_up_to_the_log_hazard():
    frame, y, _ = cohort(RidgeCox)
    model = RidgeCox().fit(frame, y).at(2)
    found = shap_values(model, frame)
    risk = 1 - np.exp(-np.exp(found.base + found.values.sum(axis=1)))
    assert found.scale == "log-hazard" and risk == pytest.approx(model.predict_proba(frame)[:, 1])


def test_a_criterion_for_yes_or_no_is_refused():
    with pytest.raises(InputError, match="criterion is 'auc'"):
        RidgeCox(criterion="auc").fit(*cohort(RidgeCox)[:2])
