"""Risks for a population, from a fit to a case-control sample of it.

Down-weighting the cases would waste them. So a model is fitted to the sample as it is, and its
log-odds are then moved by the difference between the population's and the sample's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from graftwise._types import Floats
from graftwise.models.base import RiskModel


def shifted(risk: Floats, offset: float) -> Floats:
    return expit(logit(risk) + offset)


@dataclass(frozen=True)
class Corrected:
    """Any fitted classifier, with `offset` added to its log-odds."""

    model: Any
    offset: float

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        risk = shifted(self.model.predict_proba(X)[:, 1], self.offset)
        return np.column_stack([1 - risk, risk])


def correct(model: Any, risk: Floats, rate: float, prevalence: float) -> tuple[Any, Floats]:
    """A model fitted where the event's share was `rate`, and its training risks, corrected."""
    offset = float(logit(prevalence) - logit(rate))
    risk = shifted(risk, offset)
    if not isinstance(model, RiskModel):
        return Corrected(model, offset), risk
    model.shift_log_odds(offset)
    model.training_risk_ = risk
    return model, risk
