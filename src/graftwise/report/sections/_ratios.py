"""Odds and hazard ratios: their forest plot, their cells, and why one may be missing."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from graftwise.analyses.common.terms import COMPLETE, Ratio
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text
from graftwise.report.labels import tidy

WIDEST = 100  # the axis runs at most from 1 / this to this
_PROBLEMS = {
    "constant": "does not vary",
    "collinear": "follows from other terms",
    "separation": "separation",
    "too few events": "too few events",
    "no fit": "the fit did not converge",
}


def cells(term: Ratio) -> list[str]:
    """The variable, the contrast, the ratio and its p-value."""
    if term.problem == "hidden":
        return [term.label, term.contrast, hidden.WORD, "–"]
    if term.problem:
        return [term.label, term.contrast, f"no estimate: {_PROBLEMS[term.problem]}", "–"]
    ratio = phrases.interval(term.ratio, _ratio)
    return [term.label, term.contrast, ratio, phrases.p_value(term.p)]


def why_hidden(terms: Sequence[Ratio]) -> str:
    """The end of a table's note."""
    if not any(term.problem == "hidden" for term in terms):
        return ""
    return (
        " A hidden ratio would tell the outcomes of a few patients. Its term is still in the "
        "model, and the whole table is in the run's private folder."
    )


def counted(events: int | None, rows: int | None) -> str:
    among = "the rows" if rows is None else f"{rows:,} rows"
    return among if events is None else f"{phrases.count(events, 'event')} in {among}"


def _ratio(value: float) -> str:
    if not 0.01 <= value <= WIDEST:
        return "< 0.01" if value < 1 else f"> {WIDEST}"
    return phrases.number(value, 2 if value < 10 else 1)


def forest(name: str, title: str, measure: str, terms: Sequence[Ratio]) -> Blocks:
    if not (shown := [term for term in terms if term.ratio.estimate]):
        return
    caption = (
        "With 95% intervals, each adjusted for the others. Right of the dotted line, the event is "
        "likelier."
    )
    size = (7.0, 0.9 + 0.36 * max(len(shown), 2))
    yield Figure(name, title, caption, lambda axes: _draw(axes, shown, measure), size)


def _draw(axes: Axes, terms: Sequence[Ratio], measure: str) -> None:
    axes.set_xscale("log")
    ends = [end for term in terms for end in (term.ratio.low, term.ratio.high) if end]
    low, high = max(min([0.5, *ends]), 1 / WIDEST) / 1.1, min(max([2, *ends]), WIDEST) * 1.1
    axes.set_xlim(low, high)
    plotting.forest(axes, [(term.label, term.ratio) for term in terms], 1, measure)
    labels = [f"{tidy(t.label)}\n{tidy(t.contrast)}" for t in terms]
    axes.set_yticks(range(len(terms)), labels, fontsize=8.5)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 500 else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def passed_over(sparse: Sequence[str], spare: Sequence[str], limit: str) -> Blocks:
    """Which variables a default choice of terms left out."""
    reasons = (
        (sparse, f"since under {COMPLETE:.0%} of the rows would have had no blank"),
        (spare, f"to keep to {limit}"),
    )
    said = [f"Left out {why}: {phrases.some(names)}." for names, why in reasons if names]
    if said:
        yield Text(" ".join(said), "aside")
