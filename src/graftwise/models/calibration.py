"""Setting a model's log-odds right: an intercept for the event rate, and a slope that shrinks."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from graftwise._types import Floats
from graftwise.modelfile.lines import Link, linked, unlinked

SLOPES = np.linspace(0.0, 4.0, 81)
NO_SIGNAL = 0.8  # the prior chance of a slope of 0; the rest is a gamma with a mean of 1
TEMPER = 0.5  # folds share training rows, so on noise their evidence varies more than it claims
FACTORS = np.linspace(0.0, 1.0, 101)


def cross_entropy(log_odds: Floats, y: Floats, weight: Floats) -> float:
    """Minus the weighted log-likelihood."""
    softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))  # logaddexp is slower
    return float(weight @ (softplus - y * log_odds))


def intercept_for(index: Floats, y: Floats, weight: Floats, link: Link = "logit") -> float:
    """What to add to an index, such as log-odds, for the mean risk to be the observed rate."""
    events = weight @ y
    base = linked(events / weight.sum(), link)
    low, high = base - index.max() - 1, base - index.min() + 1
    return float(brentq(lambda add: weight @ unlinked(index + add, link) - events, low, high))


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


def trusted_slope(held_out: Floats, y: Floats, weight: Floats) -> float:
    """The posterior mean of the calibration slope of out-of-fold log-odds.

    The likeliest slope would take every chance association at its word. This is near 0 on noise,
    but never quite 0, so that a weak equation still ranks patients.
    """
    likelihood = -slope_losses(held_out, SLOPES, y, weight)
    prior = SLOPES * np.exp(-2 * SLOPES)
    prior *= (1 - NO_SIGNAL) / prior.sum()
    prior[0] = NO_SIGNAL
    return float(softmax(TEMPER * likelihood + np.log(prior)) @ SLOPES)


def shrinkage_factor(held_out: Floats, y: Floats, weight: Floats) -> float:
    """What to multiply an overfitted equation's coefficients by, from its held-out log-odds.

    It is the posterior mean of their calibration slope, with even odds on no signal and on any
    factor up to 1. `trusted_slope` is more sceptical, and would flatten a weak but real model.
    """
    prior = np.append(len(FACTORS) - 1, np.ones(len(FACTORS) - 1))
    return float(softmax(np.log(prior) - slope_losses(held_out, FACTORS, y, weight)) @ FACTORS)
