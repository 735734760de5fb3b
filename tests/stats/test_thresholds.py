from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from graftwise import stats

RATES = {"sens": "sensitivity", "spec": "specificity", "ppv": "ppv", "npv": "npv"}


def check_table(y, x, threshold, expected):
    for method in "wilson", "clopper-pearson":
        table = stats.at_threshold(y, x, threshold, interval=method)
        assert astuple(table)[:4] == tuple(expected[key] for key in ("tp", "fp", "fn", "tn"))
        for key, name in RATES.items():
            limits = expected[key]["estimate"], *expected[key][method.replace("-", "_")]
            assert astuple(getattr(table, name)) == approx(limits, abs=1e-10)
    for key, ratio in ("lr_pos", table.lr_positive), ("lr_neg", table.lr_negative):
        limits = expected[key]["estimate"], *expected[key]["ci"]
        assert astuple(ratio) == approx(limits, abs=1e-10)


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns", "age"])
def test_youden_equals_r(r, asah, marker):
    expected = r["youden"][marker]
    best = stats.youden_threshold(asah.y, asah[marker])
    keys = "threshold_observed", "threshold_midpoint", "youden"
    assert astuple(best) == approx([expected[key] for key in keys], abs=1e-10)
    check_table(asah.y, asah[marker], best.threshold, expected)


def test_the_lowest_of_tied_optima_is_taken(r):
    tied = r["youden"]["tied_optimum"]
    assert stats.youden_threshold(tied["y"], tied["x"]).midpoint == min(tied["threshold_midpoint"])


def test_a_published_table(r):
    y, x = (np.repeat(v, [105, 32, 36, 117]) for v in ([1, 0, 1, 0], [1, 1, 0, 0]))
    check_table(y, x, 1, r["paper_001_confusion"])
    table = stats.at_threshold(y, x, 1)
    assert (table.accuracy.estimate, table.f1.estimate) == approx((222 / 290, 210 / 278))


@pytest.mark.parametrize("seed", range(20))
def test_youden_equals_brute_force(simulate, seed):
    y, p, w = simulate(20, seed)
    p, w = p.round(1), np.ceil(w)
    # Whole numbers, so that ties are exact.
    gain = {t: w @ ((p >= t) * (y * w.sum() - w @ y)) for t in np.unique(p)}
    assert stats.youden_threshold(y, p, w).threshold == max(gain, key=gain.get)


def test_a_constant_score_has_a_finite_threshold():
    assert astuple(stats.youden_threshold([0, 1], [0.3, 0.3])) == (0.3, 0.3, 0)


def test_empty_cells():
    y, risk = [0, 0, 1, 1], [0, 0.2, 0.2, 1]
    everyone, top, nobody = (stats.at_threshold(y, risk, t) for t in (0, 1, 2))
    for undefined in everyone.npv, everyone.lr_negative, nobody.ppv, nobody.lr_positive:
        assert np.isnan(astuple(undefined)).all()
    assert everyone.sensitivity == stats.wilson(1, 2)
    assert (top.tp, top.lr_positive.estimate, nobody.f1.estimate) == (1, np.inf, 0)
    assert stats.at_threshold(y, risk, 0.2).lr_negative.estimate == 0


@pytest.mark.parametrize("threshold", [0, 0.4])
def test_copies_of_a_patient_add_no_precision(simulate, threshold):
    y, p, _ = simulate(60)
    i = np.tile(np.arange(60), 4)
    once = astuple(stats.at_threshold(y, p, threshold))[4:]
    copied = astuple(stats.at_threshold(y[i], p[i], threshold, groups=i))[4:]
    np.testing.assert_allclose(copied, once, atol=1e-12)
