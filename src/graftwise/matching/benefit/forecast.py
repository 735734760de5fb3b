"""Each candidate's expected years with and without one liver, from a stored model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.matching.benefit.curves import Columns, Fit, Form, Term, term_matrix
from graftwise.matching.benefit.model import BenefitModel

LEVEL = 0.95
# Refits cannot show that a model has the wrong form, which on a large list is most of its error.
# This share of the horizon allows for it, and was set on simulated registries.
FORM = 0.04


class Years(NamedTuple):
    """Each array is horizons x candidates."""

    estimate: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Forecast:
    """A blank counts as the usual value in an estimate, and as any value in an interval."""

    horizons: tuple[float, ...]  # in years
    without: Years
    with_graft: Years
    benefit: Years
    # Refits x horizons x candidates: the least and the greatest benefit that each refit allows.
    # They are the same for a candidate with no blank.
    least: Floats
    greatest: Floats
    followed: float  # years
    unseen_waiting: Bools  # for each candidate: their like were seldom left waiting
    unseen_pair: Bools  # their like seldom had such a liver

    @property
    def extrapolated(self) -> tuple[bool, ...]:
        """For each horizon, whether it lies past follow-up. Whatever shows it must say so."""
        return tuple(horizon > self.followed for horizon in self.horizons)


def forecast(
    model: BenefitModel,
    candidates: Columns,
    donor: Columns,
    horizons: Sequence[float] | None = None,
) -> Forecast:
    """Predict each candidate's years with and without a liver, and the difference.

    NaN or None is blank. So is a column that is left out, or a level that the model does not know.

    Args:
        model: The stored model.
        candidates: An array for each of `model.candidate_columns`.
        donor: A value for each of `model.donor_columns`, or arrays to pair with the candidates.
        horizons: In years. By default they are the model's own.
    """
    horizons = tuple(horizons or model.horizons)
    people = max((np.size(candidates[name]) for name in candidates), default=1)
    terms, support = (*model.waiting.terms, *model.graft.terms), model.support
    candidates, donor = _known(candidates, terms, False), _known(donor, terms, True)
    fits = (model.fit, *model.refits)
    given = people, candidates, donor, horizons
    without = _years(model.waiting, [fit.waiting for fit in fits], *given)
    with_graft = _years(model.graft, [fit.graft for fit in fits], *given)
    benefit = with_graft - without[[0, 2, 1]]

    pair = support.recipient_class(candidates, people), support.donor_class(donor, people)
    return Forecast(
        horizons,
        limits(without, horizons),
        limits(with_graft, horizons),
        limits(benefit, horizons, gain=True),
        benefit[1, 1:],
        benefit[2, 1:],
        model.followed,
        support.unseen_waiting(candidates, people),
        support.unseen_pairs[pair],
    )


def _known(columns: Columns, terms: tuple[Term, ...], donor: bool) -> Columns:
    known = dict(columns)
    for name, values in columns.items():
        own = (term for term in terms if (term.column, term.donor) == (name, donor))
        if levels := [term.level for term in own if term.level is not None]:
            texts = np.asarray(values, object)
            known[name] = np.where(
                np.any([texts == level for level in levels], axis=0), texts, None
            )  # type: ignore[call-overload]
    return known


def _blank(term: Term, people: int, candidates: Columns, donor: Columns) -> Bools:
    return np.broadcast_to(np.isnan(term.of(candidates, donor)), people)


def _years(
    form: Form,
    fits: list[Fit],
    people: int,
    candidates: Columns,
    donor: Columns,
    horizons: tuple[float, ...],
) -> Floats:
    """3 x fits x horizons x people: with blanks as usual, at their worst, and at their best."""
    matrix = term_matrix(form.terms, people, candidates, donor)
    blank = np.array([_blank(own, people, candidates, donor) for own in form.terms], bool)
    blank = blank.reshape(matrix.shape)
    least = np.array([-term.usual for term in form.terms])
    most = least + [term.most for term in form.terms]
    years, some = np.zeros((3, len(fits), len(horizons), people)), blank.any(axis=0)
    for place, fit in enumerate(fits):
        years[:, place] = form.years(form.hazards(fit, matrix), horizons)
        harms = np.array(fit.coefficients) > 0
        for side, ends in enumerate((np.where(harms, most, least), np.where(harms, least, most))):
            filled = np.where(blank[:, some], ends[:, None], matrix[:, some])
            years[1 + side, place][:, some] = form.years(form.hazards(fit, filled), horizons)
    return years


def limits(years: Floats, horizons: Sequence[float], gain: bool = False) -> Years:
    """With a 95% interval. `years` is 3 x fits x horizons x any, as `_years` gives it.

    The first fit is the model's own, and the rest are its refits. A `gain` may be below zero.
    """
    (estimate, *_), least, greatest = years
    # The k-th least of n refits is, on average, at k / (n + 1) of their distribution.
    below = least[0] - np.quantile(least[1:], (1 - LEVEL) / 2, axis=0, method="weibull")
    above = np.quantile(greatest[1:], (1 + LEVEL) / 2, axis=0, method="weibull") - greatest[0]
    span = np.array(horizons)[:, None]
    low = least[0] - np.hypot(np.maximum(below, 0), FORM * span)
    high = greatest[0] + np.hypot(np.maximum(above, 0), FORM * span)
    return Years(estimate, np.maximum(low, -span * gain), np.minimum(high, span))
