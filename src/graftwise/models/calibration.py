"""Calibration in the large, for log-odds that were shrunk or found without an intercept."""

from scipy.optimize import brentq
from scipy.special import expit, logit

from graftwise._types import Floats


def intercept_for(log_odds: Floats, y: Floats, weight: Floats) -> float:
    """What to add to these log-odds for the mean risk to be the observed rate."""
    events = weight @ y
    base = logit(events / weight.sum())
    low, high = base - log_odds.max() - 1, base - log_odds.min() + 1
    return float(brentq(lambda add: weight @ expit(log_odds + add) - events, low, high))
