"""The summary over centres, against simulated centres whose true figures are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, logsumexp, ndtr, ndtri
from sklearn.metrics import roc_auc_score

from graftwise import stats
from graftwise.outcomes.kinds import TimeToEvent, YesNo
from graftwise.stats import influence
from graftwise.validation.between_centres import between_centres
from graftwise.validation.sample import Sample


def summary(measure, y, risk, centre, patients=None):
    patients = np.arange(len(y)) if patients is None else patients
    sample = Sample(pd.DataFrame(index=range(len(y))), 1.0 * y, patients)
    rows = [np.flatnonzero(centre == c) for c in np.unique(centre)]
    return between_centres(measure, sample, risk, rows)


def centres(sizes, areas, rng, rate=0.1):
    """Binormal markers, so each centre's true AUC is the one asked for."""
    centre = np.repeat(np.arange(len(sizes)), sizes)
    y = rng.random(len(centre)) < rate
    return y, expit(rng.normal(size=len(y)) + y * np.sqrt(2) * ndtri(areas)[centre]), centre


def test_small_centres_count_although_none_could_be_judged_alone():
    rng = np.random.default_rng(0)
    y, risk, centre = centres([400] * 3 + [30] * 60, [0.88] * 3 + [0.6] * 60, rng)
    each = [roc_auc_score(y[centre == c], risk[centre == c]) for c in set(centre[y])]
    found = summary("auc", y, risk, centre)
    assert found.centres == len(each) > 55
    assert found.mean.low < np.mean(each) < found.mean.high < 0.8 < min(each[:3])
    assert found.prediction.low < 0.6 and found.prediction.high > 0.8


def test_a_centre_that_is_perfect_by_luck_has_little_weight():
    y, risk, centre = centres([300] * 5, [0.7] * 5, np.random.default_rng(1))
    more = [
        np.append(a, b) for a, b in ((y, [1, 0, 0]), (risk, [0.9, 0.1, 0.2]), (centre, [9] * 3))
    ]
    before, after = summary("auc", y, risk, centre), summary("auc", *more)
    assert after.centres == 6 and 0 < after.mean.estimate - before.mean.estimate < 0.01


def test_large_centres_agree_with_the_usual_random_effects():
    rng = np.random.default_rng(2)
    y, risk, centre = centres([1500] * 25, expit(1 + 0.3 * rng.normal(size=25)), rng, rate=0.3)
    each = [
        influence.auc(1.0 * y[centre == c], risk[centre == c], np.ones(1500)) for c in range(25)
    ]
    areas, variances = np.array([(a.value, a.variance()) for a in each]).T
    usual = stats.random_effects(logit(areas), variances / (areas * (1 - areas)) ** 2)
    found = summary("auc", y, risk, centre)
    for ours, theirs in ((found.mean, usual.mean), (found.prediction, usual.prediction)):
        assert [ours.low, ours.high] == pytest.approx(expit([theirs.low, theirs.high]), abs=0.012)
    assert found.i2 == pytest.approx(usual.i2, abs=0.03)


def test_the_range_holds_a_new_centre():
    rng, held = np.random.default_rng(3), []
    for _ in range(25):
        areas = expit(1.1 + 0.4 * rng.normal(size=10))
        new = summary("auc", *centres([200, 150, 90, 60, 50, 40, 30, 30, 20, 20], areas, rng))
        limits = logit([new.prediction.low, new.prediction.high])
        held.append(np.diff(ndtr((limits - 1.1) / 0.4)))
    assert 0.92 < np.mean(held) < 0.995


def test_calibration_is_recovered_from_centres_with_few_events_or_none():
    rng = np.random.default_rng(4)
    centre, odds = np.repeat(np.arange(150), 20), rng.normal(-2.5, 1, 3000)
    y = rng.random(3000) < expit(odds - 0.5)
    level = summary("in_the_large", y, expit(odds), centre)
    assert (
        level.centres == 150 > len(set(centre[y])) and level.mean.low < -0.5 < level.mean.high < 0
    )
    slope = summary("slope", y, expit(2 * odds), centre).mean
    assert slope.low < 0.5 < slope.high < 0.8


def test_the_slope_of_tiny_centres_is_that_of_conditional_logistic_regression():
    rng = np.random.default_rng(9)
    odds = rng.normal(size=(200, 6)).round(1)
    y = np.eye(6)[(odds + rng.gumbel(size=odds.shape)).argmax(axis=1)]  # one event in each
    slopes = np.linspace(0, 2, 401)
    exact = [(b * odds * y).sum() - logsumexp(b * odds, axis=1).sum() for b in slopes]
    found = summary("slope", y.ravel(), expit(odds.ravel()), np.repeat(np.arange(200), 6))
    assert found.mean.estimate == pytest.approx(slopes[np.argmax(exact)], abs=0.08)


def test_repeating_a_patients_rows_adds_no_precision():
    y, risk, centre = centres([100] * 5, [0.75] * 5, np.random.default_rng(5))
    again = np.repeat(np.arange(500), 6)
    for measure in ("auc", "in_the_large", "slope"):
        once = summary(measure, y, risk, centre).mean
        many = summary(measure, y[again], risk[again], centre[again], again).mean
        assert [many.low, many.high] == pytest.approx([once.low, once.high])


def test_three_centres_give_no_range():
    found = summary("auc", *centres([300] * 3, [0.75] * 3, np.random.default_rng(6)))
    assert found.mean.low < 0.75 < found.mean.high and found.prediction.low is None


def test_each_centre_allows_for_its_own_censoring():
    rng = np.random.default_rng(7)
    centre, risk = np.repeat(np.arange(20), 250), expit(rng.normal(-1, 1, 5000))
    death = rng.exponential(1 / -np.log1p(-risk))  # so `risk` is the true one at time 1
    lost = rng.uniform(0, np.linspace(1.2, 4, 20)[centre])
    outcome = TimeToEvent(np.minimum(death, lost), 1 * (death < lost), (1.0,))
    sample = Sample(pd.DataFrame(index=range(5000)), outcome, np.arange(5000))
    rows = [np.flatnonzero(centre == c) for c in range(20)]
    for measure, truth in (
        ("auc", roc_auc_score(death <= 1, risk)),
        ("in_the_large", 0),
        ("slope", 1),
    ):
        found = between_centres(measure, sample, risk, rows).mean
        assert found.low < truth < found.high < found.low + 0.25


def test_a_case_control_sample_is_judged_at_its_stated_prevalence():
    rng = np.random.default_rng(8)
    risk = expit(rng.normal(-3.5, 1, 20_000))
    y = rng.random(20_000) < risk
    kept = y | (rng.random(20_000) < 0.06)
    rows = np.arange(kept.sum())
    sample = Sample(pd.DataFrame(index=rows), YesNo(1.0 * y[kept], y.mean()), rows)
    found = between_centres("in_the_large", sample, risk[kept], np.array_split(rows, 8)).mean
    assert -0.25 < found.low < 0 < found.high < 0.25
