from collections import defaultdict
from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

from graftwise import stats


@pytest.mark.parametrize("p", [0, 0.03, 0.5, 1])
@pytest.mark.parametrize("n", [1, 17.4, 1000])
def test_proportions_equal_statsmodels(p, n):
    for ours, method in (stats.wilson, "wilson"), (stats.clopper_pearson, "beta"):
        assert astuple(ours(p, n)) == approx((p, *proportion_confint(p * n, n, method=method)))


def test_nothing_out_of_nothing_is_nan():
    assert np.isnan([astuple(stats.wilson(np.nan, 5)), astuple(stats.wilson(0, 0))]).all()


def cohort(random, patients):
    """Three alike rows a patient, of which non-events are often unseen, and weights to undo it."""
    groups = np.repeat(np.arange(patients), 3)
    x = random.normal(-0.5, 1, patients)[groups] + random.normal(0, 0.3, len(groups))
    y = random.random(patients)[groups] < expit(x)
    chance = np.where(y, 0.9, np.where(x > 0, 0.7, 0.4))
    return y, expit(1.2 * x + 0.2), (random.random(len(y)) < chance) / chance, groups


def measures(y, risk, **design):
    curve = stats.net_benefit(y, risk, [0.3], **design)
    parts = vars(stats.calibration(y, risk, **design)) | vars(
        stats.at_threshold(y, risk, 0.4, **design)
    )
    return {key: v for key, v in parts.items() if isinstance(v, stats.Estimate)} | {
        "auc": stats.auc(y, risk, **design),
        "difference": stats.delong_test(y, risk, risk > 0.4, **design).difference,
        "brier": stats.brier(y, risk, **design),
        "log_loss": stats.log_loss(y, risk, **design),
        "net_benefit": stats.Estimate(curve.model[0], curve.low[0], curve.high[0]),
    }


def test_weighted_clustered_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    truth = measures(*cohort(random, 150_000)[:2])
    covered, ignoring_groups = defaultdict(list), []
    for _ in range(500):
        y, risk, weight, groups = cohort(random, 250)
        for key, result in measures(y, risk, sample_weight=weight, groups=groups).items():
            covered[key].append(result.low <= truth[key].estimate <= result.high)
        naive = stats.auc(y, risk, sample_weight=weight)
        ignoring_groups.append(naive.low <= truth["auc"].estimate <= naive.high)
    # 0.03 is three standard errors of a coverage from 500 runs.
    coverage = {key: np.mean(hits) for key, hits in covered.items()}
    assert coverage == approx(dict.fromkeys(truth, 0.95), abs=0.03)
    assert np.mean(ignoring_groups) < 0.88
