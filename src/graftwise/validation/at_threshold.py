"""What a model does at a threshold: its sensitivity, specificity and predictive values.

The figures are for the final model at its own threshold. The share of patients whom it calls
positive is known, and needs no validation. So each fold calls that same share positive, and its
held-out patients show how many of those calls are right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from graftwise._types import Bools, Floats
from graftwise.stats import Estimate, influence, wilson
from graftwise.stats.intervals import UNDEFINED, log_wald
from graftwise.stats.performance import AtThreshold, StoredEstimate
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import NO_VARIANCE, HeldOutRisks

# Picking the best threshold is learning too, even for a fixed score. In simulation it adds as much
# variance as a model does that widens its AUC by this factor.
PICKING = 1.4


class Rates(NamedTuple):
    """The shares called positive, among patients with the event and without it."""

    events: float
    others: float


def at_threshold(resampled: Resampled, key: str, scored: HeldOutRisks) -> AtThreshold:
    """At the final model's threshold, among the rows that `scored` weights.

    Without a final model, the figures are those of the held-out risks at the folds' median one.
    """
    held, final = resampled.held_out[key], resampled.final.get(key)
    threshold = final.threshold if final else float(np.nanmedian(held.threshold))
    calls = (final.risk if final else scored.risk) >= threshold
    rates = _validated(resampled, key, scored, calls)
    factor, best = scored.factor, final and resampled.policy.picks_best(final.qualified)
    if best and len(np.unique(calls[scored.weight.any(axis=0)])) > 1:
        rates = _without_luck(rates, _rates(scored, scored.risk >= held.threshold), scored)
        factor = max(factor, PICKING)
    return _table(scored, rates, calls, factor).model_copy(
        update={"threshold": threshold, "qualified": float(held.qualified.mean())}
    )


def at_totals(
    resampled: Resampled,
    key: str,
    scored: HeldOutRisks,
    totals: Floats,
    firsts: Sequence[int],
    own: int,
) -> list[AtThreshold]:
    """Had a card called positive from each of `firsts` upwards, as it does from `own`.

    `totals` has each row's total on the card.
    """

    def table(first: int, usual: AtThreshold | None) -> AtThreshold:
        rates = _validated(resampled, key, scored, totals >= first)
        if usual:  # its own threshold has lost its luck, and the rest keep in step
            limit = usual.sensitivity.estimate or 0.0, 1 - (usual.specificity.estimate or 0.0)
            rates = Rates(*(np.maximum if first < own else np.minimum)(rates, limit))
        return _table(scored, rates, totals >= first, scored.factor)

    usual = at_threshold(resampled, key, scored) if key in resampled.final else None
    return [usual if usual and first == own else table(first, usual) for first in firsts]


def _rates(scored: HeldOutRisks, positive: Floats | Bools) -> Rates:
    sides = (scored.weight * side for side in (scored.y, 1 - scored.y))
    return Rates(*(float((w * positive).sum() / w.sum()) if w.any() else math.nan for w in sides))


def _validated(resampled: Resampled, key: str, scored: HeldOutRisks, calls: Bools) -> Rates:
    """What the final model's `calls` would do in new patients. A given model's need no help."""
    standing = resampled.held_out[key].standing
    if key not in resampled.final or standing is None:
        return _rates(scored, calls)
    share = float(np.average(calls, weights=scored.weight.sum(axis=0)))
    is_part = (np.isfinite(resampled.held_out[key].risk) * resampled.weight > scored.weight).any()
    if is_part and 0 < share < 1:  # standings are among everyone, so find the line for this part
        share = brentq(
            lambda line: np.average(standing.positive(line), weights=scored.weight) - share, -1, 2
        )
    return _rates(scored, standing.positive(share))


def _without_luck(rates: Rates, chosen: Rates, scored: HeldOutRisks) -> Rates:
    """A share that was picked for doing best in these patients flatters the folds as well.

    The folds' own thresholds, `chosen` without the held-out patients, show by how much. The more
    that fits differ, the less of one fit's luck the others share. The share called stays as it is.
    """
    luck = ((rates.events - rates.others) - (chosen.events - chosen.others)) / scored.factor**2
    rate = _event_rate(scored)
    return Rates(*np.clip([rates.events - (1 - rate) * luck, rates.others + rate * luck], 0, 1))


def _event_rate(scored: HeldOutRisks) -> float:
    return float(np.average(scored.y, weights=scored.weight.mean(axis=0)))


def _table(scored: HeldOutRisks, rates: Rates, calls: Bools, factor: float) -> AtThreshold:
    """`calls` are the model's own. They say how many patients each figure rests on.

    `factor` is what learning multiplies the AUC's variance by. Sensitivity and specificity get
    half of that widening, since much of their error lies in the share called, which is not
    learned. In simulation the predictive values need none.
    """
    y, rate = scored.y, _event_rate(scored)
    cells = np.array([rate * rates.events, rate * (1 - rates.events)])
    cells = np.append(cells, [(1 - rate) * rates.others, (1 - rate) * (1 - rates.others)])
    values = influence.classification(np.array([1, 1, 0, 0]), np.arange(4) % 2 == 0, cells)
    calls = np.broadcast_to(calls, scored.weight.shape)
    own = [influence.classification(y, *line) for line in zip(calls, scored.weight, strict=True)]

    def size(name: str, rows: np.ndarray) -> float:
        """The effective number of patients behind a proportion of `rows`."""
        seen = np.mean([table[name].value for table in own])
        variance = np.mean([table[name].variance(scored.patients) for table in own])
        return float(seen * (1 - seen) / variance) if variance > NO_VARIANCE else scored.count(rows)

    widened = {"sensitivity": y, "specificity": 1 - y, "accuracy": np.ones(len(y)), "f1": y}
    sizes = {name: size(name, rows) / ((1 + factor) / 2) for name, rows in widened.items()}
    sizes |= {"ppv": size("ppv", calls), "npv": size("npv", ~calls)}

    def ratio(events: float, others: float) -> Estimate:
        if not (events > 0 and others > 0):
            return UNDEFINED
        parts = ((events, sizes["sensitivity"]), (others, sizes["specificity"]))
        return log_wald(events / others, sum((1 - p) / (p * n) for p, n in parts))

    return AtThreshold(
        threshold=None,
        qualified=1.0,
        lr_positive=ratio(*rates),
        lr_negative=ratio(1 - rates.events, 1 - rates.others),
        **{
            name: StoredEstimate.of(wilson(min(values[name].value, 1.0), n))
            for name, n in sizes.items()
        },
    )
