"""What each model relies on, and where the models agree."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from graftwise.analyses.attribution import TOP, Explained, Result
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.study.results import Findings

_METHODS = {
    "additive": "Exact",
    "trees": "By Tree SHAP",
    "sampled": "Estimated from random orders of the variables",
}
_BESIDE = 8  # letters of a level's name that fit beside its mark
_MARKS = {
    "low": ("Low values", "v", plotting.BLUE),
    "middle": ("Middle", "o", plotting.GREY),
    "high": ("High values", "^", plotting.RED),
    "level": ("A level", "D", plotting.GREEN),
    "blank": ("Blank", "x", plotting.INK),
}


@titled("attribution", "What do the models rely on?")
def section(findings: Findings, result: Result) -> Blocks:
    text = (
        "A SHAP value is how far one variable moves one patient's prediction from the typical "
        "patient's. It shows what a model relies on, not what causes the event."
    )
    several = len(result.models) > 1
    shared = [a.label for a in result.agreement if a.direction and len(a.ranks) == a.in_top]
    if several and shared:
        text += f" Every model has these in its top {TOP}, in the same direction: "
        text += f"{phrases.series(shared)}."
    elif several:
        text += f" No variable is in every model's top {TOP} in the same direction."
    yield Text(text)
    if not findings.signal:
        warning = "The delivered model showed no signal, so what it relies on may be noise."
        yield Text(warning, "warning")
    if result.agreement:
        yield _agreement(result)
    for key, own in result.models.items():
        if own.effects:
            yield Figure(
                f"shap-{key}",
                f"{own.label}: importance and direction",
                "The grey bar reaches the mean absolute value each way. Each mark is the mean in "
                "a group of patients: about a third, or a level, the riskiest being named. "
                f"{_METHODS[own.method]}, on {own.rows:,} rows.",
                partial(_draw, own),
                (5.0, 0.6 + plotting.rows_height(len(own.effects))),
            )
    if idle := [own.label for own in result.models.values() if not own.effects]:
        yield Text(f"These give every patient the same risk: {phrases.series(idle)}.")
    yield Text(
        "Each model was fitted to every patient, so nothing here is validated. The values are "
        "interventional: correlated variables share their credit as the model happened to split "
        "it. Plots with a point for each patient are in the private folder.",
        "aside",
    )


def _agreement(result: Result) -> TextTable:
    rows = [
        [
            each.label,
            each.direction or "the models differ",
            f"{each.in_top} of {len(each.ranks)}",
            *(
                f"{rank} ({phrases.percent(each.shares[key])})" if rank else "–"
                for key, rank in each.ranks.items()
            ),
        ]
        for each in result.agreement
    ]
    header = ["Variable", "More risk when", f"In the top {TOP} of"]
    header += [own.label for own in result.models.values()]
    note = (
        "Each model's rank for the variable, with its share of that model's mean absolute SHAP "
        "values; a dash if it is not used. The direction is that of the models which have it in "
        f"their top {TOP}."
    )
    return TextTable("shap-agreement", "Where the models agree", header, rows, note, words=2)


def _frame(axes: Axes, own: Explained, names: Sequence[str]) -> None:
    axes.axvline(0, color=plotting.GREY, linewidth=0.8, zorder=1)
    plotting.label_rows(axes, names, f"SHAP value ({own.scale})")
    axes.locator_params(axis="x", nbins=5)


def _draw(own: Explained, axes: Axes) -> None:
    sizes = np.array([effect.importance for effect in own.effects])
    axes.barh(range(len(sizes)), 2 * sizes, 0.7, left=-sizes, color="#dde2e8")
    axes.use_sticky_edges = False
    for kind, (label, marker, colour) in _MARKS.items():
        spots = [(b.mean, at) for at, e in enumerate(own.effects) for b in e.bins if b.kind == kind]
        if spots:
            x, y = np.array(spots).T
            axes.plot(x, y, marker, color=colour, markersize=5, label=label)
    axes.margins(x=0.08)
    names = [effect.label for effect in own.effects]
    for place, effect in enumerate(own.effects):
        if levels := [b for b in effect.bins if b.kind == "level"]:
            top = max(levels, key=lambda b: b.mean)
            if len(top.label) > _BESIDE:
                names[place] += f" (riskiest: {top.label})"
                continue
            spot = (top.mean, place)
            axes.annotate(top.label, spot, (5, 0), "data", "offset points", va="center", fontsize=8)
    _frame(axes, own, names)
    axes.figure.legend(loc="outside lower center", ncols=5, columnspacing=0.6, handletextpad=0)


def private_figures(findings: Findings, private: Mapping[str, pd.DataFrame]) -> Iterator[Figure]:
    """Plots with a point for each patient, which must stay in `private/`."""
    result = findings.analyses.get("attribution")
    for key, own in result.models.items() if isinstance(result, Result) else ():
        if own.effects:
            draw = partial(_swarm, own, private[f"shap-{key}"])
            size = (7.0, 1.2 + 0.36 * max(len(own.effects), 3))
            yield Figure(f"shap-{key}", own.label, "", draw, size)


def _swarm(own: Explained, table: pd.DataFrame, axes: Axes) -> None:
    points = None
    for place, effect in enumerate(own.effects):
        rows = table[table.variable == effect.name]
        columns = rows.groupby(pd.cut(rows.shap, 40, labels=False)).shap
        stacked = columns.cumcount() - (columns.transform("size") - 1) / 2
        height, shade = place + 0.8 * stacked / columns.size().max(), rows.value.rank(pct=True)
        blank = shade.isna()
        axes.scatter(rows.shap[blank], height[blank], 7, color=plotting.INK, marker="x", lw=0.5)
        points = axes.scatter(rows.shap, height, 7, shade, cmap="coolwarm", vmin=0, vmax=1, lw=0)
    _frame(axes, own, [effect.label for effect in own.effects])
    axes.set_title(own.label, loc="left")
    if points is not None:
        bar = axes.figure.colorbar(points, label="Value, by rank (× is blank)", aspect=35)
        bar.set_ticks([0, 1], labels=["low", "high"])
