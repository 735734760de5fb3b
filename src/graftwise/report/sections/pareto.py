"""The Pareto front of networks, and the formulas of its two ends."""

from matplotlib.axes import Axes

from graftwise.analyses.pareto import End, NetworkInput, Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.study.results import Findings


@titled("pareto", "What did the evolved networks learn?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    validated = phrases.interval(findings.models["pareto"].auc)
    yield Text(
        "Small neural networks were evolved towards two goals that pull apart: accurate risks, "
        "and being right as often for patients with the event as for those without. The "
        "survival (CCR) model is the best at the first, and the loss (MS) model at the second. "
        f"The survival model's validated AUC is {validated}."
    )
    yield Text(
        "The loss model gives an index, not a risk: it is pushed to call many patients "
        "positive, so an index of 0.6 does not mean that 6 in 10 will have the event."
    )
    if result.decay is None:
        warning = (
            "These networks were evolved as in the paper, with nothing to stop them learning "
            "their own patients by heart. Check the validated calibration before using a risk."
        )
        yield Text(warning, "warning")
    error = "Cross-entropy" if result.decay is None else "Cross-entropy plus weight decay"
    yield Figure(
        "pareto-front",
        "The front, on the training patients",
        "Each point is a network that no other beat on both goals. Up and to the left is "
        "better. These figures are optimistic, not validated.",
        lambda axes: _draw(axes, result, "objective", error),
    )
    yield Figure(
        "pareto-accuracy",
        "What sensitivity costs in accuracy",
        "The same networks, on the same patients. Minimum sensitivity is the lower of "
        "sensitivity and specificity, with each patient put in the likelier class.",
        lambda axes: _draw(axes, result, "ccr", "Correctly classified (CCR)"),
    )
    yield from _formula("The survival (CCR) model", "risk of the event", result.survival)
    yield from _formula("The loss (MS) model", "index", result.loss)
    if result.inputs:
        yield TextTable(
            "pareto-inputs",
            "The inputs and their scaling",
            ["Input", "Variable", "−1 at", "+1 at", "If blank"],
            [_row(findings, own) for own in result.inputs],
            "An input runs in a straight line from −1 to +1, and a value beyond either end "
            "counts as that end. sigmoid(t) = 1 / (1 + exp(−t)). The chance of no event is 1 "
            "minus the risk.",
            words=2,
        )
    yield Text(_method(result), "aside")


def _formula(name: str, output: str, end: End) -> Blocks:
    size = f"has {phrases.count(end.units, 'hidden unit')} and {phrases.count(end.links, 'link')}"
    size = size if end.links else "found no variable worth using, and treats everyone alike"
    text = end.formula.replace("output", output, 1).replace(" * ", "·").replace(" - ", " − ")
    yield Text(f"{name} {size}.")
    yield Text(text.replace("(-", "(−"), "formula")


def _row(findings: Findings, own: NetworkInput) -> list[str]:
    label, ends = findings.label(own.column), ["no", "yes"]
    if own.kind == "number":
        unit = next((c.unit for c in findings.columns if c.name == own.column), None)
        steps = ", ".join(f"{level} = {k}" for k, level in enumerate(own.levels))
        label = phrases.with_unit(label, steps or unit)
        ends = [phrases.exact(end) for end in (own.low, own.high)]
    else:
        label = f"{label} is {own.levels[0] if own.levels else 'blank'}"
    blank = own.blank if isinstance(own.blank, str) else f"x = {phrases.number(own.blank, 3)}"
    return [own.symbol, label, *ends, blank]


def _method(result: Result) -> str:
    text = (
        f"{result.population} networks of up to 4 sigmoid units evolved for "
        f"{phrases.count(result.generations, 'generation')} under NSGA-II, with five mutations "
        f"and iRprop+, leaving {len(result.front)} on the front."
    )
    if result.decay is None:
        return text
    kind = "absolute" if result.decay[0] else "squared"
    return (
        f"{text} Unlike in the paper, cross-validation within the training patients chose a "
        f"weight decay (on the {kind} weights), a network trained by gradient founded the "
        f"population, the survival model's log-odds were multiplied by {result.shrinkage:.2f}, "
        "and the loss model's 0.5 was put where held-out sensitivity and specificity meet. The "
        "figures show the networks before the last two steps, and the formulas after."
    )


def _draw(axes: Axes, result: Result, measure: str, label: str) -> None:
    x, y = [getattr(m, measure) for m in result.front], [m.ms for m in result.front]
    axes.plot(x, y, "o", color=plotting.GREY, markersize=3)
    axes.plot(x[0], y[0], "s", color=plotting.BLUE, markersize=8, label="Survival (CCR) model")
    axes.plot(x[-1], y[-1], "^", color=plotting.RED, markersize=9, label="Loss (MS) model")
    axes.set(xlabel=label, ylabel="Minimum sensitivity (MS)", ylim=(-0.04, 1.04))
    axes.locator_params(axis="x", nbins=5)
    plotting.in_percent(axes, "xy" if measure == "ccr" else "y")
    axes.grid()
    axes.legend(loc="best", frameon=True)
