"""The table of thresholds, and Fagan's nomogram."""

import math

from matplotlib.axes import Axes
from scipy.special import logit

from graftwise.analyses.thresholds import Result, Shift, ThresholdLine
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Table, Text, titled
from graftwise.report.phrases import number, percent
from graftwise.study.results import Findings

_HEADER = ["Threshold", "True skill", "Sensitivity", "Specificity", "PPV", "NPV", "Accuracy"]
_HEADER += ["LR+", "LR−", "Class-weighted precision", "Class-weighted F1"]
_OF_FOLDS = (
    "Each threshold is applied to each fold's own model, as in Giacobbe et al. For the delivered "
    'model at its threshold, see "Would acting on it help?".'
)
_REACH = math.log(999)  # the scales run from 0.1% to 99.9%


@titled("thresholds", "What does each threshold give?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    shift, own = result.shift, findings.performance.label
    yield Text(
        f"Before the test, the risk is {percent(shift.before, 1)}. At the chosen threshold a "
        f"positive result makes it {percent(shift.positive, 1)}, and a negative one "
        f"{percent(shift.negative, 1)}."
    )
    yield Figure(
        "fagan",
        "Fagan's nomogram",
        "A straight line from the risk before the test, through a validated likelihood ratio, "
        "meets the risk after it.",
        lambda axes: _draw(axes, shift),
        (4.6, 4.6),
    )
    yield Text(
        "PPV is the chance that a positive has the event. Class-weighted precision, which "
        "Giacobbe et al. call precision, averages PPV and NPV by class size; with a rare event "
        "it is far higher. True skill is sensitivity + specificity − 1.",
        "aside",
    )
    for key, lines in result.held_out.items():
        title = f"{findings.models[key].label}, on held-out patients"
        yield Table(f"thresholds-{key}", title, _HEADER, [*map(_row, lines)], _OF_FOLDS)
    title = f"{own}, on its own training patients"
    note = "Apparent, like the paper's training-set rows. Expect the held-out figures."
    if findings.format > 1:
        note += " Only thresholds with enough patients between them are shown."
    yield Table("thresholds-apparent", title, _HEADER, [*map(_row, result.apparent)], note)


def _row(line: ThresholdLine) -> list[str]:
    values = line.model_dump()
    threshold = f"{100 * values.pop('threshold'):g}%"
    return [threshold, *("–" if value is None else number(value, 3) for value in values.values())]


def _draw(axes: Axes, shift: Shift) -> None:
    shares = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999)
    scales = (
        ("Risk before", [(-logit(p), f"{100 * p:g}%") for p in shares]),
        ("Likelihood ratio", [(math.log(10.0**k) / 2, f"{10.0**k:g}") for k in range(-3, 4)]),
        ("Risk after", [(logit(p), f"{100 * p:g}%") for p in shares]),
    )
    for x, (title, marks) in enumerate(scales):
        heights = [height for height, _ in marks]
        axes.plot([x] * len(marks), heights, color=plotting.GREY, linewidth=1, marker="_")
        axes.text(x, _REACH + 0.5, title, ha="center")
        for height, text in marks:
            side = "right" if x == 0 else "left"
            axes.text(x + (0.05 if x else -0.05), height, text, ha=side, va="center", fontsize=8)
    for place, (name, after) in enumerate(
        (("Positive", shift.positive), ("Negative", shift.negative))
    ):
        if after is not None and 0 < after < 1:
            style = plotting.line_style(place)
            label = f"{name}: {phrases.risk(after)}"
            axes.plot([0, 2], [-logit(shift.before), logit(after)], label=label, **style)
    axes.set(xlim=(-0.4, 2.4), ylim=(-_REACH - 1.6, _REACH + 1.2))
    axes.set_axis_off()
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower center", ncols=2)
