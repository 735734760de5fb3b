"""Whether the model's risks can be believed, and what an update did to them."""

from collections.abc import Iterator

from graftwise.report import phrases
from graftwise.report.verdict.claim import Claim
from graftwise.stats.claims import Calibration, Status, accuracy, side
from graftwise.study.results import UPDATED, ExternalFindings, Findings

TOPIC = "Risks"
_CHANGED = {
    "intercept": "a new intercept",
    "slope": "a new intercept and slope",
    "refit": "its terms re-estimated",
}


def calibration(findings: Findings) -> Calibration:
    own = findings.performance
    return Calibration(own.in_the_large, own.slope, own.ici)


def claims(findings: Findings) -> Iterator[Claim]:
    external, ratio = findings.external, findings.performance.observed_expected
    if external and not external.gives_risk:
        yield Claim(TOPIC, Status.UNDEFINED, "It gives no risks, so only its ranking was judged.")
        return
    found = calibration(findings)
    yield Claim(TOPIC, found.status, phrases.calibration(found))
    if external and external.predicted is not None and ratio:
        yield Claim(
            TOPIC,
            None,
            f"It predicted a risk of {phrases.risk(external.predicted)} on average, and "
            f"{phrases.risk(findings.rate)} was {'stated' if findings.prevalence else 'observed'}"
            f"{' among the rows' if findings.unit == 'row' else ''}: "
            f"a ratio of observed to expected of {phrases.interval(ratio)}.",
        )


def update(findings: Findings, external: ExternalFindings) -> Claim | None:
    if not external.update:
        return None
    start = f"It was then updated, with {_CHANGED[external.update.how]}."
    gap = findings.models[UPDATED].difference  # the unchanged model minus the updated one
    if not external.gives_risk or not gap:
        return Claim("Update", None, f"{start} It now has risks.")
    gained, lost = accuracy(gap, -1), accuracy(gap, 1)
    effects = [
        f"made its risks {word} accurate by {phrases.series(measures)}"
        for word, measures in (("less", lost), ("more", gained))
        if measures
    ]
    if ranking := side(gap.auc, 0):
        effects.append(f"made its ranking {'worse' if ranking > 0 else 'better'}")
    if not effects:
        text = "Cross-validation could not tell whether that helped."
        return Claim("Update", Status.UNSURE, f"{start} {text}")
    helped, harmed = bool(gained) or ranking < 0, bool(lost) or ranking > 0
    status = Status.MIXED if helped and harmed else Status.BETTER if helped else Status.WORSE
    return Claim("Update", status, f"{start} In cross-validation, that {phrases.series(effects)}.")
