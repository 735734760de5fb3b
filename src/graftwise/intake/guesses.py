"""What intake makes of a table that has no study file yet. Nothing here is applied."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import InputError, Setting
from graftwise.intake import analytes
from graftwise.intake.analytes import AnalyteColumn
from graftwise.intake.decisions import EVENT, Decision, Kind, TableEvidence, unless_kept
from graftwise.intake.identifiers import IdentifierKind, find_identifiers
from graftwise.intake.leaks import find_leak, is_follow_up
from graftwise.intake.outcome import MOST_VALUES, event_value, outcome_values
from graftwise.intake.reading import require
from graftwise.settings.study import ColumnSettings, Settings
from graftwise.tables import Table


@dataclass(frozen=True)
class Guesses:
    event: Decision
    time: str | None  # a column that may hold the length of follow-up
    patient: str | None  # the column that surely identifies the patient
    left_out: list[Decision]  # other identifiers, and likely leaks
    analytes: dict[str, AnalyteColumn]
    doubts: dict[str, Decision]  # about a column's values


def guess(table: Table, settings: Settings) -> Guesses:
    """Judge the columns as a fit does, but go on where a fit would stop for want of an event."""
    outcome = settings.outcome.column or ""
    require(table, outcome, "the outcome", ("outcome", "column"))
    event, y = _event(table.frame[outcome], settings.outcome.event)
    frame = table.frame.drop(columns=outcome)
    time = next((name for name in frame if is_follow_up(frame[name])), None)
    found, doubts = {}, {}
    for name in (name for name in frame if table.records[name].type == "number"):
        values = frame[name].to_numpy()
        if measure := analytes.recognise(name, values, table.records[name], ColumnSettings()):
            found[name] = measure
            if doubt := analytes.doubt(name, values, measure, table.rows):
                doubts[name] = doubt

    known = ~np.isnan(y)
    if known.any():
        frame, y = frame[known], y[known]
    identifiers = find_identifiers(frame, np.nan_to_num(y), settings)
    patient = _patient(frame, identifiers)
    patients = pd.factorize(frame[patient])[0] if patient else None
    left_out: list[Decision] = []
    for name in frame:
        if name in identifiers:
            left_out += unless_kept(Kind.IDENTIFIER, {name} - {patient}).values()
        elif table.records[name].type in ("number", "category"):
            left_out += filter(None, [find_leak(frame[name], y, patients)])
    return Guesses(event, time, patient, left_out, found, doubts)


def _event(column: pd.Series, event: str | None) -> tuple[Decision, Floats]:
    """The likeliest event, and which rows had it: NaN where that cannot be said."""
    name, values = str(column.name), outcome_values(column)
    levels, unknown = sorted(values.dropna().unique()), np.full(len(column), np.nan)
    if len(levels) > MOST_VALUES and column.dtype.kind == "f":
        upper_quartile = plain(float(f"{column.quantile(0.75):.2g}"))
        example = TableEvidence(f"`{name}` >= {upper_quartile}")
        expression = Setting(("outcome", "expression"))
        return Decision(Kind.EVENT_CONDITION, name, example, expression), unknown
    if not 2 <= len(levels) <= MOST_VALUES:
        raise InputError(
            f'"{name}" has {len(levels)} values.',
            "Choose another column as the outcome.",
            column=name,
            setting=Setting(("outcome", "column")),
        )
    told = event_value(name, levels, event)
    kind, taken = (Kind.EVENT_UNCLEAR, levels[-1]) if told is None else (Kind.EVENT_VALUE, told)
    evidence = TableEvidence(taken, tuple(level for level in levels if level != taken))
    decision = Decision(kind, name, evidence, Setting(EVENT, choices=tuple(levels)))
    # Of two values, either shows the same leaks.
    if told is None and len(levels) > 2:
        return decision, unknown
    return decision, np.where(values.isna(), np.nan, values == taken)


def _patient(frame: pd.DataFrame, identifiers: dict[str, IdentifierKind]) -> str | None:
    named = [name for name, kind in identifiers.items() if kind == IdentifierKind.PATIENT]
    if len(named) != 1 or frame[named[0]].isna().any():
        return None
    repeating = [
        name
        for name, kind in identifiers.items()
        if kind > IdentifierKind.PERSONAL and frame[name].dropna().duplicated().any()
    ]
    # Naming one that never repeats would stop a fit from grouping by one that does, as a donor's.
    return named[0] if named[0] in repeating or not repeating else None
