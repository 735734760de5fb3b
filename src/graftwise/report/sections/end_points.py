"""The same predictors against the outcome at other horizons."""

from graftwise.analyses.end_points import Result
from graftwise.report.document import Block, Points, Section, Text
from graftwise.report.parts import parts_table
from graftwise.study.results import Findings


def section(findings: Findings, result: Result) -> Section:
    blocks: list[Block] = [
        Text(
            f"For each horizon of {result.label}, the models were built and validated afresh, in "
            f"{findings.design.folds} folds, allowing for censoring."
        ),
        *(
            parts_table(f"end-point-{place + 1}", f"Within {end.horizon}", "Model", end.models)
            for place, end in enumerate(result.end_points)
        ),
    ]
    if result.refused:
        blocks.append(Points(result.refused))
    return Section("end-points", "How far ahead can it see?", blocks, folded=True)
