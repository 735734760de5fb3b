"""What the small comparison models share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.preparation import Preparation
from graftwise.splits import Split

FOLDS = 5


class UntunedModel(RiskModel):
    """A model with nothing to tune.

    Parameters
    ----------
    preparation : screening and imputation.
    required : columns that screening must keep.
    random_state : the seed of the folds behind `training_risk_`.
    """

    def __init__(
        self,
        *,
        preparation: Preparation | None = None,
        required: Sequence[str] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.preparation = preparation
        self.required = required
        self.random_state = random_state


class Fit(Protocol):
    def risk(self, X: Floats) -> Floats: ...


def gathered(data: Training, folds: Sequence[Split], risks: Iterable[Floats]) -> Floats:
    """Each fold's risks for its held-out rows, as one array. A row in no fold gets the rate."""
    risk = np.full(len(data.y), data.prevalence)
    for fold, own in zip(folds, risks, strict=True):
        risk[fold.test] = own
    return risk


def out_of_fold(
    learn: Callable[[Floats, Floats, Floats], Fit],
    X: Floats,
    data: Training,
    folds: Sequence[Split],
) -> Floats:
    """Held-out risks, by `learn(X, y, weight)` on each fold's training rows."""
    risks = (learn(X[a], data.y[a], data.weight[a]).risk(X[b]) for a, b, _ in folds)
    return gathered(data, folds, risks)


def padded(matrix: Floats) -> Floats:
    """scikit-learn takes no matrix without a column."""
    return matrix if matrix.shape[1] else np.zeros((len(matrix), 1))
