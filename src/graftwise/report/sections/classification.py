"""Accuracy and minimum sensitivity of every model, beside the majority class."""

from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses.classification import Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Table, Text, titled
from graftwise.report.phrases import interval, percent
from graftwise.study.results import Findings

tenths = partial(percent, digits=1)


@titled("classification", "How often is each model right?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    own = next(m for m in result.models if m.key == findings.delivered)
    call = "would have" if findings.rate > 0.5 else "would not have"
    usual = own.rows or findings.rows
    named = [(phrases.with_rows(m.label, m.rows or usual, usual), m) for m in result.models]
    yield Text(
        f"Saying of every patient that they {call} the event is right {tenths(result.majority)}"
        " of the time, so accuracy (CCR) means little alone. Minimum sensitivity (MS) is the "
        "share called rightly among patients with the event, or among those without, "
        "whichever is lower. For that guess it is 0%."
    )
    yield Text(
        f"Putting each patient in the likelier class, the delivered model ({own.label}) has an "
        f"accuracy of {tenths(own.likelier.ccr.estimate)} and a minimum sensitivity of "
        f"{percent(own.likelier.ms.estimate)}. At its own threshold it has "
        f"{tenths(own.at_threshold.ccr.estimate)} and {percent(own.at_threshold.ms.estimate)}."
    )
    yield Figure(
        "minimum-sensitivity",
        "Validated minimum sensitivity",
        "With 95% intervals. Where the event is rare, few patients have a risk above 50%, so "
        "a well-calibrated model does well here only at a lower threshold.",
        lambda axes: _draw(axes, result),
        (7.0, 0.3 + 1.2 * plotting.rows_height(len(named))),
    )
    yield Table(
        "likelier-class",
        "Each patient put in the likelier class",
        ["Model", "Accuracy (CCR)", "Minimum sensitivity", "AUC"],
        [
            [
                name,
                interval(m.likelier.ccr, tenths),
                interval(m.likelier.ms, percent),
                interval(m.auc, phrases.fine),
            ]
            for name, m in named
        ],
        f"With 95% intervals. The majority class alone gives {tenths(result.majority)}, 0% "
        "and 0.5.",
    )
    median = " The median of the training sets' thresholds is shown."
    yield Table(
        "own-threshold",
        "At each model's own threshold",
        ["Model", "Threshold", "Accuracy (CCR)", "Minimum sensitivity"],
        [
            [
                name,
                f"index {m.threshold:.2f}" if m.index else phrases.risk(m.threshold),
                interval(m.at_threshold.ccr, tenths),
                interval(m.at_threshold.ms, percent),
            ]
            for name, m in named
            if m.key != "majority"  # one risk for all leaves no threshold to choose
        ],
        f"Each was set by {findings.design.threshold}.{median if findings.format == 1 else ''}",
    )
    yield Text(_method(findings, result), "aside")


def _method(findings: Findings, result: Result) -> str:
    text = (
        "Every figure comes from the held-out rows of all the folds, never from the best fold, and "
        "the folds are the same for every model. The limits of a minimum sensitivity are the lower "
        "of the two rates' limits."
    )
    if findings.existing:
        text += " An existing score's likelier class comes from a logistic curve through it."
    if result.loss_repeats and result.loss_repeats < findings.design.repeats:
        text += (
            f" To save time, the loss (MS) network was validated on only {result.loss_repeats}"
            f" of the {findings.design.repeats} repeats, which widens its intervals."
        )
    return text


def _draw(axes: Axes, result: Result) -> None:
    kinds = (
        ("likelier", "Likelier class", -0.17, "o", plotting.ORANGE),
        ("at_threshold", "Own threshold", 0.17, "s", plotting.BLUE),
    )
    for name, label, shift, marker, colour in kinds:
        values = [getattr(m, name).ms for m in result.models]
        known = [(k + shift, v) for k, v in enumerate(values) if v.estimate is not None]
        for at, value in known:
            axes.plot([value.low, value.high], [at, at], color=colour, linewidth=1.2)
        x, y = [v.estimate for _, v in known], [at for at, _ in known]
        axes.plot(x, y, marker, color=colour, markersize=4.5, label=label)
    plotting.label_rows(axes, [m.label for m in result.models])
    axes.set(xlabel="Minimum sensitivity (MS)", xlim=(-0.02, 1))
    plotting.in_percent(axes, "x")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
