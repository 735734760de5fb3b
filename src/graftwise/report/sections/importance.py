"""Which variables the model leans on, by permutation."""

from matplotlib.axes import Axes

from graftwise.analyses.importance import Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Table, Text, titled
from graftwise.study.results import Findings

SHOWN = 25


@titled("importance", "Which variables matter most?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    counted = (
        f"Ranks count in the {result.met} of {result.folds} folds where a threshold gave "
        f"{findings.design.threshold}."
        if result.met
        else f"In none of the {result.folds} folds did a threshold give "
        f"{findings.design.threshold}, so all count, at Youden's."
    )
    often = f"Folds in the top {result.top}"
    rows = [
        [findings.label(v.name), str(v.in_top), phrases.fine(v.lost), phrases.fine(v.spread)]
        for v in result.variables
    ]
    yield Text(
        "Each variable was shuffled among held-out patients, to see how much true skill the "
        f"model ({result.label}) lost. Variables that carry the same information share it, so "
        "each can look unimportant."
    )
    yield Text(counted, "aside")
    yield Figure(
        "permutation-importance",
        "Permutation importance",
        f"In order of how often each was among the top {result.top}. Bars are the mean loss, "
        "and lines one standard deviation over folds.",
        lambda axes: _draw(axes, findings, result),
        (7.0, plotting.rows_height(len(rows[:SHOWN]))),
    )
    yield Table(
        "permutation-importance", "Every variable", ["Variable", often, "Mean loss", "SD"], rows
    )


def _draw(axes: Axes, findings: Findings, result: Result) -> None:
    shown = result.variables[:SHOWN]
    axes.barh(
        range(len(shown)),
        [v.lost for v in shown],
        xerr=[v.spread for v in shown],
        color=plotting.BLUE,
        error_kw={"linewidth": 0.8, "ecolor": plotting.INK},
    )
    plotting.label_rows(axes, [findings.label(v.name) for v in shown])
    axes.set_xlabel("True skill lost")
