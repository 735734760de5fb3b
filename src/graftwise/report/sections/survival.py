"""When the events came: curves with numbers at risk, and Cox regression."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from graftwise._rounding import finite
from graftwise._words import time_words
from graftwise.analyses.survival import RISK_GROUP, EventCourse, Result
from graftwise.analyses.survival.curves import AT_RISK, Comparison, SurvivalCurve
from graftwise.analyses.survival.hazards import MOST_BY_DEFAULT, CoxRegression
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.sections import associations
from graftwise.report.survival_plot import draw_curves, leaps, shows_course
from graftwise.stats.performance import StoredEstimate
from graftwise.stats.regression_terms import EVENTS_PER_TERM
from graftwise.study.results import Findings

# For risk groups, where the usual third colour would paint the highest risk green.
RISING = {
    2: (plotting.BLUE, plotting.RED),
    3: (plotting.BLUE, plotting.ORANGE, plotting.RED),
    4: (plotting.BLUE, plotting.ORANGE, plotting.RED, plotting.INK),
}


@titled("survival", "When did the events come?")
def section(findings: Findings, result: Result) -> Blocks:
    for name, course in _courses(result).items():
        yield Text(_summary(course))
        yield from _cautions(course, timed=bool(result.outcome))
        yield _overall(name, course)
        for place, each in enumerate(course.comparisons, 1):
            if each.by != "risk" or "risk_groups" not in findings.analyses:
                key = f"column-{place}" if each.by == "column" else each.by
                yield from _compared(findings, f"{name}-by-{key}", course, each)
        yield _table(name, course)
        if course.cox:
            yield from _cox(name, course, course.cox)


def by_risk_group(findings: Findings, result: Result, groups: int) -> Blocks:
    """The curves of the risk groups, for their own section. So many `groups` have figures."""
    for name, course in _courses(result).items():
        found = next((each for each in course.comparisons if each.by == "risk"), None)
        if found:
            yield from _compared(findings, f"{name}-by-risk", course, found)
        if found and not shows_course(course, found.curves):
            continue
        if groups > (len(found.curves) if found else 1):
            what = "Some groups share a curve" if found else "The groups have no curves"
            yield Text(f"{what} for {course.label}: apart, they would tell of a few patients.")


def private_figures(findings: Findings, private: Mapping[str, pd.DataFrame]) -> Iterator[Figure]:
    """Every risk group's curve at every round time, with none pooled and exact numbers at risk."""
    if not isinstance(result := findings.analyses.get("survival"), Result):
        return
    for name, course in _courses(result).items():
        exact = private[name][private[name].group.str.startswith(start := f"{RISK_GROUP}: ")]
        curves = [
            SurvivalCurve(
                label=str(label).removeprefix(start),
                rows=own.at_risk.iloc[0],
                events=None,
                **{k: list(map(finite, own[k].astype(float))) for k in ("estimate", "low", "high")},
                at_risk=own.at_risk.tolist(),
            )
            for label, own in exact.groupby("group", sort=False)
        ]
        if curves:
            draw = partial(draw_curves, course, curves, curves, colours=RISING.get(len(curves), ()))
            yield Figure(f"{name}-by-risk", _title(course), "", draw, _size(len(curves)))


def _courses(result: Result) -> dict[str, EventCourse]:
    named = {"time-to-event": result.outcome, "follow-up": result.follow_up}
    return {name: course for name, course in named.items() if course}


def _summary(course: EventCourse) -> str:
    own = course.everyone
    who = "rows" if course.repeated else "patients"
    text = f"Some {who} had the event ({course.label})"
    if own.rows is not None and own.events is not None:
        text = f"Of {own.rows:,} {who}, {own.events:,} had the event ({course.label})"
    if rival := course.competing:
        some = hidden.count(rival.events, "some")
        text += f" and {some} had a competing one first ({rival.label})"
    if course.until:
        text += f" within {time_words(course.until, course.unit)}."
    else:
        text += " in all their follow-up."
    read = [
        t for t, value in zip(course.times, own.estimate, strict=False) if t and value is not None
    ]
    if printed := [t for t in (*course.ticks, course.horizon) if t and t in read] or read:
        value = _read(own, course.times.index(printed[-1]))
        text += f" By {time_words(printed[-1], course.unit)}, an estimated {_share(value)} "
        text += "had had the event." if course.competing else "were still free of it."
    if course.unknown != 0:
        rows = "a few rows" if course.unknown is None else phrases.count(course.unknown, "row")
        text += f" Left out for want of a recorded follow-up: {rows}."
    if course.uncompared:
        names = phrases.series(course.uncompared)
        text += f" There are no curves by {names}: no two groups had enough patients and events."
    return text


def _cautions(course: EventCourse, timed: bool) -> Iterator[Text]:
    for each in course.comparisons:
        if each.by == "outcome" and not each.start:
            opening = "The outcome comes" if timed else "If the outcome can come"
            yield Text(
                f"{opening} after follow-up starts{', so' if timed else ','} the curves by "
                f"{each.label} are biased in favour of those who had it: they had to last long "
                "enough to have it (immortal time). Set landmark under [analyses.survival] to a "
                "time by which the outcome is settled.",
                "warning" if timed else "aside",
            )
    if course.repeated:
        yield Text(
            "Some patients have several rows. The curves count rows, so their bands are too "
            "narrow and the log-rank p-values too small. The Cox model allows for the repeats.",
            "warning",
        )


def _size(counted: int) -> tuple[float, float]:
    return 5.0, 3.6 + 0.17 * counted


def _estimator(course: EventCourse) -> str:
    return f"{'Aalen-Johansen' if course.competing else 'Kaplan-Meier'} estimates with 95% bands"


def _overall(name: str, course: EventCourse) -> Figure:
    caption = (
        f"{_estimator(course)}, "
        "read at round times and joined by straight lines, so that no step tells of a few "
        f"patients. A curve stops once under {AT_RISK} patients are at risk, or few events are "
        "left. A number marked ≈ is rounded."
    )
    curves = [*filter(None, (course.everyone, course.competing))]
    draw = partial(draw_curves, course, curves, curves[:1])
    return Figure(name, _title(course), caption, draw, _size(1))


def _compared(findings: Findings, name: str, course: EventCourse, each: Comparison) -> Blocks:
    if not shows_course(course, each.curves):
        yield Text(
            f"No curves of {course.label} are drawn by {each.label}: each could be shown at only "
            "one time without telling of a few patients. "
            f"{_tested(course, each, held_out=not findings.external)}"
        )
        return
    caption = (
        f"{_estimator(course)}. {_tested(course, each, held_out=not findings.external)} Straight "
        "lines join the times that may be shown, and a number marked ≈ is rounded."
    )
    if any(len(leaps(course, curve)) for curve in each.curves):
        caption += " A point with a bar stands alone where the course up to it may not be shown."
    colours = RISING.get(len(each.curves), ()) if each.by == "risk" else ()
    draw = partial(draw_curves, course, each.curves, each.curves, colours=colours)
    yield Figure(name, f"{_title(course)}, by {each.label}", caption, draw, _size(len(each.curves)))


def _title(course: EventCourse) -> str:
    return f"{'Cumulative incidence of' if course.competing else 'Freedom from'} {course.label}"


def _tested(course: EventCourse, each: Comparison, held_out: bool) -> str:
    test = "Log-rank test of the cause-specific hazards" if course.competing else "Log-rank test"
    text = "No test was possible." if each.p is None else f"{test}: {phrases.p_is(each.p)}."
    if each.by == "risk" and held_out:
        text += (
            " Each patient is placed by a fit that never saw them, in one repeat of the "
            "validation. Those fits share their training patients, so p is approximate."
        )
    if each.start:
        text += f" Among those still at risk at {time_words(each.start, course.unit)}."
    return text


def _read(curve: SurvivalCurve, step: int) -> StoredEstimate:
    return StoredEstimate(estimate=curve.estimate[step], low=curve.low[step], high=curve.high[step])


def _share(value: StoredEstimate) -> str:
    if value.estimate is None:
        return hidden.WORD
    if value.low == value.high == value.estimate:  # limits of no width would claim certainty
        return f"{phrases.percent(value.estimate)} (no event yet)"
    fine = not 0.1 <= value.estimate <= 0.9
    return phrases.interval(value, partial(phrases.percent, digits=int(fine)))


def _table(name: str, course: EventCourse) -> TextTable:
    times = sorted({*course.ticks[1:], *(t for t in course.times if t == course.horizon)})
    times = [t for t in times if course.everyone.estimate[course.times.index(t)] is not None]
    steps = [course.times.index(time) for time in times]
    named = [("Everyone", course.everyone)]
    named += [(f"{each.label}: {c.label}", c) for each in course.comparisons for c in each.curves]
    rows = [
        [
            phrases.capitalised(label),
            hidden.WORD if curve.events is None else f"{curve.events:,}/{curve.rows:,}",
            *(_share(_read(curve, s)) if s < len(curve.estimate) else "–" for s in steps),
        ]
        for label, curve in named
    ]
    header = ["Group", "Events/rows", *(time_words(time, course.unit) for time in times)]
    note = f"With 95% intervals. A dash stands where under {AT_RISK} patients are at risk."
    note += hidden.why(rows)
    return TextTable(name, f"{_title(course)}, at round times", header, rows, note)


def _cox(name: str, course: EventCourse, cox: CoxRegression) -> Blocks:
    counted = associations.counted(cox.events, cox.rows)
    limit = f"{EVENTS_PER_TERM} events a term and {MOST_BY_DEFAULT} variables"
    left_out = associations.passed_over(cox.sparse, cox.spare, limit)
    if not cox.terms:
        why = "the rows without a blank are too few for the terms"
        events = "" if cox.events is None else f", with {counted}"
        if cox.chosen:
            why = "none of the delivered model's variables could be used"
        yield Text(
            f"No Cox model was fitted: {why}{events}. Choose terms under [analyses.survival]."
        )
        yield from left_out
        return
    text = f"A hazard ratio above 1 means that {course.label} came sooner, other things equal."
    if cox.chosen:
        text += (
            " This is descriptive: the terms are variables of the delivered model, chosen on these "
            "same patients, so the ratios are exaggerated and the p-values too small."
        )
    yield Text(text)
    if cox.separating:
        yield Text(
            f"The events are separated, or nearly so, by {phrases.series(cox.separating)}: the "
            "data put no bound on that ratio, so none is given. Drop the term or merge its levels.",
            "warning",
        )
    if cox.most_terms < len(cox.terms):
        yield Text(
            f"There are too few events for so many terms: at the {EVENTS_PER_TERM} a term that "
            f"are advised, they would support {cox.most_terms}, not {len(cox.terms)}. "
            "Choose fewer terms.",
            "warning",
        )
    measure = "Cause-specific hazard ratio" if course.competing else "Hazard ratio"
    yield from associations.ratio_forest(
        f"{name}-cox", f"{measure}s for {course.label}", measure, cox.terms
    )
    proportional = [phrases.or_dash(term.proportional, phrases.p_value) for term in cox.terms]
    note = f"{associations.rests_on(cox.events, cox.rows, cox.imputation)} Efron's rule for ties"
    note += "; variance robust to a patient's repeated rows." if course.repeated else "."
    if rival := course.competing:
        note += f" The competing event ({rival.label}) counts as censoring."
    if cox.proportional is not None:
        note += (
            " A small p in the last column says that the ratio changes over time, and is only an "
            f"average; for all terms together it is {phrases.p_value(cox.proportional)}."
        )
    title, more = f"Cox regression for {course.label}", {"Proportional hazards, p": proportional}
    yield associations.ratio_table(f"{name}-cox", title, measure, cox.terms, more, note)
    yield from left_out
