"""A model's baseline, and its slope, learned again from another hospital's outcomes.

A model has a risk at each of its knots: its times, its grades, or the one target that it has. At
each knot that these patients inform, it gets the intercept under which it is right on average. At
the others, its mean risk moves as its neighbours' did: for times, the cumulative hazard is
multiplied by as much. A new slope multiplies the old ones, by a factor that may drift a little from
the first knot to the last.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise.modelfile.lines import Link, linked, unlinked
from graftwise.models.calibration import intercept_for
from graftwise.models.existing import LEAST_SLOPE
from graftwise.models.point_score.ladder import DRIFT
from graftwise.stats.newton import maximise
from graftwise.stats.odds import CLIP


class Evidence(NamedTuple):
    """What became of some rows, at the knots that they inform. The arrays are knots x rows."""

    knots: Floats  # rising, on the model's own scale
    reached: Floats
    weight: Floats  # each line sums to the effective number of patients
    offset: float = 0.0  # from a case-control sample's log-odds to its population's


class Correction(NamedTuple):
    """For each of the model's knots."""

    factors: Floats  # that multiply its slope
    rates: Floats  # the mean risk that it is to have in these rows


def correction(
    knots: Floats,
    index: Floats,
    before: Floats,
    seen: Evidence,
    link: Link,
    slope: bool,
    drift: bool,
) -> Correction:
    """`index` is knots x rows, on the scale of the `link`. Its intercepts do not matter.

    `before` is the mean risk at each knot. Only lines whose index has limits may `drift` apart.
    """
    informed = np.searchsorted(knots, seen.knots)
    own = index[informed] - index[informed].mean(axis=1, keepdims=True)
    course = drift * (before[informed] - before[informed].mean()) / max(np.ptp(before), CLIP)
    factors = _factors(own, course, seen, link) if slope else np.ones(len(informed))
    rates = []
    for x, y, weight in zip(factors[:, None] * own, seen.reached, seen.weight, strict=True):
        rate = np.clip(np.average(y, weights=weight), CLIP, 1 - CLIP)
        intercept = intercept_for(x, np.full(len(y), rate), weight, link) + seen.offset
        rates.append(unlinked(intercept + x, link).mean())
    # Grades have no hazard, and their risks fall from the first to the last.
    scale: Link = "cloglog" if before[-1] >= before[0] else "logit"
    moves = linked(np.array(rates), scale) - linked(before[informed], scale)
    factors, moves = (np.interp(np.log(knots), np.log(seen.knots), v) for v in (factors, moves))
    return Correction(factors, unlinked(linked(before, scale) + moves, scale).clip(CLIP, 1 - CLIP))


def _factors(index: Floats, course: Floats, seen: Evidence, link: Link) -> Floats:
    """By maximum likelihood over all the knots. They never reverse a ranking."""
    count = len(index)
    # The knots share their patients, so together they count as two independent ones.
    weight = seen.weight * min(2 / count, 1.0)
    rates = np.average(seen.reached, axis=1, weights=weight).clip(CLIP, 1 - CLIP)
    start = np.append(linked(rates, link), [0.0, 0.0])
    found = maximise(_Stacked(index, seen.reached, weight, course, link), start)
    if found is None:
        return np.ones(count)
    return np.maximum(found[-2] + found[-1] * course, LEAST_SLOPE)


@dataclass(frozen=True, eq=False)
class _Stacked:
    """The likelihood of link(risk) = intercept[knot] + (factor + drift * course[knot]) * index."""

    index: Floats
    reached: Floats
    weight: Floats
    course: Floats
    link: Link

    def _risk(self, beta: Floats) -> Floats:
        slopes = beta[-2] + beta[-1] * self.course
        risk = unlinked(beta[:-2, None] + slopes[:, None] * self.index, self.link)
        return risk.clip(1e-14, 1 - 1e-14)

    def value(self, beta: Floats) -> float:
        risk = self._risk(beta)
        fit = (self.weight * np.log(np.where(self.reached, risk, 1 - risk))).sum()
        return float(fit - (beta[-1] / DRIFT) ** 2 / 2)

    def derivatives(self, beta: Floats) -> tuple[Floats, Floats]:
        risk, x = self._risk(beta), self.index
        steepness = 1.0 if self.link == "logit" else -np.log1p(-risk) / risk
        excess = self.weight * steepness * (self.reached - risk)
        spread = self.weight * steepness**2 * risk * (1 - risk)
        terms = np.array([np.ones(len(x)), self.course])
        mixed, own = terms * (spread * x).sum(axis=1), terms * (spread * x**2).sum(axis=1) @ terms.T
        score = np.append(excess.sum(axis=1), terms @ (excess * x).sum(axis=1))
        information = np.block([[np.diag(spread.sum(axis=1)), mixed.T], [mixed, own]])
        score[-1] -= beta[-1] / DRIFT**2
        information[-1, -1] += 1 / DRIFT**2
        return score, information
