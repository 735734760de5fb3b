"""Cox regression on the study's terms, or on a few of the delivered model's variables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Floats
from graftwise.analyses.base import Context
from graftwise.analyses.common.columns import CodedColumn, clusters
from graftwise.analyses.common.terms import (
    Ratio,
    affordable,
    as_term,
    complete,
    contrasts,
    exact_table,
    separating_labels,
)
from graftwise.analyses.survival.curves import FollowUpTimes
from graftwise.stats.regression_terms import EVENTS_PER_TERM

MOST_BY_DEFAULT = 8


class Hazard(Ratio):
    proportional: float | None  # a small p says that the ratio changes over time


class CoxRegression(Record):
    chosen: bool  # whether the terms were picked on these data
    rows: int | None  # None where hidden
    events: int | None
    supported: int | None = None  # the terms that the events would bear
    terms: list[Hazard]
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
    followed: FollowUpTimes, columns: Sequence[CodedColumn], per: Mapping[str, float], chosen: bool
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
    rows = complete(columns, followed.known)
    disclosure = followed.disclosure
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
    if not columns or not event[rows].any() or followed.reach(rows) < 0:
        return found, pd.DataFrame()
    terms = contrasts(columns, rows, per, disclosure)
    fit = stats.cox(
        followed.time[rows],
        event[rows],
        {key: term.values for key, term in terms.items()},
        groups=clusters(followed.patients, rows),
    )
    checks = {
        key: finite(test.p) for key, test in fit.proportional.items() if not terms[key].hidden
    }
    hazards = [
        Hazard(**dict(terms[term.name].ratio(term)), proportional=checks.get(term.name))
        for term in fit.terms
    ]
    separating = separating_labels(terms, fit.separating)
    overall = finite(fit.proportional_global.p)
    update = {"terms": hazards, "separating": separating, "proportional": overall}
    return found.model_copy(update=update), exact_table(terms, fit.terms)
