"""What a shorter or a longer card would gain or lose."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from graftwise.analyses.sizes import Result
from graftwise.report import naming, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings


@titled("sizes", "Would a shorter or a longer card do?")
def section(findings: Findings, result: Result) -> Blocks:
    items, own = phrases.count(result.own, "item"), findings.models["score"].auc
    chosen = (
        f"The card has {items}, the fewest that were expected to lose nothing measurable. That "
        "choice was made again in each resample."
        if result.automatic
        else f"The card has {items}, within the limit that the study set."
    )
    yield Text(
        f"{chosen} For another size, limit the card to one of the numbers of items in the table, "
        "and fit again. Choose by what is practical at the bedside: the highest AUC among sizes "
        "that differ only by chance is a little too high."
    )
    yield Figure(
        "sizes",
        "AUC by the number of items",
        "Each point is the validated AUC, with its 95% interval, of the best card with at most so "
        "many items. The diamond is the card of this study.",
        partial(_draw, result, own),
    )
    before: list[list[str]] = [[], *(size.variables for size in result.sizes)]
    columns = {
        "Items, at most": [str(size.most) for size in result.sizes],
        "Change from the row above": [
            naming.other_items(findings, old, size.variables)
            for old, size in zip(before, result.sizes, strict=False)
        ],
        "AUC": [phrases.interval(size.auc, phrases.fine) for size in result.sizes],
        "Less this card's AUC": [
            phrases.interval(size.difference, phrases.fine) for size in result.sizes
        ],
    }
    note = (
        "Each resample chose its own variables. Those named are the ones chosen from all the "
        "patients. Brackets hold 95% intervals."
    )
    if result.automatic:
        note += (
            f" The row for {items} differs from this card's AUC, which also allows for the choice "
            "of size. Report this card's own."
        )
    yield TextTable.of("sizes", "The card at each size", columns, note, words=2)


def _draw(result: Result, own: StoredEstimate, axes: Axes) -> None:
    sizes = [size.most for size in result.sizes]
    axes.plot(sizes, np.array([size.auc.estimate for size in result.sizes], float))
    plotting.error_bars(axes, sizes, [size.auc for size in result.sizes])
    axes.plot(
        result.own, np.array(own.estimate, float), marker="D", color=plotting.ORANGE, zorder=5
    )
    axes.set(xlabel="Items on the card, at most", ylabel="Validated AUC")
    axes.set_xticks(range(1, max(*sizes, result.own) + 1, 1 + max(sizes) // 15))
