"""Time to event: of the outcome itself if it has a time, and of the study's `[follow_up]`.

For each, `follow_up` holds the times and says how long they were, `curves` estimates survival or
incidence for everyone and by group at the round `times` that may be shown, and `hazards` fits
Cox's model and Fine and Gray's.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from graftwise._records import Record
from graftwise._types import Floats, Ints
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
from graftwise.analyses.survival.curves import Comparison, SurvivalCurve
from graftwise.analyses.survival.follow_up import AT_RISK, FollowUpLength, FollowUpTimes
from graftwise.analyses.survival.times import countable, for_everyone, grid, narrowed, safe_horizons
from graftwise.formulas import holds
from graftwise.intake.cohort import Cohort
from graftwise.intake.outcome import read_times, which_competing
from graftwise.settings.outcome import FollowUpSettings, OutcomeSettings
from graftwise.tables.settings import Values
from graftwise.validation.grouping import Grouping

RISK_GROUP = "risk group"  # the label of that comparison
MOST_LEVELS = 6  # with the pooled rest, as many curves as can be told apart


class Options(RatioOptions):
    """Median follow-up, survival or incidence curves, and hazard ratios. It runs unasked if the
    outcome has a time, or the study has a `[follow_up]`.
    """

    by: Values = ()
    """Further columns to compare curves by, beside the risk groups. A number is divided by its
    grades, or into rough thirds. A category keeps up to 6 levels of at least 10 patients, and the
    rest are pooled.
    """
    terms: Values = ()
    """The variables of the Cox and Fine-Gray regressions. By default they are up to 8 of the
    model's own, starting with those most correlated with its risks, as long as each term has 10
    events and 75% of the rows have no blank. With under 5 events a term, no ratio is given. A
    category is compared with its first level if it is ordered, and otherwise with its commonest.
    """
    until: PositiveFloat | None = None
    """The time at which everyone is censored, for the curves, tests and regressions alike."""
    landmark: PositiveFloat | None = None
    """The time by which the outcome is settled. The `[follow_up]` of patients with and without the
    outcome is then compared only among those still at risk at that time.
    """


class EventCourse(Record):
    """Kaplan-Meier curves, or cumulative incidences if there are `competing` events."""

    label: str
    unit: str
    horizon: float | None  # the main one
    other_horizons: tuple[float, ...] = ()
    length: FollowUpLength | None = None  # of all follow-up, whatever `until`. Not in format 1
    until: float | None
    weighted: bool = False  # whether the curves allow for censoring that depends on predictors
    repeated: bool  # whether a patient can have several rows
    unknown: int | None  # rows left out, since their follow-up is not recorded; None if few
    times: list[float]
    ticks: list[float]  # those of `times` to print
    everyone: SurvivalCurve
    competing: SurvivalCurve | None
    more_competing: tuple[SurvivalCurve, ...] = ()  # if the study names several
    comparisons: list[Comparison]
    uncompared: list[str]  # groupings that gave fewer than two groups
    cox: hazards.CoxRegression | None  # None for a given model that reads no column of the table

    @property
    def rivals(self) -> list[SurvivalCurve]:
        """Each competing event's curve."""
        return [self.competing, *self.more_competing] if self.competing else []

    @property
    def horizons(self) -> list[float]:
        """In order, without any that lie beyond the curves."""
        return [time for time in self.times if time in (self.horizon, *self.other_horizons)]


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
        followed = _followed(cohort, ended.time, ended.status, settings.outcome)
        if (
            sample.target.has_dependent_censoring
        ):  # as for every other figure of the outcome, so that they agree
            censoring = replace(sample.target.censoring(), status=followed.status)
            followed = replace(followed, censoring=censoring)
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
    return _followed(cohort, time, status, own)


def _followed(
    cohort: Cohort, time: Floats, status: Ints, own: OutcomeSettings | FollowUpSettings
) -> FollowUpTimes:
    """With the competing events told apart, which the models see as one."""
    which = np.nan_to_num(which_competing(cohort.rows, own.competing)).astype(np.int64)
    status = np.where(status > 1, 1 + which, status)
    return FollowUpTimes.of(time, status, cohort.sample, list(own.competing_events))


def _course(
    context: ScoredCohort,
    options: Options,
    followed: FollowUpTimes,
    own: OutcomeSettings | FollowUpSettings,
    label: str,
) -> tuple[EventCourse | None, dict[str, pd.DataFrame]]:
    """One event over time, and its exact tables. None if too few patients were followed."""
    cohort, in_full, followed = context.cohort, followed, followed.until(options.until)
    known, disclosure = followed.known, cohort.sample.disclosure
    if (end := followed.reach(known)) <= 0:
        return None, {}
    horizons = own.horizons if isinstance(own, OutcomeSettings) else ()
    times, ticks = grid(end, horizons, own.time_unit)
    every = for_everyone(followed, times, ticks, [time for time in horizons if time in times])
    # The events by the main horizon are one of the study's totals, so every time must suit it.
    given, events = [time for time in horizons[:1] if time in times], followed.status == 1
    taken = [*given, *safe_horizons(followed, [events], every.horizons)]
    reading = narrowed(every, followed, [known], taken=taken)
    compared = []
    if grouping := context.grouping:
        exact_groups, shown = _risk_groups(grouping)
        tabled = all(disclosure.divisible(shown.codes == k) for k in range(len(shown.levels)))
        # Where the groups' table pools two, one's curve would give the other by subtraction.
        pooled = list(compress(horizons, grouping.pooled_further())) if horizons[1:] else []
        apart = replace(reading, shown=[time for time in reading.shown if time not in pooled])
        found = curves.compare(followed, shown, "risk", apart, taken=given if tabled else ())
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
    whole = [curves.curve(followed, known, label, reading), *curves.of_rivals(followed, every)]
    if not (exact_events := countable(followed, events, every.horizons)):
        whole[0] = curves.rounded(whole[0], followed)
    if disclosure.few(~known):
        whole = [curves.without_counts(each) for each in whole]
    cox, exact, chosen = None, pd.DataFrame(), not terms
    if (terms := terms or hazards.model_variables(context)) or isinstance(context, Context):
        cox, exact = hazards.regress(cohort, followed, terms, options, chosen)
        cox = cox if exact_events else cox.model_copy(update={"events": None})
    name = "time-to-event" if horizons else "follow-up"
    private = {name: curves.exact_table(followed, [column for column, _ in compared], times)}
    if len(exact):
        private[f"{name}-cox"] = exact
    course = EventCourse(
        label=label,
        unit=own.time_unit,
        horizon=next(iter(horizons), None),
        other_horizons=horizons[1:],
        length=in_full.length(),
        until=options.until,
        weighted=followed.censoring is not None,
        repeated=clusters(followed.patients, known) is not None,
        unknown=disclosure.count(~known),
        times=times,
        ticks=ticks,
        everyone=whole[0],
        competing=whole[1] if followed.rivals else None,
        more_competing=whole[2:],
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
