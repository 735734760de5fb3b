"""Cleveland's lowess without robustness steps, extended to weights.

With equal weights it gives what R's `lowess(f=2/3, iter=0, delta=0.01*range)` gives. That of
statsmodels is no quicker (9 ms against 6 for 10,000 rows), and takes no weights for censoring.
"""

import numpy as np

from graftwise._types import Floats

# The tricube kernel (degree 9) times a squared distance has degree 11, so 12 nodes are exact.
_NODES = np.cos(np.pi * (np.arange(12) + 0.5) / 12)
_MOMENTS_TO_NODES = np.linalg.inv(np.vander(_NODES, increasing=True))
# A point within this share of the bandwidth has full weight; beyond the second, none.
_NEAR, _FAR = 0.001, 0.999
_CACHED = 15_000  # kernel weights that are worked out at once, so that they stay in the cache


def lowess(x: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The corners of the smoothed curve, which is straight between them. Weights must be > 0."""
    if ((steps := np.diff(x)) >= 0).all():  # as a bootstrap gives them, to sort only once
        values, level = x[np.append(True, steps > 0)], np.append(0, np.cumsum(steps > 0))
    else:
        values, level = np.unique(x, return_inverse=True)
    mass = np.array([np.bincount(level, weight), np.bincount(level, weight * y)], dtype=float)
    extent = values[-1] - values[0]
    anchors = _anchors(values, 0.01 * extent)
    share = min(1, max(2, 2 * len(x) // 3) / len(x))
    width = _bandwidths(values, mass[0], anchors, share)
    if len(values) > 2000:
        kinks = anchors + np.outer([-_FAR, -_NEAR, _NEAR, _FAR], width)
        values, mass = _condense(values, mass, kinks.ravel())

    size = max(_CACHED // len(values), 1)
    parts = [slice(first, first + size) for first in range(0, len(anchors), size)]
    sums = np.hstack([_sums(values, mass, anchors[part], width[part]) for part in parts])
    rate, centre, product, square = sums[1:] / sums[0]
    spread = square - centre**2
    # Where the neighbours are all but tied a line has no support, and their mean is used.
    sloped = spread > (0.001 * extent) ** 2
    slope = np.divide(product - centre * rate, spread, out=np.zeros_like(rate), where=sloped)
    return anchors, rate - slope * centre


def _sums(values: Floats, mass: Floats, anchors: Floats, width: Floats) -> Floats:
    """Around each anchor, the kernel's totals of 1, y, the gap, y times the gap, and its square."""
    gap, width = values - anchors[:, None], width[:, None]
    distance = np.abs(gap)
    u = np.minimum(distance, width) / np.where(width > 0, width, 1)
    kernel = 1 - u * u * u
    kernel *= kernel * kernel
    kernel[distance <= _NEAR * width] = 1
    kernel[distance > _FAR * width] = 0
    moment, (weight, hits) = kernel * gap, mass
    # One at a time: BLAS takes several times as long over products of such thin matrices.
    sums = kernel @ weight, kernel @ hits, moment @ weight, moment @ hits
    return np.array([*sums, (moment * gap) @ weight])


def _anchors(values: Floats, delta: float) -> Floats:
    """The values at which a line is fitted: each the furthest within `delta` of the last."""
    chosen = [0]
    while (last := chosen[-1]) < len(values) - 1:
        chosen.append(max(last + 1, int(values.searchsorted(values[last] + delta, "right")) - 1))
    return values[chosen]


def _bandwidths(values: Floats, weight: Floats, anchors: Floats, share: float) -> Floats:
    """For each anchor, the least distance within which `share` of the weight lies."""
    running = np.cumsum(weight)
    needed = running - weight + running[-1] * (share - 1e-10)
    right = values[running.searchsorted(needed[needed <= running[-1]])]
    left = values[: len(right)]
    # Of the shortest windows from each start, the best is centred just left or right of the anchor.
    after = (left + right).searchsorted(2 * anchors)
    best = np.clip([after - 1, after], 0, len(right) - 1)
    return np.maximum(anchors - left[best], right[best] - anchors).min(axis=0)


def _condense(values: Floats, mass: Floats, kinks: Floats) -> tuple[Floats, Floats]:
    """Replace the points between each two kinks by 12 that have the same first 12 moments.

    Every kernel is a polynomial between kinks, so the fits are unchanged, and their cost no longer
    grows with the number of rows.
    """
    # A value on a kink, to within rounding, may belong to either side, so it stands alone.
    cuts = [values.searchsorted(kinks * (1 + nudge)) for nudge in (-1e-14, 1e-14)]
    edges = np.unique(np.r_[0, *cuts, values.searchsorted(kinks, "right"), len(values)])
    starts, sizes = edges[:-1], np.diff(edges)
    first, last = values[starts], values[edges[1:] - 1]
    middle, half = (first + last) / 2, (last - first) / 2
    position = (values - middle.repeat(sizes)) / np.where(half > 0, half, 1).repeat(sizes)
    moments, term = [], mass.copy()
    for _ in _NODES:
        moments.append(np.add.reduceat(term, starts, axis=1))
        term *= position
    nodes = middle[:, None] + half[:, None] * _NODES
    condensed = np.stack(moments, axis=-1) @ _MOMENTS_TO_NODES
    is_long = sizes > len(_NODES)  # a shorter run stays as it is
    kept = ~is_long.repeat(sizes)
    masses = [mass[:, kept], condensed[:, is_long].reshape(2, -1)]
    return np.append(values[kept], nodes[is_long]), np.hstack(masses)
