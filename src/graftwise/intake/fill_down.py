"""An identifier that is written only on each patient's first row, as in a printed list."""

from functools import cache

import numpy as np
import pandas as pd

from graftwise.errors import Setting
from graftwise.intake.agreement import CodedRows
from graftwise.intake.decisions import Decision, Kind, TableEvidence
from graftwise.intake.identifiers import (
    FEWEST,
    IdentifierKind,
    apparent_kind,
    are_patients,
    vouched_for,
)
from graftwise.intake.moved_cells import with_cells_from
from graftwise.intake.patients import as_numbers
from graftwise.intake.reading import require
from graftwise.questions import Answer, Question
from graftwise.settings.study import Settings
from graftwise.tables import Table

FILL_DOWN = ("data", "fill_down")
MANY_BLANKS = 0.25  # more than an identifier lacks by oversight


def fill_down(
    table: Table, settings: Settings, questions: list[Question]
) -> tuple[Table, list[Decision]]:
    """The table with such an identifier written on every row."""
    if (stated := settings.data.fill_down) is not None:
        require(table, stated or None, "filling down", FILL_DOWN)
        return (_filled(table, stated) if stated else table), []
    patient, doubtful = settings.data.patient, None
    coded = cache(lambda: CodedRows.of(table.frame.apply(as_numbers)))
    for name in [patient] if patient else table.records:
        column = table.frame[name]
        known = column.notna().to_numpy()
        if known.all() or not known[0] or known.sum() < FEWEST or vouched_for(name, settings):
            continue
        heads = as_numbers(column[known])
        if heads[:1000].nunique() < 0.9 * len(heads[:1000]):
            continue
        kind = apparent_kind(heads)
        if kind is None and not patient and heads.dtype.kind in "fM":
            continue
        if _blocks_are_patients(table, coded(), settings, name):
            evidence = TableEvidence(count=int((~known).sum()))
            filled = Decision(Kind.FILLED_DOWN, name, evidence, Setting(FILL_DOWN, False))
            return _filled(table, name), [filled]
        if (patient or kind is IdentifierKind.PATIENT) and 1 - known.mean() >= MANY_BLANKS:
            doubtful = doubtful or name
    if doubtful is None:
        return table, []
    questions.append(_question(table, doubtful))
    return _filled(table, doubtful), []


def _blocks_are_patients(table: Table, coded: CodedRows, settings: Settings, name: str) -> bool:
    """Whether each row without the identifier agrees with the row above, as a patient's do."""
    blocks = np.cumsum(table.frame[name].notna().to_numpy()) - 1
    y = np.full(len(blocks), np.nan)
    if settings.outcome.column in table.records:
        values = pd.factorize(table.frame[settings.outcome.column])[0]
        # In a table that is sorted by the outcome, any rows share it with those above.
        if np.count_nonzero(np.diff(values[values >= 0] == 0)) >= FEWEST:
            y = np.where(values < 0, np.nan, values == 0)
    return are_patients(name, blocks, coded, y)


def _filled(table: Table, name: str) -> Table:
    known = table.frame[name].notna().to_numpy()
    above = np.maximum.accumulate(np.where(known, np.arange(len(known)), 0))
    return with_cells_from(table, {name: above})


def _question(table: Table, name: str) -> Question:
    blank = table.frame[name].isna()
    return Question(
        "fill_down",
        f'Does a blank in "{name}" mean the patient of the row above?',
        f"It is blank in {blank.sum():,} of {len(blank):,} rows, and the other columns do not "
        "show whose those are.",
        (
            Answer("Yes, it is written on each patient's first row", (Setting(FILL_DOWN, name),)),
            Answer("No, those are other patients", (Setting(FILL_DOWN, False),)),
        ),
        name,
    )
