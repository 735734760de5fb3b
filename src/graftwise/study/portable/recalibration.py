"""A straight line through a model's log-odds."""

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.stats import CLIP


def sigmoid(log_odds: Floats) -> Floats:
    with np.errstate(invalid="ignore"):  # where there is no risk
        return np.exp(-np.logaddexp(0.0, -log_odds))


def log_odds(risk: Floats) -> Floats:
    held = np.clip(risk, CLIP, 1 - CLIP)
    return np.log(held / (1 - held))


class Line(Record):
    """new log-odds = intercept + slope * old log-odds"""

    intercept: float = 0.0
    slope: float = Field(1.0, gt=0)

    def __call__(self, risk: Floats) -> Floats:
        return sigmoid(self.intercept + self.slope * log_odds(risk))

    def after(self, first: "Line | None") -> "Line":
        first = first or Line()
        return Line(intercept=self.moved(first.intercept), slope=self.slope * first.slope)

    def moved(self, intercept: float) -> float:
        return self.intercept + self.slope * intercept

    def stretched(self, coefficients: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(self.slope * coefficient for coefficient in coefficients)
