"""The parts of the symbolic search, each against something independent."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from graftwise.models.calibration import trusted_slope
from graftwise.models.symbolic import evolution
from graftwise.models.symbolic.evolution import PATIENCE, MutationRates, Size, evolve
from graftwise.models.symbolic.fitness import ADD, RuleTable, Scratch, judge
from graftwise.models.symbolic.reduction import reduce
from graftwise.models.symbolic.tuning import tune
from graftwise.prepare.rules import Rule

RATES = MutationRates(0.05, 0.05, 0.05)


def posed(seed=0, rows=400, rules=6, base=-2.0, effect=1.0, ridge=2.0):
    rng = np.random.default_rng(seed)
    met = (rng.random((rules, rows)) < 0.4).astype(np.uint8)
    y = (rng.random(rows) < expit(base + effect * (2.0 * met[0] + met[1]))).astype(float)
    return RuleTable.pose(met, y, rng.uniform(0.5, 2, rows), ridge), y


def judged(problem, leaves):
    return judge(problem, np.array(leaves, np.int32), Scratch.of(problem))


@pytest.mark.parametrize(
    ("leaves", "options"),
    [
        ([ADD, 0, ADD, 1, 0], {}),
        ([2, 3, 4, 0], {"ridge": 0.0}),
        ([0, 1], {"rows": 3000, "base": -8.0, "effect": 2.0}),  # a rare outcome
        ([0] * 100 + [1] * 28, {}),  # the greatest total
        ([0, 1], {"base": 0.0, "effect": -1.0}),  # the wrong way: the scale stays at 0
        ([0, 0, 1], {"base": -30.0, "effect": 20.0}),  # separated
    ],
)
def test_fitness_is_the_least_weighted_log_loss(leaves, options):
    problem, y = posed(**options)
    points = np.bincount([leaf for leaf in leaves if leaf != ADD], minlength=6)

    def loss(line):
        eta = line[0] + line[1] * (points @ problem.met)
        penalty = 0.5 * problem.ridge * line[1] ** 2 * (points @ points)
        return (problem.weight @ (np.logaddexp(0, eta) - y * eta) + penalty) / problem.weight.sum()

    best = minimize(loss, [0, 0], bounds=[(None, None), (0, None)], tol=1e-13)
    least, *line = judged(problem, leaves)
    assert least == pytest.approx(best.fun, abs=1e-6)
    assert least == pytest.approx(loss(line), abs=1e-12)


def parts(tree):
    """Every subtree by recursive descent, with its place. Fails on a malformed tree."""
    found = []

    def read(start):
        end = read(read(start + 1)) if tree[start] == ADD else start + 1
        found.append((start, end))
        return end

    assert read(0) == len(tree)
    return found


def spliced(parent, donor_of):
    return [
        parent[:a] + donor_of(parent[a:b])[c:d] + parent[b:]
        for a, b in parts(parent)
        for c, d in parts(donor_of(parent[a:b]))
    ]


def test_each_operator_does_what_its_name_says():
    rng, room = np.random.default_rng(0), np.empty(evolution.MOST_NODES, np.int32)
    changed = np.zeros(3)
    for _ in range(100):
        parent, donor = (room[: evolution.grow(8, 1000, room, rng)].copy() for _ in range(2))
        crossed = room[: evolution.cross(parent, donor, room, rng)].tolist()
        own, other = parent.tolist(), donor.tolist()
        added = [
            [*own[:a], ADD, *other[c:d], *own[a:]] for a, _ in parts(own) for c, d in parts(other)
        ]
        assert crossed in added + spliced(own, lambda _, other=other: other)
        hoisted = room[: evolution.hoist(parent, room, rng)].tolist()
        assert hoisted in spliced(own, lambda part: part)
        mutated = room[: evolution.mutate_points(parent, 1000, room, rng)].tolist()
        assert [node == ADD for node in mutated] == (parent == ADD).tolist()
        changed += [child != own for child in (crossed, hoisted, mutated)]
    assert (changed > [90, 15, 90]).all()


def test_a_child_never_outgrows_its_room():
    rng, room = np.random.default_rng(0), np.empty(2 * evolution.MOST_NODES, np.int32)
    giant = np.array([ADD] * 127 + [0] * 128, np.int32)
    for parent in (giant, giant[1:-1]):
        assert (
            max(evolution.cross(parent, giant, room, rng) for _ in range(200))
            == evolution.MOST_NODES
        )


@pytest.mark.parametrize("seed", range(3))
def test_the_search_matches_brute_force_and_stops_early(seed):
    problem, _ = posed(seed, rules=10)

    def fitness(leaves):
        return judged(problem, leaves)[0] + 0.002 * (2 * len(leaves) - 1)

    sums = (s for k in range(1, 6) for s in combinations_with_replacement(range(10), k))
    found = evolve(problem, Size(200, 500), RATES, 0.002, np.random.default_rng(seed))
    assert sorted(found.leaves) == list(min(sums, key=fitness))
    assert PATIENCE < found.generations < 40


def test_breeding_finds_what_as_many_random_trees_do_not():
    problem, _ = posed(rules=500, rows=1000)
    bred, drawn = (
        evolve(problem, size, RATES, 0.001, np.random.default_rng(0)).leaves
        for size in (Size(2000, 20), Size(40_000, 1))
    )
    assert np.bincount(bred)[:2].tolist() == [2, 1]
    assert judged(problem, bred)[0] < judged(problem, drawn)[0] - 0.005


def test_reduction_drops_noise_first_and_cancels_opposites():
    problem, y = posed(rows=3000)
    problem.met[5] = 1 - problem.met[1]
    problem = RuleTable.pose(problem.met, y, problem.weight, 2.0)
    rules = [Rule(k, "≥", 1, (False, True)) for k in range(5)] + [Rule(1, "<", 1, (True, False))]
    path = reduce(problem, np.array([3, 1, 1, 5, 0, 0], np.int32), rules, np.eye(6, dtype=bool))
    assert (path.rules.tolist(), path.points[-1].tolist()) == ([0, 1, 3], [2, 1, 1])
    assert path.scales[2] == pytest.approx(1.0, abs=0.1)


def test_a_shorter_equation_gets_the_true_points_whatever_the_search_gave():
    problem, _ = posed(rows=3000)
    rules = [Rule(k, "≥", 1, (False, True)) for k in range(6)]
    path = reduce(problem, np.array([4, 4, 4, 1, 1, 0], np.int32), rules, np.eye(6, dtype=bool))
    assert path.rules.tolist() == [0, 1, 4]
    assert path.points.tolist() == [[0, 0, 0], [1, 0, 0], [2, 1, 0], [1, 2, 3]]


def test_bayesian_optimisation_beats_random_search():
    best = np.array([0.02, 0.08, 0.05])

    def loss(rates):
        return float(np.linalg.norm(np.array(rates) - best))

    for seed in range(3):
        rates, trials = tune(loss, [None] * 3, 20, np.random.default_rng(seed))
        assert len(trials) == 20
        assert loss(rates) < 0.01  # twenty random points come this near 8% of the time
    rates, trials = tune(loss, [0.1, None, 0], 8, np.random.default_rng(0))
    assert {(trial.rates.subtree, trial.rates.point) for trial in trials} == {(0.1, 0)}
    assert rates.hoist == pytest.approx(0.08, abs=0.02)


@pytest.mark.parametrize("slope", [0.0, 0.5, 1.5])
def test_shrinkage_finds_the_true_slope(slope):
    rng = np.random.default_rng(0)
    claimed = rng.normal(size=4000).round(1)
    y = (rng.random(4000) < expit(-1 + slope * claimed)).astype(float)
    assert trusted_slope(claimed, y, np.ones(4000)) == pytest.approx(slope, rel=0.12, abs=0.005)
