"""What the verdict says of a card that was edited after its search."""

from collections.abc import Iterator

from graftwise.report import naming, phrases
from graftwise.report.verdict.claims import Claim
from graftwise.stats.claims import Status, side, widened
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

TOPIC = "Edits"


def claims(findings: Findings) -> Iterator[Claim]:
    if not (editing := findings.editing):
        return
    whole, count = editing.against_original.auc, len(editing.history)
    made = "One edit was" if count == 1 else f"{count} edits were"
    before = phrases.number(editing.original_auc.estimate, 3)
    text = f"{made} made after seeing the data, and the figures allow for that. "
    text += naming.placed(
        findings, f"{'It' if count == 1 else 'They'} {cost(whole)}, from {before}."
    )
    if len(editing.rounds) > 2:
        text += f" The latest round {cost(editing.against_parent.auc)}."
    yield Claim(TOPIC, {-1: Status.WORSE, 1: Status.BETTER}.get(side(whole, 0.0)), text)
    for own in editing.targets:
        change = widened(own.change.auc, len(editing.targets) - 1)
        if own.name != naming.main(findings) and side(change, 0.0) < 0:
            text = f"{'The edit' if count == 1 else 'The edits'} {cost(own.change.auc)}."
            yield Claim(TOPIC, Status.WORSE, naming.placed(findings, text, own.name))


def cost(change: StoredEstimate) -> str:
    """Such as "changed the AUC by −0.012 (95% interval −0.030 to 0.006)"."""
    if change.estimate is None or change.low == change.high == 0:
        return "left the AUC as it was"
    size, limits = phrases.signed(change.estimate), phrases.limits(change, phrases.fine)
    return f"changed the AUC by {size} (95% interval {limits})"


def in_short(change: StoredEstimate) -> str:
    """What a paired difference in AUC means, for a card less the one before it."""
    if change.estimate is None or change.low is None or change.low == change.high == 0:
        return "The card ranks patients as before."
    if direction := side(change, 0.0):
        return f"The card ranks patients clearly {'better' if direction > 0 else 'worse'}."
    most = phrases.fine(-change.low)
    return f"No clear difference, though it could have lost up to {most} of AUC."
