"""The figures beside a model are its own. Checked against simulated truths, and by counting."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score

from graftwise import stats
from graftwise.models.existing import ExistingScore
from graftwise.report.pages import card_page
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.splits import repeated_folds
from graftwise.validation.engine import fit_everyone, resample
from graftwise.validation.sample import Sample
from graftwise.validation.standing import standing
from graftwise.validation.summary import auc, held_out_risks, summarise


class Correlations(BaseEstimator):
    """A quick learner that overfits. Its risks are `boldness` times as extreme on every row."""

    def __init__(self, everyone=0, boldness=1.0):
        self.everyone, self.boldness = everyone, boldness

    def fit(self, X, y):
        self.weights_ = 4 * X.to_numpy().T @ (y - y.mean()) / len(y)
        self.weights_ *= self.boldness if len(y) == self.everyone else 1.0
        self.training_risk_ = self.predict_proba(X)[:, 1]
        return self

    def predict_proba(self, X):
        risk = expit(X.to_numpy() @ self.weights_)
        return np.column_stack([1 - risk, risk])


def draw(rows, seed, effect=1.0, columns=12):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    y = (rng.random(rows) < expit(effect * frame.x0)).to_numpy(float)
    return Sample(frame, y, np.arange(rows))


def validate(model, sample, repeats=1, policy=YOUDEN, folds=5):
    splits = repeated_folds(sample.y, sample.patients, folds, repeats, 0)
    found = resample({"m": model}, sample, splits, policy=policy)
    return found.with_final(fit_everyone({"m": model}, sample, policy))


def figures(resampled):
    return summarise(resampled, {"m": "m"}, "m", 0)["m"]


def observed(positive, y):
    right = positive == y
    return [right[y].mean(), right[~y].mean(), right[positive].mean(), right[~positive].mean()]


def shown(table):
    return [table.sensitivity, table.specificity, table.ppv, table.npv]


def test_a_standing_is_a_share_of_the_weight_and_a_tie_is_split():
    among, weight = np.array([0.1, 0.3, 0.3, np.nan, 0.6]), np.array([4.0, 2, 2, 9, 2])
    found = standing(np.array([0.6, 0.3, 0.1]), among, weight)
    assert found.above == pytest.approx([0, 0.2, 0.6])
    assert found.positive(0.3) == pytest.approx([1, 0.25, 0])
    assert found.rescaled(among, weight) == pytest.approx([0.6, 0.3, 0.1])


@pytest.mark.parametrize("repeats", [1, 5])
def test_a_fixed_score_has_its_counted_figures_and_delongs_interval(repeats):
    sample = draw(2001, 0)
    sample.frame["x0"] = (6 * sample.frame.x0).round()
    found = validate(ExistingScore("x0"), sample, repeats, ThresholdPolicy(policy="fixed", at=0.3))
    own, theirs = figures(found), stats.auc(sample.y, sample.frame.x0)
    counted = observed(found.final["m"].risk >= 0.3, sample.y == 1)
    assert [value.estimate for value in shown(own.at_threshold)] == pytest.approx(counted)
    assert own.auc.high - own.auc.low == pytest.approx(theirs.high - theirs.low, rel=0.01)


def test_the_number_of_repeats_hardly_changes_a_stable_models_interval():
    once, often = (held_out_risks(validate(Correlations(), draw(2000, 1), n), "m") for n in (1, 5))
    assert once.factor == pytest.approx(often.factor, rel=0.03)
    assert 1 < once.factor < 1.2


@pytest.mark.parametrize("folds", [3, 5, 10])
def test_on_noise_the_reported_error_of_the_auc_is_the_real_one(folds):
    runs = [validate(Correlations(), draw(120, seed, 0.0), folds=folds) for seed in range(120)]
    areas = [auc(held_out_risks(run, "m")) for run in runs]
    reported = np.mean([(area.high - area.low) / 3.92 for area in areas])
    assert reported == pytest.approx(np.std([area.estimate for area in areas]), rel=0.2)


def test_noise_gives_a_signal_no_more_often_than_one_time_in_twenty():
    runs = (validate(Correlations(), draw(120, seed, 0.0)) for seed in range(700))
    assert np.mean([auc(held_out_risks(run, "m")).low > 0.5 for run in runs]) <= 0.05


@pytest.mark.parametrize("boldness", [0.4, 2.5])
def test_the_figures_are_the_final_models_even_if_no_fold_is_like_it(boldness):
    policy, new = ThresholdPolicy(policy="fixed", at=0.7), draw(100_000, 3)
    found = validate(Correlations(3000, boldness), draw(3000, 2), policy=policy)
    own, risk = figures(found), found.final["m"].model.predict_proba(new.frame)[:, 1]
    slope = stats.influence.slope(new.y, risk, np.ones(len(risk))).value
    assert not 0.6 < slope < 1.7 and own.slope.low < slope < own.slope.high
    for value, truth in zip(
        shown(own.at_threshold), observed(risk >= 0.7, new.y == 1), strict=True
    ):
        assert value.low < truth < value.high


def test_a_final_model_that_tells_nobody_apart_has_no_signal():
    own = figures(validate(Correlations(400, 0.0), draw(400, 4, effect=2.0)))
    assert own.auc.estimate == 0.5 and not own.signal and own.slope.estimate is None


@pytest.fixture(scope="module")
def study(patients, quick):
    required = {"columns": {"creatinine": {"required": True}}}

    def cohort(rows, seed):
        frame = patients(rows, seed).drop(columns="crp")
        return frame.assign(creatinine=frame.creatinine.mask(frame.noise > 0.8))

    return cohort(2500, 5), quick(cohort(2500, 5), settings=required), cohort(60_000, 6)


def test_a_run_has_one_threshold_whose_figures_hold_in_new_patients(study):
    _, results, new = study
    model, own = results.model, results.models["score"].at_threshold
    assert own.threshold == model.threshold == model.performance.threshold
    assert shown(own) == shown(model.performance)
    truths = observed(model.predict_proba(new)[:, 1] >= model.threshold, new.died.eq("yes").values)
    assert all(v.low < truth < v.high for v, truth in zip(shown(own), truths, strict=True))
    assert f"a total of {model.card.first_at(model.threshold)} or more" in card_page(model)


def test_each_total_has_its_own_figures(study):
    _, results, new = study
    points = results.model.predict(new).points.dropna()
    bands, died = results.findings.totals[1:], new.died.eq("yes")[points.index].to_numpy()
    assert len(bands) >= 8
    for band in bands:
        truths = observed((points >= band.first).to_numpy(bool), died)
        for value, truth in zip(shown(band.from_first), truths, strict=True):
            assert abs(value.estimate - truth) < value.high - value.low
    sensitivity, specificity = ([shown(b.from_first)[k].estimate for b in bands] for k in (0, 1))
    assert sensitivity == sorted(sensitivity)[::-1] and specificity == sorted(specificity)
    [own] = [band for band in bands if band.from_first.threshold is not None]
    assert own.first == results.model.card.first_at(results.model.threshold)
    assert own.from_first.sensitivity == results.models["score"].blanks.complete.sensitivity


def test_the_figures_for_complete_patients_stand_beside_everyones(study):
    frame, results, new = study
    model, blanks = results.model, results.models["score"].blanks
    risks = model.predict(frame)
    across = (risks.risk_low < model.threshold) & (risks.risk_high >= model.threshold)
    assert (blanks.rows, blanks.straddling) == (frame.creatinine.isna().sum(), across.sum())
    whole = new.dropna()
    truth = roc_auc_score(whole.died == "yes", model.predict(whole).risk)
    assert blanks.complete.auc.low < truth < blanks.complete.auc.high
    assert blanks.complete.auc.estimate > results.models["score"].auc.estimate
    for text in (card_page(model), results.to_html(), repr(results)):
        assert "take a blank as typical" in text and f"for {across.sum()} patients" in text
