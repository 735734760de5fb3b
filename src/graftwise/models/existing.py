"""A score that already exists, such as MELD, turned into risks so that it can be compared."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator

from graftwise._types import Floats
from graftwise.errors import FileWords, InputError
from graftwise.models.newton import fit_line

LEAST_SLOPE = 1e-6  # a score that points the wrong way keeps its ranking, and is never flipped


class ExistingScore(BaseEstimator):
    """A logistic curve through one column. Where the score is blank, so is the risk."""

    def __init__(self, column: str) -> None:
        self.column = column

    def fit(self, X: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        score, y = X[self.column].to_numpy(float), np.asarray(y, float)
        weight = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        known = ~np.isnan(score) & (weight > 0)
        x, y, weight = score[known], y[known], weight[known]
        if len(np.unique(y)) < 2:
            raise InputError(
                f'"{self.column}" is blank for all the patients with the event, or all without '
                "it, in one of the training sets.",
                FileWords(
                    "Fill it in, or remove it from [beat].",
                    "Fill it in, or remove it from the scores to beat.",
                ),
                column=self.column,
            )
        self.centre_, self.spread_ = float(x.mean()), float(x.std() or 1.0)
        x = (x - self.centre_) / self.spread_
        self.intercept_, slope, _ = fit_line(x, weight, weight @ y, (weight * y) @ x, 0.01)
        self.slope_ = max(slope, LEAST_SLOPE)
        self.training_risk_ = self.predict_proba(X)[:, 1]
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        x = (X[self.column].to_numpy(float) - self.centre_) / self.spread_
        risk = expit(self.intercept_ + self.slope_ * x)
        return np.column_stack([1 - risk, risk])
