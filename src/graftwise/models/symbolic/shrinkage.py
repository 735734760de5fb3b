"""How far an equation's log-odds can be trusted, judged on patients it did not see."""

import numpy as np
from scipy.special import softmax

from graftwise._types import Floats
from graftwise.models.calibration import slope_losses

SLOPES = np.linspace(0.0, 4.0, 81)
NO_SIGNAL = 0.8  # the prior chance of a slope of 0; the rest is a gamma with a mean of 1
TEMPER = 0.5  # folds share training rows, so on noise their evidence varies more than it claims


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
