"""Which variables a card has: the best set of each size, and the smallest that loses nothing.

Each variable stands here for one smooth curve of points, so the choice is not swayed by where a
cut-point happens to fall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from graftwise._types import Bools, Floats, Ints, Singles
from graftwise.models.point_score.subsets import Subset, Terms
from graftwise.models.point_score.teacher import Lesson
from graftwise.models.point_score.trends import Trend, normal_scores, standardised
from graftwise.prepare.bins import Binned

USUAL_MOST = 10  # variables, unless the user asks for more
RIDGE = 14.0  # in a small cohort this favours variables that predict on their own
OWN_SHARE = 0.7  # of a curve: the variable's effect beside all others, against its effect alone
LEAST_GAIN = 0.015  # log-likelihood that a variable must add
LACKING_SHARE = 0.25  # of what a card earns, charged if no patient has all its variables
TWINS, FEWEST_PAIRS = 0.8, 10  # the correlation of near-duplicates, and the rows that show it
SAMPLED = 10_000  # rows that show correlations and blanks; their order is as good as random
UNMEASURABLE, USUAL_AUC = 0.3, 0.8  # a loss of so many standard errors of such an AUC


class Curve(NamedTuple):
    points: Floats  # for each bin: standardised, and 0 for a blank that is not scored
    signs: Floats | None  # of each step from a bin to the next; None for levels without an order


@dataclass(frozen=True)
class Selection:
    """`sets[k]` holds the best k variables, or the required ones if those are more."""

    curves: list[Curve]
    sets: list[Subset]
    shortest: int  # the size past which the AUC gains nothing that the cohort could measure

    def of_size(self, most: int) -> Subset:
        return self.sets[min(most, len(self.sets) - 1)]


def curves_of(rows: Binned, lesson: Lesson, trends: list[Trend], effects: Floats) -> list[Curve]:
    """`rows` are the lesson's, and `effects` the additive model's for every bin."""
    weight, pull = lesson.linearised(lesson.log_odds)
    own_effects, curves = np.split(effects, rows.starts[1:-1]), []
    for bins, trend, mass, pulled, own in zip(
        rows.bins, trends, rows.totals(weight), rows.totals(pull), own_effects, strict=True
    ):
        mass = mass + 1e-9
        points, signs = (1 - OWN_SHARE) * pulled / mass + OWN_SHARE * own, None
        known, scored = slice(bins.known), slice(bins.size - bins.gaps)
        if bins.ordered:
            points[known], signs = trend.shape(points[known], mass[known])
        points[scored], points[scored.stop :] = standardised(points[scored], mass[scored]), 0.0
        curves.append(Curve(points, signs))
    return curves


def looked_up(rows: Binned, by_bin: Sequence[Floats], count: int | None = None) -> Singles:
    """Variables x rows: each row's entry in each variable's table."""
    columns = rows.codes[:count].T
    return np.array([own.astype(np.float32)[c] for own, c in zip(by_bin, columns, strict=True)])


def twins(binned: Binned, curves: list[Curve], families: Sequence[str | None]) -> Bools:
    """Variables x variables: the pairs that say much the same, of which a card takes one."""
    masses, ranks = binned.totals(np.ones(len(binned.codes))), []
    for bins, mass, curve in zip(binned.bins, masses, curves, strict=True):
        scores = np.append(normal_scores(mass[: bins.known]), 0.0)
        ranks.append(scores if bins.ordered else curve.points)
    values = looked_up(binned, ranks, SAMPLED).astype(float)
    known = 1.0 - binned.gaps[:SAMPLED]
    pairs = np.maximum(known.T @ known, 1)  # each correlation is among the rows that have both
    means = values @ known / pairs
    variances = np.maximum(values**2 @ known / pairs - means**2, 1e-6)
    correlation = (values @ values.T / pairs - means * means.T) / np.sqrt(variances * variances.T)
    family = np.array([name or "" for name in families])
    related = (family[:, None] == family) & (family != "")
    return related | ((np.abs(correlation) >= TWINS) & (pairs >= FEWEST_PAIRS))


def select(
    rows: Binned,
    lesson: Lesson,
    curves: list[Curve],
    barred: Bools,
    required: Ints,
    most: int,
    tolerance: float,
) -> Selection:
    """`barred` marks pairs of variables. `tolerance` is the AUC that may be given up for brevity.

    A patient who lacks an item gets only a range of risks, so each one is charged for. The charge
    is a share of what the best card earns when it is free: a fixed one would outweigh a timid
    teacher's gains, and keep even the strongest predictor off the card for a few blanks.
    """
    weight, pull = lesson.linearised(lesson.log_odds)
    values = looked_up(rows, [curve.points for curve in curves])
    gram = (values * weight.astype(np.float32)) @ values.T + RIDGE * np.eye(len(values))
    gaps = rows.gaps[: min(len(lesson.real_target), SAMPLED)]
    lacking, charge = gaps.astype(np.float32), 0.0

    def charges(chosen: Ints) -> Floats:
        own = charge * (~gaps[:, chosen].any(axis=1) @ lacking) if charge else 0.0
        return np.where(barred[chosen].any(axis=0), np.inf, own)

    terms = Terms(gram, (values @ pull.astype(np.float32)).astype(float), charges, required)
    sets = terms.path(max(most, USUAL_MOST))
    if gaps[:, sets[-1].terms].any():
        charge = LACKING_SHARE * sets[-1].earned / len(gaps)
        sets = terms.path(max(most, USUAL_MOST))
    sets = ([sets[0]] * len(required) + sets)[: most + 1]
    net = np.array([own.earned - charge * gaps[:, own.terms].any(axis=1).sum() for own in sets])
    longest = int(np.argmax(net - LEAST_GAIN * np.arange(len(net))))
    areas = ndtr(np.sqrt(np.maximum(net[: longest + 1], 0) / weight.sum()))
    shortest = int(np.argmax(areas >= areas[-1] - tolerance))  # by the AUCs the teacher expects
    return Selection(curves, sets[: longest + 1], max(shortest, 1))


def unmeasurable(events: float, others: float) -> float:
    """A loss of AUC that a cohort with so many patients on each side could not measure.

    The standard error is that of a usual AUC. That of a high one is so small that the teacher's own
    errors would pass for gains.
    """
    return UNMEASURABLE * (USUAL_AUC * (1 - USUAL_AUC) * (1 / events + 1 / others) / 3) ** 0.5
