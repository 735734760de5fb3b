"""From held-out risks to each model's performance."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.stats import influence
from graftwise.validation import curves
from graftwise.validation.engine import HeldOut, Resampled
from graftwise.validation.performance import (
    AtThreshold,
    Difference,
    Interval,
    Performance,
    RiskByOutcome,
)
from graftwise.validation.pooling import Scored
from graftwise.validation.sample import FollowUp
from graftwise.validation.workers import Workers


def summarise(
    resampled: Resampled,
    labels: Mapping[str, str],
    delivered: str,
    seed: int,
    workers: Workers | None = None,
) -> dict[str, Performance]:
    """Every model's figures, and its paired differences from the delivered one."""
    risks = replace(resampled, sample=replace(resampled.sample, frame=pd.DataFrame()))
    tasks = [(key, labels[key]) for key in resampled.held_out]
    found = (workers or Workers()).map("Measuring", _performance, (risks, delivered, seed), tasks)
    return dict(zip(resampled.held_out, found, strict=True))


def _performance(shared: tuple[Resampled, str, int], task: tuple[str, str]) -> Performance:
    (resampled, delivered, seed), (key, label) = shared, task
    own, first = held_out_risks(resampled, key), held_out_risks(resampled, delivered)
    disclosure = resampled.sample.disclosure
    scorable = np.isfinite(resampled.held_out[key].risk).sum(axis=0) > 0
    calibration, ici = curves.calibration(own, seed, disclosure)
    thresholds, ranked = curves.decision_thresholds(first), own
    if curves.is_given(own):
        thresholds = curves.between_bands(thresholds, own, disclosure)
        ranked = curves.in_runs(own, disclosure)
    by_outcome = curves.risk_by_outcome(own, disclosure)
    if not disclosure.divisible(~scorable):  # the counts would tell of those it could not score
        calibration = calibration.model_copy(update={"groups": []})
        by_outcome = RiskByOutcome(edges=[], events=[], non_events=[])
    return Performance(
        label=label,
        rows=disclosure.count(scorable),
        auc=auc(own),
        brier=Interval.of(own.measure(influence.brier).estimate(0, 1)),
        log_loss=Interval.of(own.measure(influence.log_loss).estimate(0)),
        in_the_large=Interval.of(own.measure(influence.in_the_large).estimate()),
        slope=Interval.of(own.measure(influence.slope).estimate()),
        ici=ici,
        at_threshold=_at_threshold(own, resampled.held_out[key]),
        difference=None if key == delivered else _difference(first, own),
        roc=curves.roc(ranked),
        calibration=calibration,
        decision=curves.decision(own, thresholds, _followed(resampled, key)),
        risk_by_outcome=by_outcome,
    )


def exact_decision(resampled: Resampled, key: str) -> pd.DataFrame:
    """The decision curve at every threshold, for `private/`."""
    own = held_out_risks(resampled, key)
    curve = curves.decision(own, curves.decision_thresholds(own), _followed(resampled, key))
    return pd.DataFrame(dict(curve))


def held_out_risks(resampled: Resampled, key: str) -> Scored:
    risk, sample = resampled.held_out[key].risk, resampled.sample
    weight = np.where(np.isnan(risk), 0.0, resampled.weight)
    return Scored(sample.y, np.nan_to_num(risk, nan=0.5), weight, sample.patients, resampled.splits)


def _followed(resampled: Resampled, key: str) -> list[tuple[FollowUp, Floats]]:
    """Under censoring, each repeat's held-out rows and their risks."""
    follow_up = resampled.sample.follow_up
    if not follow_up or resampled.sample.prevalence:
        return []
    held = [(np.flatnonzero(~np.isnan(risk)), risk) for risk in resampled.held_out[key].risk]
    return [(follow_up.subset(rows), risk[rows]) for rows, risk in held]


def auc(scored: Scored) -> Interval:
    smaller_class = min(scored.count(scored.y), scored.count(1 - scored.y))
    return Interval.of(scored.auc().proportion(smaller_class))


def _difference(first: Scored, second: Scored) -> Difference:
    both = np.minimum(first.weight, second.weight)
    a, b = replace(first, weight=both), replace(second, weight=both)
    brier, log_loss = (a.measure(m) - b.measure(m) for m in (influence.brier, influence.log_loss))
    return Difference(
        auc=Interval.of((a.auc() - b.auc()).estimate(-1, 1)),
        brier=Interval.of(brier.estimate(-1, 1)),
        log_loss=Interval.of(log_loss.estimate()),
    )


def _at_threshold(scored: Scored, held: HeldOut) -> AtThreshold:
    y, positive = scored.y, scored.risk >= held.threshold
    tables = [
        influence.classification(y, *own) for own in zip(positive, scored.weight, strict=True)
    ]
    pooled = {name: scored.pool([table[name] for table in tables]) for name in tables[0]}
    among: dict[str, np.ndarray] = {
        "sensitivity": y,
        "specificity": 1 - y,
        "ppv": positive,
        "npv": ~positive,
        "accuracy": np.ones(len(y)),
        "f1": y,
    }
    return AtThreshold(
        threshold=float(np.nanmedian(held.threshold)),
        qualified=float(held.qualified.mean()),
        lr_positive=Interval.of(pooled["log_lr_positive"].ratio()),
        lr_negative=Interval.of(pooled["log_lr_negative"].ratio()),
        **{k: Interval.of(pooled[k].proportion(scored.count(rows))) for k, rows in among.items()},
    )
