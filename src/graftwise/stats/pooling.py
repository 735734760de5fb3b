"""A random-effects summary of estimates from several centres."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError, check_known
from graftwise.stats._checks import numbers, refuse
from graftwise.stats.intervals import Estimate, student
from graftwise.stats.significance import Significance, from_chi_square


@dataclass(frozen=True)
class RandomEffects:
    """A random-effects summary of k centres.

    Attributes:
        method: The method, in words.
        mean: The mean over centres, with its interval on k - 1 degrees of freedom.
        se: The standard error of that mean.
        prediction: The interval for a new centre, on k - 2 degrees of freedom. It needs three
            centres.
        tau2: The variance between centres.
        i2: Its share, from 0 to 1, of a typical centre's whole variance.
        heterogeneity: Cochran's Q test.
        weights: Each centre's share of the mean.
    """

    method: str
    mean: Estimate
    se: float
    prediction: Estimate
    tau2: float
    i2: float
    heterogeneity: Significance
    weights: tuple[float, ...]


def random_effects(
    estimates: ArrayLike, variances: ArrayLike, method: Literal["reml", "paule-mandel"] = "reml"
) -> RandomEffects:
    """Pool an estimate over centres by a random-effects meta-analysis.

    The interval is Hartung and Knapp's, with a standard error that is never below the usual one.
    Centres that agree by chance would otherwise give an interval of almost no width.

    Args:
        estimates: Each centre's estimate, on a near-normal scale such as logit AUC or log O/E.
        variances: The variance of each.
        method: How the variance between centres is estimated.

    Examples:
        >>> round(random_effects([0.0, 1.0, 2.0], [0.25, 0.25, 0.25]).tau2, 3)
        0.75
    """
    methods = {"reml": ("REML", _reml), "paule-mandel": ("Paule-Mandel", _paule_mandel)}
    check_known("method", method, methods)
    values = numbers(estimates, "estimates")
    within = numbers(variances, "variances", k := len(values))
    if k < 2:
        raise InputError("There are fewer than two estimates.", "Give one for each centre.")
    refuse(within <= 0, within, "variances", "Leave out a centre whose variance is not above 0.")
    name, between = methods[method]
    tau2 = between(values, within)
    weight = 1 / (within + tau2)
    centre = float(np.average(values, weights=weight))
    variance = max(_q(values, within + tau2) / (k - 1), 1) / weight.sum()
    typical = (k - 1) / ((1 / within).sum() - (within**-2).sum() / (1 / within).sum())
    return RandomEffects(
        f"{name} with the Hartung-Knapp interval",
        mean=student(centre, variance, k - 1),
        se=math.sqrt(variance),
        prediction=student(centre, variance + tau2, k - 2 or math.nan),
        tau2=tau2,
        i2=float(tau2 / (tau2 + typical)),
        heterogeneity=from_chi_square("Cochran's Q test", _q(values, within), k - 1),
        weights=tuple((weight / weight.sum()).tolist()),
    )


def _q(values: Floats, variance: Floats) -> float:
    return float(((values - np.average(values, weights=1 / variance)) ** 2 / variance).sum())


def _paule_mandel(values: Floats, within: Floats) -> float:
    from scipy.optimize import brentq

    def excess(tau2: float) -> float:
        return _q(values, within + tau2) - (len(values) - 1)

    if excess(0) <= 0:
        return 0.0
    return brentq(excess, 0, 2 * values.var(ddof=1), xtol=1e-12 * within.min())


def _reml(values: Floats, within: Floats) -> float:
    from scipy.optimize import minimize_scalar

    def deviance(tau2: float) -> float:
        total = within + tau2
        return np.log(total).sum() + np.log((1 / total).sum()) + _q(values, total)

    # The likelihood can have two peaks, so a grid finds the higher before it is refined.
    top = 4 * (np.ptp(values) ** 2 + within.max())
    grid = np.append(0, np.geomspace(within.min() / 1000, top, 200))
    best = int(np.argmin([deviance(tau2) for tau2 in grid]))
    bounds = grid[np.clip([best - 1, best + 1], 0, len(grid) - 1)]
    found = minimize_scalar(deviance, bounds=bounds, options={"xatol": 1e-9 * bounds[1]})
    return float(found.x) if found.fun < deviance(0) - 1e-10 else 0.0
