"""Cox's regression, and Fine and Gray's.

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
from graftwise.stats._checks import follow_up, group_codes, numbers, one_cause, single
from graftwise.stats._life_table import LifeTable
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
    """A fitted regression of hazards, from `cox` or `fine_gray`.

    Attributes:
        terms: Each predictor's hazard ratio.
        n: The number of rows.
        events: The number of events.
        log_likelihood: The log partial likelihood.
        concordance: Harrell's C on the fitted rows.
        proportional: Each term's score test of proportional hazards, as in R's `cox.zph`. A small p
            says that its ratio changes over time.
        proportional_global: The same test for all the terms together.
        separating: Terms that leave the likelihood no usable peak, such as a level with no events.
            The other terms are then given at their limiting values.
        notes: Whatever went wrong, in sentences.
        covariance: The covariance of the terms' coefficients.
        baseline: The baseline cumulative hazard, or None if a ratio could not be estimated.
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
        """Each patient's risk by each time.

        From `fine_gray` it is a cumulative incidence. From `cox` it is the risk if nothing
        competes; where something does, use `cause_specific_risk`.

        Args:
            predictors: The patients' values, in the columns that were fitted.
            times: The times. A risk is NaN beyond the end of follow-up.

        Returns:
            An array with a row for each patient and a column for each time.
        """
        relative, baseline = self.relative_hazard(predictors)
        return -np.expm1(-np.outer(relative, baseline.at(times)))

    def relative_hazard(self, predictors: Predictors) -> tuple[Floats, Baseline]:
        """Each patient's hazard as a multiple of the baseline, and that baseline.

        Args:
            predictors: The patients' values, in the columns that were fitted.
        """
        if not self.baseline:
            raise InputError("This regression has no estimate to predict with.", *self.notes[:1])
        eta = linear_predictor(self.terms, predictors) - self.baseline.centre
        return np.exp(np.minimum(eta, 600)), self.baseline


def cox(
    time: ArrayLike,
    event: ArrayLike,
    predictors: Predictors,
    *,
    groups: ArrayLike | None = None,
    min_events_per_term: float = 5,
    checks: bool = True,
) -> Cox:
    """Cox regression, with Efron's rule for tied times.

    With competing events censored, its ratios are cause-specific: they compare the rate of the
    event among those who are still free of every event.

    Args:
        time: Each row's length of follow-up.
        event: 1 where follow-up ended in the event, and 0 where it was censored.
        predictors: A numeric frame, a mapping from name to column, or an array. Code categories as
            indicator columns first.
        groups: Each row's patient, where a patient can have several rows.
        min_events_per_term: With fewer events than this for each term, no ratio is given.
        checks: Whether to compute the concordance and the tests of proportional hazards.

    Examples:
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
    """Fine and Gray's (1999) regression of a cumulative incidence.

    A patient stays at risk after a competing event, so a ratio above 1 means that more patients
    come to have the event. That can disagree with `cox`: blood group O does not make a waiting
    patient likelier to die on a given day, but a longer wait means more deaths.

    Censoring is taken to be unrelated to the predictors. The variance is a sandwich that allows for
    the estimate of censoring. Under 10 events for each term, it is never less than the model's own.

    Args:
        time: Each row's length of follow-up.
        status: 0 for censored, 1 for the event, and 2 or more for a competing event.
        predictors: A numeric frame, a mapping from name to column, or an array. Code categories as
            indicator columns first.
        cause: The status of the event of interest. Any other event competes with it.
        groups: Each row's patient, where a patient can have several rows.
        ties: The rule for tied times. Breslow's is that of R's `cmprsk::crr`, and Efron's is better
            where many events share a time.
        min_events_per_term: With fewer events than this for each term, no ratio is given.
        checks: Whether to compute the concordance and the tests of proportional hazards.

    Examples:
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
