"""Performance within subgroups."""

from graftwise.report import phrases
from graftwise.report.document import Block, Section, Text
from graftwise.report.parts import parts_forest, parts_table
from graftwise.study.analyses.subgroups import Result
from graftwise.study.results import Findings


def section(findings: Findings, result: Result) -> Section:
    blocks: list[Block] = [
        Text(
            "The validated risks, within each group. Small groups differ by chance, and the "
            "AUC is lower within a group whose patients are alike, so read the intervals."
        ),
        parts_forest("subgroups-auc", "AUC by subgroup", "With 95% intervals.", result.groups),
        parts_forest(
            "subgroups-calibration",
            "Calibration by subgroup",
            "To the right of 0, a group's risks are too low.",
            result.groups,
            "in_the_large",
        ),
        parts_table("subgroups", "Performance by subgroup", "Group", result.groups),
    ]
    if not result.groups:
        blocks.clear()
    if result.unshown:
        names = phrases.series(result.unshown)
        blocks.append(Text(f"Nothing is shown by {names}: no two groups have enough patients."))
    return Section("subgroups", "Does it work for everyone?", blocks, folded=True)
