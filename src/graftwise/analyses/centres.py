"""The delivered model is judged in each centre after being built without it, and the results are
pooled. It runs unasked if `[data]` names a `centre`.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Ints
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped
from graftwise.intake.cohort import Cohort
from graftwise.prepare.variables import MOST_LEVELS
from graftwise.splits import Split
from graftwise.tables import ColumnOptions, read_column
from graftwise.validation.between_centres import MEASURES, Summary, between_centres
from graftwise.validation.subsets import Part, apart, judge_groups, trainable

ALONE, BATCHES = 40, 10  # the largest centres get a refit each; any more share a few


class Result(Record):
    centres: list[Part]  # those large enough to be named
    summaries: dict[str, Summary]  # for the measures that two or more centres have
    held_out: int | None = None  # every centre; in format 1 the summaries left out the small ones
    unplaced: bool = False  # whether some rows name no centre


def wanted(context: Context) -> bool:
    return context.settings.data.centre is not None


def analyse(context: Context, options: NoOptions) -> Result:
    sample, every, key = context.cohort.sample, every_centre(context.cohort), context.delivered
    batches = filter(None, (every[ALONE + b :: BATCHES] for b in range(BATCHES)))
    tests = [*every[:ALONE], *(np.sort(np.concatenate(batch)) for batch in batches)]
    splits = [Split(apart(sample.patients, rows), rows) for rows in tests]
    if not all(trainable(sample, split.train) for split in splits):
        raise Skipped("Without its largest centre, the cohort has too few events to fit a model.")
    resampled = context.resample("Leaving out each centre", {key: context.models[key]}, splits)
    risks = resampled.held_out[key].risk
    parts = []
    with suppress(Skipped):  # centres that are all too small to be named still have a summary
        parts = judge_groups(by_centre(context.cohort), sample, risks)
    summaries = {name: between_centres(name, sample, risks[0], every) for name in MEASURES}
    unknown = len(every) - sum(part.events is not None or bool(part.figures) for part in parts)
    return Result(
        centres=parts,
        summaries={
            name: _guarded(name, summary, len(every), unknown, sample.suppress_below)
            for name, summary in summaries.items()
            if summary
        },
        held_out=len(every),
        unplaced=sum(map(len, every)) < len(sample.y),
    )


def _guarded(measure: str, summary: Summary, total: int, unknown: int, fewest: int) -> Summary:
    """Without anything that could tell in which centres everyone fared alike.

    Those have no AUC or slope. They are among the `unknown`, whose outcomes are not shown.
    """
    alike = total - (summary.centres or 0)
    if measure == "in_the_large" or not unknown or min(alike, unknown - alike) >= fewest:
        return summary
    return summary.model_copy(update={"centres": None})


ANALYSIS = Analysis(
    "Leave-one-centre-out validation", analyse, NoOptions, Result, wanted, case_control=True
)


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
