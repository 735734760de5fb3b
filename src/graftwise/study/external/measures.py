"""A fixed model's figures. Nothing was fitted, so no interval is widened."""

import numpy as np

from graftwise._types import Floats
from graftwise.stats import influence, observed_expected_at_horizon
from graftwise.stats.performance import NOTHING, AtThreshold, Performance, StoredEstimate
from graftwise.validation.engine import Resampled
from graftwise.validation.pooling import Pooled
from graftwise.validation.sample import Sample


def observed(sample: Sample) -> StoredEstimate:
    if sample.prevalence:
        return StoredEstimate(estimate=sample.prevalence, low=None, high=None)
    found = Pooled([influence.mean(sample.y, sample.weights())], sample.patients, 1.0)
    return StoredEstimate.of(found.proportion(len(sample.y)))


def predicted(sample: Sample, risk: Floats) -> float:
    """The mean risk of every row, censored or not."""
    return float(np.average(risk, weights=sample.target.sampling_weights()))


def observed_expected(resampled: Resampled, key: str) -> StoredEstimate:
    sample, risks = resampled.sample, resampled.held_out[key].risk
    if not sample.follow_up:
        ratios = [influence.log(influence.ratio(sample.y, r, sample.weights())) for r in risks]
        return StoredEstimate.of(Pooled(ratios, sample.patients, 1.0).ratio())
    time, status, horizon = sample.follow_up
    own = observed_expected_at_horizon(
        time, status, risks.mean(axis=0), horizon, groups=sample.patients
    )
    return StoredEstimate.of(own)


def without_threshold(own: Performance) -> Performance:
    unknown = dict.fromkeys(AtThreshold.model_fields, NOTHING) | {"threshold": None, "qualified": 0}
    return own.model_copy(update={"at_threshold": AtThreshold(**unknown)})


def without_risks(own: Performance) -> Performance:
    """For a table that only ranks: all but the AUC and the ROC curve would be invented."""
    scalars = ("brier", "log_loss", "in_the_large", "slope", "ici", "observed_expected")
    curves = {
        name: type(curve)(**{field: [] for field, _ in curve})
        for name in ("calibration", "decision", "risk_by_outcome")
        for curve in [getattr(own, name)]
    }
    return own.model_copy(update=dict.fromkeys(scalars, NOTHING) | curves)
