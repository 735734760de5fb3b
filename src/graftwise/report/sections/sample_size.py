"""Whether the cohort was large enough, and what more patients would bring."""

from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses.sample_size import LearningStep, Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Block, Figure, Section, Table, Text
from graftwise.study.results import Findings


def section(findings: Findings, result: Result) -> Section:
    rows = [
        ["Coefficients need shrinking by under 10%", f"{result.for_shrinkage:,}"],
        ["Optimism in Nagelkerke's R² is under 0.05", f"{result.for_optimism:,}"],
        ["The overall risk is known to within 5 points", f"{result.for_overall_risk:,}"],
    ]
    advice = (
        "That is the least for building a model: to show that its risks are right can take more."
        if result.enough
        else "With fewer, validated figures remain honest, but the choice of variables and each "
        "patient's risk are unstable. Offering fewer variables, chosen beforehand, lowers the need."
    )
    note = (
        f"Riley et al. (2019), for {result.parameters} candidate parameters, a risk of "
        f"{phrases.risk(result.rate or findings.rate)} and {result.strength}."
    )
    blocks: list[Block] = [
        Text(f"{result.sentence} {advice}"),
        Table("sample-size", "Patients needed", ["So that", "Patients"], rows, note),
    ]
    if result.learning_curve:
        caption = "A curve that still climbs at the right would gain from more patients."
        draw = partial(_draw, result.learning_curve)
        blocks.append(Figure("learning-curve", "Learning curve", caption, draw))
    return Section("sample-size", "Were there enough patients?", blocks, not result.learning_curve)


def _draw(steps: list[LearningStep], axes: Axes) -> None:
    rows = [step.rows for step in steps]
    axes.plot(rows, [step.auc.estimate or 0.5 for step in steps])
    plotting.error_bars(axes, rows, [step.auc for step in steps])
    axes.set(xlabel="Training rows", ylabel="Validated AUC", xlim=(0, None))
