"""A cohort's rows by centre."""

import numpy as np

from graftwise._types import Ints
from graftwise.prepare.variables import MOST_LEVELS
from graftwise.study.analyses.context import Skipped
from graftwise.study.intake.cohort import Cohort
from graftwise.tables import ColumnOptions, read_column


def by_centre(cohort: Cohort) -> dict[str, Ints]:
    """The rows of each of the largest centres that has enough patients to be named."""
    settings = cohort.rows.settings
    if not (name := settings.data.centre):
        raise Skipped('The study names no centre. Set centre = "..." under [data].')
    column = read_column(cohort.rows.frame[name], ColumnOptions(type="category"))[0].array
    codes = column.codes.astype(np.int64)
    counts = cohort.sample.disclosure.sizes(codes, len(column.categories))
    largest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    centres = {
        str(column.categories[c]): np.flatnonzero(codes == c)
        for c in largest
        if counts[c] >= settings.suppress_below
    }
    if len(centres) < 2:
        raise Skipped(f'"{name}" has fewer than two centres with enough patients.')
    return {f"Centre {k}" if k.isdigit() else k: rows for k, rows in centres.items()}
