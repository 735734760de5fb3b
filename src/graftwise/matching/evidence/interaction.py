"""Whether the interaction that a model sees between donors and recipients is borne out.

A model's log-odds for a pair are the sum of the donor's part, the recipient's part, and a
remainder: the interaction. Forests and networks have a remainder even where the truth has none. So
each held-out pair's remainder is set against what an additive model failed to predict of its
outcome. The slope is 1 if the interactions are as large as the model says, and 0 if they are noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graftwise._types import Floats, Ints
from graftwise.matching.evidence.additive import Additive
from graftwise.stats import Estimate
from graftwise.stats.intervals import UNDEFINED, wald

# Each patient tests the folds that learned from another, who in turn tests those that learned from
# them. Where there is nothing to learn the two terms are alike, which doubles the variance.
SHARED_TRAINING = 2.0
NEGLIGIBLE = 1e-4  # in log-odds: what rounding leaves of an additive model's remainder


class LogOdds(NamedTuple):
    """One output's log-odds for some pairs."""

    own: Floats
    donor: Floats  # the mean with this donor and other recipients
    recipient: Floats  # the mean with this recipient and other donors


class ScoreTerms(NamedTuple):
    """The terms of a score test, for each held-out row of one fold."""

    rows: Ints
    score: Floats
    information: Floats
    spread: Floats  # the score's standard deviation if there is no interaction, with its sign


def score_terms(
    rival: Additive, parts: LogOdds, rows: Ints, values: Floats, y: Floats, weight: Floats
) -> ScoreTerms:
    """`rival`, like the model behind `parts`, has not seen these rows."""
    risk = expit(rival.log_odds(values))
    precision = weight * risk * (1 - risk)
    signal, sides = parts.own - parts.donor - parts.recipient, np.column_stack(parts[1:])
    if np.ptp(signal) < NEGLIGIBLE:
        return ScoreTerms(rows, *np.zeros((3, len(rows))))
    left = rival.remainder(signal - signal.mean(), values, sides, precision)
    spread = weight * left * np.sqrt(risk * (1 - risk))
    return ScoreTerms(rows, weight * left * (y - risk), precision * left**2, spread)


def slope(folds: Sequence[ScoreTerms], patients: Ints) -> Estimate:
    """The slope over all folds and repeats. A patient's rows count as one."""
    rows, score, information, spread = map(np.concatenate, zip(*folds, strict=True))
    if not (total := information.sum()) > 0:
        return UNDEFINED
    variance = np.square(np.bincount(patients[rows], spread)).sum() / total**2
    return wald(score.sum() / total, SHARED_TRAINING * variance)
