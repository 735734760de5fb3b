"""The models at horizons that the study itself does not have, laid out as its own would be."""

from graftwise.analyses.end_points import Result
from graftwise.report import hidden
from graftwise.report.document import Blocks, Bullets, Section, Text, TextTable
from graftwise.report.sections import groups, targets
from graftwise.stats.performance import NOTHING
from graftwise.study.results import Findings
from graftwise.validation.subsets import TO_JUDGE, Part


def adds_nothing(findings: Findings, result: Result) -> bool:
    """Whether the section on the study's own horizons has them all."""
    own = {target.name.label for target in findings.targets}
    return not result.refused and all(end.horizon in own for end in result.end_points)


def section(findings: Findings, result: Result) -> Section:
    title = "What of other horizons?" if findings.targets else targets.HOW_FAR
    blocks = [] if adds_nothing(findings, result) else list(_blocks(findings, result))
    return Section("end-points", title, blocks, folded=True)


def _blocks(findings: Findings, result: Result) -> Blocks:
    if ends := result.end_points:
        how = "In each fold, one points card was built for them all." * ("score" in findings.models)
        how = "Each was built afresh at every horizon." if findings.format == 1 else how
        yield Text(
            f"For these horizons of {result.label}, the models were validated in "
            f"{findings.design.folds} folds, allowing for censoring. {how}".strip()
        )
        labels = dict.fromkeys(part.label for end in ends for part in end.models)
        parts = {
            label: [next((p for p in end.models if p.label == label), None) for end in ends]
            for label in labels
        }
        rows, names = [], [f"\N{EM SPACE}{name}" for name in groups.MEASURED]
        for label, own in parts.items():
            rows.append([label, *[""] * len(ends)])
            rows += map(list, zip(names, *map(_cells, own), strict=True))
        horizons = [end.horizon for end in ends]
        note = f"With 95% intervals. Judging needs {TO_JUDGE} patients with each outcome."
        title, header = "Performance at each end point", ["Measure", *horizons]
        table = TextTable("end-points", title, header, rows, note + hidden.why(rows))
        yield table.stacked(targets.ACROSS)
        areas = {
            label: [part.figures.auc if part and part.figures else NOTHING for part in own]
            for label, own in parts.items()
        }
        if len(ends) > 1:
            yield targets.auc_figure("end-points", "AUC at each end point", horizons, areas)
    if result.refused:
        yield Bullets(result.refused)


def _cells(part: Part | None) -> list[str]:
    return groups.cells(part) if part else ["–"] * len(groups.MEASURED)
