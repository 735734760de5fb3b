"""A cohort's rows by centre."""

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.analyses.base import Skipped
from graftwise.intake.cohort import Cohort
from graftwise.prepare.variables import MOST_LEVELS
from graftwise.tables import ColumnOptions, read_column


def _centres(cohort: Cohort) -> pd.Categorical:
    if not (name := cohort.rows.settings.data.centre):
        raise Skipped('The study names no centre. Set centre = "..." under [data].')
    return pd.Categorical(read_column(cohort.rows.frame[name], ColumnOptions(type="category"))[0])


def every_centre(cohort: Cohort) -> list[Ints]:
    """The rows of each centre however small, the largest first."""
    codes = _centres(cohort).codes
    centres = [np.flatnonzero(codes == code) for code in np.unique(codes[codes >= 0])]
    if len(centres) < 2:
        raise Skipped(f'"{cohort.rows.settings.data.centre}" has fewer than two centres.')
    return sorted(centres, key=lambda rows: (-len(rows), rows[0]))


def by_centre(cohort: Cohort) -> dict[str, Ints]:
    """The rows of each of the largest centres that has enough patients to be named."""
    settings, column = cohort.rows.settings, _centres(cohort)
    codes = column.codes.astype(np.int64)
    counts = cohort.sample.disclosure.sizes(codes, len(column.categories))
    largest = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    centres = {
        str(column.categories[c]): np.flatnonzero(codes == c)
        for c in largest
        if counts[c] >= settings.suppress_below
    }
    if len(centres) < 2:
        raise Skipped(f'"{settings.data.centre}" has fewer than two centres with enough patients.')
    return {f"Centre {k}" if k.isdigit() else k: rows for k, rows in centres.items()}
