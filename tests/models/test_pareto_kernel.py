"""The compiled parts, each against plain NumPy or brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

from graftwise.models.pareto import kernel, mutation
from graftwise.models.pareto.evolution import evolve, sort_fronts
from graftwise.models.pareto.kernel import BIAS, OUT, UNITS, RowBlocks
from graftwise.models.pareto.network import Network
from graftwise.models.pareto.regularisation import balance_point

WIDTH = 11
FREE = np.zeros((2, WIDTH + 2), np.float32)


def table(rows=2100):  # three blocks, the last one padded
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (rows, WIDTH))
    return X, (rng.random(rows) < expit(3 * X[:, 0] - 2)) * 1.0, rng.uniform(0.2, 2, rows)


def networks(count):
    nets = mutation.random_networks(count, WIDTH, np.random.default_rng(1))
    mutation.mutate(nets[: count // 2], np.full(count // 2, mutation.ADD_UNITS), 0.0, 0)
    return nets


def odds(net, X):
    net = net.astype(float)
    return net[UNITS, BIAS] + expit(X @ net[:UNITS, :BIAS].T + net[:UNITS, BIAS]) @ net[:UNITS, OUT]


def entropy(net, X, y, weight):
    z = odds(net, X)
    return np.average(np.logaddexp(0, z) - y * z, weights=weight)


def links(nets):
    return (nets[:, :UNITS, :BIAS] != 0).sum(axis=2)


def units(nets):
    return (nets[:, :UNITS, OUT] != 0).sum(axis=1)


def test_objectives_match_numpy():
    X, y, weight = table()
    nets = networks(60)
    nets[:10] = (4 * nets[:10]).clip(-10, 10)  # far into the tails
    decay = np.random.default_rng(0).uniform(0, 0.01, FREE.shape).astype(np.float32)
    found = kernel.objectives(nets, *RowBlocks.of(X, y, weight), decay)
    for net, (error, ms) in zip(nets, found, strict=True):
        cost = (decay[0] * abs(net[:UNITS]) + decay[1] * net[:UNITS] ** 2 / 2).sum()
        assert error == pytest.approx(entropy(net, X, y, weight) + cost, rel=2e-5)
        margin = odds(net, X) * (2 * y - 1)
        low, high = (
            min(np.average(margin[y == k] > edge, weights=weight[y == k]) for k in (0, 1))
            for edge in (1.2 * kernel.EDGE, 0.8 * kernel.EDGE)
        )
        assert low - 2e-5 <= ms <= high + 2e-5
        assert Network.of(net).odds(X) == pytest.approx(odds(net, X))
    assert found[:, 1].max() > 0.3


@pytest.mark.parametrize("grow", [False, True])
def test_gradient_matches_finite_differences(grow):
    X, y, weight = table()
    for net in networks(4):
        slope = np.empty_like(net)
        error = kernel.gradient(net, *RowBlocks.of(X, y, weight), slope, grow)
        assert error == pytest.approx(entropy(net, X, y, weight), rel=2e-5)
        free = net != 0
        free[:UNITS] |= grow & free[:UNITS, [OUT]]
        expected = np.zeros(net.shape)
        for place in map(tuple, np.argwhere(free)):
            nudge = np.zeros(net.shape)
            nudge[place] = 1e-5
            up, down = (entropy(net + sign * nudge, X, y, weight) for sign in (1, -1))
            expected[place] = (up - down) / 2e-5
        assert slope == pytest.approx(expected, abs=1e-5)


def one_unit():
    net = np.zeros((UNITS + 1, WIDTH + 2), np.float32)
    net[0, [0, 1, 2, BIAS, OUT]], net[UNITS, BIAS] = (0.5, 0.5, -0.5, 0.1, 2), -2
    return net


def test_irprop_reaches_the_minimum_that_bfgs_finds_and_adds_no_link():
    (X, y, weight), net = table(400), one_unit()
    free, decay = net != 0, FREE + np.float32([[0], [0.002]])

    def cost(values):
        trial = np.zeros(net.shape)
        trial[free] = values
        return entropy(trial, X, y, weight) + 0.001 * (trial[:UNITS] ** 2).sum()

    best = minimize(cost, net[free].astype(float)).fun
    kernel.irprop(net, *RowBlocks.of(X, y, weight), decay, 400, False)
    assert cost(net[free]) == pytest.approx(best, abs=1e-4)
    assert ((net != 0) == free).all()


def test_irprop_starts_with_steps_that_grow_by_a_fifth():
    net = one_unit()
    kernel.irprop(net, *RowBlocks.of(*table(400)), FREE, 3, False)
    assert net[0, 0] == pytest.approx(0.5 + 0.0125 * (1 + 1.2 + 1.44))


def test_a_cost_on_absolute_weights_cuts_useless_links():
    net, decay = one_unit(), FREE.copy()
    decay[0, :WIDTH] = 0.03
    kernel.irprop(net, *RowBlocks.of(*table()), decay, 200, True)
    assert np.flatnonzero(net[0, :WIDTH]).tolist() == [0]


@pytest.mark.parametrize("kind", range(5))
def test_each_mutation_does_its_one_thing(kind):
    old = networks(400)
    new = old.copy()
    mutation.mutate(new, np.full(400, kind), 3.0, 7)
    gained, linked = units(new) - units(old), (links(new) - links(old)).sum(axis=1)
    kept = (old != 0) & (new != 0)
    assert abs(new).max() <= 10
    assert units(new).min() >= 1
    assert ((links(new) > 0) == (new[:, :UNITS, OUT] != 0)).all()
    if kind == mutation.PERTURB:
        assert ((old != 0) == (new != 0)).all()
        assert (new - old)[kept].std() == pytest.approx(3, abs=0.2)
        return
    assert (new[kept] == old[kept]).all()
    sign = 1 if kind in (mutation.ADD_UNITS, mutation.ADD_LINKS) else -1
    if kind <= mutation.DELETE_UNITS:
        room = UNITS - units(old) if sign > 0 else units(old) - 1
        assert set(sign * gained[room > 0]) == {1, 2}
    else:
        assert not gained.any()
        assert (sign * linked > 0).mean() > 0.9
        assert (abs(linked) <= np.maximum(0.3 * links(old).sum(axis=1), 1)).all()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=50))
def test_sorting_matches_brute_force(points):
    left, expected, rank = set(points), {}, 0
    while left:
        front = [p for p in left if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in left)]
        for p in front:
            crowding = 0
            for m in (0, 1):
                line = sorted(q[m] for q in front)
                at = line.index(p[m])
                inside = 0 < at < len(line) - 1
                crowding += (line[at + 1] - line[at - 1]) / np.ptp(line) if inside else np.inf
            expected[points.index(p)] = (rank, crowding)
        left, rank = left - set(front), rank + 1
    order, front, crowding = sort_fronts(np.array(points, float))
    assert sorted(order) == sorted(expected)
    assert np.column_stack([front, crowding]) == pytest.approx(
        np.array([expected[k] for k in order])
    )
    merit = list(zip(front, -crowding, strict=True))
    assert merit == sorted(merit)


def test_evolution_from_random_networks_finds_both_ends():
    X, y, weight = table(600)
    rows = RowBlocks.of(X, y, weight)
    nets, scores = evolve(rows, FREE, 40, 60, np.random.default_rng(0))
    assert (np.diff(scores, axis=0) > 0).all()  # none dominates another
    assert scores == pytest.approx(kernel.objectives(nets, *rows, FREE))
    truth = 3 * X[:, 0] - 2
    assert scores[0, 0] < np.average(np.logaddexp(0, truth) - y * truth, weights=weight)
    assert scores[-1, 1] > 0.75


def test_the_balance_point_is_the_best_of_all_cuts():
    X, y, weight = table(200)
    score = X[:, 0].round(1)

    def ms(cut):
        return min(np.average(((score > cut) == y)[y == k], weights=weight[y == k]) for k in (0, 1))

    assert ms(balance_point(score, y, weight)) == max(map(ms, score))
