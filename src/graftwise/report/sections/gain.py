"""The paired gain of a card over the existing score that it starts from."""

from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.phrases import fine, interval, signed
from graftwise.report.verdict.gain import per_hundred, start
from graftwise.study.results import Findings

MEASURES = {
    "auc": "AUC (higher is better)",
    "brier": "Brier score (lower is better)",
    "log_loss": "Log-loss (lower is better)",
}


@titled("gain", "What does it add to the existing score?")
def gain(findings: Findings) -> Blocks:
    if not (findings.gain and (rival := start(findings))) or rival.reversed:
        return
    label, card, alone = rival.label, findings.performance, findings.models[rival.label]
    yield Text(
        f"The card starts from {label}. In each training set the added rules and their points "
        f"were chosen afresh, and the card was set against {label} alone on the same held-out "
        f"{findings.unit}s. A gain is shown only where its whole interval lies on the better side "
        "of 0."
    )
    if not findings.gain.added:
        yield Text(
            f"The delivered card adds nothing to {label}. Any difference below comes from "
            "rounding, and from rules that some training sets chose. It is no gain of this card."
        )
    rows = [
        [
            name,
            *(interval(getattr(own, key), fine) for own in (alone, card)),
            interval(getattr(rival.difference, key), signed),
        ]
        for key, name in MEASURES.items()
    ]
    for at in sorted(findings.gain.net_benefit, key=lambda at: at.threshold):
        name = f"Net benefit in 100 patients, acting at a risk of {100 * at.threshold:g}%"
        rows.append([name, "", "", interval(at.gain, per_hundred)])
    note = (
        f"With 95% intervals. {label} was turned into risks by a logistic curve fitted in each "
        "training set. Net benefit is true positives, less false positives weighted by the odds "
        "of the threshold. Its thresholds are the study's fixed one, or else the event rate, and "
        "half and twice those odds."
    )
    if rival.in_part:
        note += (
            f" The card's own figures count a blank {label} as typical. The differences in AUC, "
            f"Brier score and log-loss are taken among the {findings.unit}s that have {label}."
        )
    header = ["Measure", f"{label} alone", "The card", "Paired difference"]
    yield TextTable("gain", f"The gain over {label}", header, rows, note)
