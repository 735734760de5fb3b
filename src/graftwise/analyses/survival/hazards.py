"""Cox regression on the study's terms, or on a few of the delivered model's variables."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Bools, Floats
from graftwise.analyses.base import Context
from graftwise.analyses.common.columns import CodedColumn, clusters
from graftwise.analyses.common.imputation import time_to_event
from graftwise.analyses.common.ratios import Design, Imputation, Ratio, RatioOptions
from graftwise.analyses.common.terms import affordable, as_term
from graftwise.analyses.survival.curves import FollowUpTimes
from graftwise.intake.cohort import Cohort
from graftwise.stats.regression_terms import EVENTS_PER_TERM
from graftwise.stats.rubins_rules import pooled_chi_square

MOST_BY_DEFAULT = 8


class Hazard(Ratio):
    proportional: float | None  # a small p says that the ratio changes over time


class CoxRegression(Record):
    chosen: bool  # whether the terms were picked on these data
    rows: int | None  # None where hidden
    events: int | None
    supported: int | None = None  # the terms that the events would bear
    terms: list[Hazard]
    imputation: Imputation | None = None  # None if the rows with a blank were left out
    separating: list[str]
    proportional: float | None
    sparse: list[str]  # variables passed over for their blanks
    spare: list[str]  # and for want of events or room

    @property
    def most_terms(self) -> int:
        """`supported`, which format 1 did not store."""
        return (self.events or 0) // EVENTS_PER_TERM if self.supported is None else self.supported


def model_variables(context: Context, risk: Floats) -> list[CodedColumn]:
    """The delivered model's variables, first those that go most closely with its risks."""
    model = context.fits[context.delivered].model
    columns = [as_term(context.cohort, variable.name) for variable in model.inputs_]
    return sorted(columns, key=lambda column: -_closeness(column, risk))


def _closeness(column: CodedColumn, risk: Floats) -> float:
    values, risk = column.values[column.known], risk[column.known]
    if not len(values):
        return 0.0
    if column.levels:
        codes = values.astype(np.int64)
        values = np.bincount(codes, risk)[codes] / np.bincount(codes)[codes]
    return abs(finite(stats.spearman(values, risk).statistic) or 0.0)


def regress(
    cohort: Cohort,
    followed: FollowUpTimes,
    columns: Sequence[CodedColumn],
    options: RatioOptions,
    chosen: bool,
) -> tuple[CoxRegression, pd.DataFrame]:
    """A competing event counts as censoring, which makes the hazards cause-specific.

    Also gives the table with no ratio hidden, for `private/`.
    """
    event = followed.status == 1
    sparse: list[str] = []
    spare: list[str] = []
    if chosen:
        columns, sparse, spare = affordable(
            columns, followed.known, [event], EVENTS_PER_TERM, MOST_BY_DEFAULT
        )
    disclosure = followed.disclosure
    design = Design.of(cohort, columns, options, disclosure, followed.known)
    rows = design.rows
    found = CoxRegression(
        chosen=chosen,
        rows=None if disclosure.few(followed.known & ~rows) else disclosure.count(rows),
        events=disclosure.within(followed.known).events(rows[followed.known]),
        supported=int(event[rows].sum()) // EVENTS_PER_TERM,
        terms=[],
        separating=[],
        proportional=None,
        sparse=sparse,
        spare=spare,
    )
    if not columns or not _followed_enough(followed, rows):
        return found, pd.DataFrame()
    design, beside = design.knowing(time_to_event(followed.time[rows], followed.status[rows])), []
    whole = design.complete_cases()
    if design.imputation and _followed_enough(followed, whole.rows):
        beside = whole.ratios(_fits(whole, followed), math.inf)
    fits, df = _fits(design, followed), disclosure.size(rows & event) - len(design.terms)
    checks = {
        key: finite(pooled_chi_square([fit.proportional[key] for fit in fits]).p)
        for key, term in design.terms.items()
        if not term.hidden and all(key in fit.proportional for fit in fits)
    }
    ratios = zip(design.terms, design.ratios(fits, df, beside), strict=True)
    update = {
        "terms": [Hazard(**dict(ratio), proportional=checks.get(key)) for key, ratio in ratios],
        "imputation": design.imputation,
        "separating": design.separating(fits),
        "proportional": finite(pooled_chi_square([fit.proportional_global for fit in fits]).p),
    }
    return found.model_copy(update=update), design.exact_table(fits, df)


def _followed_enough(followed: FollowUpTimes, rows: Bools) -> bool:
    return bool((followed.status[rows] == 1).any()) and followed.reach(rows) >= 0


def _fits(design: Design, followed: FollowUpTimes) -> list[stats.Cox]:
    time, event = followed.time[design.rows], followed.status[design.rows] == 1
    groups = clusters(followed.patients, design.rows)
    return [stats.cox(time, event, table, groups=groups) for table in design.tables()]
