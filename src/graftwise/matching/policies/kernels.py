"""The two compiled functions through which the replay consults a `Rule`.

A plain Python loop may call them too. `match` never imports this module: it calls the same
`decisions` uncompiled.
"""

import inspect

import numpy as np
from numba.extending import register_jitable

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.matching.policies import decisions, programs
from graftwise.matching.policies.decisions import LOSS, QUANTITIES, SUIT, SURVIVAL, Criteria
from graftwise.matching.policies.rule import (
    GUARDED,
    UNGUARDED,
    BenefitModels,
    GraftModels,
    Outlooks,
    Rule,
)

CRITERIA = Criteria()
for _, _function in inspect.getmembers(decisions, inspect.isfunction):
    if _function.__module__ == decisions.__name__:
        register_jitable(_function)


@kernel
def score(
    rule: Rule, donor: int, candidates: Ints, rows: Ints, waited: Floats, out: Floats
) -> None:
    """Write each candidate's score, never NaN, to `out`. Higher goes first.

    `rows` are their latest updates, and `waited` their days since listing. Call it once an offer.
    """
    if len(rule.program) == 1:  # a lone table has no blanks
        programs.read(rule.program[0], rule.tables, donor, candidates, rows, waited, out)
    else:
        programs.run(rule.program, rule.tables, donor, candidates, rows, waited, out)


@kernel
def graft_fits(
    models: GraftModels, folds: Ints, donor: int, candidates: Ints, rows: Ints
) -> Floats:
    """The model's and its refits' figures, as `decisions` takes them."""
    _, count, terms, donor_terms = models.coefficients.shape
    fits, own = np.zeros((count, QUANTITIES, 2, len(rows))), models.listing.shape[1]
    for k in range(len(rows)):
        fold = folds[candidates[k]]
        for fit in range(count):
            odds = suit = 0.0
            for p in range(terms):
                x = models.listing[candidates[k], p] if p < own else models.row[rows[k], p - own]
                for q in range(donor_terms):
                    weight = x * models.coefficients[fold, fit, p, q]
                    odds += weight * models.donor[donor, q]
                    # What a liver does to everyone would not cancel between two folds' models.
                    if p:
                        suit += weight * (models.usual[fold, q] - models.donor[donor, q])
            for end in range(2):
                fits[fit, SURVIVAL, end, k] = 1 / (1 + np.exp(odds))
                fits[fit, SUIT + SURVIVAL, end, k] = models.trust[fold] * suit
    return fits


@kernel(inline="always")
def years_with(years: Floats, place: float) -> float:
    below = int(place)
    return float(years[below] + (place - below) * (years[below + 1] - years[below]))


@kernel(inline="always")
def _gain(models: BenefitModels, fit: int, donor: int, row: int) -> float:
    place = np.float64(models.candidate[row, fit]) + models.donor[donor, fit]
    return float(years_with(models.years[fit], place) - models.without[row, fit])


@kernel
def gains(outlooks: Outlooks, donor: int, candidates: Ints, rows: Ints, wanted: Bools) -> Floats:
    """The years gained, as `decisions` takes them, by each of the `wanted`."""
    refits = outlooks.refits
    years = np.zeros((len(rows), len(refits.years)))
    for k in range(len(rows)):
        if wanted[k]:
            fold = outlooks.fold[candidates[k]]
            own = _gain(outlooks.benefit, fold, donor, rows[k])
            shift = own - _gain(refits, 0, donor, rows[k])
            years[k, 0] = own
            for fit in range(1, len(refits.years)):
                # Two folds' models err independently, so their refits must not move in step.
                turn = 1 + (fit - 1 + fold) % (len(refits.years) - 1)
                years[k, fit] = _gain(refits, turn, donor, rows[k]) + shift
    return years


@kernel
def reorder(
    rule: Rule, donor: int, candidates: Ints, rows: Ints, waited: Floats, urgent: Bools, out: Ints
) -> None:
    """Write to `out` the positions of a shortlist, given in the usual order, as it is offered."""
    n, outlooks = len(rows), rule.outlooks
    movable, firm = np.zeros(n, np.bool_), np.zeros((n, n), np.bool_)
    for k in range(n):
        out[k] = k
    if not len(outlooks.fold):
        return
    for k in range(n):
        fold = outlooks.fold[candidates[k]]
        known = outlooks.sound_row[fold, rows[k]]
        known = known and outlooks.sound_pair[fold, outlooks.row_class[rows[k]], donor]
        movable[k] = known and outlooks.sound_listing[candidates[k]] and not urgent[k]
    if rule.kind == UNGUARDED:
        fit = graft_fits(outlooks.graft, outlooks.fold, donor, candidates, rows)[0]
        outlook = fit[SURVIVAL, 0], fit[LOSS, 0], CRITERIA.margins
        decisions.one_by_one(decisions.first_near_best, outlook, movable, out[:n])
        return
    if rule.kind == GUARDED:
        fits = graft_fits(outlooks.graft, outlooks.fold, donor, candidates, rows)
        for j in range(n):
            for i in range(j):
                firm[j, i] = decisions.guard_allows(fits, j, i, CRITERIA)
    else:
        years = gains(outlooks, donor, candidates, rows, movable)
        for j in range(n):
            i = j - 1
            while i >= 0 and movable[i] and movable[j]:
                if decisions.gains_more(years, j, i):  # it spares the count of refits
                    firm[j, i] = decisions.benefit_allows(years, j, i, CRITERIA)
                i -= 1
    decisions.one_by_one(decisions.last_firm, firm, movable, out[:n])
