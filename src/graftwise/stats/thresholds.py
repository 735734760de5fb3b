"""Choosing a threshold, by Youden's index or by a clinical rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.stats._checks import numbers, probability, sample
from graftwise.stats.discrimination import roc_curve
from graftwise.stats.two_by_two import Skill, skill

_SLACK = 1e-12  # rounding in a weighted rate must not decide whether it qualifies


@dataclass(frozen=True)
class Youden:
    """The threshold with the best Youden's index.

    Attributes:
        threshold: The lowest observed value that reaches it.
        midpoint: The point halfway to the observed value below, which R's pROC reports.
        index: Sensitivity + specificity - 1 at that threshold.
    """

    threshold: float
    midpoint: float
    index: float


def youden_threshold(
    y: ArrayLike, risk: ArrayLike, sample_weight: ArrayLike | None = None
) -> Youden:
    """The lowest observed value that maximises sensitivity + specificity - 1.

    If no threshold beats chance, it is the lowest value of all.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        sample_weight: Sampling or censoring weights, one for each row.

    Examples:
        >>> youden_threshold([0, 0, 1, 1], [1, 2, 3, 4])
        Youden(threshold=3.0, midpoint=2.5, index=1.0)
    """
    curve = roc_curve(y, risk, sample_weight)
    values = curve.thresholds[:0:-1]
    index = (curve.true_positive_rate - curve.false_positive_rate)[:0:-1]
    best = int(np.argmax(index >= index.max() - _SLACK))
    midpoint = (values[best] + values[max(best - 1, 0)]) / 2
    return Youden(float(values[best]), float(midpoint), float(index[best]))


def threshold_table(
    y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Skill, ...]:
    """The measures of the two-by-two table at each of several thresholds.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        thresholds: The lowest values that are called positive, in the order wanted.
        sample_weight: Sampling or censoring weights, one for each row.
    """
    _, cells = _cells(y, risk, thresholds, sample_weight)
    return tuple(skill(*column) for column in cells.T)


def skill_threshold(
    y: ArrayLike,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    floor: float = 0.6,
    candidates: ArrayLike | None = None,
) -> float | None:
    """The threshold of best true skill among those with sensitivity ≥ specificity ≥ `floor`.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        sample_weight: Sampling or censoring weights, one for each row.
        floor: The least specificity.
        candidates: The thresholds to choose from. By default they are the observed values.

    Returns:
        That threshold, or the lowest of several that tie. It is None if none qualifies.

    Examples:
        >>> skill_threshold([0, 0, 1, 1], [1, 2, 3, 4]), skill_threshold([0, 1, 0, 1], [1, 2, 3, 4])
        (3.0, None)
    """
    least = probability(floor, "floor")
    cuts, (tp, fp, fn, tn) = _cells(y, risk, candidates, sample_weight)
    sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    allowed = (sensitivity >= specificity - _SLACK) & (specificity >= least - _SLACK)
    if not allowed.any():
        return None
    total = (sensitivity + specificity)[allowed]
    return float(cuts[allowed][total >= total.max() - _SLACK].min())


def sensitivity_threshold(
    y: ArrayLike,
    risk: ArrayLike,
    sensitivity: float,
    sample_weight: ArrayLike | None = None,
    *,
    candidates: ArrayLike | None = None,
) -> float | None:
    """The highest threshold that has at least a given sensitivity.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        sensitivity: The least sensitivity, from 0 to 1.
        sample_weight: Sampling or censoring weights, one for each row.
        candidates: The thresholds to choose from. By default they are the observed values.

    Returns:
        That threshold. It is None only if `candidates` are given and none of them qualifies.
    """
    least = probability(sensitivity, "sensitivity")
    cuts, (tp, _, fn, _) = _cells(y, risk, candidates, sample_weight)
    allowed = tp / (tp + fn) >= least - _SLACK
    return float(cuts[allowed].max()) if allowed.any() else None


def _cells(
    y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike | None, sample_weight: ArrayLike | None
) -> tuple[Floats, Floats]:
    """The thresholds, and rows of tp, fp, fn and tn at them."""
    rows = sample(y, sample_weight)
    values, level = np.unique(rows.score(risk), return_inverse=True)
    cuts = values if thresholds is None else numbers(thresholds, "thresholds")
    mass = [np.append(0, np.bincount(level, rows.weight * c)) for c in (rows.y, 1 - rows.y)]
    running = np.cumsum(mass, axis=1)
    below = running[:, np.searchsorted(values, cuts)]
    return cuts, np.vstack([running[:, -1:] - below, below])
