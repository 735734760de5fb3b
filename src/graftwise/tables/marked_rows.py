"""Rows that a workbook hides or strikes through. Only its owner knows whether they count."""

from dataclasses import replace

import numpy as np

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.errors import InputError, Message, Setting
from graftwise.questions import Answer, Question
from graftwise.tables.grid import FileColumn, Grid, Notes
from graftwise.tables.settings import ReadOptions

# For each setting: how such rows look, and its values, with the likelier first.
_MARKS = {
    "struck_rows": ("struck through, in whole or in part", ("skip", "read")),
    "hidden_rows": ("hidden or filtered out", ("read", "skip")),
}
_ANSWERS = {"read": "Read them like the others", "skip": "Leave them out"}
_LISTED = 8


def without_marked(
    grid: Grid, columns: list[FileColumn], rows: Ints, options: ReadOptions, notes: Notes
) -> tuple[list[FileColumn], Ints]:
    """The columns and rows that `lay_out` gave, less the marked rows that are to be left out."""
    kept, filled = np.ones(len(rows), bool), np.isin(rows, grid.lines[grid.filled > 0])
    for key, (look, choices) in _MARKS.items():
        marked = np.isin(rows, grid.marked.get(key, ())) & filled & kept
        if not (count := int(marked.sum())):
            continue
        chosen = getattr(options, key)
        if not chosen:
            notes.questions.append(_question(key, rows[marked], int(filled.sum())))
            chosen = "read" if count == kept.sum() else choices[0]
        done = "read" if chosen == "read" else "left out"
        notes.shared.append(counted(count, f"that the workbook has {look} were {done}.", "row"))
        kept &= ~marked | (chosen == "read")
        if not kept.any():
            mend = Message("To read them, set ", Setting(("data", key), "read"), ".")
            raise InputError(f"Every row is {look}.", mend)
    if kept.all():
        return columns, rows
    places = np.flatnonzero(kept)
    return [replace(own, source=own.cells().take(places)) for own in columns], rows[kept]


def _question(key: str, rows: Ints, total: int) -> Question:
    look, choices = _MARKS[key]
    listed = ", ".join(map(str, rows[:_LISTED])) + (" and more" if len(rows) > _LISTED else "")
    return Question(
        key.replace("_", " "),
        f"Do the rows that are {look.partition(',')[0]} count?",
        f"The sheet has {len(rows):,} of its {total:,} rows {look}: "
        f"{'rows' if len(rows) > 1 else 'row'} {listed}.",
        tuple(Answer(_ANSWERS[own], (Setting(("data", key), own),)) for own in choices),
    )
