"""The two-by-two table that a threshold gives, and its measures."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools
from graftwise.errors import InputError, check_known
from graftwise.stats import influence
from graftwise.stats._checks import CheckedRows, numbers, probability, refuse, sample, single
from graftwise.stats.intervals import Estimate, clopper_pearson, log_wald, wald, wilson

_INTERVALS = {"wilson": wilson, "clopper-pearson": clopper_pearson}


@dataclass(frozen=True)
class Classification:
    """A two-by-two table, and its measures with their intervals.

    Weighted counts are scaled to sum to the number of rows. A likelihood ratio of 0 or infinity has
    NaN limits.

    Attributes:
        tp: The true positives.
        fp: The false positives.
        fn: The false negatives.
        tn: The true negatives.
        sensitivity: The share of events that were called positive.
        specificity: The share of non-events that were called negative.
        ppv: The share of positives who had the event.
        npv: The share of negatives who did not.
        lr_positive: The likelihood ratio of a positive result, with an interval on the log scale.
        lr_negative: The same for a negative result.
        accuracy: The share of calls that were right.
        f1: The harmonic mean of sensitivity and PPV. Its interval comes from that of tp / (tp + fp
            + fn).
    """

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


def at_threshold(
    y: ArrayLike,
    risk: ArrayLike,
    threshold: float,
    *,
    interval: Literal["wilson", "clopper-pearson"] = "wilson",
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Classification:
    """Sensitivity, specificity, predictive values and likelihood ratios at one threshold.

    The intervals take the threshold as fixed, so one that was chosen on these same rows flatters
    the result. With weights or groups, a proportion's interval uses the number of independent rows
    that would have the same variance, and never more rows than there are.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        threshold: The lowest value that is called positive.
        interval: The kind of interval for proportions.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> table = at_threshold([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], 0.4)
        >>> table.tp, table.fp, table.sensitivity.estimate
        (1, 1, 0.5)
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
    """The measures of a two-by-two table, as plain numbers.

    It has the `sensitivity`, `specificity`, `ppv`, `npv`, `accuracy`, `lr_positive` and
    `lr_negative` of a `Classification`, and three more. With a rare event, the class-weighted
    measures mostly describe the non-events. The chance that a positive has the event is `ppv`.

    Attributes:
        true_skill: Sensitivity + specificity - 1.
        class_weighted_precision: The mean of PPV and NPV, weighted by the size of each class.
        class_weighted_f1: The mean of the two classes' F1, weighted in the same way.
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
    """The measures of a two-by-two table from its four counts, which may be weighted.

    Args:
        tp: The true positives.
        fp: The false positives.
        fn: The false negatives.
        tn: The true negatives.

    Examples:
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


def true_skill(
    y: ArrayLike,
    risk: ArrayLike,
    threshold: float,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """Sensitivity + specificity - 1 at a fixed threshold, with its normal interval.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        threshold: The lowest value that is called positive.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.
    """
    rows = sample(y, sample_weight, groups)
    positive = (rows.score(risk) >= single(threshold, "threshold")).astype(float)
    hits, false_alarms = (influence.mean(positive, rows.weight * c) for c in (rows.y, 1 - rows.y))
    gap = hits - false_alarms
    return wald(gap.value, gap.variance(rows.groups), -1, 1)


def post_test_probability(pre_test: float, likelihood_ratio: float) -> float:
    """The probability of the event after a test, by Bayes' rule, as in Fagan's nomogram.

    Args:
        pre_test: The probability before the test.
        likelihood_ratio: The likelihood ratio of the test's result.

    Examples:
        >>> post_test_probability(0.2, 4)
        0.5
    """
    before = probability(pre_test, "pre_test")
    if likelihood_ratio == math.inf:
        return 1.0 if before else math.nan
    ratio = numbers([likelihood_ratio], "likelihood_ratio", allow_nan=True)
    refuse(ratio < 0, ratio, "likelihood_ratio", "Give a ratio of 0 or more, not its logarithm.")
    events = before * float(ratio[0])
    return _ratio(events, events + (1 - before))


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else top * math.inf
