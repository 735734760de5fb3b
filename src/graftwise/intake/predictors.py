"""Which columns may be predictors, and why the others may not."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import counted
from graftwise.errors import listing
from graftwise.intake import leaks, measures
from graftwise.intake.identifiers import Kind, identifier_kind, is_label
from graftwise.intake.measures import Measure
from graftwise.intake.rows import StudyRows
from graftwise.prepare.variables import RARE, learn_variable
from graftwise.settings.study import Settings
from graftwise.tables import ColumnOptions, read_column

_LEAK = "a likely leak: alone it all but gives away the outcome"
_BY_TYPE = {
    "text": "It is free text.",
    "date": "It holds dates.",
    "empty": "It is blank in every row.",
}


@dataclass
class Choice:
    predictors: dict[str, pd.Series] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    measures: dict[str, Measure] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)  # about a column's values
    warnings: list[str] = field(default_factory=list)


def find_identifiers(frame: pd.DataFrame, y: Floats, settings: Settings) -> dict[str, Kind]:
    """The identifiers among these columns. A column that the study vouches for is not one."""
    kinds = {
        str(name): identifier_kind(str(name), column, y)
        for name, column in frame.items()
        if not (own := settings.column(str(name))).known_at_prediction
        and not (own.required or own.levels or own.type in ("number", "category"))
    }
    return {name: kind for name, kind in kinds.items() if kind is not None}


def choose_predictors(
    frame: pd.DataFrame,
    rows: StudyRows,
    y: Floats,
    patients: Ints | None,
    ever: Floats | None = None,
) -> Choice:
    """Leave out what no model could use, and what could only be a leak.

    The leak check is the one look at the outcome outside the resamples. It can only remove a
    column that would have flattered the figures. `y` is NaN for a censored row. `ever` is the
    event at any time, which a cause of death gives away even where it blurs that at a horizon.
    """
    choice, seen = Choice(), ~np.isnan(y)
    settings, records = rows.settings, rows.table.records
    who = np.arange(len(y)) if patients is None else patients
    for key, column in frame.items():
        name, own = str(key), settings.column(str(key))
        if is_label(name) and own.type is None and column.dtype.kind == "f":
            column, _ = read_column(column, ColumnOptions(type="category"))
        if own.plausible:
            column, blanked = measures.within(column, own.plausible)
            if blanked:
                choice.doubts[name] = counted(
                    blanked, "outside its plausible range were read as blank."
                )
        reason = _BY_TYPE.get(records[name].type) or _unusable(
            name, column, patients, settings.scores_blank(name)
        )
        if not reason and not own.known_at_prediction and leaks.is_follow_up(name, column):
            reason = "It is a likely leak: by its name, the length of follow-up."
            choice.warnings.append(
                f'"{name}" is a likely leak: by its name, the length of follow-up, so it was left '
                "out. If follow-up varies, give the outcome a time and a horizon in a study file. "
                "If it is known when the score would be used, run again with --keep and its name."
            )
        if not reason and not own.known_at_prediction:
            alone, certain = leaks.giveaway(column[seen], y[seen], who[seen])
            if ever is not None:
                at_all, sure = leaks.giveaway(column, ever, who)
                alone, certain = max(alone, at_all), certain or sure
            found = f'"{name}" is {_LEAK} (AUC {alone:.2f})'
            if certain:
                reason = f"It is {_LEAK}."
                choice.warnings.append(
                    f"{found}, so it was left out. If it really is known when the score would be "
                    "used, run again with --keep and its name."
                )
            elif alone >= leaks.SUSPECT:
                choice.warnings.append(
                    f"{found}. Unless it really is known when the score would be used, these "
                    "figures are too good: run again with --drop and its name."
                )
        if reason:
            choice.left_out[name] = reason
            continue
        choice.predictors[name] = column
        values = column.to_numpy()
        if column.dtype.kind == "f" and (
            known := measures.recognise(name, values, records[name], own)
        ):
            choice.measures[name] = known
            if doubt := measures.doubt(values, known, rows.numbers, not own.plausible):
                choice.doubts[name] = doubt
    if choice.doubts:
        choice.warnings.append(
            f"The training data had impossible values or mixed units in {listing(choice.doubts)}."
        )
    return choice


def _unusable(name: str, column: pd.Series, patients: Ints | None, scored: bool) -> str | None:
    if learn_variable(name, column, patients, scored) is not None:
        return None
    if learn_variable(name, column, patients, score_blank=True) is not None:
        return (
            'It varies only in being blank or not, which earns no points. If a blank means "no", '
            'write that in the table, or set blank = "scored" for this column.'
        )
    if column.nunique() <= 1:
        return "It is constant." if column.notna().any() else _BY_TYPE["empty"]
    return f"It has no two values that {RARE} or more patients share."
