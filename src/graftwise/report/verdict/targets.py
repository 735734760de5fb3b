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
    Rival,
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


def outdone(findings: Findings) -> dict[tuple[str, Status], list[TargetName]]:
    """The rivals that must be named, each with how it ranked, and where."""

    def best(own: TargetFindings) -> tuple[str, Status] | None:
        found = rivals.not_yet_told(findings) if own.main else findings.rivals_at(own)
        if not (rival := foremost(found, figures(findings, own).auc.estimate or 0.0)):
            return None
        by_rank = rival.ranking in (Status.WORSE, Status.REVERSED)
        return rival.label, rival.ranking if by_rank else Status.MIXED

    return gathered(findings, best)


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
        return ""
    if any(figures(findings, own).signal for own in findings.targets):
        return f"{naming.at_main(findings)}, the main {naming.kind(findings)}"
    return " for any grade" if naming.is_graded(findings) else " at any horizon"


def ranking(findings: Findings) -> Iterator[Claim]:
    if not findings.targets:
        return
    areas = [
        f"{phrases.number(figures(findings, own).auc.estimate)} {naming.at(findings, own.name)}"
        for own in others(findings)
    ]
    yield Claim(RANKING, None, f"Its AUC was {phrases.series(areas)}.")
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
    rest = gathered(findings, lambda own: None if own.main else calibration(findings, own).status)
    for status, names in rest.items():
        if status in words:
            yield Claim(RISKS, status, naming.placed(findings, words[status], *names))


def ahead(findings: Findings) -> Iterator[tuple[TargetFindings, Rival]]:
    """Each score to beat that did better at another target, and the other model that led most."""
    for own in others(findings):
        found = [rival for rival in findings.rivals_at(own) if rival.ahead]
        models = [rival for rival in found if not rival.existing]
        leader = sorted(models, key=lambda rival: -rival.best_auc)[:1]
        yield from ((own, rival) for rival in found if rival.existing or rival in leader)


def compared(findings: Findings) -> Iterator[Claim]:
    if not any(findings.rivals_at(own) for own in others(findings)):
        return
    found: dict[str, list[TargetName]] = {}
    for own, rival in ahead(findings):
        did = f"gave more accurate risks by {' and '.join(accuracy(rival.difference, -1))}"
        did = "ranked patients better" if rival.ranking is Status.WORSE else did
        found.setdefault(f"{rival.label} {did}", []).append(own.name)
    for text, names in found.items():
        yield Claim(rivals.TOPIC, Status.WORSE, f"{text} {naming.at(findings, *names)}.")
    if not found:
        where = "for any other grade" if naming.is_graded(findings) else "at any other horizon"
        yield Claim(rivals.TOPIC, None, f"No rival was shown to do better {where}.")
