"""Which variables the model leans on, by permutation."""

from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses.importance import Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Block, Figure, Section, Table, Text
from graftwise.study.results import Findings

SHOWN = 25


def section(findings: Findings, result: Result) -> Section:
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
    blocks: list[Block] = [
        Text(
            "Each variable was shuffled among held-out patients, to see how much true skill the "
            f"model ({result.label}) lost. Variables that carry the same information share it, so "
            "each can look unimportant."
        ),
        Text(counted, "aside"),
        Figure(
            "permutation-importance",
            "Permutation importance",
            f"In order of how often each was among the top {result.top}. Bars are the mean loss, "
            "and lines one standard deviation over folds.",
            partial(_draw, findings, result),
            (7.0, plotting.rows_height(len(rows[:SHOWN]))),
        ),
        Table(
            "permutation-importance", "Every variable", ["Variable", often, "Mean loss", "SD"], rows
        ),
    ]
    return Section("importance", "Which variables matter most?", blocks, folded=True)


def _draw(findings: Findings, result: Result, axes: Axes) -> None:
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
