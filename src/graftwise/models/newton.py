"""Compiled logistic regression on a few terms, by Newton's method.

It needs only each row's weight and each term's total of the target, so rows that are alike can be
pooled, and it can hold a coefficient to one sign. The score's search makes thousands of such fits,
for which `stats.newton.maximise` would be twenty times too slow.
"""

import math

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats
from graftwise.models import fast_math

# A Newton step promises half of what is left to gain where the outcomes separate, and else more.
_MARGIN = 3.0


@kernel
def sigmoid(eta: float) -> float:
    return 1.0 / (1.0 + math.exp(-max(eta, -700.0)))


@kernel
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle with its Cholesky factor."""
    for b in range(len(matrix)):  # by column, whose entries do not wait for one another
        inverse = 0.0
        for a in range(b, len(matrix)):
            rest = matrix[a, b]
            for c in range(b):
                rest -= matrix[a, c] * matrix[b, c]
            if a == b:
                rest = max(rest, 1e-12)
                inverse = 1 / math.sqrt(rest)
            matrix[a, b] = rest * inverse


@kernel(fastmath=True)
def _evaluate(
    columns: Floats, weight: Floats, totals: Floats, ridge: float, beta: Floats, risk: Floats
) -> float:
    """The penalised cross-entropy; each pattern's risk is left in `risk`."""
    loss = 0.0
    for q in range(len(risk)):
        risk[q] = 0.0
    for a in range(len(beta)):
        own = beta[a]
        loss += (0.5 * ridge * own if a else 0.0) * own - totals[a] * own
        for q in range(len(risk)):
            risk[q] += columns[a, q] * own
    for q in range(len(risk)):
        eta = risk[q]
        small = fast_math.exp(-abs(eta))
        risk[q] = (1.0 if eta > 0 else small) / (1.0 + small)
        loss += weight[q] * (max(eta, 0.0) + fast_math.log1p(small))
    return loss


@kernel(fastmath=True)
def derivatives(
    columns: Floats, weight: Floats, risk: Floats, spread: Floats, slope: Floats, hessian: Floats
) -> None:
    """Fill in minus each term's expected total, and the Hessian's lower triangle."""
    for a in range(len(slope)):
        total = 0.0
        for q in range(len(risk)):
            expected = weight[q] * risk[q] * columns[a, q]
            spread[q] = expected * (1 - risk[q])
            total -= expected
        slope[a] = total
        for b in range(a + 1):
            total = 0.0
            for q in range(len(risk)):
                total += spread[q] * columns[b, q]
            hessian[a, b] = total


@kernel
def newton(
    design: Floats,
    weight: Floats,
    totals: Floats,
    signs: Floats,
    ridge: float,
    beta: Floats,
    bar: float,
) -> float:
    """Minimise the cross-entropy from `beta`, in place, and return it.

    `totals` is each column's weighted total of the target. The first column is the intercept and
    is not penalised. A coefficient with a non-zero entry in `signs` stops at 0 on that side.
    A fit that plainly cannot get below `bar` is given up.
    """
    terms = len(beta)
    by_row, by_term = np.empty((terms + 2, len(weight))), np.zeros((terms + 3, terms))
    columns, risk, spread = by_row[:terms], by_row[terms], by_row[terms + 1]
    hessian, trial, slope, step = by_term[:terms], by_term[-3], by_term[-2], by_term[-1]
    for a in range(terms):  # by term, so that the loops over patterns vectorise
        for q in range(len(weight)):
            columns[a, q] = design[q, a]
    loss = _evaluate(columns, weight, totals, ridge, beta, risk)
    for _ in range(60):
        derivatives(columns, weight, risk, spread, slope, hessian)
        for a in range(terms):
            slope[a] += totals[a] - (ridge * beta[a] if a else 0.0)
            hessian[a, a] += ridge if a else 1e-12
            if beta[a] == 0 and slope[a] * signs[a] < 0:  # held at its bound
                slope[a] = 0.0
                for b in range(terms):
                    hessian[a, b] = hessian[b, a] = 1.0 if a == b else 0.0
        cholesky(hessian)
        promised = 0.0
        for a in range(terms):
            rest = slope[a]
            for b in range(a):
                rest -= hessian[a, b] * step[b]
            step[a] = rest / hessian[a, a]
            promised += 0.5 * step[a] * step[a]
        if promised < 1e-9 * loss or loss - _MARGIN * promised > bar:
            break
        for a in range(terms - 1, -1, -1):
            for b in range(a + 1, terms):
                step[a] -= hessian[b, a] * step[b]
            step[a] /= hessian[a, a]
        length, reached = 1.0, np.inf
        while reached >= loss and length > 1e-9:
            for a in range(terms):
                trial[a] = beta[a] + length * step[a]
                if trial[a] * signs[a] < 0:
                    trial[a] = 0.0
            reached = _evaluate(columns, weight, totals, ridge, trial, risk)
            length /= 2
        if reached >= loss:
            break
        # Each step squares the error, so after one so small and so exact there is nothing to find.
        is_last = promised < 1e-5 * loss and abs(loss - reached - promised) < 0.01 * promised
        loss = reached
        for a in range(terms):
            beta[a] = trial[a]
        if is_last:
            break
    return loss


def fit_line(
    x: Floats, weight: Floats, target: float, x_target: float, ridge: float, sign: float = 1.0
) -> tuple[float, float, float]:
    """Intercept, slope and loss for one term `x`, given the totals of the target and x times it."""
    design, line = np.ones((len(x), 2)), np.zeros(2)
    design[:, 1] = x
    rate = target / weight.sum()
    line[0] = math.log(rate / (1 - rate))
    totals, signs = np.array([target, x_target], float), np.array([0.0, sign])
    loss = newton(design, weight, totals, signs, ridge, line, np.inf)
    return float(line[0]), float(line[1]), loss
