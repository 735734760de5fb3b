"""The headline, and the claims that stand under it."""

from collections.abc import Iterator

from graftwise.report import phrases
from graftwise.report.verdict import counts, reach, risks, rivals
from graftwise.report.verdict.claim import Claim, Verdict
from graftwise.stats.claims import CHANCE, GRADES, Status, grade, side
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

TOPIC = "Ranking"
USEFUL = 0.6  # an AUC whose upper limit is below this rules out a useful model
_SHOWN = (
    "The model shown here and in the calculator is the updated one, which has not itself been "
    "tested elsewhere."
)


def judge(findings: Findings) -> Verdict:
    claims = list(_ranking(findings))
    claims += reach.within_groups(findings) if findings.signal else ()
    if findings.signal or findings.external:
        claims += risks.claims(findings)
    claims += [*rivals.claims(findings), *counts.size(findings)]
    if findings.signal or findings.external:
        claims += reach.claims(findings)
    if findings.external and (update := risks.update(findings, findings.external)):
        claims += [update, Claim(update.topic, None, _SHOWN)]
    return Verdict(_headline(findings), claims)


def _headline(findings: Findings) -> str:
    if not findings.signal:
        where = " in these patients" if findings.external else ""
        return f"No signal was found{where}: do not use this {findings.noun}."
    start = "In these patients, the" if findings.external else "The"
    if findings.external and findings.external.same_patients:
        start = "In patients that it learned from, the"
    if findings.external and findings.external.update:  # the card below is the updated one
        start += " unchanged"
    faults = risks.calibration(findings).faults
    buts = [rivals.outdone(findings), f"its risks are {phrases.series(faults)}" if faults else ""]
    how = _graded(findings.performance.auc)
    link = ", and " if how.endswith(GRADES[-1][1]) else ", but "
    rest = link + ", and ".join(filter(None, buts)) if any(buts) else ""
    return f"{start} {findings.noun} tells higher from lower risk{how}{rest}."


def _graded(auc: StoredEstimate) -> str:
    """The grade of the lower limit: the least that the data support."""
    least, weak = grade(auc.low), GRADES[-1][1]
    if least == grade(auc.high) or least == "well":
        return f" {least}"
    if least != weak:
        return f" at least {least}"
    odds = "probably" if grade(auc.estimate) == weak else "perhaps"
    return f", but {odds} {weak}"


def _ranking(findings: Findings) -> Iterator[Claim]:
    auc, external = findings.performance.auc, findings.external
    area = f"AUC {phrases.number(auc.estimate)}, 95% interval {phrases.limits(auc)}"
    it, whom = "the unchanged model" if external else "it", f"{findings.unit}s"
    whom = f"of these {whom}" if external else f"held-out {whom}"
    if findings.signal:
        text = (
            f"Of two {whom}, one with the event and one without, {it} put the right one higher "
            f"{phrases.percent(auc.estimate)} of the time ({area})."
        )
        yield Claim(TOPIC, Status.BETTER, text)
    elif external and side(auc, CHANCE) < 0:
        text = f"The unchanged model ranked them the wrong way round ({area})."
        yield Claim(TOPIC, Status.WORSE, f"{text} Check how the outcome is coded.")
    else:
        text = f"{it.capitalize()} was not shown to do better than chance ({area})."
        if auc.high is not None and auc.high < USEFUL:
            yield Claim(TOPIC, Status.EQUIVALENT, f"{text} At best, it does little better.")
        else:
            why = "Either it says little about the outcome, or there are too few patients to tell."
            yield Claim(TOPIC, Status.UNSURE, f"{text} {why}")
    if external and external.earlier:
        yield Claim(TOPIC, None, f"Its earlier AUC was {phrases.interval(external.earlier.auc)}.")
