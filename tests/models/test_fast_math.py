import numpy as np
import pytest

from graftwise.models import fast_math


def test_the_series_are_right_to_ten_digits():
    x = np.linspace(-36, 36, 2001)
    assert [fast_math.exp(value) for value in x] == pytest.approx(np.exp(x), rel=1e-10, abs=0)
    x = np.append(np.linspace(0, 1, 501), 1e-16)
    assert [fast_math.log1p(value) for value in x] == pytest.approx(np.log1p(x), rel=1e-12, abs=0)


def test_the_exponential_stays_finite_and_above_zero():
    assert 0 < fast_math.exp(-1e9) < 1e-15
    assert 1e15 < fast_math.exp(1e9) < np.inf
