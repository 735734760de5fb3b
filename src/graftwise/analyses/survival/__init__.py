"""Time to event: of the outcome itself if it has a time, and of the study's `[follow_up]`.

For each, `curves` estimates survival for everyone and by group, and `hazards` fits a Cox model.
Every time that is stored is a round one.
"""

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, Output, ScoredCohort, Skipped
from graftwise.analyses.common.columns import (
    CodedColumn,
    check_columns,
    clusters,
    code_column,
    in_groups,
)
from graftwise.analyses.common.ratios import RatioOptions, check_terms
from graftwise.analyses.common.terms import as_term
from graftwise.analyses.survival import curves, hazards
from graftwise.analyses.survival.curves import AT_RISK, Comparison, FollowUpTimes, SurvivalCurve
from graftwise.formulas import holds
from graftwise.intake.cohort import Cohort
from graftwise.intake.outcome import read_times
from graftwise.settings.study import FollowUpSettings, OutcomeSettings
from graftwise.tables.settings import Values
from graftwise.validation.grouping import Grouping

RISK_GROUP = "risk group"  # the label of that comparison
MOST_LEVELS = 6  # with the pooled rest, as many curves as can be told apart


class Options(RatioOptions):
    by: Values = ()  # columns to compare curves by
    terms: Values = ()  # of the Cox model
    until: PositiveFloat | None = None  # where to end all follow-up
    landmark: PositiveFloat | None = None  # where to start the comparison by outcome


class EventCourse(Record):
    """Kaplan-Meier curves, or cumulative incidences if there is a `competing` event."""

    label: str
    unit: str
    horizon: float | None
    until: float | None
    repeated: bool  # whether a patient can have several rows
    unknown: int | None  # rows left out, since their follow-up is not recorded; None if few
    times: list[float]
    ticks: list[float]  # those of `times` to print
    everyone: SurvivalCurve
    competing: SurvivalCurve | None
    comparisons: list[Comparison]
    uncompared: list[str]  # groupings that gave fewer than two groups
    cox: hazards.CoxRegression | None  # a given model has one only if terms are named


class Result(Record):
    outcome: EventCourse | None
    follow_up: EventCourse | None


def wanted(context: ScoredCohort) -> bool:
    return bool(context.settings.outcome.time or context.settings.follow_up)


def check(cohort: Cohort, options: Options) -> None:
    check_columns(cohort, options.by, "comparing survival")
    check_terms(cohort, options.terms, options, "the Cox model")
    if later := cohort.rows.settings.follow_up:
        _read(cohort, later)


def analyse(context: ScoredCohort, options: Options) -> Output[Result]:
    if not wanted(context):
        raise Skipped("The study has no follow-up. Give the outcome a time, or add [follow_up].")
    cohort, settings, sample = context.cohort, context.settings, context.cohort.sample
    own = later = None
    private: dict[str, pd.DataFrame] = {}
    if ended := sample.follow_up:
        followed = FollowUpTimes.of(ended.time, ended.status, sample)
        own, private = _course(context, options, followed, settings.outcome, cohort.outcome.label)
    if given := settings.follow_up:
        label = given.label or (
            cohort.label(given.event) if given.event in cohort.table.records else given.event
        )
        later, tables = _course(context, options, _read(cohort, given), given, label)
        private |= tables
    if not own and not later:
        raise Skipped(f"Fewer than {AT_RISK} patients have a follow-up time above 0. Fill it in.")
    return Output(Result(outcome=own, follow_up=later), private)


def _read(cohort: Cohort, own: FollowUpSettings) -> FollowUpTimes:
    event = cohort.rows.compute(holds, own.event, "The event under [follow_up]")
    time, status = read_times(cohort.rows, own.time, event, own.competing)
    return FollowUpTimes.of(time, status, cohort.sample)


def _course(
    context: ScoredCohort,
    options: Options,
    followed: FollowUpTimes,
    own: OutcomeSettings | FollowUpSettings,
    label: str,
) -> tuple[EventCourse | None, dict[str, pd.DataFrame]]:
    """One event over time, and its exact tables. None if too few patients were followed."""
    cohort, followed = context.cohort, followed.until(options.until)
    known = followed.known
    if (end := followed.reach(known)) <= 0:
        return None, {}
    horizon = own.main_horizon if isinstance(own, OutcomeSettings) else None
    times, ticks = curves.grid(end, horizon, own.time_unit)
    # The events by the horizon are one of the study's totals, so every other time must suit it.
    given, disclosure = [horizon] if horizon in times and horizon else [], cohort.sample.disclosure
    reading = curves.ShownTimes(times, [*given, *ticks], times, times)
    reading = curves.narrowed(reading, followed, [known], taken=given)
    compared = []
    if grouping := context.grouping:
        exact_groups, shown = _risk_groups(grouping)
        tabled = all(disclosure.divisible(shown.codes == k) for k in range(len(shown.levels)))
        found = curves.compare(followed, shown, "risk", reading, taken=given if tabled else ())
        compared.append((exact_groups, found))
    if isinstance(own, FollowUpSettings):
        side = np.array([0, 1, np.nan])[cohort.sample.strata.astype(np.int64)]
        sides = CodedColumn("", cohort.outcome.label, None, side, ("Without", "With"))
        found = curves.compare(followed, sides, "outcome", reading, options.landmark or 0.0)
        compared.insert(0, (sides, found))
    for name in dict.fromkeys(options.by):
        column = in_groups(code_column(cohort, name, AT_RISK, MOST_LEVELS), disclosure)
        compared.append((column, curves.compare(followed, column, "column", reading)))

    terms = [as_term(cohort, name) for name in dict.fromkeys(options.terms)]
    rival = own.competing_label or own.competing or ""
    whole = [curves.curve(followed, known, label, reading)]
    if followed.competing:
        whole.append(
            curves.curve(followed, known, rival, curves.narrowed(reading, followed, [known], 2), 2)
        )
    if disclosure.few(~known):
        whole = [curves.without_counts(each) for each in whole]
    cox, exact, chosen = None, pd.DataFrame(), not terms
    if chosen and isinstance(context, Context):
        risk = context.resampled.held_out[context.delivered].risk[0]
        terms = hazards.model_variables(context, risk)
    if terms or isinstance(context, Context):
        cox, exact = hazards.regress(cohort, followed, terms, options, chosen)
    name = "time-to-event" if horizon else "follow-up"
    private = {name: curves.exact_table(followed, [column for column, _ in compared], times)}
    if len(exact):
        private[f"{name}-cox"] = exact
    course = EventCourse(
        label=label,
        unit=own.time_unit,
        horizon=horizon,
        until=options.until,
        repeated=clusters(followed.patients, known) is not None,
        unknown=disclosure.count(~known),
        times=times,
        ticks=ticks,
        everyone=whole[0],
        competing=whole[1] if followed.competing else None,
        comparisons=[found for _, found in compared if found],
        uncompared=[column.label for column, found in compared if not found],
        cox=cox,
    )
    return course, private


def _risk_groups(grouping: Grouping) -> tuple[CodedColumn, CodedColumn]:
    """Each row's group, and the line of figures that it is shown in.

    They are one repeat's: a vote of the repeats would be a better model than the one delivered.
    """
    groups, place = grouping.groups, grouping.typical_repeat()
    lines = tuple(groups.name(*run) for run in grouping.runs)
    exact, shown = (
        CodedColumn("", RISK_GROUP, None, np.where(codes < 0, np.nan, codes), names)
        for codes, names in ((place, groups.names), (grouping.line(place), lines))
    )
    return exact, shown


ANALYSIS = Analysis("Time to event", analyse, Options, Result, wanted, check)
