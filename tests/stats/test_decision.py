from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx

from graftwise import stats


@pytest.mark.parametrize("column", ["p", "p_rounded"])
def test_equals_r(r, gbsg, column):
    expected, known = r["net_benefit"][column], gbsg.dropna()
    curve = stats.net_benefit(known.y, known[column], expected["threshold"])
    assert curve.model == approx(expected["model"], abs=1e-10)
    assert curve.treat_all == approx(expected["treat_all"], abs=1e-10)


def test_a_risk_on_the_threshold_is_positive_and_the_ends_are_finite():
    curve = stats.net_benefit([1, 0, 1], [0, 0.2, 1], [0, 0.2, 1])
    assert curve.model == approx([2 / 3, 0.75 / 3, 1 / 3])
    assert curve.treat_all[:2] == approx([2 / 3, 1.75 / 3])
    assert curve.treat_all[2] < -1000
    assert np.isfinite(astuple(curve)).all()
    assert np.isfinite(astuple(stats.net_benefit([1, 0], [1, 1], 1))).all()


def test_weights_carry_a_case_control_sample_to_its_prevalence():
    y = np.repeat([1, 0], 10)
    risk = np.repeat([0.5, 0.01, 0.5, 0.01], [8, 2, 1, 9])
    weight = np.where(y, 0.05, 0.95)
    curve = stats.net_benefit(y, risk, [0.1], sample_weight=weight)
    assert curve.model == approx([0.04 - 0.095 / 9])
    table = stats.at_threshold(y, risk, 0.1, sample_weight=weight)
    assert table.ppv.estimate == approx(0.04 / (0.04 + 0.095))
    assert astuple(table.sensitivity) == approx(astuple(stats.wilson(0.8, 10)))
