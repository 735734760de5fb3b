"""The results' account of follow-up: its length, the incidence of each event, and hazard ratios.

For a graded outcome, its counterpart is the number who had each grade.
"""

from collections.abc import Iterator

from graftwise._words import time_words
from graftwise.analyses import grades, survival
from graftwise.analyses.survival import EventCourse
from graftwise.analyses.survival.curves import SurvivalCurve
from graftwise.report import phrases, prose
from graftwise.report.manuscript.exhibits import Exhibits, Parts, citing, paragraph, see
from graftwise.report.sections import grades as by_grade
from graftwise.report.sections import hazards
from graftwise.report.sections import survival as described
from graftwise.study.results import Findings


def follow_up(findings: Findings, exhibits: Exhibits) -> Parts:
    if isinstance(graded := findings.analyses.get("grades"), grades.Result):
        table = exhibits.cite("Table", "table-one-by-grade")
        yield paragraph([by_grade.counts(findings, graded), table and f"{table} describes each."])
    if isinstance(result := findings.analyses.get("survival"), survival.Result):
        for name, course in described.courses(result).items():
            yield paragraph(
                [*_incidences(name, course, exhibits), *_ratios(name, course, exhibits)]
            )


def _incidences(name: str, course: EventCourse, exhibits: Exhibits) -> Iterator[str]:
    yield described.length(course, "IQR")
    yield described.counts(course)
    label = prose.in_text(course.label)
    start = "The cumulative incidence of" if course.competing else "Freedom from"
    if values := _values(course, course.everyone):
        shown = exhibits.figure(name), exhibits.cite("Table", name)
        yield citing(f"{start} {label} was {values}.", *shown)
    for rival in course.rivals:
        if any(rival.estimate) and (values := _values(course, rival)):
            yield f"That of {prose.in_text(rival.label)} was {values}."
    for place, each in enumerate(course.comparisons, 1):
        if each.by == "column" and each.p is not None:
            figure = exhibits.cite("Figure", f"{name}-by-column-{place}")
            test = "Gray's test" if each.test == "gray" else "the log-rank test"
            by = prose.in_text(each.label)
            yield f"By {by}, {test} gave {phrases.p_is(each.p)}{see(figure)}."


def _values(course: EventCourse, curve: SurvivalCurve) -> str:
    """At each horizon; or, without any, at the last time that is printed."""
    known = [t for t in course.horizons or course.ticks[1:] if described.read(course, curve, t)]
    said: list[str] = []
    for time in known if course.horizons else known[-1:]:
        value = described.share(described.read(course, curve, time)).removesuffix(
            described.NONE_YET
        )
        if not any("(" in own for own in said):
            value = value.replace("(", "(95% CI ")
        said.append(f"{value} at {time_words(time, course.unit)}")
    return phrases.series(said) if said else ""


def _ratios(name: str, course: EventCourse, exhibits: Exhibits) -> Iterator[str]:
    if not (cox := course.cox) or not (table := exhibits.cite("Table", f"{name}-cox")):
        return
    kinds = "univariable and " * bool(cox.univariable) + "adjusted"
    kinds += " cause-specific and subdistribution" * bool(cox.fine_gray)
    yield f"{table} gives {kinds} hazard ratios."
    if names := [*map(prose.in_text, hazards.changing(cox))]:
        checks = see(exhibits.cite("Table", f"{name}-cox-checks"))
        yield f"There was evidence of non-proportional hazards for {phrases.series(names)}{checks}."
