"""Pooled figures, against scikit-learn, statsmodels and simulation."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics

from graftwise import stats
from graftwise.privacy import pool_neighbours
from graftwise.splits import repeated_folds
from graftwise.stats import influence
from graftwise.validation.engine import HeldOut, Resampled
from graftwise.validation.intervals import HeldOutRisks
from graftwise.validation.sample import Sample
from graftwise.validation.summary import auc, held_out_risks, summarise

ROWS = 400


def resampled(y, risks, threshold=0.35):
    patients = np.arange(len(y))
    splits = repeated_folds(y, patients, 5, 2, 0)
    shape = (2, len(y), 1)
    held_out = {
        key: HeldOut(
            np.broadcast_to(risk, shape[:2])[..., None],
            np.full(shape, threshold),
            np.ones((len(splits), 1), bool),
        )
        for key, risk in risks.items()
    }
    return Resampled(Sample(pd.DataFrame(), y, patients), splits, held_out)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    eta = rng.normal(-0.8, 1.3, ROWS)
    y = (rng.random(ROWS) < expit(eta)).astype(float)
    good = expit(eta + rng.normal(0, 0.2, (2, ROWS)))
    risks = {
        "good": good,
        "blurred": expit(logit(good) + rng.normal(0, 1, ROWS)),
        "gappy": np.where(np.arange(ROWS) < 100, np.nan, good),
        "reversed": 1 - good,
        "flat": 0.3,
    }
    run = resampled(y, risks)
    return y, risks, run.splits, summarise(run, {key: key for key in risks}, "good", 0)


def test_estimates_are_means_over_repeats(study):
    y, risks, splits, found = study
    own, risk = found["blurred"], risks["blurred"]

    def mean(measure):
        return pytest.approx(np.mean([measure(y, r) for r in risk]), abs=1e-6)

    def glm(design, offset=None):
        return sm.GLM(y, design, sm.families.Binomial(), offset=offset).fit().params[-1]

    folds = [metrics.roc_auc_score(y[test], risk[repeat, test]) for _, test, repeat in splits]
    assert own.auc.estimate == pytest.approx(np.mean(folds))
    assert own.brier.estimate == mean(metrics.brier_score_loss)
    assert own.log_loss.estimate == mean(metrics.log_loss)
    assert own.slope.estimate == mean(lambda y, r: glm(sm.add_constant(logit(r))))
    assert own.in_the_large.estimate == mean(lambda y, r: glm(np.ones(ROWS), logit(r)))
    table = own.at_threshold
    assert table.sensitivity.estimate == mean(lambda y, r: metrics.recall_score(y, r >= 0.35))
    assert table.specificity.estimate == mean(lambda y, r: metrics.recall_score(1 - y, r < 0.35))
    assert table.ppv.estimate == mean(lambda y, r: metrics.precision_score(y, r >= 0.35))
    assert table.npv.estimate == mean(lambda y, r: metrics.precision_score(1 - y, r < 0.35))
    assert table.accuracy.estimate == mean(lambda y, r: metrics.accuracy_score(y, r >= 0.35))
    assert table.f1.estimate == mean(lambda y, r: metrics.f1_score(y, r >= 0.35))
    ratios = np.log([metrics.class_likelihood_ratios(y, r >= 0.35) for r in risk]).mean(axis=0)
    assert [table.lr_positive.estimate, table.lr_negative.estimate] == pytest.approx(np.exp(ratios))


def test_differences_are_paired_and_on_the_rows_both_could_score(study):
    y, risks, _, found = study
    good, blurred, difference = found["good"], found["blurred"], found["blurred"].difference
    assert good.difference is None
    assert difference.auc.estimate == pytest.approx(good.auc.estimate - blurred.auc.estimate)
    gain = good.log_loss.estimate - blurred.log_loss.estimate
    assert difference.log_loss.estimate == pytest.approx(gain)
    paired = stats.delong_test(y, risks["good"][0], risks["blurred"][0]).difference
    ratio = (difference.auc.high - difference.auc.low) / (paired.high - paired.low)
    assert ratio == pytest.approx(1, rel=0.07)
    gaps = (y - risks["good"]) ** 2 - (y - risks["blurred"]) ** 2
    error = np.sqrt(gaps.var(axis=1).mean() / ROWS)
    assert difference.brier.high == pytest.approx(gaps.mean() + 1.959964 * error)
    assert found["gappy"].rows == 300
    assert set(found["gappy"].difference.auc.model_dump().values()) == {0}


def test_a_reversed_score_is_not_flipped_and_a_flat_one_has_no_slope(study):
    found = study[-1]
    assert found["reversed"].auc.estimate == pytest.approx(1 - found["good"].auc.estimate)
    flat = found["flat"]
    assert flat.auc.low < flat.auc.estimate == 0.5 < flat.auc.high
    assert flat.slope.estimate is None
    assert flat.at_threshold.ppv.estimate is None


def test_curves(study):
    y, risks, _, found = study
    own = found["good"]
    area = np.trapezoid(own.roc.true_positive_rate, own.roc.false_positive_rate)
    assert area == pytest.approx(own.auc.estimate, abs=0.01)
    at = own.decision.thresholds.index(0.2)
    benefit = ((risks["good"] >= 0.2) * np.where(y, 1, -0.25)).mean()
    assert own.decision.net_benefit[at] == pytest.approx(benefit, abs=1e-5)
    assert own.decision.treat_all[at] == pytest.approx(np.where(y, 1, -0.25).mean(), abs=1e-5)
    groups = own.calibration.groups
    assert len(groups) >= 8 and sum(g.rows for g in groups) == pytest.approx(400, abs=3)
    assert all(4.5 < g.rows * g.observed.estimate < g.rows - 4.5 for g in groups)
    assert sum(g.rows * g.observed.estimate for g in groups) == pytest.approx(y.sum(), abs=2)
    assert own.ici.estimate < 0.04 < 0.3 < found["reversed"].ici.estimate
    edges = own.risk_by_outcome.edges
    counts, _ = np.histogram(risks["good"][:, y == 1].clip(edges[0], edges[-1]), edges)
    assert own.risk_by_outcome.events == pytest.approx(counts / counts.sum(), abs=1e-5)


def test_small_bins_join_their_neighbours():
    assert pool_neighbours(np.array([1, 4, 9, 2, 3, 1]), 5).tolist() == [0, 0, 1, 2, 2, 2]


def test_fits_with_different_baselines_are_not_ranked_against_each_other():
    y = (np.arange(100) % 2).astype(float)
    risk = np.tile(0.1 + 0.05 * y, (2, 1))
    run = resampled(y, {"m": risk})
    for shift, (_, test, repeat) in enumerate(run.splits):
        risk[repeat, test] += 0.08 * shift
    found = auc(held_out_risks(run, "m"))
    assert 0.8 < found.low < found.estimate == found.high == 1


def test_the_auc_interval_of_a_given_model_is_delongs(study):
    y, risks, *_ = study
    run = resampled(y, {"m": risks["good"][0]})
    pooled, fixed = auc(held_out_risks(run, "m")), stats.auc(y, risks["good"][0])
    ratio = (pooled.high - pooled.low) / (fixed.high - fixed.low)
    assert ratio == pytest.approx(1, rel=0.05)


def test_copies_of_a_patients_row_add_no_precision(study):
    y, risks, *_ = study

    def interval(copies):
        patients = np.repeat(np.arange(ROWS), copies)
        splits = repeated_folds(y[patients], patients, 5, 2, 0)
        risk = risks["good"][:, patients]
        scored = HeldOutRisks(y[patients], risk, np.ones(risk.shape), patients, splits)
        return auc(scored).low, scored.measure(influence.brier).estimate().low

    assert interval(4) == pytest.approx(interval(1), abs=0.002)
