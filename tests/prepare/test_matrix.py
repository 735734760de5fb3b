import numpy as np
import pytest
from scipy.stats import zscore

from graftwise.prepare.matrix import Filler, Scaler, expand
from graftwise.prepare.variables import Variable

NAN = np.nan


def test_levels_and_learned_blanks_become_flags():
    variables = [Variable("a", blanks=True), Variable("b", ("x", "y", "z"), False)]
    matrix = expand(variables, np.array([[7.0, 2], [NAN, 0], [8, NAN]]))
    np.testing.assert_array_equal(matrix, [[7, 0, 0, 0, 1], [NAN, 1, 1, 0, 0], [8, 0, *[NAN] * 3]])


def test_blanks_take_the_training_median_or_a_flags_mean():
    filler = Filler.learn(np.array([[1.0, 0], [2, 0], [90, 0], [NAN, 1]]))
    assert filler.apply(np.array([[NAN, NAN], [500, 1]])).tolist() == [[2, 0.25], [500, 1]]


def test_scaling_tames_an_outlier_and_keeps_a_rare_flag():
    number, flag = np.append(np.arange(200.0), 1e6), np.arange(201) == 0
    matrix = np.column_stack([number, flag, np.full(201, 7.0)])
    scaled = Scaler.learn(matrix).apply(matrix)
    assert scaled[:, 0] == pytest.approx(zscore(number.clip(2, 198)))
    assert np.ptp(scaled[:, 1]) == pytest.approx(2)
    assert not scaled[:, 2].any()
