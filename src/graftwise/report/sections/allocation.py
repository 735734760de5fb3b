"""Whether the model may pass over a sicker patient."""

from graftwise.report.document import Block, Section, Table, Text
from graftwise.report.phrases import interval
from graftwise.study.analyses.allocation import Result
from graftwise.study.offers.evidence import ADDITIVE
from graftwise.study.results import Findings

_SIDES = {"donor": "The donor's", "pair": "Of the pair", "recipient": "The recipient's"}


def section(findings: Findings, result: Result) -> Section:
    own = findings.models[findings.delivered]
    if result.earned:
        answer = (
            f"Yes, within limits. {result.why} In an offer, a candidate goes ahead of a sicker one "
            f"only if the gap between them reaches the margin in most of {result.refits} refits "
            "(90% by default). An urgent candidate is never passed over."
        )
    else:
        answer = f"No. {result.why} An offer shows the predictions, but keeps MELD's order."
    blocks: list[Block] = [Text(answer), *([Text(ADDITIVE, "warning")] if result.additive else [])]
    rows = [
        ["Donor, recipient and pair", interval(own.auc)],
        ["Donor only", interval(result.donor_only)],
        ["Gain", interval(result.gain)],
    ]
    sides = [
        [title, ", ".join(map(findings.label, result.sides[side])) or "none"]
        for side, title in _SIDES.items()
    ]
    blocks += [
        Table(
            "allocation", f"{own.label}, on held-out patients", ["Variables", "AUC (95% CI)"], rows
        ),
        Table(
            "allocation-sides",
            "Whose each variable is",
            ["Side", "Variables"],
            sides,
            "Check this: a donor's variable that counts as the recipient's makes the test too "
            "easy. Correct it with donor and pair under [analyses.allocation].",
            words=2,
        ),
        Text(
            "A model can tell good organs from bad and still know nothing about who should get "
            "them. So the same procedure was validated on the donor's variables alone, on the same "
            "splits, and the paired interval of the gain must lie above 0. The refits repeat the "
            "whole procedure on bootstrap samples of patients. The model learned from transplanted "
            "patients only, and knows nothing of the risk of waiting.",
            "aside",
        ),
    ]
    return Section("allocation", "May the model pass over a sicker patient?", blocks)
