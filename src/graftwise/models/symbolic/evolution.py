"""Genetic programming: a population of trees, bred for a low log-loss and few nodes.

A tree is in prefix order, and its only function is addition. Each genetic operator writes a tree
into `child`, and returns its number of nodes.
"""

from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.models.symbolic.fitness import ADD, MOST_LEAVES, Nodes, RuleTable, Scratch, judge

CROSSOVER = 0.7
TOURNAMENT = 7
FIRST_LEAVES, NEW_LEAVES = 12, 4  # the most in a founder, and in the donor of a subtree mutation
PATIENCE = 10  # generations without a better tree, after which the search stops
MEMORY = 2**14  # slots for the losses of sums already judged
MOST_NODES = 2 * MOST_LEAVES - 1
ADDED = 0.5  # the share of grafts that keep the subtree on which they land
REPLACED = 0.05  # the share of the leaves that a point mutation redraws, besides one for certain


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


@kernel
def pick(count: int, rng: np.random.Generator) -> int:
    return int(rng.random() * count)


@kernel
def grow(most_leaves: int, rules: int, child: Nodes, rng: np.random.Generator) -> int:
    """A tree of random size, shape and rules."""
    sums, wanted, size = pick(most_leaves, rng), 1, 0
    while wanted:
        if sums and (wanted == 1 or rng.random() < 0.5):
            child[size], sums, wanted = ADD, sums - 1, wanted + 1
        else:
            child[size], wanted = pick(rules, rng), wanted - 1
        size += 1
    return size


@kernel
def subtree(tree: Nodes, rng: np.random.Generator) -> tuple[int, int]:
    """Where a random subtree starts and ends."""
    start = end = pick(len(tree), rng)
    wanted = 1
    while wanted:
        wanted += 1 if tree[end] == ADD else -1
        end += 1
    return start, end


@kernel
def copy(tree: Nodes, child: Nodes) -> int:
    for k in range(len(tree)):
        child[k] = tree[k]
    return len(tree)


@kernel
def _splice(parent: Nodes, start: int, end: int, part: Nodes, child: Nodes) -> int:
    if len(parent) - (end - start) + len(part) > MOST_NODES:
        return copy(parent, child)
    size = copy(parent[:start], child)
    size += copy(part, child[size:])
    return size + copy(parent[end:], child[size:])


@kernel
def cross(parent: Nodes, donor: Nodes, child: Nodes, rng: np.random.Generator) -> int:
    """A subtree of the donor takes the place of one of the parent's, or is added to it.

    Were it always to replace, a population of lone leaves could never grow again.
    """
    start, end = subtree(parent, rng)
    first, last = subtree(donor, rng)
    if rng.random() < ADDED and len(parent) + last - first < MOST_NODES:
        size = copy(parent[:start], child)
        child[size] = ADD
        size += 1 + copy(donor[first:last], child[size + 1 :])
        return size + copy(parent[start:], child[size:])
    return _splice(parent, start, end, donor[first:last], child)


@kernel
def hoist(parent: Nodes, child: Nodes, rng: np.random.Generator) -> int:
    """A subtree gives way to one of its own subtrees."""
    start, end = subtree(parent, rng)
    first, last = subtree(parent[start:end], rng)
    return _splice(parent, start, end, parent[start + first : start + last], child)


@kernel
def mutate_points(parent: Nodes, rules: int, child: Nodes, rng: np.random.Generator) -> int:
    """Some leaves get another rule, and the shape stays."""
    certain = pick((len(parent) + 1) // 2, rng)
    for k in range(len(parent)):
        child[k] = parent[k]
        if parent[k] != ADD:
            if certain == 0 or rng.random() < REPLACED:
                child[k] = pick(rules, rng)
            certain -= 1
    return len(parent)
