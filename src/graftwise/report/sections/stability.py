"""How much the card, and each patient's risk, would change with other patients."""

from matplotlib.axes import Axes

from graftwise._words import plain
from graftwise.analyses.stability import CutPoint, Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Table, Text, titled
from graftwise.report.phrases import percent
from graftwise.study.results import Findings


@titled("stability", "Would other patients give the same model?")
def section(findings: Findings, result: Result) -> Blocks:
    rows = [
        [
            findings.label(v.name),
            "yes" if v.chosen else "no",
            _cuts(v.cuts),
            _cuts(v.other_cuts),
            percent(v.share),
        ]
        for v in result.variables
    ]
    header = ["Variable", "In the model", "Its cut-points", "Commonest others", "Refits with it"]
    note = "Percentages are of all refits. A cut-point returns only if it is exactly the same."
    yield Text(
        f"The whole procedure ({result.label}) was repeated on {result.refits} bootstrap "
        f"samples. A patient's risk moved by {phrases.number(100 * result.mean_error, 1)} "
        "percentage points on average, and changed side of the threshold in "
        f"{percent(result.changed_side)} of refits. A variable that seldom returns stands in "
        "for others like it: do not read it as a cause."
    )
    yield Figure(
        "prediction-instability",
        "Prediction instability",
        "For patients grouped by their risk, the median and the middle 50% and 95% of the "
        "risks that refits gave them.",
        lambda axes: _draw_risks(axes, result),
    )
    yield Figure(
        "classification-instability",
        "Changing side of the threshold",
        "How often a refit put these patients on the other side of the dotted threshold.",
        lambda axes: _draw_sides(axes, result),
    )
    yield Table("stability", "How often each variable returns", header, rows, note, words=4)


def _cuts(cuts: list[CutPoint]) -> str:
    return ", ".join(f"{plain(cut.at)} ({percent(cut.share)})" for cut in cuts)


def _draw_risks(axes: Axes, result: Result) -> None:
    risks = [band.risk for band in result.bands]
    lowest, low, median, high, highest = zip(*(b.quantiles for b in result.bands), strict=True)
    top = min(1.0, 1.05 * max(*highest, *risks))
    axes.plot([0, top], [0, top], color=plotting.GREY, linewidth=0.7)
    for below, above in ((lowest, highest), (low, high)):
        axes.fill_between(risks, below, above, color=plotting.BLUE, alpha=0.18, linewidth=0)
    axes.plot(risks, median, marker="o", markersize=3.5)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Risk from the model", ylabel="Risk from refits")
    plotting.in_percent(axes)


def _draw_sides(axes: Axes, result: Result) -> None:
    risks, changed = zip(*((band.risk, band.changed_side) for band in result.bands), strict=True)
    axes.axvline(result.threshold, color=plotting.GREY, linestyle=":")
    axes.plot(risks, changed, marker="o", markersize=3.5)
    axes.set(xlim=(0, None), ylim=(0, None), xlabel="Risk from the model", ylabel="Share of refits")
    plotting.in_percent(axes)
