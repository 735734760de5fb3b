"""Comparing hazards: the log-rank test, and Cox's and Fine and Gray's regressions.

statsmodels' `PHReg` finds Cox's coefficients too, but takes 0.35 s for 1,500 patients and ten
terms. All of `cox` takes 0.02 s, with a check for separation and tests of proportional hazards.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools, Floats
from graftwise.errors import InputError, check_known
from graftwise.stats._checks import follow_up, group_codes, numbers, one_cause, single, two_or_more
from graftwise.stats._life_table import LifeTable, divide
from graftwise.stats._separation import separation
from graftwise.stats.concordance import concordance
from graftwise.stats.intervals import UNDEFINED, Estimate, wald
from graftwise.stats.newton import maximise
from graftwise.stats.partial_likelihood import PartialLikelihood, RiskSets, Ties
from graftwise.stats.regression_terms import (
    EVENTS_PER_TERM,
    Predictors,
    Problem,
    Term,
    linear_predictor,
    notes,
    predictor_matrix,
    sandwich,
)
from graftwise.stats.significance import Significance, from_chi_square, no_result
from graftwise.stats.ties import tolerance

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


@dataclass(frozen=True, eq=False)
class Baseline:
    """The cumulative `hazard` at each event `time`, where the linear predictor is `centre`."""

    time: Floats
    hazard: Floats
    centre: float
    end: float  # of the longest follow-up

    def at(self, times: ArrayLike) -> Floats:
        """Counting events on the day. NaN beyond the end of follow-up."""
        when, gap = numbers(times, "times"), tolerance(self.time)
        hazard = np.append(0, self.hazard)[np.searchsorted(self.time, when + gap, side="right")]
        return np.where(when - gap <= self.end, hazard, np.nan)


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
    baseline: Baseline | None = field(default=None, repr=False, compare=False)

    def risk(self, predictors: Predictors, times: ArrayLike) -> Floats:
        """Each row's risk by each of `times`: one less the exponential of minus its hazard.

        From `fine_gray` that is a cumulative incidence. From `cox` it is the risk if nothing
        competes; where something does, use `cause_specific_risk`.
        """
        relative, baseline = self.relative_hazard(predictors)
        return -np.expm1(-np.outer(relative, baseline.at(times)))

    def relative_hazard(self, predictors: Predictors) -> tuple[Floats, Baseline]:
        """Each row's hazard as a multiple of the baseline, and that baseline."""
        if not self.baseline:
            raise InputError("This regression has no estimate to predict with.", *self.notes[:1])
        eta = linear_predictor(self.terms, predictors) - self.baseline.centre
        return np.exp(np.minimum(eta, 600)), self.baseline


def log_rank(time: ArrayLike, event: ArrayLike, by: ArrayLike) -> LogRank:
    """Whether the hazard differs between the levels of `by`, listed as they first appear.

    >>> log_rank([1, 2, 3, 4], [1, 1, 1, 0], ["a", "a", "b", "b"]).observed
    (2, 1)
    """
    times, ended = follow_up(time, event, competing=False)
    levels, codes = two_or_more(by, len(times))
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
    checks: bool = True,
) -> Cox:
    """Cox regression with Efron's rule for ties. With too few events no ratio is given.

    Without `checks` it is quicker, and gives no concordance or tests of proportional hazards.

    >>> cox([1, 2, 3, 4], [1, 1, 1, 0], {"age": [60, 40, 70, 50]}).terms[0].problem
    'too few events'
    """
    times, ended = follow_up(time, event, competing=False)
    return _regress(times, ended, predictors, groups, min_events_per_term, "efron", False, checks)


def fine_gray(
    time: ArrayLike,
    status: ArrayLike,
    predictors: Predictors,
    *,
    cause: int = 1,
    groups: ArrayLike | None = None,
    ties: Ties = "breslow",
    min_events_per_term: float = 5,
    checks: bool = True,
) -> Cox:
    """Fine and Gray's (1999) regression of the cumulative incidence of `cause`.

    The ratios are of the subdistribution hazard, in which a patient stays at risk after a competing
    event, so one above 1 means that more patients come to have the event. The variance is robust,
    to the estimate of the censoring too, and to clusters if `groups` are given. Breslow's rule for
    ties is that of R's `cmprsk::crr`; "efron" is better where many events share a time.

    >>> fit = fine_gray(range(12), [1, 2, 1, 1, 1, 0] * 2, {"male": [1, 0, 1, 0] * 3})
    >>> fit.events, fit.terms[0].ratio.estimate > 1
    (8, True)
    """
    check_known("ties", ties, ("breslow", "efron"))
    times, ended = one_cause(time, status, cause)
    return _regress(times, ended, predictors, groups, min_events_per_term, ties, True, checks)


def _regress(
    times: Floats,
    ended: Floats,
    predictors: Predictors,
    groups: ArrayLike | None,
    min_events_per_term: float,
    ties: Ties,
    robust: bool,
    checks: bool,
) -> Cox:
    least, n = single(min_events_per_term, "min_events_per_term"), len(times)
    events = (ended == 1).sum()
    # Whoever left before the first event is in no risk set, and cannot make a column vary.
    kept = (times >= (times[ended == 1].min() if events else 0)) | (ended > 1)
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
    x = np.zeros((n, size))  # those who left early still count towards the censoring
    x[kept] = columns.x
    model = PartialLikelihood(RiskSets(times, ended, ties=ties), x)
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
    if robust or codes is not None:
        covariance = sandwich(covariance, model.residuals(beta), codes)
        own = np.diag(covariance)
        variance = np.maximum(own, variance) if events < EVENTS_PER_TERM * size else own
    names = np.array(columns.used, dtype=object)
    problems: dict[str, Problem] = dict.fromkeys(names[~finite], "separation")
    eta, centre = (x * beta).sum(axis=1), float(columns.centre @ (beta / columns.scale))
    fit = replace(
        result(columns.terms(beta, variance, problems), separating),
        log_likelihood=model.value(beta),
        covariance=columns.covariance(covariance, variance),
        baseline=Baseline(*model.sets.baseline(eta), centre, times.max()) if finite.all() else None,
    )
    if not checks:
        return fit
    # After a competing event a patient never has the event, and so outlasts everyone who does.
    agreement = concordance(np.where(ended > 1, np.inf, times), ended == 1, eta)
    *each, overall = _proportional(model, beta, information, LifeTable(times, ended), finite)
    return replace(
        fit,
        concordance=wald(agreement.value, agreement.variance(codes), 0, 1),
        proportional=dict(zip(names[finite], each, strict=True)),
        proportional_global=overall,
    )


def _determined(level: Floats) -> Bools:
    """The coefficients that the comparisons left level by a separation still pin down."""
    values, vectors = np.linalg.eigh(level.T @ level)
    return (vectors[:, values <= 1e-12 * max(values.max(), 1)] ** 2).sum(axis=1) < 1e-12


def _proportional(
    model: PartialLikelihood, beta: Floats, information: Floats, table: LifeTable, tested: Bools
) -> list[Significance]:
    """Score tests for adding each term times the incidence so far, then all: R's `cox.zph`."""
    clock = np.append(0, table.incidence[:-1])[table.events > 0]
    clock -= np.average(clock, weights=model.sets.tied)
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
