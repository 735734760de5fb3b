from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

from graftwise import stats


def check_auc(result, expected):
    assert astuple(result) == approx(
        (expected["auc"], *expected["ci"], expected["variance"]), abs=1e-10
    )


@pytest.mark.filterwarnings("error::UserWarning")
def test_auc_equals_r(r, asah):
    for marker in ["s100b", "ndka", "wfns", "age"]:
        check_auc(stats.auc(asah.y, asah[marker]), r["auc"][marker])
    check_auc(stats.auc(asah.y[:20], asah.wfns[:20]), r["auc"]["wfns_first_20_rows"])
    check_auc(stats.auc(asah.y, -asah.gos6), r["auc"]["minus_gos6_perfect"])
    with pytest.warns(UserWarning, match="looks reversed"):
        check_auc(stats.auc(asah.y, -asah.s100b), r["auc"]["minus_s100b"])


@pytest.mark.parametrize("pair", ["s100b_vs_wfns", "s100b_vs_ndka", "wfns_vs_ndka"])
def test_paired_test_equals_r(r, asah, pair):
    expected = r["delong_test"]["paired"][pair]
    result = stats.delong_test(asah.y, *(asah[name] for name in pair.split("_vs_")))
    gap = np.subtract(*expected["estimate"])
    assert astuple(result.difference) == approx((gap, *expected["ci"]), abs=1e-10)
    assert (result.statistic, result.p) == approx((expected["statistic"], expected["p"]), rel=1e-10)


def test_unpaired_test_equals_r(r, asah):
    expected = r["delong_test"]["unpaired_s100b_male_vs_female"]
    men, women = asah[asah.female == 0], asah[asah.female == 1]
    result = stats.delong_test_unpaired(men.y, men.s100b, women.y, women.s100b)
    for key in "statistic", "df", "p":
        assert getattr(result, key) == approx(expected[key], abs=1e-10)
    assert result.difference.low < 0 < result.difference.estimate < result.difference.high


def test_tests_count_patients_and_not_their_copies(simulate):
    (y, a, w), (y2, b, w2) = simulate(200), simulate(200, seed=1)
    i = np.tile(np.arange(200), 3)
    once = stats.delong_test(y, a, b, sample_weight=w)
    thrice = stats.delong_test(y[i], a[i], b[i], sample_weight=w[i], groups=i)
    assert thrice.statistic == approx(once.statistic, rel=0.01)
    once = stats.delong_test_unpaired(y, a, y2, b, sample_weight=(w, w2))
    thrice = stats.delong_test_unpaired(
        y[i], a[i], y2, b, sample_weight=(w[i], w2), groups=(i, None)
    )
    assert (thrice.statistic, thrice.df) == approx((once.statistic, once.df), rel=0.01)


def test_weighted_auc_and_curve_equal_brute_force(simulate):
    y, p, w = simulate(150)
    p, event = p.round(1), y == 1
    wins = (np.sign(p[event, None] - p[~event]) + 1) / 2
    area = np.average(wins, weights=np.outer(w[event], w[~event]))
    assert stats.auc(y, p, sample_weight=w).estimate == approx(area)
    expected = metrics.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    assert np.array(astuple(stats.roc_curve(y, p, w))) == approx(np.array(expected))


@pytest.mark.filterwarnings("ignore:The score looks reversed")
def test_noise_averages_a_half():
    y = np.arange(100) < 30
    noise = np.random.default_rng(0).normal(size=(1000, 100))
    assert np.mean([stats.auc(y, x).estimate for x in noise]) == approx(0.5, abs=0.005)


def test_a_reversed_score_warns_and_is_not_flipped():
    with pytest.warns(UserWarning, match="looks reversed") as caught:
        assert stats.auc([0, 0, 1, 1], [4, 3, 2, 1]).estimate == 0
    assert caught[0].filename == __file__


def test_one_event_gives_no_interval():
    y, x = [0, 0, 0, 1], [1, 2, 4, 3]
    assert astuple(stats.auc(y, x)) == approx((2 / 3, np.nan, np.nan, np.nan), nan_ok=True)
    assert np.isnan(stats.delong_test(y, x, x).p)
    assert np.isnan(stats.delong_test_unpaired(y, x, y, x).p)


def test_equal_scores_do_not_differ(simulate):
    y, p, w = simulate(50)
    assert stats.delong_test(y, p, 2 * p).p == 1
    assert stats.delong_test(y, y + p, y - p, sample_weight=w).p == 1
    assert stats.delong_test_unpaired(y, y, y, y).p == 1
