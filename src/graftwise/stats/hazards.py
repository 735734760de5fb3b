"""Comparing hazards: the log-rank test and Cox regression."""

import math
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools, Floats
from graftwise.errors import InputError
from graftwise.stats._checks import follow_up, group_codes, label_codes, single
from graftwise.stats._cox import Efron, concordance
from graftwise.stats._life_table import LifeTable, divide
from graftwise.stats._separation import separation
from graftwise.stats.intervals import UNDEFINED, Estimate, wald
from graftwise.stats.newton import maximise
from graftwise.stats.regression_terms import (
    EVENTS_PER_TERM,
    Predictors,
    Problem,
    Term,
    notes,
    predictor_matrix,
    sandwich,
)
from graftwise.stats.significance import Significance, from_chi_square, no_result

MOST_LEVELS = 200
_PROPORTIONAL = "Score test of proportional hazards"


@dataclass(frozen=True)
class LogRank:
    """The test, and the events `observed` and `expected` in each of `levels`."""

    test: str
    statistic: float
    p: float
    df: float
    levels: tuple[object, ...]
    observed: tuple[int, ...]
    expected: tuple[float, ...]


@dataclass(frozen=True)
class Cox:
    """Hazard ratios with Wald limits. `notes` puts whatever went wrong into sentences.

    `separating` names terms that leave the likelihood no usable peak. `proportional` has a test
    for each estimated term, by name: a small p says that its ratio changes over time.
    `covariance` is that of the coefficients of `terms`.
    """

    terms: tuple[Term, ...]
    n: int
    events: int
    log_likelihood: float
    concordance: Estimate
    proportional: dict[str, Significance]
    proportional_global: Significance
    separating: tuple[str, ...]
    notes: tuple[str, ...]
    covariance: Floats = field(repr=False, compare=False)


def log_rank(time: ArrayLike, event: ArrayLike, by: ArrayLike) -> LogRank:
    """Whether the hazard differs between the levels of `by`, listed as they first appear.

    >>> log_rank([1, 2, 3, 4], [1, 1, 1, 0], ["a", "a", "b", "b"]).observed
    (2, 1)
    """
    times, ended = follow_up(time, event, competing=False)
    levels, codes = label_codes(by, "by", np.ones(len(times), dtype=bool))
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise InputError(
            f"by has {len(levels)} distinct values.", f"Give 2 to {MOST_LEVELS} groups."
        )
    table = LifeTable(times, ended)
    when, n, d = (column[table.events > 0] for column in (table.time, table.at_risk, table.events))
    members = [np.sort(times[codes == code]) for code in range(len(levels))]
    shares = np.array([(len(own) - np.searchsorted(own, when)) / n for own in members])
    observed, expected = np.bincount(codes, ended), shares @ d
    spread = d * divide(n - d, n - 1)
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    # A level that is never at risk beside another says nothing, and the last follows from the rest.
    used = np.flatnonzero(np.diag(covariance) > 1e-12)[:-1]
    gap = (observed - expected)[used]
    statistic = gap @ np.linalg.solve(covariance[np.ix_(used, used)], gap)
    test = from_chi_square("Log-rank test", float(statistic), len(used))
    counts = tuple(observed.astype(int).tolist()), tuple(expected.tolist())
    return LogRank(test.test, test.statistic, test.p, test.df, levels, *counts)


def cox(
    time: ArrayLike,
    event: ArrayLike,
    predictors: Predictors,
    *,
    groups: ArrayLike | None = None,
    min_events_per_term: float = 5,
) -> Cox:
    """Cox regression with Efron's rule for ties. With too few events no ratio is given.

    >>> cox([1, 2, 3, 4], [1, 1, 1, 0], {"age": [60, 40, 70, 50]}).terms[0].problem
    'too few events'
    """
    times, ended = follow_up(time, event, competing=False)
    least, n, events = single(min_events_per_term, "min_events_per_term"), len(times), ended.sum()
    # Whoever left before the first event is in no risk set, and cannot make a column vary.
    kept = times >= (times[ended == 1].min() if events else 0)
    columns, codes = predictor_matrix(predictors, kept), group_codes(groups, np.ones(n, dtype=bool))
    size = len(columns.used)

    def result(terms: tuple[Term, ...], separating: tuple[str, ...] = ()) -> Cox:
        said = notes(terms, int(events), size)
        if separating:
            said.insert(0, f"The events are separated, or nearly so, by {', '.join(separating)}.")
        untested = no_result(_PROPORTIONAL)
        unfitted = (math.nan, UNDEFINED)
        unknown = columns.unknown_covariance()
        return Cox(terms, n, int(events), *unfitted, {}, untested, separating, (*said,), unknown)

    if not size or events < max(least * size, 1):
        return result(columns.withheld("too few events"))
    order = np.argsort(times[kept], kind="stable")
    times, ended, x = times[kept][order], ended[kept][order], columns.x[order]
    codes = None if codes is None else codes[kept][order]
    model = Efron(times, ended, x)
    causes, level = separation(margins := model.margins())
    separating = tuple(columns.used[j] for j in causes)
    finite = _determined(margins[level]) if causes else np.ones(size, dtype=bool)
    if not finite.any():
        return result(columns.withheld("separation"), separating)
    # Under separation the other terms settle as the offending ones run away, so stop part way.
    if (beta := maximise(model, np.zeros(size), 1e-7 if causes else 1e-14)) is None:
        return result(columns.withheld("separation" if causes else "no fit"), separating)

    information = model.derivatives(beta)[1]
    covariance = np.linalg.inv(information).astype(float)
    variance = np.diag(covariance)
    runaway = finite & columns.runaway(variance)
    separating, finite = (*separating, *compress(columns.used, runaway)), finite & ~runaway
    if not finite.any():
        return result(columns.withheld("separation"), separating)
    if codes is not None:
        covariance = sandwich(covariance, model.residuals(beta), codes)
        robust = np.diag(covariance)
        variance = np.maximum(robust, variance) if events < EVENTS_PER_TERM * size else robust
    names = np.array(columns.used, dtype=object)
    problems: dict[str, Problem] = dict.fromkeys(names[~finite], "separation")
    agreement = concordance(times, ended == 1, (x * beta).sum(axis=1))
    *each, overall = _proportional(model, beta, information, LifeTable(times, ended), finite)
    return replace(
        result(columns.terms(beta, variance, problems), separating),
        log_likelihood=model.value(beta),
        concordance=wald(agreement.value, agreement.variance(codes), 0, 1),
        proportional=dict(zip(names[finite], each, strict=True)),
        proportional_global=overall,
        covariance=columns.covariance(covariance, variance),
    )


def _determined(level: Floats) -> Bools:
    """The coefficients that the comparisons left level by a separation still pin down."""
    values, vectors = np.linalg.eigh(level.T @ level)
    return (vectors[:, values <= 1e-12 * max(values.max(), 1)] ** 2).sum(axis=1) < 1e-12


def _proportional(
    model: Efron, beta: Floats, information: Floats, table: LifeTable, tested: Bools
) -> list[Significance]:
    """Score tests for adding each term times 1 - Kaplan-Meier, then all of them: R's `cox.zph`."""
    clock = 1 - np.append(1, table.survival[:-1])[table.events > 0]
    clock -= np.average(clock, weights=model.tied)
    (score, cross), (_, square) = model.derivatives(beta, clock), model.derivatives(beta, clock**2)
    variance = square - cross @ np.linalg.solve(information, cross)

    def test(chosen: ArrayLike) -> Significance:
        at = np.atleast_1d(chosen)
        block = variance[np.ix_(at, at)]
        if np.linalg.eigvalsh(block).min() < 1e-10:
            return no_result(_PROPORTIONAL)
        return from_chi_square(
            _PROPORTIONAL, score[at] @ np.linalg.solve(block, score[at]), len(at)
        )

    return [*map(test, np.flatnonzero(tested)), test(np.flatnonzero(tested))]
