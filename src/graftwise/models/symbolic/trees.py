"""The genetic operators, on trees in prefix order whose only function is addition.

Each writes a child into `child`, and returns its number of nodes.
"""

import numpy as np

from graftwise._kernels import kernel
from graftwise.models.symbolic.fitness import ADD, MOST_LEAVES, Nodes

MOST_NODES = 2 * MOST_LEAVES - 1
ADDED = 0.5  # the share of grafts that keep the subtree on which they land
REPLACED = 0.05  # the share of the leaves that a point mutation redraws, besides one for certain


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
