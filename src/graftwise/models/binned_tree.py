"""One compiled tree of a forest, on bin numbers. It splits as Gini impurity does.

A split is learned from the rows that have its feature, and only they go on to its children. So no
branch can come to stand for being blank. The children's rates are then shifted together, on the
log-odds scale, to suit all the node's rows.
"""

from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints

# A code is a bin number, plus GAP where the value is blank and the bin only fills in for it.
GAP, BIN = 128, 127


class BinnedTree(NamedTuple):
    feature: Ints  # -1 at a leaf
    first_right: Ints  # the lowest bin that goes right
    left: Ints  # -1 at a leaf; the right child is the next node
    rate: Floats  # or, in boosting, the step in log-odds

    def leaves(self, codes: Codes, rows: Ints | None = None) -> Ints:
        """The leaf of each of `rows`. `codes` is rows x features."""
        rows = np.arange(len(codes)) if rows is None else rows
        return _descend(self.feature, self.first_right, self.left, codes, rows, 255)

    def stops(self, codes: Codes, rows: Ints) -> Ints:
        """As `leaves`, but a row stays at the first split on a feature that it lacks."""
        return _descend(self.feature, self.first_right, self.left, codes, rows, BIN)


def grow_tree(
    columns: Codes, y: Floats, weight: Floats, tries: int, leaf: int, seed: int
) -> BinnedTree:
    """`columns` is features x rows. Each leaf keeps `leaf` of the rows that have any weight."""
    rows = np.flatnonzero(weight)
    links, rate = np.full((5, 2 * (len(rows) // max(leaf, 1)) + 2), -1), np.zeros(2 * len(rows) + 2)
    size = _grow(
        columns, weight, weight * y, rows, tries, leaf, 1 + seed % (2**31 - 2), links, rate
    )
    feature, first_right, left = links[:3, :size].copy()
    return BinnedTree(feature, first_right, left, rate[:size].copy())


@kernel
def _descend(
    feature: Ints, first_right: Ints, left: Ints, codes: Codes, rows: Ints, highest: int
) -> Ints:
    found = np.zeros(len(rows), np.int64)
    for i in range(len(rows)):
        node = 0
        while left[node] >= 0 and codes[rows[i], feature[node]] <= highest:
            node = left[node] + (codes[rows[i], feature[node]] & BIN >= first_right[node])
        found[i] = node
    return found


@kernel
def part(
    rows: Ints, spare: Ints, first: int, last: int, column: Codes, first_right: int
) -> tuple[int, int]:
    """Put first the rows that go left, then those that go right; give where each kind ends.

    Rows with a gap are dropped. `spare` is working space.
    """
    edge, right = first, 0
    for i in range(first, last):
        row = rows[np.uint64(i)]  # an unsigned index is not checked for wrapping round
        code = column[np.uint64(row)]
        rows[np.uint64(edge)] = spare[np.uint64(right)] = row
        edge += code < first_right
        right += (code >= first_right) & (code < GAP)
    for i in range(right):
        rows[np.uint64(edge + i)] = spare[i]
    return edge, edge + right


@kernel
def _grow(
    columns: Codes,
    weight: Floats,
    events: Floats,
    rows: Ints,
    tries: int,
    leaf: int,
    state: int,
    links: Ints,
    rate: Floats,
) -> int:
    """Fill `links` (feature, first right bin, left child, span of `rows`); give the tree's size."""
    features = len(columns)
    pool, bins = np.zeros(features, np.int64), np.zeros((256, 3))
    for f in range(features):
        pool[f] = f
    lift, spare = np.ones(len(rate)), rows.copy()  # lift: what a node's odds are multiplied by
    links[3, 0], links[4, 0], node, size = 0, len(rows), -1, 1
    while node + 1 < size:
        node += 1
        first, last, total, hits = links[3, node], links[4, node], 0.0, 0.0
        for i in range(first, last):
            total += weight[rows[i]]
            hits += events[rows[i]]
        rate[node] = lift[node] * hits / (lift[node] * hits + max(total - hits, 0.0))
        if last - first < 2 * leaf or not 0 < hits < total:
            continue
        best, tried, shift = 1e-12 * total, 0, 1.0
        for attempt in range(features):
            state = state * 48271 % 2147483647
            pick = attempt + state % (features - attempt)
            f = pool[pick]
            pool[pick], pool[attempt] = pool[attempt], f
            low, high = 255, 0
            for i in range(first, last):
                row = rows[i]
                b = min(int(columns[f, row]), GAP)
                bins[b, 0] += 1
                bins[b, 1] += weight[row]
                bins[b, 2] += events[row]
                low, high = min(low, b), max(high, b & BIN)
            known = last - first - bins[GAP, 0]
            whole, all_own = total - bins[GAP, 1], hits - bins[GAP, 2]
            bins[GAP, 0] = bins[GAP, 1] = bins[GAP, 2] = 0.0
            mixed = 1e-9 < all_own < whole - 1e-9
            count, mass, own, before = 0.0, 0.0, 0.0, low
            for b in range(low, high + 1):
                if not bins[b, 0]:
                    continue
                if mixed and count >= leaf and known - count >= leaf and mass < whole:
                    gain = (own - mass * all_own / whole) ** 2 * whole / (mass * (whole - mass))
                    if gain > best:
                        best, links[0, node], links[1, node] = gain, f, (before + b) // 2 + 1
                        shift = hits * (whole - all_own) / ((total - hits) * all_own)
                count, mass, own, before = (
                    count + bins[b, 0],
                    mass + bins[b, 1],
                    own + bins[b, 2],
                    b,
                )
                bins[b, 0] = bins[b, 1] = bins[b, 2] = 0.0
            tried += high > low  # a feature that is constant here does not use up a try
            if tried == tries:
                break
        if links[0, node] < 0:
            continue
        edge, end = part(rows, spare, first, last, columns[links[0, node]], links[1, node])
        links[2, node] = size
        lift[size] = lift[size + 1] = lift[node] * shift
        links[3, size], links[4, size] = first, edge
        links[3, size + 1], links[4, size + 1] = edge, end
        size += 2
    return size
