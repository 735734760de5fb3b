"""Whether a landmark card needs points for the moment at which it is scored.

Items are chosen for what they add to the AUC. The moment can add next to nothing to that, and yet
without it the risks are too low for everyone on day 1 and too high for everyone on day 21.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from graftwise.models.base import Training
from graftwise.models.point_score.fitting import CardOptions, first_guess

CLEAR = 2.0  # standard errors, with a patient's rows counted as one
WORTH_A_POINT = 0.2  # log-odds between early and late rows, which is about half of a usual point


def risk_drifts(data: Training, name: str, options: CardOptions) -> bool:
    """Whether risk clearly rises or falls with this column, given the others: a score test."""
    others = [variable.name != name for variable in data.variables]
    if all(others) or not any(others):
        return False
    variables = [variable for variable in data.variables if variable.name != name]
    rest = replace(data, variables=variables, values=data.values[:, others])
    risk = expit(first_guess(rest, options))
    information = data.weight * risk * (1 - risk)
    time = rankdata(data.values[:, others.index(False)])
    time -= np.average(time, weights=information)
    scores = np.bincount(data.patients, data.weight * (data.y - risk) * time)
    spread = np.sqrt(information @ time**2 * information.sum())
    score = abs(float(scores.sum()))
    return bool(score > CLEAR * np.sqrt(scores @ scores) and 2 * score > WORTH_A_POINT * spread)
