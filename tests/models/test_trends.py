"""The compiled shapes of a variable's points, against SciPy's isotonic regression."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from graftwise.models.point_score.trends import Trend


def monotone(mean, mass, sign):
    return isotonic_regression(mean, weights=mass, increasing=sign > 0).x


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("size", [2, 3, 7, 14])
def test_a_slope_and_a_bend_are_the_nearest_curves_of_their_kind(sign, size):
    rng = np.random.default_rng(size)
    for _ in range(20):
        mean, mass = rng.normal(size=size), rng.uniform(0.1, 5, size)
        curve, signs = Trend(sign).shape(mean, mass)
        assert curve == pytest.approx(monotone(mean, mass, sign))
        assert (signs == sign).all()

        curve, signs = Trend(bend=sign).shape(mean, mass)
        bent = [
            np.append(monotone(mean[:k], mass[:k], -sign), monotone(mean[k:], mass[k:], sign))
            for k in range(1, size)
        ]
        assert curve == pytest.approx(min(bent, key=lambda own: mass @ (own - mean) ** 2))
        assert (signs * np.diff(curve) >= 0).all()
        assert (sign * np.diff(signs) >= 0).all()
