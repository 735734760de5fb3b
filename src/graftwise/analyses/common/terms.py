"""From columns to the terms of a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.analyses.common.columns import CodedColumn, as_levels, code_column
from graftwise.analyses.common.steps import step_words
from graftwise.intake.cohort import Cohort
from graftwise.privacy import Disclosure
from graftwise.settings.columns import Step

COMPLETE = 0.75  # the least share of rows that terms chosen by default must leave without a blank


@dataclass(frozen=True)
class Contrast:
    """What a ratio compares: a number's `step`, or a `level` against the reference."""

    column: CodedColumn
    words: str
    step: Step | None = None
    level: int | None = None
    hidden: bool = False  # whether its ratio would tell of a small cell

    def values(self, column: Floats) -> Floats:
        return column if self.level is None else 1.0 * (column == self.level)


def as_term(cohort: Cohort, name: str) -> CodedColumn:
    """The column, with blanks for a pooled level that is itself rare."""
    column = code_column(cohort, name)
    rest = column.values == len(column.levels) - 1
    if not column.pooled or cohort.sample.disclosure.enough(rest):
        return column
    values = np.where(rest, np.nan, column.values)
    return replace(column, values=values, levels=column.levels[:-1], pooled=False)


def complete(columns: Sequence[CodedColumn], rows: Bools) -> Bools:
    return np.logical_and.reduce([rows, *(column.known for column in columns)])


def affordable(
    columns: Sequence[CodedColumn], rows: Bools, outcomes: Sequence[Bools], each: float, most: int
) -> tuple[list[CodedColumn], list[str], list[str]]:
    """The columns in turn, while `each` row of every outcome is left for a term.

    Also gives the labels of those passed over for their blanks, and for want of room.
    """
    chosen: list[CodedColumn] = []
    sparse, spare, kept, terms = [], [], rows, 0
    for column in columns:
        left, more = kept & column.known, terms + max(len(column.levels) - 1, 1)
        if left.sum() < COMPLETE * rows.sum():
            sparse.append(column.label)
        elif len(chosen) == most or min((left & side).sum() for side in outcomes) < each * more:
            spare.append(column.label)
        else:
            chosen.append(column)
            kept, terms = left, more
    return chosen, sparse, spare


def contrasts(
    columns: Sequence[CodedColumn], rows: Bools, steps: Mapping[str, Step], disclosure: Disclosure
) -> dict[str, Contrast]:
    """The terms on these rows, under keys that cannot clash.

    A level's ratio and the totals give its outcomes, so it is shown only where those may be.
    """
    found = []
    for column in columns:
        if not column.levels:
            step = steps[column.name]
            hidden = len(columns) == 1 and _hidden_grade(column, rows, disclosure)
            found.append(Contrast(column, step_words(step, column.unit), step, hidden=hidden))
            continue
        present = np.unique(column.codes[rows & column.known])
        # The commonest among all patients, so that it is the same whichever rows are used.
        counts = np.bincount(column.codes[column.known])[present]
        base = present[0 if column.ordered else counts.argmax()]
        shown = disclosure.within(rows).table(column.codes[rows], len(column.levels))
        found += [
            Contrast(
                column,
                f"{column.levels[k]} against {column.levels[base]}",
                level=int(k),
                hidden=not (shown[k].outcomes and shown[base].outcomes),
            )
            for k in present
            if k != base
        ] or [Contrast(column, "one level only")]
    return {f"term {place}": contrast for place, contrast in enumerate(found)}


def _hidden_grade(column: CodedColumn, rows: Bools, disclosure: Disclosure) -> bool:
    """Whether it has a grade whose outcomes an unadjusted ratio and Table 1 would give back."""
    graded = as_levels(column, disclosure)
    shown = (
        disclosure.within(rows).table(graded.codes[rows], len(graded.levels))
        if graded.levels
        else []
    )
    return not all(own.outcomes for own in shown)
