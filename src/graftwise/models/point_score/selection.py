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
    net: Floats  # what each earns beyond its charges
    shortest: int  # the size past which the AUC gains nothing that the cohort could measure

    def best_size(self, most: int) -> int:
        return _best_size(self.net, most)


def _best_size(net: Floats, most: int) -> int:
    return int(np.argmax((net - LEAST_GAIN * np.arange(len(net)))[: most + 1]))


def curves_of(rows: Binned, lesson: Lesson, trends: list[Trend], effects: Floats) -> list[Curve]:
    """`rows` are the lesson's, and `effects` the additive model's for every bin."""
    weight, pull = lesson.linearised(lesson.log_odds)
    layout, mass = rows.layout, rows.table(weight) + 1e-9
    points, signs = (1 - OWN_SHARE) * rows.table(pull) / mass, list[Floats | None]()
    points[layout.exists] += OWN_SHARE * effects
    for v, known in enumerate(layout.known.tolist()):
        signs.append(None)
        if layout.ordered[v]:
            points[v, :known], signs[v] = trends[v].shape(points[v, :known], mass[v, :known])
    scored = np.where(layout.scored[:, None], layout.exists, layout.holds_values)
    points = standardised(points, mass * scored) * scored
    return [Curve(points[v, :size], signs[v]) for v, size in enumerate(layout.sizes.tolist())]


def points_of(rows: Binned, curves: Sequence[Curve]) -> Singles:
    """Variables x rows: each row's points on each variable's curve."""
    return rows.looked_up(_table(rows, curves).astype(np.float32))


def _table(rows: Binned, curves: Sequence[Curve]) -> Floats:
    table = np.zeros(rows.layout.exists.shape)
    table[rows.layout.exists] = np.concatenate([curve.points for curve in curves])
    return table


def twins(binned: Binned, curves: list[Curve], families: Sequence[str | None]) -> Bools:
    """Variables x variables: the pairs that say much the same, of which a card takes one."""
    layout = binned.layout
    mass = binned.table(np.ones(len(binned.codes))) * layout.holds_values
    scores = normal_scores(mass) * layout.holds_values
    ranks = np.where(layout.ordered[:, None], scores, _table(binned, curves))
    binned = binned.with_rows(binned.codes[:SAMPLED])
    values = binned.looked_up(ranks)
    known = 1.0 - binned.gaps
    pairs = np.maximum(known.T @ known, 1)  # each correlation is among the rows that have both
    means = values @ known / pairs
    variances = np.maximum(values**2 @ known / pairs - means**2, 1e-6)
    correlation = (values @ values.T / pairs - means * means.T) / np.sqrt(variances * variances.T)
    numbered: dict[str | None, int] = {None: 0, "": 0}
    family = np.array([numbered.setdefault(name, len(numbered)) for name in families])
    related = (family[:, None] == family) & (family > 0)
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
    values = points_of(rows, curves)
    cross = (values @ pull.astype(np.float32)).astype(float)
    values *= np.sqrt(weight, dtype=np.float32)
    gram = values @ values.T + RIDGE * np.eye(len(values))
    gaps = rows.with_rows(rows.codes[: min(len(lesson.real_target), SAMPLED)]).gaps
    lacking, charge = gaps[gaps.any(axis=1)].astype(np.float32), 0.0
    lacks, free = np.ascontiguousarray(lacking.T, bool), np.zeros(len(values))

    def charges(chosen: Ints) -> Floats:
        return (charge * (~lacks[chosen].any(axis=0) @ lacking)).astype(float) if charge else free

    terms = Terms(gram, cross, charges, barred, required)
    sets = terms.path(max(most, USUAL_MOST))
    if gaps[:, sets[-1].terms].any():
        charge = LACKING_SHARE * sets[-1].earned / len(gaps)
        sets = terms.path(max(most, USUAL_MOST))
    sets = [sets[0]] * len(required) + sets
    net = np.array([own.earned - charge * gaps[:, own.terms].any(axis=1).sum() for own in sets])
    longest = _best_size(net, most)
    areas = ndtr(np.sqrt(np.maximum(net[: longest + 1], 0) / weight.sum()))
    shortest = int(np.argmax(areas >= areas[-1] - tolerance))  # by the AUCs the teacher expects
    return Selection(curves, sets, net, min(max(shortest, 1), longest))


def unmeasurable(events: float, others: float) -> float:
    """A loss of AUC that a cohort with so many patients on each side could not measure.

    The standard error is that of a usual AUC. That of a high one is so small that the teacher's own
    errors would pass for gains.
    """
    return UNMEASURABLE * (USUAL_AUC * (1 - USUAL_AUC) * (1 / events + 1 / others) / 3) ** 0.5
