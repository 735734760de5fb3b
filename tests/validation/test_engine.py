from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from graftwise import PointScore
from graftwise.errors import InputError
from graftwise.models import forest
from graftwise.models.boosting import Boosting
from graftwise.models.forest import Forest
from graftwise.models.logistic import RidgeLogistic
from graftwise.outcomes.kinds import TimeToEvent, YesNo
from graftwise.settings.threshold import YOUDEN
from graftwise.splits import repeated_folds
from graftwise.validation.engine import resample
from graftwise.validation.fitting import fit_rows
from graftwise.validation.sample import Sample
from graftwise.validation.summary import auc, held_out_risks
from graftwise.validation.workers import Workers

MODELS = {
    "score": PointScore(),
    "logistic": RidgeLogistic(),
    "forest": Forest(),
    "boosting": Boosting(),
}


def draw(rows=150, columns=4, effect=1.5):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    y = (rng.random(rows) < expit(effect * frame.x0 - 0.5)).to_numpy(float)
    frame.loc[rng.random(rows) < 0.3, "x1"] = np.nan
    return Sample(frame, y, np.arange(rows))


def folds(sample, count=3, repeats=1):
    return repeated_folds(sample.y, sample.patients, count, repeats, 0)


def pipeline(*steps):
    return make_pipeline(SimpleImputer(), *steps)


def test_a_pipeline_gives_scikit_learns_own_held_out_risks():
    sample, model = draw(), pipeline(SelectKBest(k=2), LogisticRegression())
    splits, calls = folds(sample, repeats=2), []
    found = resample(
        {"m": model}, sample, splits, workers=Workers(1, lambda *call: calls.append(call))
    )
    for repeat in (0, 1):
        cv = [(s.train, s.test) for s in splits if s.repeat == repeat]
        expected = cross_val_predict(model, sample.frame, sample.y, cv=cv, method="predict_proba")
        assert found.held_out["m"].risk[repeat] == pytest.approx(expected[:, 1])
    assert calls == [("Validating", done, 6) for done in range(7)]
    assert not hasattr(model[-1], "coef_")


def test_results_are_identical_for_one_job_and_two():
    sample = draw()
    one, two = (
        resample(MODELS, sample, folds(sample, 2), seed=3, workers=Workers(jobs)) for jobs in (1, 2)
    )
    for key in MODELS:
        np.testing.assert_equal(one.held_out[key], two.held_out[key])
    reseeded = resample({"forest": Forest()}, sample, folds(sample, 2), seed=4)
    assert (reseeded.held_out["forest"].risk != one.held_out["forest"].risk).any()


@pytest.mark.parametrize("model", [*MODELS.values(), pipeline(LogisticRegression())], ids=str)
def test_other_held_out_rows_change_neither_a_risk_nor_the_threshold(model):
    sample = draw()
    split = folds(sample)[0]
    watched, changed = split.test[:10], split.test[10:]
    frame, y = sample.frame.copy(), sample.y.copy()
    frame.iloc[changed] = frame.iloc[changed].fillna(9.0) * 50
    y[split.test] = 1 - y[split.test]
    before, after = (
        resample({"m": model}, s, [split]).held_out["m"]
        for s in (sample, Sample(frame, y, sample.patients))
    )
    assert (before.risk[0, watched] == after.risk[0, watched]).all()
    assert (before.threshold[0, watched] == after.threshold[0, watched]).all()
    assert (before.risk[0, changed] != after.risk[0, changed]).any()


@pytest.mark.parametrize("key", MODELS)
def test_noise_with_a_31_level_category_is_near_chance(key, monkeypatch):
    monkeypatch.setattr(forest, "TUNING_TREES", 10)
    monkeypatch.setattr(forest, "TREES", 40)
    sample = draw(600, 20, effect=0)
    sample.frame["ward"] = np.random.default_rng(1).choice([f"ward {k}" for k in range(31)], 600)
    found = auc(held_out_risks(resample({key: MODELS[key]}, sample, folds(sample)), key))
    assert found.estimate == pytest.approx(0.5, abs=0.06)
    assert found.low < 0.5 < found.high


def test_the_threshold_is_youdens_on_each_resamples_training_rows():
    sample = draw()
    splits = folds(sample)
    found = resample({"score": PointScore()}, sample, splits).held_out["score"]
    seeds = np.random.default_rng(0).integers(2**31, size=3).tolist()
    for (train, test, _), seed in zip(splits, seeds, strict=True):
        frame, y = sample.frame.iloc[train], sample.y[train]
        risk = PointScore(random_state=seed).fit(frame, y).predict_proba(frame)[:, 1]
        false, true, thresholds = roc_curve(y, risk, drop_intermediate=False)
        between = thresholds[np.argmax(true - false) :][:2].mean()
        assert found.threshold[0, test] == pytest.approx(between)


def test_a_model_that_memorises_is_not_asked_about_its_own_rows():
    sample, agreement = draw(effect=0), []

    def choose(y, risk, weight):
        agreement.append((y == risk).mean())
        return 0.25, True

    policy = SimpleNamespace(choose=choose)

    fitted = fit_rows(pipeline(KNeighborsClassifier(1)), sample, np.arange(150), policy, 0)
    assert fitted.threshold == 0.25
    assert agreement[0] < 0.7


class WeightedRate(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight, groups):
        assert (pd.factorize(groups)[0] == pd.factorize(X.patient)[0]).all()
        self.seen_, self.rate_ = set(X.patient), np.average(y, weights=sample_weight)
        return self

    def predict_proba(self, X):
        assert not self.seen_ & set(X.patient)
        return np.tile([1 - self.rate_, self.rate_], (len(X), 1))


def test_groups_and_weights_from_the_training_rows_reach_the_model():
    y, patients = draw().y, np.arange(150) // 3

    def weigh(train):
        return np.where(y, 0.05 / y[train].mean(), 0.95 / (1 - y[train].mean()))

    sample = Sample(pd.DataFrame({"patient": patients}), YesNo(y, 0.05), patients)
    found = resample({"m": WeightedRate()}, sample, folds(sample))
    for train, test, _ in found.splits:
        rate = np.average(y[train], weights=weigh(train)[train])
        assert found.held_out["m"].risk[0, test] == pytest.approx(rate)
        assert found.weight[0, test] == pytest.approx(weigh(train)[test])
    outcome = TimeToEvent(np.arange(150.0) + 1, y.astype(int), (100,))
    censored = Sample(sample.frame, outcome, patients)
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        fit_rows(KNeighborsClassifier(), censored, np.arange(150), YOUDEN, 0)
