"""Which rows had the event."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError, listing
from graftwise.tables import Table, level_key, match_level
from graftwise.tables.levels import as_text

FEWEST_EVENTS = 10
# Pairs in which the second value is the event to any reader. 1 and 2 are not such a pair.
_TELLING = [
    ("0", "1"),
    ("no", "yes"),
    ("negative", "positive"),
    ("absent", "present"),
    *((life, death) for life in ("alive", "survived") for death in ("dead", "died", "deceased")),
]


@dataclass(frozen=True)
class Outcome:
    y: Floats  # NaN where it is not known
    event: str  # the value that was taken as the event
    sentence: str
    columns: tuple[str, ...]  # those that define it


def column_outcome(table: Table, name: str, event: str | None) -> Outcome:
    values, count = _values(table, name)
    if len(count) != 2:
        raise InputError(_not_two(name, count))
    taken = event_value(name, list(count.index), event)
    other = next(value for value in count.index if value != taken)
    y = np.where(values.isna(), np.nan, values == taken)
    return Outcome(y, taken, f'The event is {name} = "{taken}", against "{other}".', (name,))


def event_value(name: str, levels: list[str], event: str | None) -> str:
    """The level that `event` names, or else the one that plainly is the event."""
    if event is not None:
        if (taken := match_level(event, levels)) is None:
            raise InputError(f'"{name}" has no value "{event}". Set --event to {_either(levels)}.')
        return taken
    keys = {level_key(level): level for level in levels}
    for pair in _TELLING:
        if set(pair) == set(keys):
            return keys[pair[1]]
    raise InputError(
        f'Cannot tell which value of "{name}" is the event. Add --event with {_either(levels)} '
        "(in a study file, event = ... under [outcome])."
    )


def _values(table: Table, name: str) -> tuple[pd.Series, pd.Series]:
    """The column as text with NaN for blanks, and each value's count."""
    if unreadable := table.records[name].unreadable:
        first = unreadable[0]
        more = f" {len(unreadable) - 1} more cells are like it." if len(unreadable) > 1 else ""
        raise InputError(
            f'{name}, row {first.row}: cannot read "{first.text}" as an outcome.{more} '
            "Correct it, or make it blank to leave the row out."
        )
    values = table.frame[name].astype(object).map(as_text, na_action="ignore")
    return values, values.value_counts().sort_index()


def _either(levels: list[str]) -> str:
    return " or ".join(f'"{level}"' for level in levels)


def _not_two(name: str, count: pd.Series) -> str:
    if not len(count):
        return f'The outcome "{name}" is blank in every row. Choose another column.'
    if len(count) == 1:
        return (
            f'The outcome "{name}" has only one value, "{count.index[0]}". A score needs patients '
            "with and without the event. If a blank means no event, fill the blanks in."
        )
    return (
        f'The outcome "{name}" has {len(count)} values ({listing(count.index, 5)}), and a score '
        "needs exactly two. Choose a yes/no column, or recode this one."
    )


def check_events(events: int, non_events: int, folds: int) -> None:
    """Refuse a cohort that is too small to validate. The counts are of patients."""
    fewest = max(FEWEST_EVENTS, 2 * folds)
    for count, which in ((events, "with"), (non_events, "without")):
        if count < fewest:
            raise InputError(
                f"Too few events: only {count} patients are {which} the event, and validation in "
                f"{folds} folds needs at least {fewest} with it and {fewest} without. "
                "Add patients, or choose a commoner outcome."
            )
