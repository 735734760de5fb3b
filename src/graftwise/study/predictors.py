"""Which columns may be predictors, and why the others may not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.prepare.variables import RARE, learn_variable
from graftwise.study import leaks
from graftwise.study.identifiers import Kind, identifier_kind, is_label
from graftwise.study.settings import Settings
from graftwise.tables import ColumnOptions, ColumnRecord, read_column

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
    records: Mapping[str, ColumnRecord],
    y: Floats,
    patients: Ints | None,
    settings: Settings,
) -> Choice:
    """Leave out what no model could use, and what could only be a leak.

    The leak check is the one look at the outcome outside the resamples. It can only remove a
    column that would have flattered the figures.
    """
    choice = Choice()
    for key, column in frame.items():
        name, own = str(key), settings.column(str(key))
        if is_label(name) and own.type is None and column.dtype.kind == "f":
            column, _ = read_column(column, ColumnOptions(type="category"))
        reason = _BY_TYPE.get(records[name].type) or _unusable(name, column, patients)
        if not reason and not own.known_at_prediction:
            alone, certain = leaks.giveaway(column, y)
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
        else:
            choice.predictors[name] = column
    return choice


def _unusable(name: str, column: pd.Series, patients: Ints | None) -> str | None:
    if learn_variable(name, column, patients) is not None:
        return None
    if column.nunique() <= 1:
        return "It is constant." if column.notna().any() else _BY_TYPE["empty"]
    return f"It has no two values that {RARE} or more patients share."
