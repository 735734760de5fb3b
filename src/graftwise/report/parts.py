"""Tables and forest plots of performance within parts of a cohort."""

from collections.abc import Sequence
from functools import partial

from graftwise.report import phrases, plotting
from graftwise.report.document import Figure, Table
from graftwise.validation.parts import FEWEST, Part
from graftwise.validation.performance import NOTHING, Interval


def parts_table(name: str, title: str, first: str, parts: Sequence[Part]) -> Table:
    rows = []
    for part in parts:
        counts = ["suppressed" if n is None else f"{n:,}" for n in (part.rows, part.events)]
        if own := part.figures:
            risks = [phrases.interval(own.observed, phrases.percent), phrases.risk(own.predicted)]
            figures = [*risks, phrases.interval(own.auc), phrases.interval(own.slope)]
        else:
            figures = ["too few to judge", "–", "–", "–"]
        rows.append([part.label, *counts, *figures])
    header = [first, "Rows", "Events", "Observed risk", "Predicted", "AUC", "Calibration slope"]
    note = (
        f"With 95% intervals. Judging needs {FEWEST} patients with the event and {FEWEST} without."
    )
    return Table(name, title, header, rows, note)


def parts_forest(
    name: str,
    title: str,
    caption: str,
    parts: Sequence[Part],
    measure: str = "auc",
    more: Sequence[tuple[str, Interval]] = (),
) -> Figure:
    axis, reference = {"auc": ("AUC", 0.5), "in_the_large": ("Calibration in the large", 0)}[
        measure
    ]
    rows = [
        (part.label, getattr(part.figures, measure))
        if part.figures
        else (f"{part.label} (too few)", NOTHING)
        for part in parts
    ]
    draw = partial(plotting.forest, rows=[*rows, *more], reference=reference, measure=axis)
    return Figure(name, title, caption, draw, (5.0, plotting.rows_height(len(rows) + len(more))))
