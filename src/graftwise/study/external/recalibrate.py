"""Updating a model's intercept, or its intercept and slope, by maximum likelihood."""

import math
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from graftwise._types import Floats
from graftwise.modelfile.risks import Recalibration
from graftwise.models.existing import LEAST_SLOPE
from graftwise.stats import influence


class Recalibrator(BaseEstimator):
    """An estimator for the engine. It reads the column "risk", and never reverses a ranking."""

    def __init__(self, slope: bool) -> None:
        self.slope = slope

    def fit(self, X: pd.DataFrame, y: Floats, sample_weight: Floats) -> Self:
        risk = X["risk"].to_numpy()
        self.found_ = influence.slope(y, risk, sample_weight).value if self.slope else 1.0
        slope = 1.0 if math.isnan(self.found_) else max(self.found_, LEAST_SLOPE)
        # At the best slope, the best intercept is that of the joint fit.
        intercept = influence.in_the_large(y, Recalibration(slope=slope)(risk), sample_weight).value
        self.line_ = Recalibration(intercept=np.nan_to_num(intercept), slope=slope)
        self.training_risk_ = self.line_(risk)
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        risk = self.line_(X["risk"].to_numpy())
        return np.column_stack([1 - risk, risk])
