"""The way in which each variable may score: up, down, or at both ends.

A regression will give a variable points against its own trend if that corrects another variable.
Nobody would sign such a card. So each variable's direction is settled first, on its own, from what
the user declared, what a clinician would expect and what the outcomes show.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from graftwise._types import Floats
from graftwise.clinical.expectations import Expectation
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.variables import Variable

# How plainly the outcomes must show something, in standard errors:
OVERRULES = 3.0  # a trend against the expected one
VALLEY, EXPECTED_VALLEY = 2.5, 1.0  # more risk at both ends
PEAK = 3.0  # more risk in the middle
_SIGNS = {"high": 1, "more": 1, "low": -1}


class Trend(NamedTuple):
    slope: int = 0  # 1 if points may only rise with the value, -1 if they may only fall
    bend: int = 0  # 1 if they may fall and then rise, -1 if rise and then fall

    def shape(self, mean: Floats, mass: Floats) -> tuple[Floats, Floats]:
        """The nearest curve to each bin's `mean` that keeps to the trend, and its steps' signs."""
        steps = np.arange(1, len(mean))
        if not self.bend:
            return _monotone(mean, mass, self.slope), np.full(len(steps), self.slope)
        curves = [
            np.append(
                _monotone(mean[:turn], mass[:turn], -self.bend),
                _monotone(mean[turn:], mass[turn:], self.bend),
            )
            for turn in steps
        ]
        curve = min(curves, key=lambda own: float(mass @ (own - mean) ** 2))
        return curve, np.where(steps <= (self.bend * curve).argmin(), -self.bend, self.bend)


def _monotone(mean: Floats, mass: Floats, slope: int) -> Floats:
    return isotonic_regression(mean, weights=mass, increasing=slope > 0).x


def standardised(values: Floats, mass: Floats) -> Floats:
    """With a mean of 0 and a variance of 1 over the patients; all 0 if they do not vary."""
    centred = values - mass @ values / mass.sum()
    spread = np.sqrt(mass @ centred**2 / mass.sum())
    return centred / spread if spread > 1e-9 else 0 * centred


def normal_scores(mass: Floats) -> Floats:
    """Where each bin would lie if the variable were normal, so that skew and units do not count."""
    return standardised(ndtri(((mass.cumsum() - mass / 2) / mass.sum()).clip(0.01, 0.99)), mass)


def applicable(variable: Variable, expected: Expectation) -> Expectation:
    """Nothing is expected of levels without an order, nor of codes such as 1 and 2."""
    if variable.size == 2:
        is_plain = variable.levels in (("0", "1"), ("no", "yes"))
        return expected if is_plain and expected.worse == "more" else Expectation()
    return expected if variable.ordered else Expectation()


def sickness(bins: Bins, mass: Floats, expected: Expectation) -> Floats:
    """For each bin, how sick a clinician would expect its patients to be, beside the average."""
    known, found = mass[: bins.known], np.zeros(bins.size)
    if expected.worse == "both":
        distance = np.abs(normal_scores(known))
        found[: bins.known] = 0.7 * (distance - np.average(distance, weights=known))
    elif expected.worse:
        scale = 0.7 if bins.known == 2 else 1.0
        found[: bins.known] = scale * _SIGNS[expected.worse] * normal_scores(known)
    return found


def learn_trends(
    binned: Binned,
    y: Floats,
    weight: Floats,
    directions: Mapping[str, int],
    expected: list[Expectation],
) -> list[Trend]:
    masses, events = binned.totals(weight), binned.totals(weight * y)
    good_end = _is_good_end(binned, masses, expected, y, weight)
    trends = []
    for bins, mass, hits, own in zip(binned.bins, masses, events, expected, strict=True):
        if direction := directions.get(bins.variable.name):
            trends.append(Trend(direction))
        elif bins.ordered:
            known = slice(bins.known)
            trends.append(_trend(mass[known], hits[known], own, -1 if good_end else 1))
        else:
            trends.append(Trend())
    return trends


def _is_good_end(
    binned: Binned, masses: list[Floats], expected: list[Expectation], y: Floats, weight: Floats
) -> bool:
    """Whether the sick plainly have the event less often, as when it is recovery."""
    total = np.zeros(len(y))
    for v, own in enumerate(expected):
        if own.worse:
            total += sickness(binned.bins[v], masses[v], own)[binned.codes[:, v]]
    return _errors(standardised(total, weight), weight, weight * y) < -OVERRULES


def _errors(contrast: Floats, mass: Floats, events: Floats) -> float:
    """The score test of a standardised contrast, in standard errors."""
    rate = events.sum() / mass.sum()
    return float(contrast @ events / np.sqrt(max(rate * (1 - rate), 1e-9) * mass.sum()))


def _trend(mass: Floats, events: Floats, expected: Expectation, polarity: int) -> Trend:
    scores = normal_scores(mass)
    if len(mass) > 2:
        squares = scores**2 - scores * (mass @ scores**3) / mass.sum()
        bend = polarity * _errors(standardised(squares, mass), mass, events)
        usual = EXPECTED_VALLEY if expected.worse == "both" else VALLEY
        if expected.worse in _SIGNS:
            usual = OVERRULES
        if not -PEAK <= bend <= usual:
            return Trend(bend=polarity * (1 if bend > 0 else -1))
    slope, seen = polarity * _SIGNS.get(expected.worse or "", 0), _errors(scores, mass, events)
    return Trend(slope if slope and slope * seen > -OVERRULES else 1 if seen > 0 else -1)
