"""A landmark model at each of its moments."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses import moments
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.sections.groups import MEASURED, cells
from graftwise.report.verdict.moments import of_result
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.study.results import Findings
from graftwise.validation.subsets import TO_JUDGE

_Series = tuple[str, Sequence[StoredEstimate]]  # a legend's label, and a value for each moment


@titled("moments", "How does it do at each moment?")
def section(findings: Findings, result: moments.Result) -> Blocks:
    yield Text(" ".join(claim.text for claim in of_result(result)))
    yield Text(_design(findings, result))
    names = [phrases.capitalised(own.part.label) for own in result.moments]
    if any(own.part.figures for own in result.moments):
        yield from _figures(findings, result, names)
    yield _table(result, names)
    if later := {n: own.gain for n, own in zip(names, result.moments, strict=True) if own.gain}:
        later |= {"On average": result.gain} if result.gain and len(later) > 1 else {}
        columns = {
            "Moment": list(later),
            "Scored again": [phrases.interval(own.updated) for own in later.values()],
            "First score kept": [phrases.interval(own.kept) for own in later.values()],
            "Difference": [phrases.interval(own.difference) for own in later.values()],
        }
        note = "AUCs with 95% intervals, among the patients still at risk who had an earlier score."
        yield TextTable.of("moments-gain", "What scoring again gains", columns, note)
    yield Text(
        "The overall AUC compares rows of different moments too, so it is raised by any change of "
        "risk over time. These compare patients within a moment, which has its own censoring "
        "weights. A patient's rows count as one in every interval. A failure is named only if it "
        "is clear after allowing for the number of moments.",
        "aside",
    )


def _design(findings: Findings, result: moments.Result) -> str:
    text = (
        f"The same {findings.noun} is used at each {'visit' if result.visits else 'moment'}, with "
        "the values known then, in the patients still at risk. Each risk runs from then."
    )
    if findings.external:
        return text
    name = findings.provenance.constraints.moment
    own = next(column for column in findings.columns if column.name == name)
    if own.in_model:
        return f"{text} The moment itself ({own.label}) is one of its items."
    if own.left_out or findings.editing:
        return f"{text} The moment itself is not one of its items."
    text += " The moment itself was a candidate, and made too little difference to be chosen."
    if any("on average" in fault for moment in result.moments for fault in moment.faults):
        text += f" To give it points, require {own.label} on the card, and fit again."
    return text


def _figures(findings: Findings, result: moments.Result, names: list[str]) -> Blocks:
    judged = [own.part.figures for own in result.moments]
    size = (5.0, 1.3 + 0.36 * max(len(names), 3))
    predicted = [
        StoredEstimate(estimate=own.predicted, low=None, high=None) if own else NOTHING
        for own in judged
    ]
    observed = [own.observed if own else NOTHING for own in judged]
    if any(own != NOTHING for own in observed):
        both = ("Observed", observed), ("Predicted", predicted)
        draw = partial(_pairs, names=names, series=both, measure="Risk")
        caption = "The two should agree. Lines are 95% intervals."
        yield Figure("moments-risk", "Risk at each moment", caption, draw, size)
    both = (
        ("Scored at that moment", [own.auc if own else NOTHING for own in judged]),
        ("First score kept", [own.gain.kept if own.gain else NOTHING for own in result.moments]),
    )
    draw = partial(_pairs, names=names, series=both if result.gain else both[:1], measure="AUC")
    yield Figure("moments-auc", "AUC at each moment", "With 95% intervals.", draw, size)


def _pairs(axes: Axes, names: list[str], series: Sequence[_Series], measure: str) -> None:
    """Two estimates on each moment's row, one a little above the other."""
    styles = ((plotting.BLUE, "s", -0.14), (plotting.RED, "o", 0.14))
    for (label, values), (colour, marker, shift) in zip(series, styles, strict=False):
        known = {row + shift: own for row, own in enumerate(values) if own.estimate is not None}
        for row, own in known.items():
            if own.low is not None and own.high is not None:
                axes.plot([own.low, own.high], [row, row], color=colour, linewidth=1.4)
        points = [own.estimate or 0.0 for own in known.values()]
        axes.plot(points, list(known), marker, color=colour, markersize=5, label=label)
    plotting.label_rows(axes, names, measure)
    if measure == "Risk":
        axes.set_xlim(left=0)
        plotting.in_percent(axes, "x")
    else:
        axes.axvline(0.5, color=plotting.GREY, linewidth=0.8, linestyle=":")
    axes.legend()


def _table(result: moments.Result, names: list[str]) -> TextTable:
    """Rows have a column of their own only where a patient can have several at a moment."""
    several = result.visits or any(own.patients != own.part.rows for own in result.moments)
    skipped, rows = 0 if several else 1, []
    for name, own in zip(names, result.moments, strict=True):
        at_risk = f"≈ {own.roughly:,}" if own.patients is None and own.roughly else None
        rows.append([name, at_risk or hidden.count(own.patients), *cells(own.part)[skipped:]])
    note = f"With 95% intervals. Judging needs {TO_JUDGE} patients with each outcome."
    note += (
        " One event can follow several of a patient's rows, and counts for each." if several else ""
    )
    if why := hidden.why(rows):
        note += f"{why} So would two moments that differ by few. See private/moments.csv."
    header = ["Moment", "Patients" if result.visits else "Patients at risk", *MEASURED[skipped:]]
    return TextTable("moments", "Performance at each moment", header, rows, note)
