"""The one resampling engine: fit any pipeline on each split, and predict the rows held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.splits import Split, stratified_folds
from graftwise.validation.prior import correct
from graftwise.validation.sample import Sample
from graftwise.validation.thresholds import YOUDEN, Policy
from graftwise.validation.workers import Workers, repeatable


class Fitted(NamedTuple):
    model: Any
    threshold: float
    qualified: bool  # whether the threshold meets the policy


class HeldOut(NamedTuple):
    """For each repeat and row: the risk while held out, and that fit's threshold."""

    risk: Floats
    threshold: Floats
    qualified: Bools  # for each split


@dataclass(frozen=True)
class Resampled:
    sample: Sample
    splits: Sequence[Split]
    weight: Floats  # repeats x rows; 0 for a row that was not held out
    held_out: dict[str, HeldOut]


def fit_rows(model: Any, sample: Sample, rows: Ints, policy: Policy, seed: int) -> Fitted:
    """A copy of `model` and its threshold, learned from `rows` and from nothing else."""
    frame, y, weight = sample.frame.iloc[rows], sample.y[rows], _as_sampled(sample, rows)
    patients = np.unique(sample.patients[rows], return_inverse=True)[1]
    with repeatable():
        fitted = _fit(model, frame, y, weight, patients, seed)
        risk = getattr(fitted, "training_risk_", None)
        if risk is None:  # it may have memorised its rows, so ask copies that did not see them
            risk = np.zeros(len(y))
            for train, test, _ in stratified_folds(y, patients, 3, np.random.default_rng(seed)):
                part = _fit(
                    model, frame.iloc[train], y[train], weight[train], patients[train], seed
                )
                risk[test] = part.predict_proba(frame.iloc[test])[:, 1]
    if sample.prevalence:
        fitted, risk = correct(fitted, risk, np.average(y, weights=weight), sample.prevalence)
        weight = sample.weights(rows)[rows]
    used = (weight > 0) & ~np.isnan(risk)
    return Fitted(fitted, *policy.choose(y[used], risk[used], weight[used]))


def _as_sampled(sample: Sample, rows: Ints) -> Floats:
    return replace(sample, prevalence=None).weights(rows)[rows]


def _fit(
    model: Any, frame: pd.DataFrame, y: Floats, weight: Floats, groups: Ints, seed: int
) -> Any:
    model = clone(model)
    model.set_params(**{name: seed for name in model.get_params() if name.endswith("random_state")})
    step, last = model.steps[-1] if isinstance(model, Pipeline) else ("", model)
    offered = {"sample_weight": weight, "groups": groups}
    taken = {name: value for name, value in offered.items() if has_fit_parameter(last, name)}
    if "sample_weight" not in taken and np.ptp(weight) > 0:
        raise InputError(f"{type(last).__name__} takes no sample_weight. Choose a model that does.")
    return model.fit(frame, y, **{f"{step}__{k}" if step else k: v for k, v in taken.items()})


def _hold_out(
    shared: tuple[Sample, Policy], task: tuple[Any, Split, int]
) -> tuple[Floats, float, bool]:
    (sample, policy), (model, split, seed) = shared, task
    fitted = fit_rows(model, sample, split.train, policy, seed)
    risk = fitted.model.predict_proba(sample.frame.iloc[split.test])[:, 1]
    return risk, fitted.threshold, fitted.qualified


def resample(
    models: Mapping[str, Any],
    sample: Sample,
    splits: Sequence[Split],
    *,
    policy: Policy = YOUDEN,
    seed: int = 0,
    workers: Workers | None = None,
    step: str = "Validating",
) -> Resampled:
    """Refit every model on every split. A model is any scikit-learn classifier or pipeline."""
    shape = (max(split.repeat for split in splits) + 1, len(sample.y))
    weight = np.zeros(shape)
    for split in splits:
        weight[split.repeat, split.test] = sample.weights(split.train)[split.test]
    held_out = {
        key: HeldOut(np.full(shape, np.nan), np.full(shape, np.nan), np.zeros(len(splits), bool))
        for key in models
    }
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    places = [(key, s) for s in range(len(splits)) for key in models]
    tasks = [(models[key], splits[s], seeds[s]) for key, s in places]
    outputs = (workers or Workers()).map(step, _hold_out, (sample, policy), tasks)
    for (key, s), (risk, threshold, qualified) in zip(places, outputs, strict=True):
        held_out[key].risk[splits[s].repeat, splits[s].test] = risk
        held_out[key].threshold[splits[s].repeat, splits[s].test] = threshold
        held_out[key].qualified[s] = qualified
    return Resampled(sample, splits, weight, held_out)
