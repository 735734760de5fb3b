"""How often the models call patients rightly: at each threshold, and for the likelier class."""

import math
from functools import partial

from matplotlib.axes import Axes
from scipy.special import logit

from graftwise.analyses import classification, thresholds
from graftwise.analyses.thresholds import Shift, ThresholdLine
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import interval, percent
from graftwise.study.results import Findings

_HEADER = ["Threshold", "True skill", "Sensitivity", "Specificity", "PPV", "NPV", "Accuracy"]
_HEADER += ["LR+", "LR−", "Class-weighted precision", "Class-weighted F1"]
_OF_FOLDS = (
    "Each threshold is applied to each fold's own model, as in Giacobbe et al. For the delivered "
    'model at its threshold, see "Would acting on it help?".'
)
_REACH = math.log(999)  # the scales run from 0.1% to 99.9%
tenths = partial(percent, digits=1)


@titled("thresholds", "What does each threshold give?", folded=True)
def thresholds_section(findings: Findings, result: thresholds.Result) -> Blocks:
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
        lambda axes: _draw_nomogram(axes, shift),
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
        yield TextTable(f"thresholds-{key}", title, _HEADER, [*map(_row, lines)], _OF_FOLDS)
    title = f"{own}, on its own training patients"
    note = "Apparent, like the paper's training-set rows. Expect the held-out figures."
    if findings.format > 1:
        note += " Only thresholds with enough patients between them are shown."
    yield TextTable("thresholds-apparent", title, _HEADER, [*map(_row, result.apparent)], note)


def _row(line: ThresholdLine) -> list[str]:
    values = line.model_dump()
    threshold = f"{100 * values.pop('threshold'):g}%"
    return [threshold, *(phrases.or_dash(value, phrases.fine) for value in values.values())]


def _draw_nomogram(axes: Axes, shift: Shift) -> None:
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
    outcomes = (("Positive", shift.positive), ("Negative", shift.negative))
    for place, (name, after) in enumerate(outcomes):
        if after is not None and 0 < after < 1:
            style = plotting.line_style(place)
            label = f"{name}: {phrases.risk(after)}"
            axes.plot([0, 2], [-logit(shift.before), logit(after)], label=label, **style)
    axes.set(xlim=(-0.4, 2.4), ylim=(-_REACH - 1.6, _REACH + 1.2))
    axes.set_axis_off()
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower center", ncols=2)


@titled("classification", "How often is each model right?", folded=True)
def classification_section(findings: Findings, result: classification.Result) -> Blocks:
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
        lambda axes: _draw_sensitivities(axes, result),
        (7.0, 0.3 + 1.2 * plotting.rows_height(len(named))),
    )
    columns = {
        "Model": [name for name, _ in named],
        "Accuracy (CCR)": [interval(m.likelier.ccr, tenths) for _, m in named],
        "Minimum sensitivity": [phrases.share(m.likelier.ms) for _, m in named],
        "AUC": [interval(m.auc, phrases.fine) for _, m in named],
    }
    majority = tenths(result.majority)
    note = f"With 95% intervals. The majority class alone gives {majority}, 0% and 0.5."
    yield TextTable.of("likelier-class", "Each patient put in the likelier class", columns, note)
    named = [(name, m) for name, m in named if m.key != "majority"]  # which has no threshold
    columns = {
        "Model": [name for name, _ in named],
        "Threshold": [
            f"index {m.threshold:.2f}" if m.index else phrases.risk(m.threshold) for _, m in named
        ],
        "Accuracy (CCR)": [interval(m.at_threshold.ccr, tenths) for _, m in named],
        "Minimum sensitivity": [phrases.share(m.at_threshold.ms) for _, m in named],
    }
    note = f"Each was set by {findings.design.threshold}."
    if findings.format == 1:
        note += " The median of the training sets' thresholds is shown."
    yield TextTable.of("own-threshold", "At each model's own threshold", columns, note)
    yield Text(_classification_method(findings, result), "aside")


def _classification_method(findings: Findings, result: classification.Result) -> str:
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


def _draw_sensitivities(axes: Axes, result: classification.Result) -> None:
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
