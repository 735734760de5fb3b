"""What the results mean, in sentences for a surgeon.

`stats.claims` decides what the figures allow one to say, and `claims` and `rivals` word it. `judge`
gathers those under a headline. The report and the terminal show the same `Verdict`, for a model
that was built here or one that was given. `targets` adds what other horizons or grades show.
"""

from collections.abc import Iterator

from graftwise.report import naming, phrases
from graftwise.report.verdict import claims, edits, gain, moments, rivals, targets
from graftwise.report.verdict.claims import RANKING, Claim, Verdict, of_main
from graftwise.stats.claims import CHANCE, GRADES, Status, side
from graftwise.study.results import Findings

USEFUL = 0.6  # an AUC whose upper limit is below this rules out a useful model
_SHOWN = (
    "The model shown here and in the calculator is the updated one, which has not itself been "
    "tested elsewhere."
)


def judge(findings: Findings) -> Verdict:
    said = [*of_main(findings, gain.claims(findings)), *of_main(findings, _ranking(findings))]
    said += claims.within_groups(findings) if findings.signal else ()
    said += [*targets.ranking(findings), *edits.claims(findings)]
    if findings.signal or findings.external:
        said += [*of_main(findings, claims.of_risks(findings)), *targets.risks(findings)]
    said += of_main(findings, moments.claims(findings))
    said += [*of_main(findings, rivals.claims(findings)), *targets.compared(findings)]
    said += of_main(findings, claims.of_size(findings))
    if findings.signal or findings.external:
        said += claims.of_other_settings(findings)
    if findings.external and (update := claims.of_update(findings, findings.external)):
        said += [update, Claim(update.topic, None, _SHOWN)]
    lead = naming.placed(findings, gain.headline(findings)) if findings.signal else ""
    parts = lead, _headline(findings), moments.headline(findings), targets.untested(findings)
    return Verdict(" ".join(filter(None, parts)), said)


def _headline(findings: Findings) -> str:
    if findings.signal and findings.external and findings.external.same_patients:
        return (
            f"This is no validation: the {findings.noun} had learned from patients in this table."
        )
    if not findings.signal:
        where = " in these patients" if findings.external else ""
        where += targets.where_no_signal(findings)
        return f"No signal was found{where}: do not use this {findings.noun}."
    start = "In these patients, the" if findings.external else "The"
    if findings.external and findings.external.overlap == "unknown":
        start = "If these patients are new to it, the"
    if findings.external and findings.external.update:  # the card below is the updated one
        start += " unchanged"
    start += f" {findings.noun} tells higher from lower risk"
    if findings.targets:
        return " ".join([f"{start}{targets.how_well(findings)}.", *targets.headline(findings)])
    faults = claims.calibration(findings).faults
    buts = [rivals.outdone(findings), f"its risks are {phrases.series(faults)}" if faults else ""]
    how = claims.graded(findings.performance.auc)
    link = ", and " if how.endswith(GRADES[-1][1]) else ", but "
    rest = link + ", and ".join(filter(None, buts)) if any(buts) else ""
    return naming.placed(findings, f"{start}{how}{rest}.")


def _ranking(findings: Findings) -> Iterator[Claim]:
    auc, external = findings.performance.auc, findings.external
    area = f"AUC {phrases.number(auc.estimate)}, 95% interval {phrases.limits(auc)}"
    it, whom = "the unchanged model" if external else "it", f"{findings.unit}s"
    whom = f"of these {whom}" if external else f"held-out {whom}"
    if findings.signal:
        had = "such a grade" if naming.is_graded(findings) else "the event"
        text = (
            f"Of two {whom}, one with {had} and one without, {it} put the right one higher "
            f"{phrases.percent(auc.estimate)} of the time ({area})."
        )
        yield Claim(RANKING, Status.BETTER, text)
    elif external and side(auc, CHANCE) < 0:
        text = f"The unchanged model ranked them the wrong way round ({area})."
        yield Claim(RANKING, Status.WORSE, f"{text} Check how the outcome is coded.")
    else:
        text = f"{it.capitalize()} was not shown to do better than chance ({area})."
        if auc.high is not None and auc.high < USEFUL:
            yield Claim(RANKING, Status.EQUIVALENT, f"{text} At best, it does little better.")
        else:
            why = "Either it says little about the outcome, or there are too few patients to tell."
            yield Claim(RANKING, Status.UNSURE, f"{text} {why}")
    if external and external.earlier:
        start = "Its earlier AUC was"
        if external.inherited:
            start = "The model that it came from had an AUC of"
        text = f"{start} {phrases.interval(external.earlier.auc)}"
        if external.overlap != "none" and not external.earlier.signal:
            text += ", and no signal was found"
        if external.same_patients:
            text += ": go by that"
        yield Claim(RANKING, None, f"{text}.")
