"""How each measurement goes with the amount behind the outcome."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from graftwise.analyses.correlations import Correlation, Result
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Block, Figure, Section, Table, Text
from graftwise.study.results import Findings

DRAWN = 60  # the strongest; the table has them all


def section(findings: Findings, result: Result) -> Section:
    found = result.correlations
    strongest = sorted(found, key=lambda c: -abs(c.rho.estimate or 0.0))
    drawn = [each for each in found if each in strongest[:DRAWN]]
    text = (
        f"Of {phrases.count(len(found), 'measurement')}, {sum(c.p < 0.05 for c in found)} went "
        f"with {result.amount} at p < 0.05, and {sum(c.adjusted_p < 0.05 for c in found)} still "
        "did after allowing for the number of tests."
    )
    if clear := [c for c in strongest if c.adjusted_p < 0.05 and not c.part][:3]:
        named = (f"{c.label} ({phrases.number(c.rho.estimate)})" for c in clear)
        text += f" The closest: {phrases.series(named)}."
    blocks: list[Block] = [Text(f"{text} A correlation runs from −1 to 1, and 0 is none.")]
    if findings.patients < findings.rows:
        warning = "Some patients have several rows, so these p-values are too small."
        blocks.append(Text(warning, "warning"))
    caption = "With 95% intervals. A pale bar has p of 0.05 or more."
    if len(drawn) < len(found):
        caption += f" The {DRAWN} strongest are drawn."
    title = f"Spearman correlations with {result.amount}"
    size = (7.0, plotting.rows_height(len(drawn)))
    blocks.append(Figure("correlations", title, caption, lambda axes: _draw(axes, drawn), size))
    rows = [
        [
            f"{c.label} (part of the amount)" if c.part else c.label,
            hidden.count(c.rows),
            phrases.interval(c.rho),
            *map(phrases.p_value, (c.p, c.adjusted_p)),
        ]
        for c in found
    ]
    header = ["Measurement", "Rows", "Correlation (95% interval)", "p", "p, Bonferroni"]
    note = "Each among the rows that have both values, with Bonett and Wright's interval."
    if any(c.part for c in found):
        note += " A part of the amount is correlated with it by construction."
    blocks.append(Table("correlations", title, header, rows, note))
    return Section("correlations", f"What goes with {result.amount}?", blocks, folded=True)


def _draw(axes: Axes, found: Sequence[Correlation]) -> None:
    for place, each in enumerate(found):
        rho = each.rho.estimate or 0.0
        colour = plotting.RED if rho > 0 else plotting.BLUE
        axes.barh(place, rho, 0.7, color=colour, alpha=0.85 if each.p < 0.05 else 0.25)
        if each.rho.low is not None and each.rho.high is not None:
            axes.plot([each.rho.low, each.rho.high], [place] * 2, color=plotting.INK, lw=0.7)
    axes.axvline(0, color=plotting.GREY, linewidth=0.8)
    plotting.label_rows(axes, [each.label for each in found])
    axes.set_xlabel("Spearman's rank correlation")
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(found)), [phrases.p_value(each.p) for each in found])
    right.tick_params(length=0)
    axes.annotate("p", (1, 1), (14, 2), "axes fraction", "offset points", weight="bold")
