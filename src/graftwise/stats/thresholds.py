"""Choosing a threshold, and the two-by-two table that it gives."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools
from graftwise.errors import InputError, suggestion
from graftwise.stats import influence
from graftwise.stats._checks import CheckedRows, sample, single
from graftwise.stats.discrimination import roc_curve
from graftwise.stats.intervals import Estimate, clopper_pearson, log_wald, wilson

_INTERVALS = {"wilson": wilson, "clopper-pearson": clopper_pearson}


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
    best = int(np.argmax(index >= index.max() - 1e-12))  # rounding must not break a tie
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
    if interval not in _INTERVALS:
        raise InputError(f'There is no interval "{interval}".', suggestion(interval, _INTERVALS))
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
        top, bottom = events / (tp + fn), others / (fp + tn)
        value = top / bottom if bottom else math.inf if top else math.nan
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
