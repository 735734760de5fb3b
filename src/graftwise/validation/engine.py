"""The one resampling engine: fit any pipeline on each split, and predict the rows held out."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from graftwise._types import Floats, Ints
from graftwise.errors import CellWarning, InputError
from graftwise.splits import Split, stratified_folds
from graftwise.stats import youden_threshold

Progress = Callable[[int, int], None]  # fits done, fits in all
Policy = Callable[[Floats, Floats, Floats], float]  # outcome, risk, weight: the threshold


def youden(y: Floats, risk: Floats, weight: Floats) -> float:
    return youden_threshold(y, risk, weight).threshold


@dataclass(frozen=True)
class Sample:
    """The rows to be resampled, in canonical order."""

    frame: pd.DataFrame
    y: Floats
    patients: Ints
    # Given the training rows, a weight for every row. Anything it estimates is learned from them.
    weigh: Callable[[Ints], Floats] | None = None

    def weights(self, train: Ints) -> Floats:
        return np.ones(len(self.y)) if self.weigh is None else self.weigh(train)


class Fitted(NamedTuple):
    model: Any
    threshold: float


class HeldOut(NamedTuple):
    """For each repeat and row: the risk while held out, and that fit's threshold."""

    risk: Floats
    threshold: Floats


@dataclass(frozen=True)
class Resampled:
    sample: Sample
    splits: Sequence[Split]
    weight: Floats  # repeats x rows; 0 for a row that was not held out
    held_out: dict[str, HeldOut]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _repeatable() -> Iterator[None]:
    """One thread, so that sums come out alike whatever the number of jobs."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        # A level too rare to learn from is expected among held-out rows.
        warnings.simplefilter("ignore", CellWarning)
        yield


def fit_rows(model: Any, sample: Sample, rows: Ints, policy: Policy, seed: int) -> Fitted:
    """A copy of `model` and its threshold, learned from `rows` and from nothing else."""
    frame, y, weight = sample.frame.iloc[rows], sample.y[rows], sample.weights(rows)[rows]
    patients = np.unique(sample.patients[rows], return_inverse=True)[1]
    with _repeatable():
        fitted = _fit(model, frame, y, weight, patients, seed)
        risk = getattr(fitted, "training_risk_", None)
        if risk is None:  # it may have memorised its rows, so ask copies that did not see them
            risk = np.zeros(len(y))
            for train, test, _ in stratified_folds(y, patients, 3, np.random.default_rng(seed)):
                part = _fit(
                    model, frame.iloc[train], y[train], weight[train], patients[train], seed
                )
                risk[test] = part.predict_proba(frame.iloc[test])[:, 1]
    used = weight > 0
    return Fitted(fitted, policy(y[used], risk[used], weight[used]))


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
    model: Any, sample: Sample, split: Split, policy: Policy, seed: int
) -> tuple[Floats, float]:
    fitted = fit_rows(model, sample, split.train, policy, seed)
    with _repeatable():
        return fitted.model.predict_proba(sample.frame.iloc[split.test])[:, 1], fitted.threshold


def resample(
    models: Mapping[str, Any],
    sample: Sample,
    splits: Sequence[Split],
    *,
    policy: Policy = youden,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Resampled:
    """Refit every model on every split. A model is any scikit-learn classifier or pipeline."""
    shape = (max(split.repeat for split in splits) + 1, len(sample.y))
    weight = np.zeros(shape)
    for split in splits:
        weight[split.repeat, split.test] = sample.weights(split.train)[split.test]
    held_out = {key: HeldOut(np.full(shape, np.nan), np.full(shape, np.nan)) for key in models}
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    tasks = [(key, split, own) for split, own in zip(splits, seeds, strict=True) for key in models]
    outputs = Parallel(n_jobs=jobs, return_as="generator")(
        delayed(_hold_out)(models[key], sample, split, policy, own) for key, split, own in tasks
    )
    for done, ((key, split, _), (risk, threshold)) in enumerate(zip(tasks, outputs, strict=True)):
        held_out[key].risk[split.repeat, split.test] = risk
        held_out[key].threshold[split.repeat, split.test] = threshold
        if progress:
            progress(done + 1, len(tasks))
    return Resampled(sample, splits, weight, held_out)
