"""The choice of terms and of whole points by least squares, against brute force."""

from itertools import combinations, product

import numpy as np
import pytest

from graftwise.models.point_score.points import POINT_SHARE, whole_points
from graftwise.models.point_score.subsets import Terms

NONE = np.zeros(0, np.int64)
FREE = np.zeros((9, 9), bool)


def correlated(seed):
    rng = np.random.default_rng(seed)
    x = 0.6 * rng.normal(size=(200, 1)) + 0.8 * rng.normal(size=(200, 9))
    z = x @ [1.0, 0.8, -0.9, 0.5, 0.3, 0.2, 0, 0, 0] + rng.normal(size=200)
    return x - x.mean(axis=0), z - z.mean()


def earned(x, z, terms):
    """Half the sum of squares that these columns explain; None if a coefficient is negative."""
    beta, left = np.linalg.lstsq(x[:, terms], z)[:2]
    return (z @ z - left[0]) / 2 if (beta > 0).all() else None


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("twins", [False, True])
def test_each_size_gets_the_best_of_all_subsets(seed, twins):
    x, z = correlated(seed)
    barred = np.zeros((9, 9), bool)
    barred[0, 1] = barred[1, 0] = twins
    terms = Terms(x.T @ x, x.T @ z, lambda chosen: np.zeros(9), barred, NONE)
    sets = terms.path(3)
    assert len(sets) == 4
    for size, found in enumerate(sets[1:], 1):
        allowed = (c for c in combinations(range(9), size) if not barred[np.ix_(c, c)].any())
        best = max(earned(x, z, c) or 0 for c in allowed)
        assert found.earned == pytest.approx(best) == earned(x, z, found.terms)


def test_a_forced_term_stays_though_its_coefficient_is_negative():
    x, z = correlated(0)
    sets = Terms(x.T @ x, x.T @ z, lambda chosen: np.zeros(9), FREE, np.array([2])).path(4)
    assert all(own.terms[0] == 2 for own in sets)
    assert sets[-1].beta[0] < 0 < sets[-1].beta[1:].min()


def test_a_term_must_earn_its_charge():
    x, z = correlated(0)
    gain = max(earned(x, z, [term]) or 0 for term in range(9))
    for charge, count in ((gain - 0.01, 1), (gain + 0.01, 0)):
        terms = Terms(x.T @ x, x.T @ z, lambda chosen, own=charge: np.full(9, own), FREE, NONE)
        assert len(terms.worth_its_charges(9).terms) == count


@pytest.mark.parametrize("seed", range(6))
def test_whole_points_are_the_best_of_all_cards(seed):
    x, z = correlated(seed)
    x = x[:, [0, 1, 3]]
    point_price = POINT_SHARE * earned(x, z, [0, 1, 2])

    def net(points):
        return earned((x @ points)[:, None], z, [0]) - point_price * sum(points)

    cards = list(product(range(6), repeat=3))[1:]
    assert net(whole_points(x.T @ x, x.T @ z, 0, 5, 0.0)) == pytest.approx(max(map(net, cards)))
