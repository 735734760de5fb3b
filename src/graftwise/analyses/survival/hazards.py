"""Hazard ratios of the study's terms, or of a few of the model's variables.

Each term has a univariable and an adjusted ratio, by Cox's model and, if an event competes, by Fine
and Gray's too. All rest on the same rows and the same imputations, so that they can be compared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Bools, Floats
from graftwise.analyses.base import Context, ScoredCohort
from graftwise.analyses.common.columns import CodedColumn, clusters
from graftwise.analyses.common.imputation import time_to_event
from graftwise.analyses.common.ratios import Design, Imputation, Ratio, RatioOptions
from graftwise.analyses.common.terms import affordable, as_term
from graftwise.analyses.survival.follow_up import FollowUpTimes, level_runs
from graftwise.intake.cohort import Cohort
from graftwise.stats.regression_terms import EVENTS_PER_TERM
from graftwise.stats.rubins_rules import pooled_chi_square

MOST_BY_DEFAULT = 8


class Hazard(Ratio):
    proportional: float | None  # a small p says that the ratio changes over time


class HazardRatios(Record):
    """Those of one kind of hazard."""

    terms: list[Hazard]  # each adjusted for the others
    univariable: list[Ratio] = Field(default_factory=list)  # of the same terms; not in format 1
    separating: list[str]
    proportional: float | None  # of all the terms together


class CoxRegression(HazardRatios):
    """Its own ratios are Cox's, which are cause-specific if an event competes."""

    chosen: bool  # whether the terms are the model's variables, and not the study's
    rows: int | None  # None where hidden
    events: int | None
    supported: int | None = None  # the terms that the events would bear
    imputation: Imputation | None = None  # None if the rows with a blank were left out
    fine_gray: HazardRatios | None = None
    sparse: list[str]  # variables passed over for their blanks
    spare: list[str]  # and for want of events or room

    @property
    def most_terms(self) -> int:
        """`supported`, which format 1 did not store."""
        return (self.events or 0) // EVENTS_PER_TERM if self.supported is None else self.supported


def model_variables(context: ScoredCohort) -> list[CodedColumn]:
    """The model's variables, first those that go most closely with its risks."""
    names = list(context.inputs)
    if isinstance(context, Context):
        names = [variable.name for variable in context.fits[context.delivered].model.inputs_]
    risk = context.resampled.held_out[context.delivered].risk[0]
    columns = [as_term(context.cohort, name) for name in names]
    columns = [replace(own, unit=own.unit or context.inputs.get(own.name)) for own in columns]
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
    """Also gives the table with no ratio hidden, for `private/`."""
    event = followed.status == 1
    sparse: list[str] = []
    spare: list[str] = []
    if chosen:
        columns = [_shown_levels(column, followed) for column in columns]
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
    design = design.knowing(time_to_event(followed.time[rows], followed.status[rows]))
    kinds = [_Fits(design, followed, False)]
    kinds += [_Fits(design, followed, True)] if (followed.status[rows] > 1).any() else []
    for table in design.tables():
        for kind in kinds:
            kind.add(table)
    cox, *other = (kind.ratios() for kind in kinds)
    update = {**dict(cox), "imputation": design.imputation, "fine_gray": next(iter(other), None)}
    return found.model_copy(update=update), pd.concat(kind.exact_table() for kind in kinds)


def _shown_levels(column: CodedColumn, followed: FollowUpTimes) -> CodedColumn:
    """An ordered category, in which a level whose ratio would be hidden joins its neighbour."""
    if not column.ordered or column.pooled or len(runs := level_runs(followed, column)) < 2:
        return column
    values = np.full(len(column.values), np.nan)
    for place, run in enumerate(runs):
        values[column.codes >= (run[0] if place else 0)] = place
    return replace(column, values=values, levels=tuple(map(column.joined, runs)))


def _followed_enough(followed: FollowUpTimes, rows: Bools) -> bool:
    return bool((followed.status[rows] == 1).any()) and followed.reach(rows) >= 0


@dataclass
class _Fits:
    """The fits of one kind of hazard, gathered over a design's tables."""

    design: Design
    followed: FollowUpTimes
    fine_gray: bool
    adjusted: list[stats.Cox] = field(default_factory=list)
    alone: dict[str, list[stats.Cox]] = field(default_factory=dict)  # by column

    def __post_init__(self) -> None:
        design = self.design
        self.singles = {own.name: replace(design, columns=[own]) for own in design.columns}
        self.events = design.disclosure.size(design.rows & (self.followed.status == 1))

    def add(self, table: dict[str, Floats]) -> None:
        rows = self.design.rows
        self.adjusted.append(self._fit(table, rows))
        for name, single in self.singles.items():
            fits = self.alone.setdefault(name, [])
            if not fits or single.imputation:  # a column without blanks is the same in every table
                own = (
                    table[k] for k, term in self.design.terms.items() if term.column.name == name
                )
                fits.append(self._fit(dict(zip(single.terms, own, strict=True)), rows, False))

    def _fit(self, table: dict[str, Floats], rows: Bools, checks: bool = True) -> stats.Cox:
        time, status = self.followed.time[rows], self.followed.status[rows]
        groups = clusters(self.followed.patients, rows)
        if self.fine_gray:
            return stats.fine_gray(time, status, table, groups=groups, ties="efron", checks=checks)
        return stats.cox(time, status == 1, table, groups=groups, checks=checks)

    def _df(self, design: Design) -> int:
        return self.events - len(design.terms)

    def ratios(self) -> HazardRatios:
        design, fits, beside = self.design, self.adjusted, []
        whole = design.complete_cases()
        if design.imputation and _followed_enough(self.followed, whole.rows):
            beside = whole.ratios([self._fit(next(whole.tables()), whole.rows, False)], math.inf)
        checks = {
            key: finite(pooled_chi_square([fit.proportional[key] for fit in fits]).p)
            for key, term in design.terms.items()
            if not term.hidden and all(key in fit.proportional for fit in fits)
        }
        ratios = zip(design.terms, design.ratios(fits, self._df(design), beside), strict=True)
        return HazardRatios(
            terms=[Hazard(**dict(ratio), proportional=checks.get(key)) for key, ratio in ratios],
            univariable=[
                ratio
                for name, single in self.singles.items()
                for ratio in single.ratios(self.alone[name], self._df(single))
            ],
            separating=design.separating(fits),
            proportional=finite(pooled_chi_square([fit.proportional_global for fit in fits]).p),
        )

    def exact_table(self) -> pd.DataFrame:
        parts = [
            self.design.exact_table(self.adjusted, self._df(self.design)).assign(adjusted=True)
        ]
        parts += [
            single.exact_table(self.alone[name], self._df(single)).assign(adjusted=False)
            for name, single in self.singles.items()
        ]
        table = pd.concat(part.astype(object) for part in parts)
        return table.assign(model="Fine-Gray" if self.fine_gray else "Cox")
