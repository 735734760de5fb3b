"""Setting a model's log-odds right: an intercept for the event rate, and a slope that shrinks."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from graftwise._types import Floats


def cross_entropy(log_odds: Floats, y: Floats, weight: Floats) -> float:
    """Minus the weighted log-likelihood."""
    return float(weight @ (np.logaddexp(0, log_odds) - y * log_odds))


def intercept_for(log_odds: Floats, y: Floats, weight: Floats) -> float:
    """What to add to these log-odds for the mean risk to be the observed rate."""
    events = weight @ y
    base = logit(events / weight.sum())
    low, high = base - log_odds.max() - 1, base - log_odds.min() + 1
    return float(brentq(lambda add: weight @ expit(log_odds + add) - events, low, high))


def recalibrated(log_odds: Floats, slope: float, y: Floats, weight: Floats) -> Floats:
    """These log-odds times `slope`, with the intercept that then gives the observed rate."""
    return slope * log_odds + intercept_for(slope * log_odds, y, weight)


def slope_losses(log_odds: Floats, slopes: Floats, y: Floats, weight: Floats) -> Floats:
    """The cross-entropy under each of these calibration slopes."""
    values, place = np.unique(log_odds, return_inverse=True)  # equal rows are worked out once
    mass = np.bincount(place, weight).astype(float)
    rate = np.bincount(place, weight * y) / mass
    return np.array(
        [cross_entropy(recalibrated(values, s, rate, mass), rate, mass) for s in slopes]
    )
