"""A survival model whose hazard is constant between round times, and the area under its curve.

In the period k, the log hazard is `baseline[k] + lasting + fade[k] * acute + (1 - fade[k]) * late`,
where each of the three is a sum of terms. An acute one, such as MELD, says less about the distant
future than about next month. A late one, such as a cancer that may recur, does the reverse. No
effect changes sign, so a term that raises the hazard does so at all times.
"""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.matching.history.records import YEAR

FADING_DAYS = 90.0
Timing = Literal["lasting", "acute", "late"]
Columns = Mapping[str, Any]  # a name, and an array of numbers or of text


class Term(Record):
    """How far a value has gone from `start` towards `end`, in `unit`s; or else 1 for a `level`."""

    column: str
    donor: bool = False
    start: float = 0.0
    end: float = 1.0
    unit: float = Field(1.0, gt=0)
    level: str | None = None
    filled_by: str | None = None  # a flag that takes the term to its end, whatever the value
    usual: float = 0.0  # what the term is centred on, and what it is where the value is blank
    harmful: bool = False  # its coefficient is never negative
    timing: Timing = "lasting"

    @property
    def most(self) -> float:
        return abs(self.end - self.start) / self.unit

    def of(self, candidates: Columns, donors: Columns) -> Floats:
        """Centred, and NaN where blank. A column that is not given is blank."""
        values = (donors if self.donor else candidates).get(self.column, np.nan)
        if self.level is not None:
            texts = np.asarray(values, object)
            blank = np.equal(texts, None) | (texts != texts)  # type: ignore[call-overload]
            return np.where(blank, np.nan, texts == self.level) - self.usual
        gone = (np.asarray(values, float) - self.start) * np.sign(self.end - self.start)
        gone = np.clip(gone / self.unit, 0, self.most)
        if self.filled_by:
            flag = np.asarray(candidates.get(self.filled_by, np.nan), float)
            gone = np.where(flag > 0, self.most, gone + 0 * flag)
        return gone - self.usual


class Fit(Record):
    coefficients: tuple[float, ...]  # one for each term
    baseline: tuple[float, ...]  # the log of the yearly hazard, for each period
    fading: float = Field(0.0, ge=0)  # an acute effect goes as (1 + days / 90) ** -fading


class Form(Record):
    """What a survival model and all its refits share."""

    terms: tuple[Term, ...]
    cuts: tuple[float, ...] = Field(min_length=1)  # the day on which each period starts
    followed: float = Field(ge=0)  # years; past them, the last period's hazard is assumed to go on

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.cuts[0] != 0 or (np.diff(self.cuts) <= 0).any():
            raise ValueError("the periods must start at 0, and follow one another.")
        return self

    @property
    def parts(self) -> tuple[Floats, Floats]:
        """For each term, how much of its effect lasts, and how much fades."""
        timing = np.array([term.timing for term in self.terms], object)
        return 1.0 * (timing != "acute"), 1.0 * (timing == "acute") - (timing == "late")

    @property
    def log_times(self) -> Floats:
        """For each period, what `fading` multiplies."""
        cuts = np.array(self.cuts)
        middle = (cuts + np.append(cuts[1:], 2 * cuts[-1])) / 2
        return np.log1p(middle / FADING_DAYS)

    def suits(self, fit: Fit) -> bool:
        sizes = (len(fit.coefficients), len(fit.baseline)) == (len(self.terms), len(self.cuts))
        pairs = zip(self.terms, fit.coefficients, strict=False)
        return sizes and all(value >= 0 for term, value in pairs if term.harmful)

    def hazards(self, fit: Fit, matrix: Floats) -> Floats:
        """Periods x people, yearly, from their `term_matrix`."""
        beta, (lasting, fading) = np.array(fit.coefficients), self.parts
        fade = np.exp(-fit.fading * self.log_times)
        log = np.outer(fade, (beta * fading) @ matrix) + (beta * lasting) @ matrix
        return np.exp(log + np.array(fit.baseline)[:, None])

    def spans(self, years: ArrayLike) -> Floats:
        """Horizons x periods: the years of each period that come before each horizon."""
        starts = np.array(self.cuts) / YEAR
        since = np.reshape(years, (-1, 1)) - starts
        return np.clip(since, 0, np.diff(starts, append=np.inf))

    def survival(self, hazards: Floats, years: ArrayLike) -> Floats:
        """Horizons x people: the chance of being alive."""
        return np.exp(-self.spans(years) @ hazards)

    def years(self, hazards: Floats, horizons: ArrayLike) -> Floats:
        """Horizons x people: the area under the survival curve."""
        spans = self.spans(horizons)
        area = np.zeros((len(spans), hazards.shape[1]))
        for own, lengths in zip(area, spans, strict=True):
            alive = np.ones(hazards.shape[1])
            for hazard, length in zip(hazards, lengths[lengths > 0], strict=False):
                dying = -alive * np.expm1(-hazard * length)
                own += dying / hazard
                alive -= dying
        return area


def term_matrix(
    terms: tuple[Term, ...], people: int, candidates: Columns, donors: Columns
) -> Floats:
    """Terms x people. A blank, or a column that is not given, counts as the usual value."""
    matrix = np.zeros((len(terms), people))
    for row, term in zip(matrix, terms, strict=True):
        row[:] = term.of(candidates, donors)
    return np.nan_to_num(matrix, copy=False)
