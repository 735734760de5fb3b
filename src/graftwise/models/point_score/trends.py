"""The way in which each variable may score: up, down, or at both ends.

A regression will give a variable points against its own trend if that corrects another variable.
Nobody would sign such a card. So each variable's direction is settled first, on its own, from what
the user declared, what a clinician would expect and what the outcomes show.

The functions here take one variable's bins, or a table of variables x bins.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.clinical.expectations import Expectation
from graftwise.prepare.bins import Binned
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
        return _shaped(mean, mass, self.slope, self.bend)


@kernel
def _monotone(mean: Floats, mass: Floats, slope: int, curve: Floats) -> float:
    """Fill `curve` by pooling adjacent violators, and give its weighted squared error."""
    level, pooled, ends = np.zeros(len(mean)), np.zeros(len(mean)), np.zeros(len(mean), np.int64)
    top = -1
    for b in range(len(mean)):
        own, weight = mean[b], mass[b]
        while top >= 0 and slope * level[top] >= slope * own:
            own = (level[top] * pooled[top] + own * weight) / (pooled[top] + weight)
            weight, top = weight + pooled[top], top - 1
        top += 1
        level[top], pooled[top], ends[top] = own, weight, b
    block, error = 0, 0.0
    for b in range(len(mean)):
        block += b > ends[block]
        curve[b] = level[block]
        error += mass[b] * (curve[b] - mean[b]) ** 2
    return error


@kernel
def _shaped(mean: Floats, mass: Floats, slope: int, bend: int) -> tuple[Floats, Floats]:
    curve, signs, turn, least = np.zeros(len(mean)), np.zeros(len(mean) - 1), 0, np.inf
    for at in range(1, len(mean) if bend else 0):
        error = _monotone(mean[:at], mass[:at], -bend, curve[:at])
        error += _monotone(mean[at:], mass[at:], bend, curve[at:])
        if error < least:
            turn, least = at, error
    last = bend if bend else slope
    _monotone(mean[:turn], mass[:turn], -bend, curve[:turn])
    _monotone(mean[turn:], mass[turn:], last, curve[turn:])
    lowest = 0
    for b in range(len(mean)):
        lowest = b if bend * curve[b] < bend * curve[lowest] else lowest
    for step in range(len(signs)):
        signs[step] = -bend if step < lowest else last
    return curve, signs


def _mean(values: Floats, mass: Floats) -> Floats:
    return (np.vecdot(values, mass) / mass.sum(axis=-1))[..., None]


def standardised(values: Floats, mass: Floats) -> Floats:
    """With a mean of 0 and a variance of 1 over the patients; all 0 if they do not vary."""
    centred = values - _mean(values, mass)
    spread = np.sqrt(_mean(centred**2, mass))
    return centred / np.where(spread > 1e-9, spread, np.inf)


def normal_scores(mass: Floats) -> Floats:
    """Where each bin would lie if the variable were normal, so that skew and units do not count."""
    rank = (mass.cumsum(axis=-1) - mass / 2) / mass.sum(axis=-1, keepdims=True)
    return standardised(ndtri(rank.clip(0.01, 0.99)), mass)


def applicable(variable: Variable, expected: Expectation) -> Expectation:
    """Nothing is expected of levels without an order, nor of codes such as 1 and 2."""
    if variable.size == 2:
        is_plain = variable.levels in (("0", "1"), ("no", "yes"))
        return expected if is_plain and expected.worse == "more" else Expectation()
    return expected if variable.ordered else Expectation()


def _expected_ends(expected: list[Expectation]) -> tuple[Ints, Ints]:
    """For each variable, 1 if high values are the sick ones or -1 if low; and 1 if both are."""
    ends = [(_SIGNS.get(own.worse or "", 0), own.worse == "both") for own in expected]
    sign, both = np.array(ends, np.int64).reshape(-1, 2).T
    return sign, both


def sickness(binned: Binned, weight: Floats, expected: list[Expectation]) -> Floats:
    """For each bin, how sick a clinician would expect its patients to be, beside the average."""
    layout, (sign, both) = binned.layout, _expected_ends(expected)
    mass = binned.table(weight) * layout.holds_values
    scores, scale = normal_scores(mass), np.where(layout.known == 2, 0.7, 1.0)
    distance = np.abs(scores) - _mean(np.abs(scores), mass)
    found = (scale * sign)[:, None] * scores + 0.7 * both[:, None] * distance
    return found * layout.holds_values


def learn_trends(
    binned: Binned,
    y: Floats,
    weight: Floats,
    directions: Mapping[str, int],
    expected: list[Expectation],
) -> list[Trend]:
    # The sick may plainly have the event less often, as when it is recovery.
    sick = standardised(binned.looked_up(sickness(binned, weight, expected)).sum(axis=0), weight)
    polarity = -1 if _errors(sick, weight, weight * y) < -OVERRULES else 1

    layout, (sign, both) = binned.layout, _expected_ends(expected)
    mass, events = (binned.table(own) * layout.holds_values for own in (weight, weight * y))
    scores = normal_scores(mass)
    squares = scores * (scores - _mean(scores * scores * scores, mass))
    curved = polarity * _errors(standardised(squares, mass), mass, events)
    valley = np.where(sign, OVERRULES, np.where(both, EXPECTED_VALLEY, VALLEY))
    bends = polarity * (layout.known > 2) * ((curved > valley) * 1 - (curved < -PEAK))
    usual, seen = polarity * sign, _errors(scores, mass, events)
    slopes = np.where((usual != 0) & (usual * seen > -OVERRULES), usual, np.where(seen > 0, 1, -1))
    found = (layout.ordered * np.array([slopes * (bends == 0), bends])).T.tolist()
    stated = (directions.get(bins.variable.name) for bins in binned.bins)
    return [Trend(own) if own else Trend(*seen) for own, seen in zip(stated, found, strict=True)]


def _errors(contrast: Floats, mass: Floats, events: Floats) -> Floats:
    """The score test of a standardised contrast, in standard errors."""
    rate = events.sum(axis=-1) / (total := mass.sum(axis=-1))
    return np.vecdot(contrast, events) / np.sqrt(np.maximum(rate * (1 - rate), 1e-9) * total)
