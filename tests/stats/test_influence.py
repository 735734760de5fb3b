import numpy as np
import pytest
from pytest import approx

from graftwise.stats import influence

TABLE = ["sensitivity", "specificity", "ppv", "npv", "accuracy", "f1"]
METRICS = {
    "auc": influence.auc,
    "brier": influence.brier,
    "log_loss": influence.log_loss,
    "in_the_large": influence.in_the_large,
    "slope": influence.slope,
    "ratio": influence.ratio,
    "mean": lambda y, p, w: influence.mean(p, w),
    "net_benefit": lambda y, p, w: influence.net_benefit(y, p, 0.3, w),
    "difference": lambda y, p, w: influence.auc(y, p, w) - influence.auc(y, p.round(), w),
} | {
    key: lambda y, p, w, key=key: influence.classification(y, p >= 0.4, w)[key]
    for key in [*TABLE, "log_lr_positive", "log_lr_negative"]
}
each_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)


@each_metric
def test_influence_matches_the_jackknife(metric, simulate):
    y, p, w = simulate(400)
    p = p.round(2)
    whole = metric(y, p, w)
    drops = np.array(
        [whole.value - metric(*(np.delete(v, i) for v in (y, p, w))).value for i in range(400)]
    )
    assert whole.influence == approx(drops, rel=0.1, abs=0.01 * np.abs(drops).max())
    assert whole.variance() == approx(drops @ drops, rel=0.08)
    assert whole.influence.sum() == approx(0, abs=1e-8)


@each_metric
def test_cluster_variance_matches_the_delete_a_patient_jackknife(metric, simulate):
    y, p, w = (np.repeat(v, 1 + np.arange(300) % 3) for v in simulate(300))
    groups = np.repeat(np.arange(300), 1 + np.arange(300) % 3)
    left = [metric(*(v[groups != g] for v in (y, p, w))).value for g in range(300)]
    assert metric(y, p, w).variance(groups) == approx(299 * np.var(left), rel=0.12)


@each_metric
def test_zero_weight_is_absence_and_scale_is_immaterial(metric, simulate):
    y, p, w = simulate(100)
    w[:30] = 0
    padded, short = metric(y, p, w * 1e6), metric(y[30:], p[30:], w[30:])
    assert padded.value == approx(short.value)
    assert padded.influence == approx(np.r_[np.zeros(30), short.influence])


@each_metric
@pytest.mark.parametrize("n", [0, 5])
def test_no_weight_is_undefined(metric, n, simulate):
    y, p, _ = simulate(n)
    result = metric(y, p, np.zeros(n))
    assert np.isnan(result.value)
    assert result.influence.tolist() == [0] * n


@pytest.mark.parametrize("name", ["auc", "in_the_large", "slope", "sensitivity", "log_lr_positive"])
def test_no_events_is_undefined(name, simulate):
    _, p, w = simulate(20)
    result = METRICS[name](np.zeros(20), p, w)
    assert np.isnan(result.value)
    assert not result.influence.any()
