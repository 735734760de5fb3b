"""Fit a model to some rows of a sample, and choose its threshold, from those rows alone.

A model is a scikit-learn classifier or pipeline, which is fitted once for each target, or a
`LadderModel`, which is fitted once to the whole follow-up or to all the grades.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.models.base import RiskModel, both_classes
from graftwise.models.joint import JointModel
from graftwise.outcomes.kinds import Ladder
from graftwise.prepare.typed_columns import TypedColumns
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import stratified_folds
from graftwise.validation.sample import Sample
from graftwise.validation.workers import repeatable


@runtime_checkable
class LadderModel(Protocol):
    """A model whose `fit` takes `Ladder.whole()` as its `y`, as a `JointModel` does."""

    def predict_risk(self, X: pd.DataFrame, rungs: tuple[float, ...], /) -> Floats:
        """Rows x rungs: the risk of the event by each time, or of each grade or worse."""


@dataclass(frozen=True)
class AtRung:
    """A fitted `LadderModel` as a classifier for one of its targets."""

    model: LadderModel
    rung: float

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return both_classes(self.model.predict_risk(X, (self.rung,))[:, 0])


@dataclass(frozen=True)
class Corrected:
    """Any fitted classifier, with `offset` added to its log-odds."""

    model: Any
    offset: float

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return both_classes(expit(logit(event_risk(self.model, X)) + self.offset))


class KnownRisks(NamedTuple):
    """A classifier for the rows of one sample, whose risks have been worked out already."""

    risk: Floats

    def predict_proba(self, rows: pd.DataFrame) -> Floats:
        return both_classes(self.risk[rows.index])


class Fitted(NamedTuple):
    """A model of one target."""

    model: Any
    threshold: float
    qualified: bool  # whether the threshold meets the policy
    risk: Floats  # of its training rows; out-of-fold for a model that memorises them


@dataclass(frozen=True)
class _TrainingSet:
    sample: Sample
    rows: Ints
    y: np.ndarray
    weight: Floats
    patients: Ints

    @classmethod
    def of(cls, sample: Sample, rows: Ints, y: np.ndarray, weight: Floats) -> Self:
        patients = np.unique(sample.patients[rows], return_inverse=True)[1]
        return cls(sample, rows, y[rows], weight[rows], patients)

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.sample.training_frame(self.rows)

    def fit(self, model: Any, seed: int, rows: Ints | None = None) -> Any:
        """A seeded copy of `model`, given the weights and the patients if it takes them."""
        if rows is None and isinstance(model, RiskModel):
            # Ours change none of their options, so these need no deep copy.
            model = type(model)(**model.get_params(deep=False) | {"random_state": seed})
            columns = self.sample.training_columns(self.rows)
            return model.fit(columns, self.y, sample_weight=self.weight, groups=self.patients)
        model, own = clone(model), slice(None) if rows is None else rows
        model.set_params(**{n: seed for n in model.get_params() if n.endswith("random_state")})
        step, last = model.steps[-1] if isinstance(model, Pipeline) else ("", model)
        offered = {"sample_weight": self.weight[own], "groups": self.patients[own]}
        taken = {name: value for name, value in offered.items() if has_fit_parameter(last, name)}
        if "sample_weight" not in taken and np.ptp(self.weight) > 0:
            name = type(last).__name__
            raise InputError(f"{name} takes no sample_weight.", "Choose a model that does.")
        keywords = {f"{step}__{name}" if step else name: value for name, value in taken.items()}
        return model.fit(self.frame.iloc[own], self.y[own], **keywords)

    def out_of_fold(
        self,
        model: Any,
        seed: int,
        strata: np.ndarray,
        predict: Callable[[Any, pd.DataFrame], Floats],
    ) -> Floats:
        """The risks from copies that did not see the rows, which a model may have memorised."""
        folds = stratified_folds(strata, self.patients, 3, np.random.default_rng(seed))
        risks = [predict(self.fit(model, seed, f.train), self.frame.iloc[f.test]) for f in folds]
        return np.concatenate(risks)[np.argsort(np.concatenate([fold.test for fold in folds]))]


def event_risk(classifier: Any, frame: pd.DataFrame | TypedColumns) -> Floats:
    return classifier.predict_proba(frame)[:, 1]


def risk_of_rows(classifier: Any, sample: Sample, rows: Ints) -> Floats:
    """For some rows of the sample to whose other rows, or the same, it was fitted."""
    is_ours = isinstance(classifier, RiskModel)
    return event_risk(classifier, sample.columns(rows) if is_ours else sample.frame.iloc[rows])


def correct(model: Any, risk: Floats, rate: float, prevalence: float) -> tuple[Any, Floats]:
    """A model and its training risks, moved from a case-control sample's `rate` to a population's.

    Down-weighting the cases would waste them. So a model is fitted to the sample as it is, and its
    log-odds are then moved by the difference between the population's and the sample's.
    """
    offset = float(logit(prevalence) - logit(rate))
    risk = expit(logit(risk) + offset)
    if not isinstance(model, RiskModel):
        return Corrected(model, offset), risk
    model.shift_log_odds(offset)
    model.training_risk_ = risk
    return model, risk


def fit_rows(model: Any, sample: Sample, rows: Ints, policy: ThresholdPolicy, seed: int) -> Fitted:
    """A copy of `model` for the target in focus."""
    if isinstance(model, LadderModel):
        return _fit_ladder(model, [sample], rows, policy, seed)[0]
    training = _TrainingSet.of(sample, rows, sample.y, sample.target.censoring_weights(rows))
    with repeatable():
        fitted = training.fit(model, seed)
        risk = getattr(fitted, "training_risk_", None)  # which any model may offer, to save fits
        if risk is None:
            risk = training.out_of_fold(model, seed, training.y, event_risk)
    if sample.prevalence:
        fitted, risk = correct(fitted, risk, training.y.mean(), sample.prevalence)
    found = with_threshold(fitted, risk, sample, rows, policy)
    if isinstance(fitted, RiskModel) and fitted.stepped:
        with repeatable():
            return found._replace(risk=event_risk(fitted, training.frame))
    return found


def fit_targets(
    model: Any, sample: Sample, rows: Ints, policy: ThresholdPolicy, seed: int
) -> list[Fitted]:
    """A copy of `model` for each target of the outcome."""
    if isinstance(model, LadderModel):
        return _fit_ladder(model, sample.by_target(), rows, policy, seed)
    return [fit_rows(model, own, rows, policy, seed) for own in sample.by_target()]


def _fit_ladder(
    model: Any, wanted: list[Sample], rows: Ints, policy: ThresholdPolicy, seed: int
) -> list[Fitted]:
    """One fit, as a model of the target in focus in each of the `wanted`."""
    sample = wanted[0]
    if not isinstance(outcome := sample.outcome, Ladder):
        cause = f"{type(model).__name__} needs an outcome with a time, or with grades."
        raise InputError(cause, "Give one, or choose another model.")
    rungs = tuple(outcome.rungs[own.focus] for own in wanted)
    training = _TrainingSet.of(sample, rows, outcome.whole(), np.ones(len(sample.y)))
    with repeatable():
        fitted = training.fit(model, seed)
        if isinstance(fitted, JointModel):
            models: list[Any] = [fitted.at(rung) for rung in rungs]
            risks = [own.training_risk_ for own in models]
        else:
            models = [AtRung(fitted, rung) for rung in rungs]
            risks = list(
                training.out_of_fold(
                    model, seed, sample.strata[rows], lambda own, X: own.predict_risk(X, rungs)
                ).T
            )
    found = zip(models, risks, wanted, strict=True)
    return [with_threshold(*own, rows, policy) for own in found]


def with_threshold(
    model: Any, risk: Floats, sample: Sample, rows: Ints, policy: ThresholdPolicy
) -> Fitted:
    y, weight = sample.y[rows], sample.weights(rows)[rows]
    used = (weight > 0) & ~np.isnan(risk)
    return Fitted(model, *policy.choose(y[used], risk[used], weight[used]), risk)
