"""Genetic programming: a population of trees, bred for a low log-loss and few nodes."""

from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.models.symbolic.fitness import ADD, Nodes, RuleTable, Scratch, judge
from graftwise.models.symbolic.trees import (
    MOST_NODES,
    copy,
    cross,
    grow,
    hoist,
    mutate_points,
    pick,
)

CROSSOVER = 0.7
TOURNAMENT = 7
FIRST_LEAVES, NEW_LEAVES = 12, 4  # the most in a founder, and in the donor of a subtree mutation
PATIENCE = 10  # generations without a better tree, after which the search stops
MEMORY = 2**14  # slots for the losses of sums already judged


class MutationRates(NamedTuple):
    """The chance of each mutation. What crossover and they leave of 1 goes to plain copies."""

    subtree: float
    hoist: float
    point: float


class Size(NamedTuple):
    population: int
    generations: int


class Evolved(NamedTuple):
    leaves: Nodes  # of the best tree: a rule's points are its repeats
    generations: int  # those bred before it stopped, with the founders


class _Generation(NamedTuple):
    trees: Nodes  # one in each row
    sizes: Ints
    fitness: Floats  # lower is better


def evolve(
    problem: RuleTable,
    size: Size,
    rates: MutationRates,
    parsimony: float,
    rng: np.random.Generator,
    patience: int = PATIENCE,
) -> Evolved:
    """The tree with the least log-loss plus `parsimony` for each node."""
    rules, count = len(problem.met), size.population
    if not rules:
        return Evolved(np.empty(0, np.int32), 0)
    now, spare = (
        _Generation(np.empty((count, MOST_NODES), np.int32), np.zeros(count, int), np.zeros(count))
        for _ in range(2)
    )
    keys = rng.integers(1, 2**55, rules)  # a tree's key is their sum, which cannot overflow
    memory, scratch = (np.zeros(MEMORY, int), np.zeros(MEMORY)), Scratch.of(problem)
    bounds = np.cumsum([CROSSOVER, *rates])
    _found(now, rules, rng)
    best, improved = np.inf, 0
    for generation in range(1, size.generations + 1):
        if generation > 1:
            _breed(now, spare, bounds, rules, rng)
            now, spare = spare, now
        _assess(now, problem, float(parsimony), keys, *memory, scratch)
        if now.fitness.min() < best - 1e-9:
            best, improved = now.fitness.min(), generation
        elif generation - improved >= patience:
            break
    winner = now.fitness.argmin()
    tree = now.trees[winner, : now.sizes[winner]]
    return Evolved(tree[tree != ADD], generation)


@kernel
def _found(first: _Generation, rules: int, rng: np.random.Generator) -> None:
    for k in range(len(first.sizes)):
        first.sizes[k] = grow(FIRST_LEAVES, rules, first.trees[k], rng)


@kernel
def _tournament(fitness: Floats, rng: np.random.Generator) -> int:
    """The fittest of a few trees drawn at random."""
    winner = pick(len(fitness), rng)
    for _ in range(TOURNAMENT - 1):
        rival = pick(len(fitness), rng)
        winner = rival if fitness[rival] < fitness[winner] else winner
    return winner


@kernel
def _breed(
    old: _Generation, new: _Generation, bounds: Floats, rules: int, rng: np.random.Generator
) -> None:
    trees, sizes, fitness = old
    best = 0
    for k in range(len(sizes)):
        best = k if fitness[k] < fitness[best] else best
    new.sizes[0] = copy(trees[best, : sizes[best]], new.trees[0])  # the best is never lost
    stranger = np.empty(2 * NEW_LEAVES, np.int32)
    for k in range(1, len(sizes)):
        chosen, draw = _tournament(fitness, rng), rng.random()
        parent, child = trees[chosen, : sizes[chosen]], new.trees[k]
        if draw < bounds[0]:
            mate = _tournament(fitness, rng)
            new.sizes[k] = cross(parent, trees[mate, : sizes[mate]], child, rng)
        elif draw < bounds[1]:
            donor = stranger[: grow(NEW_LEAVES, rules, stranger, rng)]
            new.sizes[k] = cross(parent, donor, child, rng)
        elif draw < bounds[2]:
            new.sizes[k] = hoist(parent, child, rng)
        elif draw < bounds[3]:
            new.sizes[k] = mutate_points(parent, rules, child, rng)
        else:
            new.sizes[k] = copy(parent, child)


@kernel
def _assess(
    now: _Generation,
    problem: RuleTable,
    parsimony: float,
    keys: Ints,
    known: Ints,
    losses: Floats,
    scratch: Scratch,
) -> None:
    """Trees with the same leaves are the same sum, which is judged once."""
    for k in range(len(now.sizes)):
        tree, key = now.trees[k, : now.sizes[k]], 0
        for rule in tree:
            key += 0 if rule == ADD else keys[rule]
        slot = key % MEMORY
        if known[slot] != key:
            known[slot], losses[slot] = key, judge(problem, tree, scratch)[0]
        now.fitness[k] = losses[slot] + parsimony * len(tree)
