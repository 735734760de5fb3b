"""What the verdict says of the horizons or grades beside the main one.

The main target is judged as in any study. The others are many looks at the same patients, so a
fault is held against the model only if it stands once their intervals are widened for that.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from graftwise.modelfile.targets import TargetName
from graftwise.report import naming, phrases
from graftwise.report.verdict import rivals
from graftwise.report.verdict.claims import RANKING, RISKS, Claim, graded
from graftwise.stats.claims import (
    GRADES,
    CalibrationClaim,
    Status,
    accuracy,
    foremost,
    grade,
)
from graftwise.stats.performance import Performance
from graftwise.study.results import Findings
from graftwise.study.targets import TargetFindings

Said = TypeVar("Said")
_WEAK = GRADES[-1][1]
_DID = {Status.WORSE: "ranked patients better", Status.REVERSED: "may rank better in reverse"}


def others(findings: Findings) -> list[TargetFindings]:
    return [own for own in findings.targets if not own.main]


def figures(findings: Findings, own: TargetFindings) -> Performance:
    return own.models[findings.delivered]


def gathered(
    findings: Findings, say: Callable[[TargetFindings], Said | None]
) -> dict[Said, list[TargetName]]:
    """Each thing that is to be said, with all the targets that it is true of."""
    found: dict[Said, list[TargetName]] = {}
    for own in findings.targets:
        if said := say(own):
            found.setdefault(said, []).append(own.name)
    return found


def calibration(findings: Findings, own: TargetFindings) -> CalibrationClaim:
    at, among = figures(findings, own), 0 if own.main else len(others(findings))
    return CalibrationClaim(at.in_the_large, at.slope, at.ici, among)


def faults(findings: Findings) -> list[str]:
    """Such as ``too high on average at 1 and 3 years``."""
    found = gathered(findings, lambda own: " and ".join(calibration(findings, own).faults))
    return [f"{fault} {naming.at(findings, *names)}" for fault, names in found.items()]


def outdone(findings: Findings) -> list[tuple[str, str]]:
    """Each rival that must be named, and what it did: ``ranked patients better at 3 years``."""
    found: dict[str, list[tuple[TargetName, str]]] = {}
    for own in findings.targets:
        among = rivals.not_yet_told(findings) if own.main else findings.rivals_at(own)
        if rival := foremost(among, figures(findings, own).auc.estimate or 0.0):
            did = _DID.get(rival.ranking, "gave more accurate risks")
            found.setdefault(rival.label, []).append((own.name, did))
    said = []
    for label, places in found.items():
        names, deeds = zip(*places, strict=True)
        did = deeds[0] if len(set(deeds)) == 1 else "did better"
        said.append((label, f"{did} {naming.at(findings, *names)}"))
    return said


def untested(findings: Findings) -> str:
    names = naming.untested(findings)
    return f"It could not be tested {naming.at(findings, *names)}." if names else ""


def headline(findings: Findings) -> Iterator[str]:
    """The sentences after the one on how well it ranks."""
    yield from unproven(findings)
    yield from (f"{label} {did}." for label, did in outdone(findings))
    if found := faults(findings):
        yield f"The {findings.noun}'s risks are {', and '.join(found)}."


def how_well(findings: Findings) -> str:
    """What follows "tells higher from lower risk", for the targets at which it does."""
    seen = [own for own in findings.targets if figures(findings, own).signal]
    seen_weakly = [own for own in seen if grade(figures(findings, own).auc.low) == _WEAK]
    text = ""
    if strong := [own for own in seen if own not in seen_weakly]:
        areas = [figures(findings, own).auc for own in strong]
        text = graded(min(areas, key=lambda area: area.low or 0.0))
        if text == f" {GRADES[-2][1]}" and any(graded(area) != text for area in areas):
            text = f" at least{text}"
        text += f" {naming.at(findings, *(own.name for own in strong))}"
    if not seen_weakly:
        return text
    words = {graded(figures(findings, own).auc).removeprefix(", but") for own in seen_weakly}
    weakly = words.pop() if len(words) == 1 else f" perhaps {_WEAK}"
    where = naming.at(findings, *(own.name for own in seen_weakly))
    return f"{text}, but{weakly} {where}" if text else f" {where}, but{weakly}"


def unproven(findings: Findings) -> list[str]:
    """A sentence on the targets at which it was not shown to do better than chance."""

    def why(own: TargetFindings) -> str | None:
        if (at := figures(findings, own)).signal:
            return None
        if at.auc.high is None or grade(at.auc.high) != _WEAK:
            return "There are too few patients to tell."
        return "It was not shown to do better than chance."

    return [
        naming.placed(findings, text, *names) for text, names in gathered(findings, why).items()
    ]


def where_no_signal(findings: Findings) -> str:
    """The main target decides, since the best of several may be the best by chance."""
    if not findings.targets:
        return naming.at_main(findings)
    if naming.untested(findings) or any(figures(findings, own).signal for own in findings.targets):
        return f"{naming.at_main(findings)}, the main {naming.kind(findings)}"
    return " for any grade" if naming.is_graded(findings) else " at any horizon"


def ranking(findings: Findings) -> Iterator[Claim]:
    if not findings.targets:
        return
    areas = [
        f"{phrases.number(figures(findings, own).auc.estimate)} {naming.at(findings, own.name)}"
        for own in others(findings)
    ]
    start = "Here, its" if findings.external and findings.external.earlier else "Its"
    yield Claim(RANKING, None, f"{start} AUC was {phrases.series(areas)}.")
    if whole := findings.overall.get(findings.delivered):
        name = "all grades, its" if naming.is_graded(findings) else "the whole follow-up, Harrell's"
        yield Claim(RANKING, None, f"Over {name} C was {phrases.interval(whole.harrell.c)}.")
    if findings.signal and findings.fading and findings.fading.course == "fades":
        yield Claim(RANKING, None, fading(findings))


def fading(findings: Findings) -> str:
    """How the worth of a point changed from the first target to the last; empty if it did not."""
    if not (own := findings.fading) or own.course == "steady":
        return ""
    fades = own.course == "fades"
    start = f"Its effect {own.course} with time"
    if naming.is_graded(findings):
        start = f"Its points say {'less' if fades else 'more'} about the worse grades"
    first, last = (
        f"{phrases.number(odds.estimate)} {naming.at(findings, name)}"
        for odds, name in ((own.at_first, own.first), (own.at_last, own.last))
    )
    return (
        f"{start}: one more point multiplied the odds by {first}, but by {'only ' * fades}{last}."
    )


def risks(findings: Findings) -> Iterator[Claim]:
    """Each fault with its figures, and then the rest in a word."""
    if findings.external and not findings.external.gives_risk:
        return
    for own in others(findings):
        if (found := calibration(findings, own)).faults:
            text = naming.placed(findings, phrases.calibration(found), own.name)
            yield Claim(RISKS, Status.WORSE, text)
    words = {
        Status.EQUIVALENT: "Its risks were close to those observed.",
        Status.UNSURE: "No clear fault was found, but one cannot be ruled out.",
        Status.UNDEFINED: "Its risks could not be judged in full.",
    }
    for status, names in statuses(findings).items():
        if status in words:
            yield Claim(RISKS, status, naming.placed(findings, words[status], *names))


def statuses(findings: Findings) -> dict[Status, list[TargetName]]:
    """Of the calibration at the targets beside the main one."""
    return gathered(findings, lambda own: None if own.main else calibration(findings, own).status)


def ahead(findings: Findings) -> dict[tuple[str, str], list[TargetName]]:
    """Who did better at another target, and how: each score to beat, and the best other model."""
    found: dict[tuple[str, str], list[TargetName]] = {}
    for own in others(findings):
        better = [rival for rival in findings.rivals_at(own) if rival.ahead]
        models = sorted((r for r in better if not r.existing), key=lambda r: -r.best_auc)
        for rival in (*(r for r in better if r.existing), *models[:1]):
            by = " and ".join(accuracy(rival.difference, -1))
            did = _DID.get(rival.ranking, f"gave more accurate risks by {by}")
            found.setdefault((rival.label, did), []).append(own.name)
    return dict(sorted(found.items(), key=lambda item: item[0][0] not in findings.existing))


def compared(findings: Findings) -> Iterator[Claim]:
    for (label, did), names in (found := ahead(findings)).items():
        yield Claim(rivals.TOPIC, Status.WORSE, f"{label} {did} {naming.at(findings, *names)}.")
    if not found and any(map(findings.rivals_at, others(findings))):
        text = f"No rival was shown to do better {naming.elsewhere(findings)}."
        yield Claim(rivals.TOPIC, None, text)
