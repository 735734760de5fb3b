"""The true skill statistic, a table of thresholds, and the choice of one by a clinical rule."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.stats import influence
from graftwise.stats._checks import numbers, probabilities, refuse, sample, single
from graftwise.stats.intervals import Estimate, wald

_SLACK = 1e-12  # rounding in a weighted rate must not decide whether it qualifies


@dataclass(frozen=True)
class Skill:
    """The measures of a two-by-two table.

    `class_weighted_precision` averages PPV and NPV by the size of each class, and
    `class_weighted_f1` the two classes' F1. With a rare event both mostly describe the non-events:
    the chance that a positive has the event is `ppv`.
    """

    sensitivity: float
    specificity: float
    true_skill: float
    ppv: float
    npv: float
    accuracy: float
    lr_positive: float
    lr_negative: float
    class_weighted_precision: float
    class_weighted_f1: float


def skill(tp: float, fp: float, fn: float, tn: float) -> Skill:
    """The measures from four counts, which may be weighted.

    >>> table = skill(tp=8, fp=32, fn=2, tn=58)
    >>> table.ppv, round(table.class_weighted_precision, 2)
    (0.2, 0.89)
    """
    cells = numbers([tp, fp, fn, tn], "the table")
    refuse(cells < 0, cells, "the table", "Give counts of 0 or more.")
    tp, fp, fn, tn = cells.tolist()
    events, others, total = tp + fn, fp + tn, tp + fp + fn + tn
    if not (events and others):
        raise InputError(
            f"The table has {events:g} events and {others:g} non-events.", "Give both."
        )
    sensitivity, specificity = tp / events, tn / others
    ppv, npv = _ratio(tp, tp + fp), _ratio(tn, tn + fn)
    # A class that is never predicted adds nothing, as in scikit-learn.
    precision = (events * ppv if tp else 0) + (others * npv if tn else 0)
    f1 = events * 2 * tp / (2 * tp + fp + fn) + others * 2 * tn / (2 * tn + fp + fn)
    return Skill(
        sensitivity,
        specificity,
        true_skill=sensitivity + specificity - 1,
        ppv=ppv,
        npv=npv,
        accuracy=(tp + tn) / total,
        lr_positive=_ratio(sensitivity, fp / others),
        lr_negative=_ratio(fn / events, specificity),
        class_weighted_precision=precision / total,
        class_weighted_f1=f1 / total,
    )


def threshold_table(
    y: ArrayLike, risk: ArrayLike, thresholds: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Skill, ...]:
    """The measures at each of `thresholds`, in the order given."""
    _, cells = _cells(y, risk, thresholds, sample_weight)
    return tuple(skill(*column) for column in cells.T)


def true_skill(
    y: ArrayLike,
    risk: ArrayLike,
    threshold: float,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """Sensitivity + specificity - 1 at a fixed threshold, with its normal interval."""
    rows = sample(y, sample_weight, groups)
    positive = (rows.score(risk) >= single(threshold, "threshold")).astype(float)
    hits, false_alarms = (influence.mean(positive, rows.weight * c) for c in (rows.y, 1 - rows.y))
    gap = hits - false_alarms
    return wald(gap.value, gap.variance(rows.groups), -1, 1)


def skill_threshold(
    y: ArrayLike,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    floor: float = 0.6,
    candidates: ArrayLike | None = None,
) -> float | None:
    """The threshold of best true skill with sensitivity >= specificity >= `floor`, or None.

    >>> skill_threshold([0, 0, 1, 1], [1, 2, 3, 4]), skill_threshold([0, 1, 0, 1], [1, 2, 3, 4])
    (3.0, None)

    `candidates` are the observed values unless given. The lowest wins a tie.
    """
    least = _rate(floor, "floor")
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
    """The highest threshold with at least this `sensitivity`, or None if no candidate has it.

    `candidates` are the observed values unless given. The lowest of those calls everyone positive,
    and so always qualifies.
    """
    least = _rate(sensitivity, "sensitivity")
    cuts, (tp, _, fn, _) = _cells(y, risk, candidates, sample_weight)
    allowed = tp / (tp + fn) >= least - _SLACK
    return float(cuts[allowed].max()) if allowed.any() else None


def post_test_probability(pre_test: float, likelihood_ratio: float) -> float:
    """Bayes' rule, as drawn in Fagan's nomogram. An undefined ratio gives NaN.

    >>> post_test_probability(0.2, 4)
    0.5
    """
    before = _rate(pre_test, "pre_test")
    if likelihood_ratio == math.inf:
        return 1.0 if before else math.nan
    ratio = numbers([likelihood_ratio], "likelihood_ratio", allow_nan=True)
    refuse(ratio < 0, ratio, "likelihood_ratio", "Give a ratio of 0 or more, not its logarithm.")
    events = before * float(ratio[0])
    return _ratio(events, events + (1 - before))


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


def _rate(value: float, name: str) -> float:
    return single(probabilities(value, name), name)


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else top * math.inf
