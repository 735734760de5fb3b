"""Tables and forest plots of performance within parts of a cohort."""

from collections.abc import Sequence
from functools import partial

from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Figure, Table
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.validation.parts import TO_JUDGE, Part


def parts_table(name: str, title: str, first: str, parts: Sequence[Part]) -> Table:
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
    if any(part.events is None for part in parts):
        note += f" {hidden.WHY}"
    return Table(name, title, header, rows, note)


def parts_forest(
    name: str,
    title: str,
    caption: str,
    parts: Sequence[Part],
    measure: str = "auc",
    more: Sequence[tuple[str, StoredEstimate]] = (),
) -> Figure:
    axis, reference = {"auc": ("AUC", 0.5), "in_the_large": ("Calibration in the large", 0)}[
        measure
    ]
    rows = []
    for part in parts:
        value = getattr(part.figures, measure) if part.figures else NOTHING
        withheld = part.events is None and value == NOTHING
        why = " (too few)" if not part.figures else f" ({hidden.WORD})" * withheld
        rows.append((part.label + why, value))
    draw = partial(plotting.forest, rows=[*rows, *more], reference=reference, measure=axis)
    return Figure(name, title, caption, draw, (5.0, plotting.rows_height(len(rows) + len(more))))
