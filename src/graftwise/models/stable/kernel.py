"""Compiled backward elimination for ridge logistic regression.

Dropping a term changes the inverse Hessian by one outer product, which also says where the other
coefficients move. From there a few BFGS steps finish the refit, so the Hessian is seldom rebuilt.
`x` is terms x rows, and its first term is the intercept, which is not penalised.

Refitting each step by `models.newton` takes nine times as long, at 203 rows and 73 terms. Array
expressions in place of these loops take a third longer.
"""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.models import fast_math

REBUILD = 8  # BFGS steps after which the inverse Hessian has drifted enough to build it again
STRIDE = 8.0  # the most that one step may move any row's log-odds
TIE = 1e-10  # scores this close differ by rounding alone

_compiled = kernel(fastmath={"reassoc", "contract", "nsz"})


@_compiled
def _residuals(eta: Floats, move: Floats, t: float, y: Floats, w: Floats, out: Floats) -> float:
    """Leave w * (risk - y) at eta + t * move in `out`, and return the loss's slope along `move`."""
    slope = 0.0
    for i in range(len(eta)):
        out[i] = w[i] * (1 / (1 + fast_math.exp(-eta[i] - t * move[i])) - y[i])
        slope += out[i] * move[i]
    return slope


@_compiled
def _times(matrix: Floats, rows: int, vector: Floats, length: int, out: Floats) -> None:
    """out = matrix[:rows, :length] @ vector, four rows at a time."""
    for a in range(0, rows, 4):
        b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)
        first = second = third = fourth = 0.0
        for i in range(length):
            first += matrix[a, i] * vector[i]
            second += matrix[b, i] * vector[i]
            third += matrix[c, i] * vector[i]
            fourth += matrix[d, i] * vector[i]
        out[a], out[b], out[c], out[d] = first, second, third, fourth


@_compiled
def _combine(x: Floats, k: int, beta: Floats, out: Floats) -> None:
    """out = beta[:k] @ x[:k], four terms at a time."""
    for i in range(len(out)):
        out[i] = 0.0
    for a in range(0, k - 3, 4):
        p, q, r, s = beta[a], beta[a + 1], beta[a + 2], beta[a + 3]
        for i in range(len(out)):
            out[i] += p * x[a, i] + q * x[a + 1, i] + r * x[a + 2, i] + s * x[a + 3, i]
    for a in range(k - k % 4, k):
        p = beta[a]
        for i in range(len(out)):
            out[i] += p * x[a, i]


@_compiled
def _invert(x: Floats, k: int, eta: Floats, w: Floats, ridge: float, inverse: Floats) -> None:
    """Build the inverse Hessian by bordering: one term is added at a time."""
    n = len(eta)
    bend, row, border, solved = np.empty(n), np.empty(n), np.empty(k), np.empty(k)
    for i in range(n):
        odds = np.exp(-min(abs(eta[i]), 20.0))
        bend[i] = w[i] * odds / ((1 + odds) * (1 + odds))
    for a in range(k):
        for i in range(n):
            row[i] = bend[i] * x[a, i]
        _times(x, a + 1, row, n, border)
        _times(inverse, a, border, a, solved)
        rest = border[a]
        for b in range(a):
            rest -= border[b] * solved[b]
        corner = 1 / (max(rest, 0.0) + (ridge if a else 1e-12))
        for b in range(a):
            share = solved[b] * corner
            for c in range(a):
                inverse[b, c] += share * solved[c]
            inverse[a, b] = inverse[b, a] = -share
        inverse[a, a] = corner


@_compiled
def _converge(
    x: Floats, k: int, y: Floats, w: Floats, ridge: float, tol: float, beta: Floats, inverse: Floats
) -> None:
    """Minimise from `beta`, in place, until Newton's decrement is under `tol`."""
    n = len(y)
    eta, move, residual = np.empty(n), np.zeros(n), np.empty(n)
    slope, fresh, step, ahead = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    _combine(x, k, beta, eta)
    _residuals(eta, move, 0.0, y, w, residual)
    _times(x, k, residual, n, slope)
    for a in range(1, k):
        slope[a] += ridge * beta[a]
    for turn in range(1000):
        if inverse[0, 0] <= 0 or turn % REBUILD == REBUILD - 1:
            _invert(x, k, eta, w, ridge, inverse)
        if turn == 0 or turn % REBUILD == REBUILD - 1:
            _times(inverse, k, slope, k, step)
        gain = along = length = reach = 0.0
        for a in range(k):
            gain += slope[a] * step[a]
        if gain < tol:
            for a in range(k):
                beta[a] -= step[a]
            return
        for a in range(1, k):
            along += ridge * beta[a] * step[a]
            length += ridge * step[a] * step[a]
        _combine(x, k, step, move)
        for i in range(n):
            reach = max(reach, abs(move[i]))
        # The loss is convex, so its slope alone tells of a step that went too far.
        t = min(1.0, STRIDE / reach)
        for _ in range(30):
            past = t * length - along - _residuals(eta, move, -t, y, w, residual)
            if past < 0.25 * gain:
                break
            t *= max(gain / (gain + past), 0.1)
        for i in range(n):
            eta[i] -= t * move[i]
        _times(x, k, residual, n, fresh)
        for a in range(k):
            beta[a] -= t * step[a]
            fresh[a] += ridge * beta[a] if a else 0.0
        _times(inverse, k, fresh, k, ahead)
        _learn(k, t, slope, fresh, step, ahead, inverse)


@_compiled
def _learn(
    k: int, t: float, slope: Floats, fresh: Floats, step: Floats, ahead: Floats, inverse: Floats
) -> None:
    """BFGS's update after a move of -t * step, given ahead = inverse @ fresh.

    Leaves the fresh slope in `slope`, and the next step in `step`.
    """
    bend = weighed = old = new = 0.0
    for a in range(k):
        ahead[a] -= step[a]
        bend -= t * step[a] * (fresh[a] - slope[a])
        weighed += ahead[a] * (fresh[a] - slope[a])
    rate = 1 / bend if bend > 1e-100 else 0.0
    for a in range(k):  # the update is the outer product of `slope` and `step`, and its transpose
        slope[a] = t * rate * (ahead[a] + 0.5 * t * (1 + rate * weighed) * step[a])
        old += step[a] * fresh[a]
        new += slope[a] * fresh[a]
    for a in range(k):
        p, q = slope[a], step[a]
        for b in range(k):
            inverse[a, b] += p * step[b] + q * slope[b]
    for a in range(k):
        step[a] += ahead[a] + slope[a] * old + step[a] * new
        slope[a] = fresh[a]


@_compiled
def descend(
    x: Floats, y: Floats, w: Floats, ridge: float, tol: float, order: Ints, held: Bools
) -> Floats:
    """The coefficients at each step: first with every term, then less each of `order` in turn.

    Where `order` has -1, the smallest coefficient that is not `held` goes, and is written there.
    `x` is overwritten.
    """
    k = len(x)
    path, beta, inverse = np.zeros((len(order) + 1, k)), np.zeros(k), np.zeros((k, k))
    terms, pivot = np.empty(k, np.int64), np.empty(k)
    for a in range(k):
        terms[a] = a
    for s in range(len(order) + 1):
        _converge(x, k, y, w, ridge, tol, beta, inverse)
        for a in range(k):
            path[s, terms[a]] = beta[a]
        if s == len(order):
            break
        j = 0
        for a in range(1, k):
            smallest = not held[terms[a]] and (j == 0 or abs(beta[a]) < abs(beta[j]))
            if terms[a] == order[s] or (order[s] < 0 and smallest):
                j = a
        order[s], gone = terms[j], beta[j]
        for a in range(k):
            pivot[a] = inverse[j, a]
        for a in range(k):
            share = pivot[a] / pivot[j]
            beta[a] -= share * gone
            for b in range(k):
                inverse[a, b] -= share * pivot[b]
        k -= 1  # the last term takes the place of the one that went
        terms[j], beta[j] = terms[k], beta[k]
        for i in range(len(y)):
            x[j, i] = x[k, i]
        for a in range(k):
            inverse[j, a] = inverse[a, j] = inverse[k, a]
        inverse[j, j] = inverse[k, k]
    return path


@_compiled
def sorted_aucs(scores: Floats, ranks: Ints, y: Floats, w: Floats) -> Floats:
    """The weighted AUC of each row of `scores`, which `ranks` sorts. NaN with only one class."""
    areas = np.empty(len(scores))
    for s in range(len(scores)):
        area = events = below = tied = 0.0
        last = scores[s, ranks[s, 0]]
        tied_events = 0.0
        for r in range(len(y)):
            i = ranks[s, r]
            if scores[s, i] - last > TIE:
                area += tied_events * (below + tied / 2)
                below += tied
                tied = tied_events = 0.0
            last = scores[s, i]
            events += w[i] * y[i]
            tied_events += w[i] * y[i]
            tied += w[i] * (1 - y[i])
        areas[s] = (area + tied_events * (below + tied / 2)) / (events * (below + tied))
    return areas
