"""Tables and forest plots of performance within groups: subgroups, centres or periods."""

from collections.abc import Sequence
from functools import partial

from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Figure, Table
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.validation.subsets import TO_JUDGE, Part

_AXES = {"auc": ("AUC", 0.5), "in_the_large": ("Calibration in the large", 0)}  # and the reference


def groups_table(name: str, title: str, first: str, parts: Sequence[Part]) -> Table:
    rows = []
    for part in parts:
        counts = [hidden.count(n) for n in (part.rows, part.events)]
        if own := part.figures:
            observed = phrases.interval(own.observed, phrases.percent)
            risks = [hidden.WORD if part.events is None else observed, phrases.risk(own.predicted)]
            figures = [*risks, phrases.interval(own.auc), phrases.interval(own.slope)]
        else:
            figures = ["too few to judge", "–", "–", "–"]
        rows.append([part.label, *counts, *figures])
    header = [first, "Rows", "Events", "Observed risk", "Predicted", "AUC", "Calibration slope"]
    note = f"With 95% intervals. Judging needs {TO_JUDGE} patients with each outcome."
    return Table(name, title, header, rows, note + hidden.why(rows))


def groups_forest(
    name: str,
    title: str,
    caption: str,
    parts: Sequence[Part],
    measure: str = "auc",
    more: Sequence[tuple[str, StoredEstimate]] = (),
) -> Figure:
    axis, reference = _AXES[measure]
    rows = []
    for part in parts:
        if not part.figures:
            rows.append((f"{part.label} (too few)", NOTHING))
        elif (value := getattr(part.figures, measure)) == NOTHING and part.events is None:
            rows.append((f"{part.label} ({hidden.WORD})", NOTHING))
        else:
            rows.append((part.label, value))
    draw = partial(plotting.forest, rows=[*rows, *more], reference=reference, measure=axis)
    return Figure(name, title, caption, draw, (5.0, plotting.rows_height(len(rows) + len(more))))
