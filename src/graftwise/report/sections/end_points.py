"""The same predictors against the outcome at other horizons."""

from graftwise.analyses.end_points import Result
from graftwise.report.document import Blocks, Points, Text, titled
from graftwise.report.sections._groups import groups_table
from graftwise.study.results import Findings


@titled("end-points", "How far ahead can it see?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    yield Text(
        f"For each horizon of {result.label}, the models were built and validated afresh, in "
        f"{findings.design.folds} folds, allowing for censoring."
    )
    for place, end in enumerate(result.end_points, 1):
        yield groups_table(f"end-point-{place}", f"Within {end.horizon}", "Model", end.models)
    if result.refused:
        yield Points(result.refused)
