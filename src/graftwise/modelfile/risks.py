"""What every kind of model gives for a patient, and the recalibration that may follow it."""

from typing import NamedTuple

from pydantic import Field
from scipy.special import expit

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.modelfile.columns import Number
from graftwise.stats.odds import log_odds

ONE_RISK = 1e-12  # a range that is narrower is rounding error


class Risks(NamedTuple):
    """Each row's risk, and its range where a value is unknown or is only a bound."""

    filled: Floats  # with what is unknown taken as typical
    low: Floats  # over all that it could be
    high: Floats
    spread: Bools  # where the bounds, or what is unknown, leave several results
    points: Floats | None = None  # a card's total
    undefined: Bools | None = None  # where a term has no value, as log(0) has none
    totals: tuple[Floats, Floats] | None = None  # the least and the most that a card's could be
    # The first three on the scale of the link, for an equation whose risks can round to 1.
    indices: tuple[Floats, Floats, Floats] | None = None


class Recalibration(Record):
    """A line through the log-odds: `new = intercept + slope * old`."""

    intercept: Number = 0.0
    slope: float = Field(1.0, gt=0, le=1e25)

    def __call__(self, risk: Floats) -> Floats:
        return expit(self.intercept + self.slope * log_odds(risk))

    def after(self, first: "Recalibration | None") -> "Recalibration":
        first = first or Recalibration()
        return Recalibration(intercept=self.moved(first.intercept), slope=self.slope * first.slope)

    def moved(self, intercept: float) -> float:
        return self.intercept + self.slope * intercept

    def folded_into(self, intercept: float, coefficients: tuple[float, ...]) -> dict[str, object]:
        """The fields of an equation that gives the new log-odds directly."""
        stretched = tuple(self.slope * coefficient for coefficient in coefficients)
        return {"intercept": self.moved(intercept), "coefficients": stretched}
