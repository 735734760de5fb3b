"""Performance within subgroups."""

from graftwise.analyses.subgroups import Result
from graftwise.report import phrases
from graftwise.report.document import Blocks, Text, titled
from graftwise.report.sections._groups import groups_forest, groups_table
from graftwise.report.verdict import reach
from graftwise.stats.claims import CHANCE, Calibration, side
from graftwise.study.results import Findings


@titled("subgroups", "Does it work for everyone?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    if result.groups:
        yield Text(_found(findings, result))
        yield Text(
            "The validated risks, within each group. Small groups differ by chance, and the "
            "AUC is lower within a group whose patients are alike, so read the intervals.",
            "aside",
        )
        yield groups_forest(
            "subgroups-auc", "AUC by subgroup", "With 95% intervals.", result.groups
        )
        yield groups_forest(
            "subgroups-calibration",
            "Calibration by subgroup",
            "To the right of 0, a group's risks are too low.",
            result.groups,
            "in_the_large",
        )
        yield groups_table("subgroups", "Performance by subgroup", "Group", result.groups)
    if result.unshown:
        names = phrases.series(result.unshown)
        yield Text(f"Nothing is shown by {names}: no two groups have enough patients.")


def _names(labels: list[str]) -> str:
    return phrases.some([f"“{label}”" for label in labels], 5)


def _found(findings: Findings, result: Result) -> str:
    """What is amiss, and what is not known. Finding nothing amiss in a group shows little."""
    judged = [(part.label, part.figures) for part in result.groups if part.figures]
    unjudged = [part.label for part in result.groups if not part.figures]
    lists = {
        "Its risks were clearly off in": [
            label for label, own in judged if Calibration(own.in_the_large, own.slope).faults
        ],
        "It was not shown to do better than chance in": [
            label for label, own in judged if side(own.auc, CHANCE) <= 0
        ],
        "There are too few patients to tell anything of": unjudged,
    }
    said = [f"{len(judged)} of {phrases.count(len(result.groups), 'group')} could be judged."]
    said += [claim.text for claim in reach.within_groups(findings)]
    said += [f"{words} {_names(labels)}." for words, labels in lists.items() if labels]
    return " ".join(said)
