"""What the added rules gain over the existing score that a card starts from."""

from collections.abc import Iterator

from graftwise.report import phrases
from graftwise.report.phrases import signed
from graftwise.report.verdict.claims import Claim
from graftwise.stats.claims import AUC_MARGIN, Rival, Status, accuracy, side
from graftwise.study.gain import AtRisk
from graftwise.study.results import Findings

TOPIC = "Gain"


def start(findings: Findings) -> Rival | None:
    """The score that the card starts from, as its rival."""
    label = findings.gain and findings.gain.label
    return next((own for own in findings.rivals() if own.existing and own.label == label), None)


def headline(findings: Findings) -> str:
    """The first sentence of the verdict; empty for a card that starts from nothing."""
    if not (findings.gain and (rival := start(findings))):
        return ""
    label, count = rival.label, findings.gain.added
    if not count:
        return f"Nothing was found to add to {label}, so the card is {label} alone."
    card = f"{label} plus {phrases.count(count, 'item')}"
    if accuracy(rival.difference, -1):
        return f"{card} gives less accurate risks than {label} alone."
    return {
        Status.BETTER: f"{card} ranks patients better than {label} alone.",
        Status.REVERSED: f"{card} was not compared with {label}, which may point the wrong way.",
        Status.WORSE: f"{card} ranks patients worse than {label} alone.",
        Status.EQUIVALENT: f"{card} ranks patients {_level(rival)} {label} alone.",
    }.get(rival.ranking, f"{card} was not shown to rank patients better than {label} alone.")


def _level(rival: Rival) -> str:
    return "about as well as" if accuracy(rival.difference, 1) else "no better than"


def claims(findings: Findings) -> Iterator[Claim]:
    """Nothing for a score that may point the wrong way: it is treated like any such rival."""
    if not (findings.gain and (rival := start(findings))) or rival.reversed:
        return
    label, gap = rival.label, rival.difference.auc
    if not findings.gain.added:
        text = f"No rule had evidence enough, given {label}. A larger cohort might find one."
        yield Claim(TOPIC, Status.UNSURE, text)
    else:
        among = f", among the {findings.unit}s that have {label}," if rival.in_part else ""
        text = (
            f"In held-out {findings.unit}s, the added items changed the AUC{among} by "
            f"{signed(gap.estimate)} (95% interval {phrases.limits(gap, signed)}) from "
            f"{label}'s {phrases.number(rival.auc.estimate, 3)}."
        )
        if rival.ranking is Status.EQUIVALENT:
            text += f" Any gain is under {AUC_MARGIN}."
        yield Claim(TOPIC, rival.ranking, text)
        yield _accuracy(rival)
        yield _benefit(findings.gain.net_benefit[0], label)
    if not findings.models[label].signal:
        text = f"{label} itself was not shown to do better than chance in these patients."
        yield Claim(TOPIC, Status.UNSURE, text)


def _accuracy(rival: Rival) -> Claim:
    for word, sign, status in (("less", -1, Status.WORSE), ("more", 1, Status.BETTER)):
        if measures := accuracy(rival.difference, sign):
            text = f"They made the risks {word} accurate by {phrases.series(measures)}."
            return Claim(TOPIC, status, text)
    return Claim(TOPIC, Status.UNSURE, "They were not shown to make the risks more accurate.")


def per_hundred(value: float | None) -> str:
    return signed(None if value is None else 100 * value, 1)


def _benefit(at: AtRisk, label: str) -> Claim:
    status, did = {
        1: (Status.BETTER, "did more good than"),
        -1: (Status.WORSE, "did less good than"),
        0: (Status.UNSURE, "was not shown to do more good than"),
    }[side(at.gain, 0)]
    text = (
        f"Acting at a risk of {100 * at.threshold:g}%, the card {did} {label}: its net benefit "
        f"differed by {phrases.interval(at.gain, per_hundred)} events found in 100 patients."
    )
    return Claim(TOPIC, status, text)
