"""The one tree grower, behind forests, boosted trees and the points score's teacher.

It reads bin numbers. Each row has a mass and a target, and a split parts the rows where target per
mass differs most. With weights and weighted events that is Gini's criterion; with a loss's
curvatures and slopes it is the gain of gradient boosting (Chen and Guestrin, 2016).

A split is learned from the rows that have its feature, and only they go on to its children. So no
branch can come to stand for being blank, as it would in scikit-learn's or XGBoost's trees.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.models.lanes import add_three

# A code is a bin number, plus GAP where the value is blank and the bin only fills in for it.
GAP, BIN = 128, 127
MASS, TARGET, ROWS = range(3)  # the columns of a row's amounts, and of their sums
_SLOTS = GAP + 20  # for each feature's sums; the spare ones spread the features over the cache
_SMALLER, _LARGER = 1, 2  # of two children
SUBTRACTED_FROM = 2000  # rows; with fewer, going through the rows is as quick
ROWS_PER_TREE = 10_000  # about the most that a tree of a forest learns from
LEAST_GAIN = 1e-9
MOST_NODES = 2**16 - 1  # so that `descend` can number them in 16 bits
MODULUS = 2**31 - 1  # of the random numbers


class BinnedTree(NamedTuple):
    """An entry for each node. Children come after their parent."""

    feature: Ints  # -1 at a leaf
    first_right: Ints  # the lowest bin that goes right
    left: Ints  # -1 at a leaf; the right child is the next node
    value: Floats  # an event rate or, in boosting, a step in log-odds


class Growth(NamedTuple):
    """How a tree is grown."""

    tries: int  # the features tried at a split, drawn at random
    least_mass: float = 1e-9  # in a leaf
    least_rows: int = 0
    depth: int = MOST_NODES
    ridge: float = 0.0  # added to each side's mass
    redraw: bool = False  # whether a feature that is constant in a node is replaced by another
    midway: bool = False  # whether a cut lies in the middle of a run of empty bins, or at its start


class BinnedRows(NamedTuple):
    """Codes laid out for `grow`. Every blank is plain `GAP`."""

    codes: Codes  # rows x features
    columns: Codes  # features x rows
    sizes: Ints  # each feature's number of bins

    @classmethod
    def of(cls, codes: Codes) -> "BinnedRows":
        plain = np.minimum(codes, GAP, order="C")
        return cls(plain, plain.T.copy(), (codes & BIN).max(axis=0).astype(np.int64) + 1)


def filled_columns(codes: Codes) -> Codes:
    """As `descend` takes them, with each blank in the bin that fills in for it."""
    return np.bitwise_and(codes.T, BIN, order="C")


def first_state(seed: int) -> int:
    return 1 + seed % (MODULUS - 1)


@kernel
def next_random(state: int) -> int:
    """Lehmer's generator, whose state runs from 1 to `MODULUS` - 1."""
    return state * 48271 % MODULUS


@kernel
def draw(pool: Ints, first: int, last: int, state: int) -> int:
    """Fill `pool[first:last]` at random from `pool[first:]`, and give the generator's state."""
    for place in range(first, last):
        state = next_random(state)
        pick = place + state % (len(pool) - place)
        pool[pick], pool[place] = pool[place], pool[pick]
    return state


@kernel
def _partition(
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
def descend(tree: BinnedTree, columns: Codes) -> NDArray[np.uint16]:
    """The node of each row: its leaf, or the first split on a feature that it lacks.

    `columns` is features x rows. Each split is put to all rows at once, which vectorises.
    """
    found = np.zeros(columns.shape[1], np.uint16)
    for node, left in enumerate(tree.left):
        if left >= 0:
            column, cut = columns[tree.feature[node]], np.uint8(tree.first_right[node])
            for i in range(len(found)):
                moves = (found[i] == np.uint16(node)) & (column[i] < GAP)
                found[i] += np.uint16(left - node + (column[i] >= cut)) if moves else np.uint16(0)
    return found


@kernel
def _totals(amounts: Floats, rows: Ints) -> tuple[float, float, bool]:
    """The rows' mass and target, and whether they differ at all in target per mass."""
    mass, target, is_mixed = 0.0, 0.0, False
    for row in rows:
        own_mass, own_target = amounts[np.uint64(row), MASS], amounts[np.uint64(row), TARGET]
        is_mixed = is_mixed or own_target * mass != target * own_mass
        mass += own_mass
        target += own_target
    return mass, target, is_mixed


@kernel
def _fill(
    codes: Codes, amounts: Floats, rows: Ints, tried: Ints, sign: float, bins: Floats
) -> None:
    """For each of the `tried` features, add the rows' amounts to their bins, or take them away."""
    for row in rows:
        own = np.uint64(row)
        mass, target = sign * amounts[own, MASS], sign * amounts[own, TARGET]
        for k in range(len(tried)):
            add_three(bins, 4 * (k * _SLOTS + codes[own, np.uint64(tried[k])]), mass, target, sign)


@kernel
def _combine(
    into: Floats, own: float, other: Floats, sign: float, sizes: Ints, tried: Ints
) -> None:
    """Put `sign` times the bins of `other` `into` these, or with `own` add them to these."""
    for k in range(len(tried)):
        for place in range(sizes[tried[k]] + 1):
            b = place - 1 if place else GAP
            for part in range(3):
                into[k, b, part] = sign * other[k, b, part] + (into[k, b, part] if own else 0.0)
            if not into[k, b, ROWS]:  # subtraction leaves crumbs
                into[k, b, MASS] = into[k, b, TARGET] = 0.0


@kernel
def _best_cut(
    bins: Floats,
    sizes: Ints,
    tried: Ints,
    totals: tuple[float, float, float],
    growth: Growth,
    best: float,
) -> tuple[float, int, int, int]:
    """The gain that beats `best`, its feature (or -1), and the first bin to the right of its cut.

    Last comes the number of features that do not vary. It leaves the `bins` empty again.
    """
    feature, cut, constant = -1, 0, 0
    for k in range(len(tried)):
        mass, target = totals[0] - bins[k, GAP, MASS], totals[1] - bins[k, GAP, TARGET]
        rows = totals[2] - bins[k, GAP, ROWS]
        bins[k, GAP, MASS] = bins[k, GAP, TARGET] = bins[k, GAP, ROWS] = 0.0
        scale = mass * (mass / (mass + 2 * growth.ridge))
        left, left_target, left_rows, previous, filled = 0.0, 0.0, 0.0, 0, 0
        for b in range(sizes[np.uint64(tried[k])]):
            own, right = bins[k, b, MASS], mass - left
            excess = left_target * mass - left * target
            gain = excess * excess / (scale * (left + growth.ridge) * (right + growth.ridge))
            # One branch that is seldom taken: the processor could guess none of its parts.
            enough = (left >= growth.least_mass) & (right >= growth.least_mass) & (own != 0)
            enough &= (left_rows >= growth.least_rows) & (rows - left_rows >= growth.least_rows)
            if gain * enough > best:
                best, feature = gain, tried[k]
                cut = (previous + b) // 2 + 1 if growth.midway else previous + 1
            left += own
            left_target += bins[k, b, TARGET]
            left_rows += bins[k, b, ROWS]
            previous, filled = max(previous, b * (own != 0)), filled + (own != 0)
            bins[k, b, MASS] = bins[k, b, TARGET] = bins[k, b, ROWS] = 0.0
        constant += filled < 2
    return best, feature, cut, constant


@kernel
def grow(
    binned: BinnedRows, amounts: Floats, rows: Ints, pool: Ints, growth: Growth, state: int
) -> tuple[BinnedTree, Floats]:
    """A tree whose values are still to be set, and each node's sums of mass and target.

    It learns from `rows` and splits on the features in `pool`; both are overwritten.
    """
    most = min(2 * len(rows) + 1, 2 ** min(growth.depth + 1, 16))
    links, sums = np.empty((3, most), np.int64), np.empty((most, 2))
    bins, spare = np.zeros((growth.tries, _SLOTS, 4)), rows.copy()
    # Where every node tries the same features, the larger child's bins are its parent's less the
    # smaller's. `kept` has each depth's for that, and the smaller child goes first.
    subtracts = growth.tries == len(pool) and growth.depth < 8 and len(rows) >= SUBTRACTED_FROM
    kept = np.empty((growth.depth * subtracts, growth.tries, _SLOTS, 4))
    pending, size = [(0, 0, len(rows), 0, 0)], 1  # a node, its part of `rows`, its depth, its kind
    while pending:
        node, first, last, depth, kind = pending.pop()
        mass, target, is_mixed = _totals(amounts, rows[first:last])
        sums[node, MASS], sums[node, TARGET] = mass, target
        links[0, node] = links[1, node] = links[2, node] = -1
        is_large = mass >= 2 * growth.least_mass and last - first >= 2 * growth.least_rows
        if not (is_mixed and is_large and depth < growth.depth and size < MOST_NODES):
            if kind == _SMALLER:
                _fill(binned.codes, amounts, rows[first:last], pool, -1.0, kept[depth - 1])
            continue
        best, drawn, wanted = LEAST_GAIN, 0, growth.tries
        while drawn < min(wanted, len(pool)):
            tried = pool[drawn:wanted]
            if growth.tries < len(pool):
                state = draw(pool, drawn, drawn + len(tried), state)
            drawn += len(tried)
            if kind == _LARGER:
                _combine(bins, 0.0, kept[depth - 1], 1.0, binned.sizes, pool)
            else:
                _fill(binned.codes, amounts, rows[first:last], tried, 1.0, bins)
            if kind == _SMALLER:
                _combine(kept[depth - 1], 1.0, bins, -1.0, binned.sizes, pool)
            if subtracts:
                _combine(kept[depth], 0.0, bins, 1.0, binned.sizes, pool)
            totals = mass, target, float(last - first)
            best, feature, cut, constant = _best_cut(
                bins, binned.sizes, tried, totals, growth, best
            )
            wanted += growth.redraw * constant
            if feature >= 0:
                links[0, node], links[1, node] = feature, cut
        if links[0, node] >= 0:
            column = binned.columns[links[0, node]]
            if shares := subtracts and depth + 1 < growth.depth:
                gaps = 0  # these rows go to neither child
                for row in rows[first:last]:
                    spare[np.uint64(gaps)] = row
                    gaps += column[np.uint64(row)] >= GAP
                _fill(binned.codes, amounts, spare[:gaps], pool, -1.0, kept[depth])
            edge, end = _partition(rows, spare, first, last, column, links[1, node])
            sooner, later = (size + 1, edge, end), (size, first, edge)
            if shares and edge - first < end - edge:
                sooner, later = later, sooner
            pending.append((*later, depth + 1, _LARGER * shares))
            pending.append((*sooner, depth + 1, _SMALLER * shares))
            links[2, node] = size
            size += 2
    feature, first_right, left = links[0, :size], links[1, :size], links[2, :size]
    return BinnedTree(feature.copy(), first_right.copy(), left.copy(), np.empty(size)), sums


@kernel
def grow_rate_tree(
    binned: BinnedRows, y: Floats, weight: Floats, growth: Growth, state: int
) -> BinnedTree:
    """A tree of a forest, on the rows that have any weight. Its values are event rates.

    Two children's odds are scaled together to suit all their parent's rows, gaps included.
    """
    amounts, rows = np.empty((len(y), 2)), np.nonzero(weight)[0]
    for row in rows:
        amounts[row, MASS], amounts[row, TARGET] = weight[row], weight[row] * y[row]
    tree, sums = grow(binned, amounts, rows, np.arange(len(binned.sizes)), growth, state)
    factor = np.ones(len(tree.left))
    for node, left in enumerate(tree.left):
        events, others = sums[node, TARGET], max(sums[node, MASS] - sums[node, TARGET], 0.0)
        tree.value[node] = factor[node] * events / (factor[node] * events + others)
        if left >= 0:
            known_events = sums[left, TARGET] + sums[left + 1, TARGET]
            known_others = sums[left, MASS] + sums[left + 1, MASS] - known_events
            shift = events * known_others / (others * known_events)
            factor[left] = factor[left + 1] = factor[node] * shift
    return tree
