import numpy as np
from pytest import approx
from sklearn import metrics

from graftwise import stats


def test_brier_equals_r(r, gbsg):
    known = gbsg.dropna()
    for column, expected in r["calibration"].items():
        assert stats.brier(known.y, known[column]).estimate == approx(expected["brier"], abs=1e-10)


def test_weighted_losses_equal_scikit_learn(simulate):
    y, p, w = simulate(100)
    pairs = (stats.brier, metrics.brier_score_loss), (stats.log_loss, metrics.log_loss)
    for ours, theirs in pairs:
        assert ours(y, p, sample_weight=w).estimate == approx(theirs(y, p, sample_weight=w))


def test_risks_of_zero_and_one_are_all_used():
    y, p = [0] * 9 + [1] * 5 + [0], [0] * 10 + [1] * 5
    assert stats.brier(y, p).estimate == approx(2 / 15)
    assert stats.log_loss(y, p).estimate == approx(-2 * np.log(stats.CLIP) / 15)
