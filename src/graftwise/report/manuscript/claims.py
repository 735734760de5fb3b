"""The verdict's claims in a journal's words. `stats.claims` decides them, as for the verdict."""

from collections.abc import Iterator

from graftwise.modelfile.model import Model
from graftwise.report import naming, phrases, prose
from graftwise.report.manuscript import model as in_full
from graftwise.report.manuscript import targets
from graftwise.report.sections import decisions
from graftwise.report.verdict import claims, gain, moments, rivals
from graftwise.report.verdict import targets as verdict
from graftwise.stats.claims import AUC_MARGIN, CHANCE, Rival, Status, foremost, side
from graftwise.study.results import Findings


def is_external(findings: Findings) -> bool:
    """Whether these patients are known to be new to a model that was given."""
    return bool(findings.external and findings.external.overlap == "none")


def setting(findings: Findings) -> str:
    """Where the figures come from, to start a sentence."""
    if not findings.external:
        return "In cross-validation"
    if findings.external.same_patients:
        return "In patients from whom it had learned"
    return "In external validation" if is_external(findings) else "In these patients"


def subject(findings: Findings) -> str:
    unchanged = findings.external and findings.external.update
    return f"the {'unchanged ' if unchanged else ''}{findings.noun}"


def judges_risks(findings: Findings) -> bool:
    """As in the verdict, nothing is made of the calibration of a search that found nothing."""
    return findings.external.gives_risk if findings.external else findings.signal


def discrimination(findings: Findings, name: str = "an AUC") -> str:
    auc = findings.performance.auc
    text = f"{setting(findings)}, {subject(findings)} had {name} of "
    if findings.targets:
        return f"{text}{targets.areas(findings)}."
    text += prose.estimate(auc)
    if findings.signal:
        return f"{text}."
    if findings.external and side(auc, CHANCE) < 0:
        return f"{text}, and so ranked patients the wrong way round."
    return f"{text}, and so was not shown to discriminate better than chance."


def calibration(findings: Findings, brief: bool = False) -> str:
    found = claims.calibration(findings)
    if found.status is Status.UNDEFINED:
        return naming.placed(findings, "Calibration could not be estimated.")
    meaning = {
        Status.WORSE: f"the predicted risks were {' and '.join(found.faults)}",
        Status.EQUIVALENT: "the predicted risks were close to those observed",
        Status.UNSURE: "these intervals are too wide to establish that the risks are accurate",
    }[found.status]
    text = (
        f"The calibration slope was {prose.estimate(found.slope)} and calibration in the large "
        f"was {phrases.interval(found.in_the_large)}{'' if brief else f'; {meaning}'}."
    )
    return naming.placed(findings, text)


def at_threshold(findings: Findings, model: Model) -> str:
    at = findings.performance.at_threshold
    if at.threshold is None or at.sensitivity.estimate is None or not model.columns:
        return ""
    if findings.external and findings.external.update:  # the model file has the update's
        positive = f"a predicted risk of {phrases.risk(at.threshold)} or more"
    elif model.threshold_is_validated or findings.external:
        positive = in_full.positive(model)
    else:
        return ""
    measures = {
        "specificity": at.specificity,
        "the positive predictive value": at.ppv,
        "the negative predictive value": at.npv,
    }
    rest = [
        f"{name} {phrases.share(own)}" for name, own in measures.items() if own.estimate is not None
    ]
    first = f"sensitivity was {prose.estimate(at.sensitivity, phrases.percent)}"
    whom = f" for {naming.event(findings)}" * bool(findings.targets)
    return f"With {positive} as positive{whom}, {phrases.series([first, *rest])}."


def net_benefit(findings: Findings) -> str:
    """The longest run of thresholds at which the whole band lies above both default strategies."""
    curve, best, run = findings.performance.decision, list[float](), list[float]()
    for threshold, low, everyone in zip(curve.thresholds, curve.low, curve.treat_all, strict=True):
        run = [*run, threshold] if low > max(everyone, 0) else []
        best = max(best, run, key=len)
    defaults = "that of treating all patients or none"
    shown = " shown" * decisions.is_thinned(findings)
    defaults += naming.at_main(findings)
    if not best:
        return f"At no threshold{shown} was net benefit shown to exceed {defaults}"
    first, last = (f"{100 * at:g}%" for at in (best[0], best[-1]))
    where = (
        f"a threshold of {first}"
        if first == last
        else f"{'each threshold shown' if shown else 'thresholds'} from {first} to {last}"
    )
    return f"At {where}, net benefit and its whole 95% CI exceeded {defaults}"


def compared(findings: Findings, rival: Rival) -> str:
    name, gap = prose.rival(findings, rival.label), rival.difference.auc
    start = f"{name if rival.existing else phrases.capitalised(name)} had an AUC of "
    start += phrases.number(rival.auc.estimate) + naming.at_main(findings)
    if rival.in_part:
        whom = f"the {rival.rows:,}" if rival.rows else "the"
        start += f" in {whom} {prose.unit(findings)}s who had it"
    if rival.reversed:
        return (
            f"{start}. It may point the wrong way, and so was not compared; reversed, its AUC "
            f"would be {phrases.number(rival.best_auc)}."
        )
    if rival.ranking is Status.UNDEFINED:
        return f"{start}."
    it = subject(findings)
    meaning = {
        Status.BETTER: f"{it} discriminated better",
        Status.WORSE: f"{it} discriminated less well",
        Status.EQUIVALENT: f"the two were equivalent to within {AUC_MARGIN}",
        Status.UNSURE: "neither was shown to discriminate better",
    }[rival.ranking]
    figures = rivals.difference(gap).replace(", ", ", 95% CI ", 1)
    risks = claims.accuracies(rival.difference)
    also = f" The {findings.noun}'s risks were {', but '.join(risks)}." if risks else ""
    return f"{start}; {meaning} (paired difference {figures}).{also}"


def added_value(findings: Findings, figures: bool = True) -> str:
    """What a card gained over the existing score that it starts from."""
    if not findings.gain or not (start := gain.start(findings)) or start.reversed:
        return ""
    if not findings.gain.added:
        return f"No predictor was found to add to {start.label}."
    did = {
        Status.BETTER: "improved discrimination",
        Status.WORSE: "worsened discrimination",
        Status.EQUIVALENT: f"changed the AUC by less than {AUC_MARGIN}",
    }.get(start.ranking, "was not shown to improve discrimination")
    text = f"Adding {prose.count(findings.gain.added, 'predictor')} to {start.label} {did}"
    text += naming.at_main(findings)
    if not figures:
        return f"{text}."
    gap = start.difference.auc
    limits = phrases.limits(gap, phrases.signed)
    among = f", in the {prose.unit(findings)}s who had it" * start.in_part
    return (
        f"{text} (AUC of {start.label} alone {phrases.number(start.auc.estimate)}{among}; paired "
        f"difference {phrases.signed(gap.estimate)}, 95% CI {limits})."
    )


def too_small(findings: Findings) -> bool:
    return any(claim.status is Status.UNSURE for claim in claims.of_size(findings))


def _calibrated(findings: Findings) -> str:
    """Its risks are called close only if they are so at every horizon or grade."""
    found = claims.calibration(findings)
    if faults := verdict.faults(findings) if findings.targets else found.faults:
        return f"Its risks were {phrases.series(faults)}."
    if {found.status, *verdict.statuses(findings)} == {Status.EQUIVALENT}:
        return "Its risks were close to those observed."
    return "More patients are needed to confirm its calibration."


def conclusions(findings: Findings) -> Iterator[str]:
    it, auc = subject(findings), findings.performance.auc
    if findings.simulated:
        yield "These results are from simulated data, and say nothing about real patients."
    if not findings.signal:
        where = " in these patients" if findings.external else ""
        what = prose.event(findings) if findings.targets else prose.outcome(findings)
        where += verdict.where_no_signal(findings)
        start = f"{phrases.capitalised(it)} was not shown to predict {what}{where}"
        yield f"{start}, and should not be used."
        return
    how = verdict.how_well(findings) if findings.targets else claims.graded(auc)
    text = f"{setting(findings)}, {it} discriminated{how}."
    yield text if findings.targets else naming.placed(findings, text)
    yield targets.unproven(findings)
    yield verdict.untested(findings)
    yield added_value(findings, figures=False)
    if judges_risks(findings):
        yield _calibrated(findings)
    yield moments.headline(findings).replace("It fails", "It failed")
    if findings.targets:
        ahead = [f"{prose.rival(findings, name)} {did}" for name, did in verdict.outdone(findings)]
        text = f"However, {', and '.join(ahead)}." if ahead else ""
        yield text.replace("ranked patients", "discriminated")
    elif rival := foremost(rivals.not_yet_told(findings), auc.estimate or 0.0):
        did = {
            Status.WORSE: "discriminated better",
            Status.REVERSED: "may discriminate better if read in reverse",
        }.get(rival.ranking, "gave more accurate risks")
        yield f"However, {prose.rival(findings, rival.label)} {did}."
    if too_small(findings):
        yield "The cohort was smaller than is recommended."
    if findings.external and findings.external.overlap == "unknown":
        yield "This holds only if it had learned from none of these patients."
    elif not is_external(findings):
        yield "It needs external validation before any clinical use."
    elif findings.external and findings.external.update:
        yield f"The updated {findings.noun} has not itself been validated externally."
