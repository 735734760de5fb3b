"""Choosing a threshold, by Youden's index or a clinical rule, and the table that it gives."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, check_known
from graftwise.stats import influence
from graftwise.stats._checks import CheckedRows, numbers, probabilities, refuse, sample, single
from graftwise.stats.discrimination import roc_curve
from graftwise.stats.intervals import Estimate, clopper_pearson, log_wald, wald, wilson

_INTERVALS = {"wilson": wilson, "clopper-pearson": clopper_pearson}
_SLACK = 1e-12  # rounding in a weighted rate must not decide whether it qualifies


@dataclass(frozen=True)
class Youden:
    """The best observed `threshold`, the `midpoint` to the value below it, and Youden's `index`."""

    threshold: float
    midpoint: float
    index: float


@dataclass(frozen=True)
class Classification:
    """A two-by-two table and its measures. Weighted counts are scaled to sum to the rows used."""

    tp: float
    fp: float
    fn: float
    tn: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    lr_positive: Estimate
    lr_negative: Estimate
    accuracy: Estimate
    f1: Estimate


def youden_threshold(
    y: ArrayLike, risk: ArrayLike, sample_weight: ArrayLike | None = None
) -> Youden:
    """The lowest observed value that maximises sensitivity + specificity - 1.

    >>> youden_threshold([0, 0, 1, 1], [1, 2, 3, 4])
    Youden(threshold=3.0, midpoint=2.5, index=1.0)

    If no threshold beats chance, both `threshold` and `midpoint` are the lowest value.
    """
    curve = roc_curve(y, risk, sample_weight)
    values = curve.thresholds[:0:-1]
    index = (curve.true_positive_rate - curve.false_positive_rate)[:0:-1]
    best = int(np.argmax(index >= index.max() - _SLACK))
    midpoint = (values[best] + values[max(best - 1, 0)]) / 2
    return Youden(float(values[best]), float(midpoint), float(index[best]))


def at_threshold(
    y: ArrayLike,
    risk: ArrayLike,
    threshold: float,
    *,
    interval: Literal["wilson", "clopper-pearson"] = "wilson",
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Classification:
    """The table and its measures when `risk >= threshold` is called positive.

    >>> table = at_threshold([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], 0.4)
    >>> table.tp, table.fp, table.sensitivity.estimate
    (1, 1, 0.5)

    The intervals take the threshold as fixed: one chosen on these same rows flatters the result.
    """
    check_known("interval", interval, _INTERVALS)
    rows = sample(y, sample_weight, groups)
    cut = single(threshold, "threshold")
    positive, event = rows.score(risk) >= cut, rows.y == 1
    cells = [positive & event, positive & ~event, ~positive & event, ~positive & ~event]
    tp, fp, fn, tn = (
        int(cell.sum()) if sample_weight is None else float(rows.weight @ cell) for cell in cells
    )
    linear = influence.classification(rows.y, positive, rows.weight)

    def correct_among(among: Bools) -> Estimate:
        return _INTERVALS[interval](*_proportion(positive == event, among, rows))

    def likelihood_ratio(name: str, events: float, others: float) -> Estimate:
        value = _ratio(events / (tp + fn), others / (fp + tn))
        return log_wald(value, linear[name].variance(rows.groups))

    # F1 rises with tp / (tp + fp + fn), which is a proportion and so has an interval.
    overlap = correct_among(positive | event)
    return Classification(
        tp,
        fp,
        fn,
        tn,
        sensitivity=correct_among(event),
        specificity=correct_among(~event),
        ppv=correct_among(positive),
        npv=correct_among(~positive),
        lr_positive=likelihood_ratio("log_lr_positive", tp, fp),
        lr_negative=likelihood_ratio("log_lr_negative", fn, tn),
        accuracy=correct_among(np.ones_like(event)),
        f1=Estimate(*(2 * j / (1 + j) for j in (overlap.estimate, overlap.low, overlap.high))),
    )


def _proportion(hit: Bools, among: Bools, rows: CheckedRows) -> tuple[float, float]:
    """The share of hits, and how many independent rows would estimate it as precisely."""
    if not among.any():
        return math.nan, 0
    weight = rows.weight * among
    share = influence.mean(hit.astype(float), weight)
    p, variance = min(share.value, 1), share.variance(rows.groups)
    if variance > 1e-24:
        return p, min(p * (1 - p) / variance, int(among.sum()))
    # With no spread to go by, as at 0% or 100%, take a patient's rows to be copies of each other.
    totals = weight if rows.groups is None else np.bincount(rows.groups, weight)
    return p, float(totals.sum() ** 2 / (totals @ totals))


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
