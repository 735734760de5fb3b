"""The one resampling engine: fit any pipeline on each split, and predict the rows held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.splits import Split, stratified_folds
from graftwise.validation.prior import correct
from graftwise.validation.sample import Sample
from graftwise.validation.standing import Standing, standing
from graftwise.validation.workers import Workers, repeatable


class Fitted(NamedTuple):
    model: Any
    threshold: float
    qualified: bool  # whether the threshold meets the policy
    risk: Floats  # of its training rows; out-of-fold for a model that memorises them


class HeldOut(NamedTuple):
    """For each repeat and row: the risk while held out, and that fit's threshold.

    `refit` is the row's risk from another fold's fit, which shows how far fits differ. `standing`
    is where the held-out risk stood among all of its own fit's risks. A given model has neither.
    """

    risk: Floats
    threshold: Floats
    qualified: Bools  # for each split
    refit: Floats | None = None
    standing: Standing | None = None


@dataclass(frozen=True)
class Resampled:
    """`final` has the models that were also fitted to everyone. The figures are then theirs."""

    sample: Sample
    splits: Sequence[Split]
    weight: Floats  # repeats x rows; 0 for a row that was not held out
    held_out: dict[str, HeldOut]
    final: dict[str, Fitted] = field(default_factory=dict)
    policy: ThresholdPolicy = YOUDEN


def fit_rows(model: Any, sample: Sample, rows: Ints, policy: ThresholdPolicy, seed: int) -> Fitted:
    """A copy of `model` and its threshold, learned from `rows` and from nothing else."""
    frame, y, weight = sample.training_frame(rows), sample.y[rows], _as_sampled(sample, rows)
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
    chosen = policy.choose(y[used], risk[used], weight[used])
    if getattr(fitted, "stepped", False):
        with repeatable():
            risk = fitted.predict_proba(frame)[:, 1]
    return Fitted(fitted, *chosen, risk)


def fit_everyone(
    models: Mapping[str, Any], sample: Sample, policy: ThresholdPolicy, seed: int, workers: Workers
) -> dict[str, Fitted]:
    """The final models: each as it would be delivered."""
    shared, tasks = (sample, policy, seed), list(models.values())
    return dict(zip(models, workers.map("Fitting to everyone", _final, shared, tasks), strict=True))


def _final(shared: tuple[Sample, ThresholdPolicy, int], model: Any) -> Fitted:
    sample, policy, seed = shared
    return fit_rows(model, sample, np.arange(len(sample.y)), policy, seed)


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
    shared: tuple[Sample, ThresholdPolicy], task: tuple[Any, Split, Ints, int]
) -> tuple[Floats, float, bool, Floats, Floats]:
    """The held-out risks, the threshold, the risks of the `watched` rows, and the standing."""
    (sample, policy), (model, split, watched, seed) = shared, task
    fitted = fit_rows(model, sample, split.train, policy, seed)
    risk = np.full(len(sample.y), np.nan)
    risk[split.train] = fitted.risk
    risk[split.test] = fitted.model.predict_proba(sample.frame.iloc[split.test])[:, 1]
    stood = np.array(standing(risk[split.test], risk, sample.weights(split.train)))
    return risk[split.test], fitted.threshold, fitted.qualified, risk[watched], stood


def _watched(splits: Sequence[Split]) -> list[Ints]:
    """For each split, the rows that the one before it in its repeat held out."""
    before = {split.repeat: split.test for split in splits}
    watched = []
    for split in splits:
        watched.append(before[split.repeat])
        before[split.repeat] = split.test
    return watched


def resample(
    models: Mapping[str, Any],
    sample: Sample,
    splits: Sequence[Split],
    *,
    policy: ThresholdPolicy = YOUDEN,
    seed: int = 0,
    workers: Workers | None = None,
    step: str = "Validating",
) -> Resampled:
    """Refit every model on every split. A model is any scikit-learn classifier or pipeline."""
    shape = (max(split.repeat for split in splits) + 1, len(sample.y))
    weight = np.zeros(shape)
    for split in splits:
        weight[split.repeat, split.test] = sample.weights(split.train)[split.test]
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    watched = _watched(splits)
    tasks = [
        (model, *task)
        for task in zip(splits, watched, seeds, strict=True)
        for model in models.values()
    ]
    outputs = (workers or Workers()).map(step, _hold_out, (sample, policy), tasks)
    held_out = {}
    for place, key in enumerate(models):
        risk, threshold, refit = np.full((3, *shape), np.nan)
        stood, qualified = np.full((len(Standing._fields), *shape), np.nan), []
        own = outputs[place :: len(models)]
        for (_, test, repeat), rows, found in zip(splits, watched, own, strict=True):
            risk[repeat, test], threshold[repeat, test], met = found[:3]
            refit[repeat, rows], stood[:, repeat, test] = found[3:]
            qualified.append(met)
        np.copyto(refit, risk, where=np.isnan(refit))
        held_out[key] = HeldOut(risk, threshold, np.array(qualified), refit, Standing(*stood))
    return Resampled(sample, splits, weight, held_out, policy=policy)
