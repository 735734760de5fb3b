"""The compiled part: a network's outputs, its two objectives, its gradient and iRprop+.

A network is a float32 array of `UNITS` + 1 rows. Row u holds unit u's input weights, its bias
and its output weight; the last row holds only the output bias, in the column of biases. An
absent link is a zero, and an absent unit has an output weight of zero.

One file holds all that calls `_forward`, since numba's cache notices changes by file.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graftwise._kernels import kernel
from graftwise._types import Floats, Singles

UNITS = 4
BIAS, OUT = -2, -1  # columns
LIMIT = 10.0  # on every weight
EDGE = 1e-4  # log-odds nearer 0 count as wrong, or evolution could exploit rounding
BLOCK = 1024  # the most rows in a block, which then stays in the processor's cache
FIRST_STEP, LONGER, SHORTER, LONGEST = 0.0125, 1.2, 0.5, 50.0  # iRprop+

f = np.float32
compiled = kernel(fastmath=True)


class RowBlocks(NamedTuple):
    """Training rows in blocks, padded with rows of no weight."""

    X: Singles  # blocks x inputs x rows
    y: Singles  # blocks x rows
    weight: Singles  # sums to 1

    @classmethod
    def of(cls, X: Floats, y: Floats, weight: Floats) -> Self:
        blocks = -(-len(y) // BLOCK)
        length = -(-len(y) // (32 * blocks)) * 32
        table = np.zeros((blocks * length, X.shape[1] + 2), f)
        table[: len(y)] = np.column_stack([X, y, weight / weight.sum()])
        cube = table.reshape(blocks, length, -1).transpose(0, 2, 1)
        return cls(cube[:, :-2].copy(), cube[:, -2].copy(), cube[:, -1].copy())


@compiled
def _exp_minus_abs(x: np.float32) -> np.float32:
    """To five digits, as a vectorised polynomial. With `np.exp` a fit takes 2.6 times as long."""
    t = min(abs(x), f(24)) * f(-1 / 32)
    e = f(1 / 120) + t * (f(1 / 720) + t * f(1 / 5040))
    e = f(1) + t * (f(1) + t * (f(1 / 2) + t * (f(1 / 6) + t * (f(1 / 24) + t * e))))
    for _ in range(5):
        e *= e
    return e


@compiled
def _sigmoid(x: np.float32) -> np.float32:
    e = _exp_minus_abs(x)
    return (f(1) if x > 0 else e) / (f(1) + e)


@compiled
def _entropy(odds: np.float32, y: np.float32) -> np.float32:
    e = _exp_minus_abs(odds)
    s = e / (f(2) + e)  # log(1 + e) = 2 atanh(s)
    q = s * s
    tail = f(2) + q * (f(2 / 3) + q * (f(2 / 5) + q * (f(2 / 7) + q * (f(2 / 9) + q * f(2 / 11)))))
    return max(odds, f(0)) - y * odds + s * tail


@compiled
def _forward(net: Singles, X: Singles, work: Singles, links: NDArray[np.uint32]) -> None:
    """For one block, leave each unit's output in its row of `work`, and the log-odds after."""
    width, rows = X.shape
    odds = work[UNITS]
    for i in range(rows):
        odds[i] = net[UNITS, BIAS]
    for u in range(UNITS):
        w, h = net[u], work[u]
        out, bias, count = w[OUT], w[BIAS], 0
        if out == 0:
            continue
        for j in range(width):
            links[count] = j
            count += w[j] != 0
        for i in range(rows):
            h[i] = bias
        for k in range(0, count - 3, 4):
            a, b, c, d = links[k], links[k + 1], links[k + 2], links[k + 3]
            wa, wb, wc, wd = w[a], w[b], w[c], w[d]
            for i in range(rows):
                h[i] += wa * X[a, i] + wb * X[b, i] + wc * X[c, i] + wd * X[d, i]
        for k in range(count - count % 4, count):
            a = links[k]
            wa = w[a]
            for i in range(rows):
                h[i] += wa * X[a, i]
        for i in range(rows):
            h[i] = _sigmoid(h[i])
        for i in range(rows):
            odds[i] += out * h[i]


@compiled
def _penalty(net: Singles, decay: Singles) -> float:
    """`decay` has a column for each of a unit's weights: the cost of |w|, then of w² / 2."""
    total = f(0)
    for u in range(UNITS):
        for j in range(net.shape[1]):
            size = abs(net[u, j])
            total += size * (decay[0, j] + f(0.5) * decay[1, j] * size)
    return float(total)


@compiled
def objectives(nets: Singles, X: Singles, y: Singles, weight: Singles, decay: Singles) -> Floats:
    """Each network's mean cross-entropy plus weight decay, and its minimum sensitivity."""
    work = np.empty((UNITS + 1, X.shape[2]), np.float32)
    links = np.empty(X.shape[1], np.uint32)
    found = np.empty((len(nets), 2))
    odds = work[UNITS]
    for k in range(len(nets)):
        error, caught, missed, cleared, alarmed = _penalty(nets[k], decay), 0.0, 0.0, 0.0, 0.0
        for b in range(len(X)):
            _forward(nets[k], X[b], work, links)
            loss = tp = fn = tn = fp = f(0)
            for i in range(len(odds)):
                loss += weight[b, i] * _entropy(odds[i], y[b, i])
            for i in range(len(odds)):
                event, called = (
                    weight[b, i] * y[b, i],
                    f(odds[i] > f(EDGE) * (f(2) * y[b, i] - f(1))),
                )
                other = weight[b, i] - event
                tp, fn = tp + event * called, fn + event * (f(1) - called)
                fp, tn = fp + other * called, tn + other * (f(1) - called)
            error += float(loss)
            caught, missed = caught + float(tp), missed + float(fn)
            cleared, alarmed = cleared + float(tn), alarmed + float(fp)
        least = min(caught / (caught + missed + 1e-30), cleared / (cleared + alarmed + 1e-30))
        # Rounded, so that the order of a sum cannot tell equal counts apart.
        found[k, 0], found[k, 1] = error, np.rint(least * 1e5) / 1e5
    return found


@compiled
def gradient(
    net: Singles, X: Singles, y: Singles, weight: Singles, slope: Singles, grow: bool
) -> float:
    """Return the mean cross-entropy and fill `slope`; for absent links too if `grow`."""
    width, rows = X.shape[1:]
    work = np.empty((UNITS + 1, rows), np.float32)
    links = np.empty(width, np.uint32)
    residual, error = work[UNITS], 0.0
    for u in range(UNITS + 1):
        for j in range(width + 2):
            slope[u, j] = 0
    for b in range(len(X)):
        _forward(net, X[b], work, links)
        loss = total = f(0)
        for i in range(rows):
            loss += weight[b, i] * _entropy(residual[i], y[b, i])
            residual[i] = weight[b, i] * (_sigmoid(residual[i]) - y[b, i])
            total += residual[i]
        error += float(loss)
        slope[UNITS, BIAS] += total
        for u in range(UNITS):
            h, out = work[u], net[u, OUT]
            if out == 0:
                continue
            outer = inner = f(0)
            for i in range(rows):
                outer += residual[i] * h[i]
                h[i] = residual[i] * out * h[i] * (f(1) - h[i])
                inner += h[i]
            slope[u, OUT] += outer
            slope[u, BIAS] += inner
            for j in range(width):
                if grow or net[u, j] != 0:
                    total = f(0)
                    for i in range(rows):
                        total += h[i] * X[b, j, i]
                    slope[u, j] += total
    return error


@compiled
def irprop(
    net: Singles, X: Singles, y: Singles, weight: Singles, decay: Singles, epochs: int, grow: bool
) -> None:
    """iRprop+ on the first objective, leaving in `net` the best weights met.

    Where |w| has a cost, a weight that would change sign stops at zero: the link is cut.
    """
    state = np.empty((5, UNITS + 1, net.shape[1]), np.float32)
    now, slope, last, step, moved = state[0], state[1], state[2], state[3], state[4]
    for u in range(UNITS + 1):
        for j in range(net.shape[1]):
            now[u, j], last[u, j], step[u, j], moved[u, j] = net[u, j], 0, FIRST_STEP, 0
    best = before = 1e30
    for _ in range(epochs + 1):
        error = gradient(now, X, y, weight, slope, grow) + _penalty(now, decay)
        for u in range(UNITS + 1):
            for j in range(net.shape[1]):
                w, g, cost = now[u, j], slope[u, j], decay[0, j]
                if error < best:
                    net[u, j] = w
                if w != 0 and u < UNITS:  # the output bias is free
                    g += decay[1, j] * w + (cost if w > 0 else -cost)
                elif abs(g) <= cost:
                    g = f(0)
                if g == 0 or (last[u, j] != 0 and (g > 0) != (last[u, j] > 0)):
                    if last[u, j] != 0:
                        step[u, j] *= SHORTER
                    if g != 0 and error > before:
                        now[u, j] = w - moved[u, j]
                    last[u, j] = 0
                    continue
                if last[u, j] != 0:
                    step[u, j] = min(step[u, j] * LONGER, LONGEST)
                new = f(min(max(w - step[u, j] if g > 0 else w + step[u, j], -LIMIT), LIMIT))
                if cost > 0 and new * w < 0:
                    new = f(0)
                now[u, j], moved[u, j], last[u, j] = new, new - w, g
        best, before = min(best, error), error
