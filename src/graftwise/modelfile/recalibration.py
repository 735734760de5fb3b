"""A straight line through a model's log-odds."""

from pydantic import Field
from scipy.special import expit

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.modelfile.columns import Number
from graftwise.stats.odds import log_odds


class Line(Record):
    """new log-odds = intercept + slope * old log-odds"""

    intercept: Number = 0.0
    slope: float = Field(1.0, gt=0, le=1e25)

    def __call__(self, risk: Floats) -> Floats:
        return expit(self.intercept + self.slope * log_odds(risk))

    def after(self, first: "Line | None") -> "Line":
        first = first or Line()
        return Line(intercept=self.moved(first.intercept), slope=self.slope * first.slope)

    def moved(self, intercept: float) -> float:
        return self.intercept + self.slope * intercept

    def stretched(self, coefficients: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(self.slope * coefficient for coefficient in coefficients)
