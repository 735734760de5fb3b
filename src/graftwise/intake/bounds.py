"""Predictors in which some results are bounds, such as <20."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._words import counted
from graftwise.intake.rows import StudyRows
from graftwise.tables.bounds import Span, pooled

POOLED = (
    "that lay inside a common bound were pooled with it, so that no cut-point falls where the "
    "bound cannot say."
)
STRAYS = (
    "given as a bound could belong among lower or higher values than those next to the limit, "
    "where they were counted."
)


def find_bounds(predictors: pd.DataFrame, rows: StudyRows) -> tuple[dict[str, Span], StudyRows]:
    """The spans for each fit to pool its training values by, and these rows with notes on them."""
    spans, records = {}, dict(rows.table.records)
    for name, span in rows.table.spans.items():
        if name not in predictors or predictors[name].dtype.kind != "f":
            continue
        before, own = predictors[name].to_numpy(), span.take(rows.positions)
        after, strays = pooled(before, own)
        if cuts := sorted(rows.settings.column(name).cut_points):  # the study's own must stand
            after = before
            strays = np.searchsorted(cuts, own.low, "right") < np.searchsorted(cuts, own.high)
        else:
            spans[name] = own
        changed = ~np.isnan(before) & (after != before)
        counts = {POOLED: int(changed.sum()), STRAYS: int((strays & own.wide).sum())}
        notes = [counted(count, sentence) for sentence, count in counts.items() if count]
        records[name] = replace(records[name], notes=(*records[name].notes, *notes))
    return spans, replace(rows, table=replace(rows.table, records=records))
