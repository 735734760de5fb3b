"""When the events came: the length of follow-up, and curves with numbers at risk."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from graftwise._rounding import finite
from graftwise._words import time_words
from graftwise.analyses.survival import RISK_GROUP, EventCourse, Result
from graftwise.analyses.survival.curves import Comparison, SurvivalCurve
from graftwise.analyses.survival.follow_up import AT_RISK
from graftwise.report import durations, hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.sections import hazards
from graftwise.report.survival_plot import at_risk, draw_curves, leaps, shows_course
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

NONE_YET = " (no event yet)"
# For risk groups, where the usual third colour would paint the highest risk green.
RISING = {
    2: (plotting.BLUE, plotting.RED),
    3: (plotting.BLUE, plotting.ORANGE, plotting.RED),
    4: (plotting.BLUE, plotting.ORANGE, plotting.RED, plotting.INK),
}


@titled("survival", "When did the events come?")
def section(findings: Findings, result: Result) -> Blocks:
    for name, course in courses(result).items():
        yield Text(_summary(course))
        yield from _cautions(course, timed=bool(result.outcome))
        yield _overall(name, course)
        for place, each in enumerate(course.comparisons, 1):
            if each.by != "risk" or "risk_groups" not in findings.analyses:
                key = f"column-{place}" if each.by == "column" else each.by
                yield from _compared(findings, f"{name}-by-{key}", course, each)
        yield _table(name, course, "risk_groups" in findings.analyses)
        if course.cox:
            yield from hazards.blocks(name, course, course.cox, _own_patients(findings))


def by_risk_group(findings: Findings, result: Result, groups: int) -> Blocks:
    """The curves of the risk groups, for their own section. So many `groups` have figures."""
    for name, course in courses(result).items():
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
    for name, course in courses(result).items():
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


def courses(result: Result) -> dict[str, EventCourse]:
    named = {"time-to-event": result.outcome, "follow-up": result.follow_up}
    return {name: course for name, course in named.items() if course}


def _own_patients(findings: Findings) -> bool:
    return not findings.external or findings.external.overlap == "some"


def length(course: EventCourse, quartiles: str = "quartiles") -> str:
    """The sentence on the median follow-up, if the run has one."""
    if not (own := course.length):
        return ""
    if own.median is None:
        if own.observed is None:
            return ""
        return (
            "Too few patients were censored for a median follow-up by the reverse Kaplan-Meier "
            "method; the median time to any event or the last visit was "
            f"{durations.words(own.observed, course.unit)}."
        )
    per = durations.spoken(own.median, course.unit)[1]
    ends = [durations.figure(end, per) for end in own.quartiles if end is not None]
    spread = f"{quartiles} {' to '.join(ends)}; " * (len(ends) == 2)
    median = durations.words(own.median, course.unit)
    return f"Median follow-up was {median} ({spread}reverse Kaplan-Meier)."


def _events(curve: SurvivalCurve) -> str:
    rough = f"about {curve.roughly_events:,}" if curve.roughly_events else "some"
    return hidden.count(curve.events, rough)


def counts(course: EventCourse) -> str:
    """The sentence on how many had each event."""
    own, who = course.everyone, "rows" if course.repeated else "patients"
    text = f"Within {time_words(course.until, course.unit)}" if course.until else "In all follow-up"
    whom = f"some {who}" if own.rows is None else f"{_events(own)} of the {own.rows:,} {who}"
    text += f", {whom} had the event ({course.label})"
    if len(rivals := course.rivals) == 1:
        text += f" and {_events(rivals[0])} had a competing one first ({rivals[0].label})"
    elif rivals:
        each = phrases.series(f"{rival.label} in {_events(rival)}" for rival in rivals)
        text += f"; a competing event came first in others: {each}"
    return f"{text}."


def _summary(course: EventCourse) -> str:
    own, text = course.everyone, f"{length(course)} {counts(course)}".lstrip()
    known = [time for time in course.times if time and read(course, own, time)]
    if printed := [t for t in (*course.ticks, course.horizon) if t and t in known] or known:
        value = read(course, own, printed[-1])
        text += f" By {time_words(printed[-1], course.unit)}, an estimated {share(value)} "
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
                "enough to have it (immortal time). In the study file, set landmark under "
                "[analyses.survival] to a time by which the outcome is settled.",
                "warning" if timed else "aside",
            )
    if course.repeated:
        yield Text(
            "Some patients have several rows. The curves count rows, so their bands are too "
            "narrow and their p-values too small. The hazard ratios allow for the repeats.",
            "warning",
        )


def _size(counted: int) -> tuple[float, float]:
    return 5.0, 3.6 + 0.17 * counted


def _estimator(course: EventCourse) -> str:
    name = "Aalen-Johansen" if course.competing else "Kaplan-Meier"
    weighted = ", weighted for who was censored," if course.weighted else ""
    return f"{name} estimates{weighted} with 95% bands"


def _overall(name: str, course: EventCourse) -> Figure:
    caption = (
        f"{_estimator(course)}, "
        "read at round times and joined by straight lines, so that no step tells of a few "
        f"patients. A curve stops once under {AT_RISK} patients are at risk, or few events are "
        "left. A number marked ≈ is rounded."
    )
    if len(course.horizons) > 1:
        times = phrases.series(time_words(time, course.unit) for time in course.horizons)
        caption += f" The horizons are {times}."
    curves = [course.everyone, *course.rivals]
    draw = partial(draw_curves, course, curves, curves[:1])
    return Figure(name, _title(course, True), caption, draw, _size(1))


def _compared(findings: Findings, name: str, course: EventCourse, each: Comparison) -> Blocks:
    if not shows_course(course, each.curves):
        yield Text(
            f"No curves of {course.label} are drawn by {each.label}: each could be shown at only "
            "one time without telling of a few patients. "
            f"{_tested(findings, course, each)}"
        )
        return
    caption = (
        f"{_estimator(course)}. {_tested(findings, course, each)} Straight "
        "lines join the times that may be shown, and a number marked ≈ is rounded."
    )
    if any(len(leaps(course, curve)) for curve in each.curves):
        caption += " A point with a bar stands alone where the course up to it may not be shown."
    colours = RISING.get(len(each.curves), ()) if each.by == "risk" else ()
    draw = partial(draw_curves, course, each.curves, each.curves, colours=colours)
    yield Figure(name, f"{_title(course)}, by {each.label}", caption, draw, _size(len(each.curves)))


def _title(course: EventCourse, whole: bool = False) -> str:
    if not course.competing:
        return f"Freedom from {course.label}"
    rivals = course.rivals if whole else []
    return f"Cumulative incidence of {phrases.series([course.label, *(c.label for c in rivals)])}"


def _tested(findings: Findings, course: EventCourse, each: Comparison) -> str:
    test = "Log-rank test of the cause-specific hazards" if course.competing else "Log-rank test"
    test = "Gray's test" if each.test == "gray" else test
    text = "No test was possible." if each.p is None else f"{test}: {phrases.p_is(each.p)}."
    if each.by == "risk" and findings.external and findings.external.overlap != "none":
        text += " If the groups were learned on any of these patients, p is too small."
    elif each.by == "risk" and not findings.external:
        text += (
            " Each patient is placed by a fit that never saw them, in one repeat of the "
            "validation. Those fits share their training patients, so p is approximate."
        )
    if each.start:
        text += f" Among those still at risk at {time_words(each.start, course.unit)}."
    return text


def read(course: EventCourse, curve: SurvivalCurve, time: float) -> StoredEstimate | None:
    """None where it is hidden, or has stopped."""
    if (step := course.times.index(time)) >= len(curve.estimate) or curve.estimate[step] is None:
        return None
    return StoredEstimate(estimate=curve.estimate[step], low=curve.low[step], high=curve.high[step])


def share(value: StoredEstimate | None) -> str:
    if not value or value.estimate is None:
        return hidden.WORD
    if value.low == value.high == value.estimate:  # limits of no width would claim certainty
        return f"{phrases.percent(value.estimate)}{NONE_YET}"
    fine = not 0.1 <= value.estimate <= 0.9
    return phrases.interval(value, partial(phrases.percent, digits=int(fine)))


def _table(name: str, course: EventCourse, grouped: bool) -> TextTable:
    """`grouped` says that the risk groups have a table of their own, for each horizon."""
    several = len(times := course.horizons) > 1
    if not several:
        times = [t for t in sorted({*course.ticks[1:], *times}) if read(course, course.everyone, t)]

    def line(label: str, curve: SurvivalCurve) -> list[str]:
        events = _events(curve).replace("about ", "≈")
        known = curve.rows is not None and (curve.events, curve.roughly_events) != (None, None)
        last = course.times[len(curve.estimate) - 1]
        cells = (share(read(course, curve, time)) if time <= last else "–" for time in times)
        count = f"{events}/{curve.rows:,}" if known else hidden.WORD
        return [phrases.capitalised(label), count, *cells]

    everyone = f"Everyone: {course.label}" if course.competing else "Everyone"
    rows = [line(everyone, course.everyone)]
    rows += [line(f"Everyone: {own.label} (competing)", own) for own in course.rivals]
    counted = (at_risk(course.everyone, course.times.index(time)) for time in times)
    rows.append(["Number at risk", "", *counted])
    compared = [by for by in course.comparisons if not (by.by == "risk" and grouped and several)]
    rows += [line(f"{by.label}: {c.label}", c) for by in compared for c in by.curves]
    header = ["Group", f"Events/{'rows' if course.repeated else 'patients'}"]
    header += [time_words(time, course.unit) for time in times]
    note = "With 95% intervals." + " The events are those of all follow-up." * (not course.until)
    if course.competing and compared:
        note += f" The groups' figures are for {course.label}."
    if any("–" in row for row in rows):
        note += f" A dash stands where under {AT_RISK} patients are at risk."
    if any(cell.startswith("≈") for row in rows for cell in row[1:]):
        note += " A number marked ≈ is rounded."
    title = f"{_title(course, True)}, at {'each horizon' if several else 'round times'}"
    return TextTable(name, title, header, rows, note + hidden.why(rows))
