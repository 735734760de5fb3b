"""One model's risks at every horizon or grade, as a straight line for each.

A card's total, or a Cox model's linear predictor, is one *index* for each patient. The risk of each
target is a line through that index, on the scale of a link. So the risks of one target give those
of all the others, and a model file needs only its main target's parameters and these lines.
"""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator
from scipy.special import expit, logit

from graftwise._records import Record
from graftwise._types import Floats
from graftwise.modelfile.columns import Number, require

Link = Literal["logit", "cloglog"]
EDGE = 1e-15  # keeps a risk that has rounded to 0 or 1 on the link's scale


def linked(risk: Floats, link: Link) -> Floats:
    inside = np.clip(risk, EDGE, 1 - EDGE)
    return logit(inside) if link == "logit" else np.log(-np.log1p(-inside))


def unlinked(value: Floats, link: Link) -> Floats:
    return expit(value) if link == "logit" else -np.expm1(-np.exp(np.minimum(value, 50.0)))


class RiskLines(Record):
    """A line at each of some `knots`: `link(risk) = intercept + slope * index`.

    The knots are times, or else the places of grades, where 1 stands for "the second or worse".
    Between two times, a line is interpolated in the logarithm of time. Before the first, it falls
    away as if the risk grew in proportion to time. After the last, it is held.
    """

    link: Link = "logit"
    knots: tuple[Number, ...] = Field(min_length=1, max_length=500)
    intercepts: tuple[Number, ...]
    slopes: tuple[Number, ...]

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        rising = (np.diff([0.0, *self.knots]) > 0).all()
        require(rising and len(self.knots) == len(self.intercepts) == len(self.slopes), "the lines")
        return self

    def lines(self, at: ArrayLike) -> tuple[Floats, Floats]:
        """The intercept and the slope at each of these times or places."""
        with np.errstate(divide="ignore"):
            where, knots = np.log(np.atleast_1d(np.asarray(at, float))), np.log(self.knots)
        intercepts = np.interp(where, knots, self.intercepts) + np.minimum(where - knots[0], 0)
        return intercepts, np.interp(where, knots, self.slopes)

    def risk(self, index: Floats, at: ArrayLike) -> Floats:
        """Rows x times, or rows x places."""
        intercepts, slopes = self.lines(at)
        return unlinked(intercepts + np.multiply.outer(index, slopes), self.link)

    def from_risk(self, risk: Floats, at: ArrayLike) -> Floats:
        """For lines that are `relative_to` a target: the other targets' risks, from its own."""
        return self.risk(linked(risk, self.link), at)

    def through(self, knots: ArrayLike) -> Self:
        """The same lines, at other knots."""
        parts = np.asarray(knots, float), *self.lines(knots)
        named = zip(("knots", "intercepts", "slopes"), parts, strict=True)
        return self.model_copy(update={name: tuple(own.tolist()) for name, own in named})

    def relative_to(self, at: float) -> Self:
        """The same risks, with the link of this target's risk as the index."""
        (intercept,), (slope,) = self.lines(at)
        slopes = np.divide(self.slopes, slope) if slope else np.ones(len(self.slopes))
        moved = {"intercepts": self.intercepts - slopes * intercept, "slopes": slopes}
        return self.model_copy(update={name: tuple(own.tolist()) for name, own in moved.items()})
