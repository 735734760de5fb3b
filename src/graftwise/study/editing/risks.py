"""The risks of an edited card's totals, which keep the original's shrinkage and its mean risks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise.modelfile.card import Card, LogisticMap, Points
from graftwise.modelfile.lines import RiskLines
from graftwise.models.calibration import intercept_for
from graftwise.models.point_score.ladder import ordered_lines
from graftwise.validation.standing import moments

LEAST_SPREAD = 0.01  # of the log-odds: a card that predicts nothing gives everyone much the same


class Spread(NamedTuple):
    """The standard deviation of the main target's log-odds. Every other map follows it."""

    before: float
    after: float

    def scale(self, total: Floats, risk: Floats, weight: Floats) -> float:
        """The log-odds of a point of the edited `total`, where the original gave this `risk`."""
        spread = in_step(moments(risk, weight)[1], self.before, self.after)
        own = float(np.sqrt(np.cov(total, aweights=weight, ddof=0))) if np.ptp(total) else np.inf
        return max(spread, LEAST_SPREAD) / max(own, 1e-9)

    def line(self, total: Floats, risk: Floats, weight: Floats) -> LogisticMap:
        """The map with that scale, and with the mean of `risk`."""
        scale = self.scale(total, risk, weight)
        return LogisticMap(intercept_for(scale * total, risk, weight), scale)

    def lines(
        self, edited: Points, total: Floats, knots: Sequence[float], risks: Floats, weight: Floats
    ) -> RiskLines:
        """The same at every knot, in order at every possible total. `risks` is rows x knots."""
        slopes = np.array([self.scale(total, own, weight) for own in risks.T])
        rates, possible = np.average(risks, axis=0, weights=weight), edited.possible_totals()
        levels, level = np.unique(total, return_inverse=True)
        mass = np.tile(np.bincount(level, weight), (len(knots), 1)).astype(float)
        ends = possible[0], possible[-1]
        return ordered_lines(np.array(knots), slopes, rates, levels, mass, ends)


def in_step(value: float, before: float, after: float) -> float:
    """`value`, after it has risen by as much as another quantity, or fallen by the same share."""
    if after >= before - 1e-9:
        return value + max(after - before, 0.0)
    return value * after / before if after > 0 else 0.0


def card_at(points: Points, lines: RiskLines, rung: float) -> Card:
    """`lines` have the total as their index."""
    intercept, scale = lines.lines(rung)
    return points.with_risks(LogisticMap(intercept.item(), scale.item()))
