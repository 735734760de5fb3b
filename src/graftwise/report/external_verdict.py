"""What an external validation means, in sentences for a surgeon. Compare `verdict`."""

from graftwise.report import phrases, verdict
from graftwise.report.verdict import cohort_size
from graftwise.study.external_findings import UPDATED, External
from graftwise.study.portable.model_file import Model
from graftwise.study.results import Findings

__all__ = ["cohort_size", "explanation", "headline", "summary_text"]

PRECISE = 100  # events, and non-events: the usual rule of thumb for an external validation
CHANGED = {
    "intercept": "a new intercept",
    "slope": "a new intercept and slope",
    "refit": "its terms re-estimated",
}


def part(findings: Findings) -> External:
    assert findings.external
    return findings.external


def headline(findings: Findings) -> str:
    text, own = verdict.headline(findings), findings.models[findings.delivered]
    if not findings.signal:
        return text.replace(" was found", " was found in these patients")
    faults = verdict.miscalibration(own)
    return f"In these patients, t{text[1:-1]}{f', but its risks are {faults}' if faults else ''}."


def explanation(findings: Findings) -> list[str]:
    own, external = findings.models[findings.delivered], part(findings)
    area = f"AUC {phrases.number(own.auc.estimate)}, 95% interval {phrases.limits(own.auc)}"
    lines = [
        "Of two of these patients, one with the event and one without, the unchanged model put "
        f"the right one higher {phrases.percent(own.auc.estimate)} of the time ({area})."
        if findings.signal
        else f"The unchanged model did no better than chance could ({area})."
    ]
    if own.auc.high is not None and own.auc.high < 0.5:
        lines.append("It ranked them the wrong way round: check how the outcome is coded.")
    if external.earlier:
        lines.append(f"Its earlier AUC was {phrases.interval(external.earlier.auc)}.")
    if external.predicted is None or not own.observed_expected:
        lines.append("It gives no risks, so only its ranking was judged.")
    else:
        lines.append(
            f"It predicted a risk of {phrases.risk(external.predicted)} on average, and "
            f"{phrases.risk(findings.rate)} was {'stated' if findings.prevalence else 'observed'}: "
            f"a ratio of observed to expected of {phrases.interval(own.observed_expected)}."
        )
    if min(findings.events, findings.rows - findings.events - findings.censored) < PRECISE:
        lines.append(f"With under {PRECISE} patients on one side, these figures are imprecise.")
    if external.same_file and not external.same_patients:
        lines.append(
            "It was built from the same table, so this is external only if the filters share no "
            "patient."
        )
    return [*lines, *updating(findings)]


def updating(findings: Findings) -> list[str]:
    if not (update := part(findings).update):
        return []
    new = findings.models[UPDATED]
    effect = (
        "did not clearly change the accuracy of its risks",
        "made its risks more accurate",
        "made its risks less accurate",
    )[verdict.side(new.difference.log_loss, 0) if new.difference else 0]
    return [
        f"It was then updated, with {CHANGED[update.how]}.",
        f"In cross-validation, that {effect}."
        if part(findings).gives_risk
        else "It now has risks.",
        "The model shown here and in the calculator is the updated one, which has not itself been "
        "tested elsewhere.",
    ]


def summary_text(findings: Findings, model: Model) -> str:
    """The verdict and the main figures, for a terminal."""
    width = max(len(m.label) for m in findings.models.values())
    figures = [
        f"  {m.label:<{width}}  AUC {phrases.interval(m.auc, phrases.fine)}, "
        f"slope {phrases.interval(m.slope)}, Brier score {phrases.number(m.brier.estimate, 3)}"
        for m in findings.models.values()
    ]
    updated = verdict.model_lines(model) if part(findings).update else []
    body = [*explanation(findings), "", *updated, *figures]
    return verdict.framed(headline(findings), findings, model, body)
