"""What a verdict says of a model that is scored again and again."""

from collections.abc import Iterator

from graftwise.analyses import moments
from graftwise.report import phrases
from graftwise.report.verdict.claims import Claim
from graftwise.stats.claims import AUC_MARGIN, Status, side, within
from graftwise.study.results import Findings

TOPIC = "Moments"


def _result(findings: Findings) -> moments.Result | None:
    found = findings.analyses.get("moments")
    return found if findings.signal and isinstance(found, moments.Result) else None


def headline(findings: Findings) -> str:
    own = _result(findings)
    failing = [m.part.label for m in own.moments if m.faults or m.ranks_badly] if own else []
    return f"It fails {phrases.series(failing)}." if failing else ""


def claims(findings: Findings) -> Iterator[Claim]:
    if own := _result(findings):
        yield from of_result(own)


def of_result(own: moments.Result) -> Iterator[Claim]:
    """Finding nothing amiss at a moment shows little, so no moment is said to be sound."""
    if own.auc:
        when = "in the same period" if own.visits else "at the same moment"
        text = f"Among patients scored {when}, its AUC was {phrases.interval(own.auc)}."
        yield Claim(TOPIC, None, text)
    for failure in own.failures:
        yield Claim(TOPIC, Status.WORSE, f"{phrases.capitalised(failure)}.")
    if unjudged := [moment.part.label for moment in own.moments if not moment.part.figures]:
        text = f"There are too few patients to judge it {phrases.series(unjudged)}."
        yield Claim(TOPIC, Status.UNSURE, text)
    if own.gain:
        yield _gain(own.gain)


def _gain(own: moments.Gain) -> Claim:
    if lead := side(own.difference, 0):
        status = Status.BETTER if lead > 0 else Status.WORSE
        how = f"ranked patients {status} than"
    elif within(own.difference, -AUC_MARGIN, AUC_MARGIN):
        status, how = Status.EQUIVALENT, "ranked patients no better than"
    else:
        status, how = Status.UNSURE, "was not shown to rank patients better than"
    updated, kept = (phrases.number(area.estimate) for area in (own.updated, own.kept))
    text = (
        f"Scoring again {how} keeping their first score: an AUC of {updated} against {kept}, a "
        f"difference of {phrases.interval(own.difference)}."
    )
    return Claim(TOPIC, status, text)
