from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from graftwise import stats

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("stratified", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("grouped", [True, False])
@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_the_fast_auc_equals_scikit_learn(simulate, stratified, weighted, grouped, decimals):
    y, p, w = simulate(120)
    options = {
        "resamples": 25,
        "stratified": stratified,
        "sample_weight": np.floor(w) if weighted else None,
        "groups": np.arange(120) % 47 if grouped else None,
    }
    slow = stats.bootstrap(roc_auc_score, y, p.round(decimals), **options)
    assert astuple(stats.bootstrap_auc(y, p.round(decimals), **options)) == approx(astuple(slow))


def test_it_agrees_with_the_sandwich_under_weights_and_groups(simulate):
    groups = np.repeat(np.arange(400), 1 + np.arange(400) % 5)
    y, p, w = (v[groups] for v in simulate(400))
    design = {"sample_weight": w, "groups": groups}
    sandwich = astuple(stats.auc(y, p, **design))[:3]
    assert astuple(stats.bootstrap_auc(y, p, **design)) == approx(sandwich, abs=0.007)
    resampled = stats.bootstrap(stats.brier, y, p, stratified=False, resamples=1000, **design)
    assert astuple(resampled) == approx(astuple(stats.brier(y, p, **design)), abs=0.003)


def test_a_patients_rows_travel_together():
    groups = np.array([2, 0, 1, 2, 3, 1, 2, 4])

    def patients_drawn(y, group, row):
        times = np.bincount(row.astype(int), minlength=8)
        assert all(np.ptp(times[groups == g]) == 0 for g in range(5))
        return (1 / np.bincount(groups)[group.astype(int)]).sum()

    result = stats.bootstrap(
        patients_drawn, groups % 2, groups, range(8), groups=groups, resamples=50
    )
    assert astuple(result) == approx((5, 5, 5))


def test_strata_and_seed(simulate):
    y, p, _ = simulate(80)
    assert astuple(stats.bootstrap(np.sum, y, resamples=50)) == (y.sum(),) * 3
    free = stats.bootstrap(np.sum, y, resamples=50, stratified=False)
    assert free.low < y.sum() < free.high
    first, again, other = (stats.bootstrap_auc(y, p, resamples=50, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_resamples_of_one_class_or_with_no_value_are_left_out():
    y, x = [0, 0, 0, 1], [1, 2, 3, 4]
    assert astuple(stats.bootstrap(stats.auc, y, x, stratified=False, resamples=99)) == (1, 1, 1)
    assert astuple(stats.bootstrap_auc(y, x, stratified=False, resamples=99)) == (1, 1, 1)
    seldom = stats.bootstrap(lambda y, x: 1 if len(set(x)) == 4 else np.nan, y, x, resamples=99)
    assert astuple(seldom) == approx((1, np.nan, np.nan), nan_ok=True)


def test_only_the_data_can_look_reversed(simulate):
    y, p, _ = simulate(100)
    noise = simulate(100, seed=3)[1]
    assert stats.bootstrap(stats.auc, y, noise, resamples=400).low < 0.5
    with pytest.warns(UserWarning, match="looks reversed"):
        assert stats.bootstrap_auc(y, -p, resamples=100).high < 0.5
