import numpy as np

from graftwise.matching.benefit.forecast import limits


def test_refits_that_agree_do_not_make_a_figure_certain():
    years = np.tile([[0.99, 0.01], [3.0, -1.0]], (3, 21, 1, 1))
    gain, lived = limits(years, (1, 5), gain=True), limits(abs(years), (1, 5))
    np.testing.assert_allclose(gain.low, [[0.95, -0.03], [2.8, -1.2]])
    np.testing.assert_allclose(gain.high, [[1.0, 0.05], [3.2, -0.8]])  # never past the horizon
    assert lived.low[0, 1] == 0
