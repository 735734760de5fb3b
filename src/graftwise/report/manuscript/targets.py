"""What a paper says of several horizons or grades. The verdict's rules decide each claim."""

from collections.abc import Iterator
from dataclasses import replace

from graftwise.report import hidden, naming, phrases, prose
from graftwise.report.manuscript.exhibits import Exhibits
from graftwise.report.manuscript.tables import HIDDEN
from graftwise.report.sections import performance
from graftwise.report.verdict import targets as verdict
from graftwise.stats.claims import Status
from graftwise.study.results import Findings


def areas(findings: Findings) -> str:
    """``0.92 (95% CI 0.82 to 0.97) at 1 year and 0.89 (0.82 to 0.93) at 3 years``"""
    return phrases.series(
        f"{(phrases.interval if place else prose.estimate)(verdict.figures(findings, own).auc)} "
        + naming.at(findings, own.name)
        for place, own in enumerate(findings.targets)
    )


def unproven(findings: Findings) -> str:
    names = [own.name for own in findings.targets if not verdict.figures(findings, own).signal]
    text = "It was not shown to discriminate better than chance."
    return naming.placed(findings, text, *names) if names else ""


def concordance(findings: Findings) -> str:
    over = "all grades" if naming.is_graded(findings) else "the whole follow-up"
    return f"Over {over}, {values}." if (values := performance.concordance(findings)) else ""


def fading(findings: Findings) -> str:
    if not findings.signal or not (own := findings.fading):
        return ""
    first, last = (
        f"{phrases.interval(odds)} {naming.at(findings, name)}"
        for odds, name in ((own.at_first, own.first), (own.at_last, own.last))
    )
    meaning = ""
    if own.course == "fades":
        meaning = "for the worse grades" if naming.is_graded(findings) else "with time"
        meaning = f", so the {findings.noun}'s effect weakened {meaning}"
    return (
        f"The odds ratio per point was {first} and {last} ({phrases.p_is(own.p)} for the "
        f"difference){meaning}."
    )


def miscalibrated(findings: Findings) -> Iterator[str]:
    """At the targets beside the main one."""
    for own in verdict.others(findings):
        if (found := verdict.calibration(findings, own)).faults:
            text = (
                f"The predicted risks were {' and '.join(found.faults)} (slope "
                f"{phrases.number(found.slope.estimate)}, calibration in the large "
                f"{phrases.or_dash(found.in_the_large.estimate)})."
            )
            yield naming.placed(findings, text, own.name)


def calibration(findings: Findings) -> Iterator[str]:
    """As `miscalibrated`, but it accounts for the rest too."""
    yield from miscalibrated(findings)
    words = {
        Status.EQUIVALENT: "The predicted risks were close to those observed.",
        Status.UNSURE: "Miscalibration was neither shown nor excluded.",
        Status.UNDEFINED: "Calibration could not be assessed in full.",
    }
    for status, names in verdict.statuses(findings).items():
        yield naming.placed(findings, words.get(status, ""), *names)


def ahead(findings: Findings) -> Iterator[str]:
    """The comparators that did better at the targets beside the main one."""
    found = verdict.ahead(findings)
    for (label, did), names in found.items():
        name = (
            label
            if label in findings.existing
            else phrases.capitalised(prose.rival(findings, label))
        )
        did = did.replace("ranked patients", "discriminated")
        yield f"{name} {did} {naming.at(findings, *names)}."
    if not found and any(map(findings.rivals_at, verdict.others(findings))):
        yield f"No comparator was shown to do better {naming.elsewhere(findings)}."


def table(findings: Findings, exhibits: Exhibits) -> str:
    """Put the measures at each target in the main text."""
    own = exhibits.table("targets")
    assert own
    title = own.title if findings.external else f"Cross-validated {prose.in_text(own.title)}"
    note = own.note.replace("With 95% intervals", "Brackets hold 95% confidence intervals")
    note = f"AUC, area under the ROC curve. {note.replace(hidden.WHY, HIDDEN)}"
    return exhibits.show(replace(own, title=title, note=note))
