"""Logistic regression on the univariably significant variables, as papers describe a cohort."""

import math

import numpy as np
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise.analyses import table_one
from graftwise.analyses.base import Analysis, Context, Output, Skipped
from graftwise.analyses.common.columns import CodedColumn, candidates, clusters, code_column
from graftwise.analyses.common.ratios import Design, Imputation, Ratio, RatioOptions, check_terms
from graftwise.analyses.common.terms import affordable, as_term
from graftwise.intake.cohort import Cohort
from graftwise.outcomes.target import WITH_EVENT, WITHOUT_EVENT
from graftwise.stats.regression_terms import EVENTS_PER_TERM
from graftwise.tables.settings import Values

FEWEST_PER_TERM = 3  # events, below which no ratio is given; the bleeding paper has 3.5


class Options(RatioOptions):
    """Odds ratios from the conventional multivariable model of a clinical paper. It describes the
    cohort, and is not validated. It runs only on request.
    """

    terms: Values = ()
    """The regression's variables. By default the significant predictors enter in order of p, as
    long as each term has 3 events and 75% of the rows have no blank.
    """
    level: float = Field(0.05, gt=0, le=1)
    """The p-value in Table 1's tests below which a predictor counts as significant."""


class Odds(Ratio):
    vif: float | None


class Result(Record):
    level: float | None  # None if the study named the terms
    rows: int | None  # None where hidden
    events: int | None
    supported: int | None = None  # the terms that the rarer outcome would bear
    terms: list[Odds]
    imputation: Imputation | None = None  # None if the rows with a blank were left out
    separation: str | None  # its kind, if Firth's method was used
    separating: list[str]
    sparse: list[str]  # variables passed over for their blanks
    spare: list[str]  # and for want of events

    @property
    def most_terms(self) -> int:
        """`supported`, which format 1 did not store."""
        if self.supported is None:
            return min(self.events or 0, (self.rows or 0) - (self.events or 0)) // EVENTS_PER_TERM
        return self.supported


def check(cohort: Cohort, options: Options) -> None:
    check_terms(cohort, options.terms, options, "the logistic regression")


def analyse(context: Context, options: Options) -> Output[Result]:
    sample = context.cohort.sample
    weight, sides = sample.weights(), [sample.strata == WITH_EVENT, sample.strata == WITHOUT_EVENT]
    columns = [as_term(context.cohort, name) for name in dict.fromkeys(options.terms)]
    sparse: list[str] = []
    spare: list[str] = []
    if not columns:
        found = _significant(context, options.level)
        columns, sparse, spare = affordable(found, weight > 0, sides, FEWEST_PER_TERM, len(found))
    if not columns:
        raise Skipped(
            f"No variable had p < {options.level:g} on its own, with enough events among the rows "
            "that have it. Set terms or level under [analyses.regression]."
        )
    design = Design.of(context.cohort, columns, options, sample.disclosure, weight > 0)
    rows = design.rows
    if min(sample.sides(rows)) < (fewest := sample.suppress_below):
        raise Skipped(
            f"Under {fewest} patients with the event, or without it, have a value for every term. "
            "Leave out the terms with most blanks."
        )
    design, beside = design.knowing([sample.y[rows], weight[rows]]), []
    whole = design.complete_cases()
    if design.imputation and min(sample.sides(whole.rows)) >= fewest:
        beside = whole.ratios(_fits(whole), math.inf)
    fits, df = _fits(design), sum(sample.sides(rows)) - len(design.terms) - 1
    inflation = (
        np.mean([fit.vif_ols.get(key, np.nan) for fit in fits] or np.nan) for key in design.terms
    )
    known = sample.disclosure.within(weight > 0)  # the censored are counted among the totals
    result = Result(
        level=None if options.terms else options.level,
        rows=known.count(rows[weight > 0]),
        events=known.events(rows[weight > 0]),
        supported=min(int((rows & side).sum()) for side in sides) // EVENTS_PER_TERM,
        terms=[
            Odds(**dict(ratio), vif=finite(float(vif)))
            for ratio, vif in zip(design.ratios(fits, df, beside), inflation, strict=True)
        ],
        imputation=design.imputation,
        separation=next((fit.separation for fit in fits if fit.separation), None),
        separating=design.separating(fits),
        sparse=sparse,
        spare=spare,
    )
    return Output(result, {"regression": design.exact_table(fits, df)})


def _fits(design: Design, firth: bool = False) -> list[stats.Logistic]:
    """One for each of its tables, all by the same method; none if the events are too few."""
    sample, rows = design.cohort.sample, design.rows
    y, weight = sample.y[rows], sample.weights()
    if min(y.sum(), (1 - y).sum()) < FEWEST_PER_TERM * len(design.terms):
        return []
    own, groups = weight[rows] if np.ptp(weight) else None, clusters(sample.patients, rows)
    fits = [
        stats.logistic(y, table, firth=firth, sample_weight=own, groups=groups)
        for table in design.tables()
    ]
    return _fits(design, firth=True) if len({fit.method for fit in fits}) > 1 else fits


def _significant(context: Context, level: float) -> list[CodedColumn]:
    """By the tests of Table 1, the smallest p first."""
    cohort, tests = context.cohort, table_one.Options(**context.settings.options("table_one"))
    exact = table_one.unguarded(cohort)  # a variable is chosen whether or not its p may be shown
    rows = [
        table_one.compare(exact, code_column(cohort, name), tests) for name in candidates(cohort)
    ]
    passed = sorted((row.p, row.name) for row in rows if row.p is not None and row.p < level)
    return [as_term(cohort, name) for _, name in passed]


ANALYSIS = Analysis(
    "Multivariable logistic regression", analyse, Options, Result, check=check, case_control=True
)
