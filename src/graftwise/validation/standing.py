"""Carrying what the folds show over to the model that is delivered.

Each fold builds its own model, with its own spread of risks, so a risk of 30% from one is not a
risk of 30% from the final model. What does carry over is where a patient stands among a fit's
risks. So a held-out patient in the top fifth of their fold's risks stands in for a new patient in
the top fifth of the final model's. No outcome plays any part in where a patient stands.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graftwise._types import Floats
from graftwise.stats.odds import log_odds

FLAT = 1e-12  # a spread of log-odds that is only rounding error


class Standing(NamedTuple):
    """Where some risks stand among all the risks of the fit that gave them."""

    above: Floats  # the share of patients with a higher risk
    tied: Floats  # and with the same risk
    deviations: Floats  # of the log-odds from their mean, in standard deviations

    def positive(self, share: float) -> Floats:
        """Whether each is in the highest `share`. A tie across that line is in it in part."""
        inside = np.clip((share - self.above) / np.maximum(self.tied, FLAT), 0, 1)
        return np.nan_to_num(inside.round(9))

    def rescaled(self, risk: Floats, weight: Floats) -> Floats:
        """Risks that stand alike among these others: their log-odds share a mean and spread."""
        mean, spread = moments(risk, weight)
        return expit(mean + spread * self.deviations)


def standing(risk: Floats, among: Floats, weight: Floats) -> Standing:
    """`among` has a risk, or NaN, for each row that has a `weight`."""
    known = ~np.isnan(among)
    order = np.argsort(among[known], kind="stable")
    ranked, running = among[known][order], np.append(0, np.cumsum(weight[known][order]))
    below, through = (
        running[np.searchsorted(ranked, risk, side)] / running[-1] for side in ("left", "right")
    )
    mean, spread = moments(among, weight)
    deviations = (log_odds(risk) - mean) / spread if spread else 0 * risk
    return Standing(1 - through, through - below, deviations)


def moments(risk: Floats, weight: Floats) -> tuple[float, float]:
    """The mean and standard deviation of the log-odds."""
    known = ~np.isnan(risk)
    odds, weight = log_odds(risk[known]), weight[known]
    mean = float(np.average(odds, weights=weight))
    spread = float(np.average((odds - mean) ** 2, weights=weight)) ** 0.5
    return mean, spread if spread > FLAT else 0.0
