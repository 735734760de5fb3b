"""Compiled logistic regression on a few terms, from weights and target totals alone."""

import math

import numpy as np
from numba import njit

from graftwise._types import Floats


@njit(cache=True)
def sigmoid(eta: float) -> float:
    return 1.0 / (1.0 + math.exp(-max(eta, -700.0)))


@njit(cache=True)
def cholesky(matrix: Floats) -> None:
    """Overwrite the lower triangle with its Cholesky factor."""
    for a in range(len(matrix)):
        for b in range(a + 1):
            rest = matrix[a, b]
            for c in range(b):
                rest -= matrix[a, c] * matrix[b, c]
            matrix[a, b] = math.sqrt(max(rest, 1e-12)) if a == b else rest / matrix[b, b]


@njit(cache=True, fastmath=True)
def _evaluate(
    design: Floats, weight: Floats, totals: Floats, ridge: float, beta: Floats, risk: Floats
) -> float:
    """The penalised cross-entropy; each pattern's risk is left in `risk`."""
    loss = 0.0
    for a in range(len(beta)):
        loss += (0.5 * ridge * beta[a] if a else 0.0) * beta[a] - totals[a] * beta[a]
    for q in range(len(weight)):
        eta = 0.0
        for a in range(len(beta)):
            eta += design[q, a] * beta[a]
        small = math.exp(-abs(eta))
        risk[q] = (1.0 if eta > 0 else small) / (1.0 + small)
        loss += weight[q] * (max(eta, 0.0) + math.log(1.0 + small))
    return loss


@njit(cache=True)
def newton(
    design: Floats, weight: Floats, totals: Floats, signs: Floats, ridge: float, beta: Floats
) -> float:
    """Minimise the cross-entropy from `beta`, in place, and return it.

    `totals` is each column's weighted total of the target. The first column is the intercept and
    is not penalised. A coefficient with a non-zero entry in `signs` stops at 0 on that side.
    """
    terms = len(beta)
    risk, trial = np.zeros(len(weight)), np.zeros(terms)
    loss = _evaluate(design, weight, totals, ridge, beta, risk)
    for _ in range(60):
        hessian, slope, step = np.zeros((terms, terms)), np.zeros(terms), np.zeros(terms)
        for q in range(len(weight)):
            expected = weight[q] * risk[q]
            for a in range(terms):
                if design[q, a]:
                    slope[a] -= expected * design[q, a]
                    spread = expected * (1 - risk[q]) * design[q, a]
                    for b in range(a + 1):
                        hessian[a, b] += spread * design[q, b]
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
        if promised < 1e-9 * loss:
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
            reached = _evaluate(design, weight, totals, ridge, trial, risk)
            length /= 2
        if reached >= loss:
            break
        loss = reached
        for a in range(terms):
            beta[a] = trial[a]
    return loss


def fit_line(
    x: Floats, weight: Floats, target: float, x_target: float, ridge: float, sign: float = 1.0
) -> tuple[float, float, float]:
    """Intercept, slope and loss for one term `x`, given the totals of the target and x times it."""
    design, line = np.ones((len(x), 2)), np.zeros(2)
    design[:, 1] = x
    rate = target / weight.sum()
    line[0] = math.log(rate / (1 - rate))
    loss = newton(design, weight, np.array([target, x_target]), np.array([0.0, sign]), ridge, line)
    return float(line[0]), float(line[1]), loss
