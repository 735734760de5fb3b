"""The flexible half of the teacher: a compiled random forest on bins.

Unlike `binned_tree`, it stores no tree, so a leaf may be smaller than a saved forest's. The rows
to be predicted go down each tree as it grows. It learns nothing from gaps, in the same way.
"""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.models.binned_tree import BIN, GAP, part
from graftwise.prepare.bins import Binned

LEAF = 7.0  # least weight in a leaf
ROWS_PER_TREE = 10_000


@kernel
def _partition(rows: Ints, first: int, last: int, column: Codes, cut: int) -> int:
    """Move the rows whose bin is at most `cut` to the front; return where the others begin."""
    edge = first
    for i in range(first, last):
        row = rows[np.uint64(i)]  # an unsigned index is not checked for wrapping round
        rows[np.uint64(i)] = rows[np.uint64(edge)]
        rows[np.uint64(edge)] = row
        edge += column[np.uint64(row)] & BIN <= cut
    return edge


@kernel
def _tree(
    columns: Codes, sizes: Ints, y: Floats, weight: Floats, rows: Ints, tries: int, state: int
) -> Floats:
    """Grow one tree on `rows`, and give the event rate in the leaf of every row of `columns`."""
    features, count = columns.shape
    risk, asked, pool = np.zeros(count), np.zeros(count, np.int64), np.zeros(features, np.int64)
    for i in range(count):
        asked[i] = i
    for f in range(features):
        pool[f] = f
    mass, events = np.zeros(GAP + 1), np.zeros(GAP + 1)
    lifts, spare = np.ones(len(rows) + 1), rows.copy()
    own = np.zeros((len(rows), 2))  # the node's weights and events, side by side
    pending, waiting = np.zeros((len(rows) + 1, 4), np.int64), 1
    pending[0, 1], pending[0, 3] = len(rows), count
    while waiting:
        waiting -= 1
        node = pending[waiting]
        first, last, first_asked, last_asked = node[0], node[1], node[2], node[3]
        total, hits, lift = 0.0, 0.0, lifts[waiting]
        for i in range(last - first):
            row = rows[first + i]
            own[i, 0], own[i, 1] = weight[row], weight[row] * y[row]
            total += own[i, 0]
            hits += own[i, 1]
        best, feature, cut, shift = 1e-9, -1, 0, 1.0
        for attempt in range(tries if total >= 2 * LEAF and 0 < hits < total else 0):
            state = state * 48271 % 2147483647
            pick = attempt + state % (features - attempt)
            f = pool[pick]
            pool[pick], pool[attempt] = pool[attempt], f
            for i in range(last - first):
                code = min(
                    columns[np.uint64(f), np.uint64(rows[np.uint64(first + i)])], np.uint8(GAP)
                )
                mass[code] += own[i, 0]
                events[code] += own[i, 1]
            known, known_hits, left, left_hits = total - mass[GAP], hits - events[GAP], 0.0, 0.0
            mass[GAP] = events[GAP] = 0.0
            for b in range(sizes[f]):
                left += mass[b]
                left_hits += events[b]
                mass[b] = events[b] = 0.0
                if left >= LEAF and known - left >= LEAF:
                    excess = left_hits * known - left * known_hits
                    gain = excess * excess / (known * left * (known - left))
                    if gain > best:
                        best, feature, cut = gain, f, b
                        shift = hits * (known - known_hits) / ((total - hits) * known_hits)
        if feature < 0:
            rate = lift * hits / (lift * hits + max(total - hits, 0.0))
            for i in range(first_asked, last_asked):
                risk[asked[i]] = rate
            continue
        edge, last = part(rows, spare, first, last, columns[feature], cut + 1)
        asked_edge = _partition(asked, first_asked, last_asked, columns[feature], cut)
        node[1], node[3] = edge, asked_edge
        node = pending[waiting + 1]
        node[0], node[1], node[2], node[3] = edge, last, asked_edge, last_asked
        lifts[waiting] = lifts[waiting + 1] = lift * shift
        waiting += 2
    return risk


def _features(binned: Binned, codes: Codes, weight: Floats) -> Codes:
    """Ordered features, with a flag for each level of a category.

    A blank takes the typical bin. It is marked as a gap, or gets a flag if it is scored.
    """
    features = []
    for bins, column, mass in zip(binned.bins, codes.T, binned.totals(weight), strict=True):
        blank, below = column == bins.known, mass[: bins.known].cumsum()
        gap = GAP * (blank & bins.gaps).astype(np.uint8)
        if bins.ordered:
            features.append(np.where(blank, below.searchsorted(below[-1] / 2), column) + gap)
        else:
            column = np.where(gap, mass[: bins.known].argmax(), column)
            features += [(column == level) + gap for level in range(bins.known)]
        if bins.variable.blanks:
            features.append(blank)
    return np.array(features, dtype=np.uint8)


def forest_risk(
    binned: Binned,
    y: Floats,
    weight: Floats,
    patients: Ints,
    extra: Codes,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The risk of the training rows followed by the `extra` ones; and the out-of-bag risk."""
    n = len(y)
    columns = _features(binned, np.vstack([binned.codes, extra]), weight)
    sizes = (columns & BIN).max(axis=1).astype(np.int64) + 1
    tries = max(1, round(len(columns) ** 0.5))
    trees = 200 if n <= 2000 else 64
    total, left_out, times_out = np.zeros(columns.shape[1]), np.zeros(n), np.zeros(n)
    for _ in range(trees):
        drawn = rng.poisson(min(1.0, ROWS_PER_TREE / n), patients[-1] + 1)[patients]
        if not drawn.any():
            drawn += 1
        seed = int(rng.integers(1, 2**31 - 1))
        risk = _tree(columns, sizes, y, weight * drawn, np.flatnonzero(drawn), tries, seed)
        total += risk
        left_out += np.where(drawn, 0.0, risk[:n])
        times_out += drawn == 0
    return total / trees, left_out / np.maximum(times_out, 1)
