"""Which rows had the event."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError, listing
from graftwise.formulas import holds
from graftwise.intake.follow_up import read_times
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.kinds import Outcome, TimeToEvent, YesNo
from graftwise.settings.study import OutcomeSettings
from graftwise.tables import level_key, match_level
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
# In a column of such a name, 1 or yes is the good end.
_SPARED = re.compile(r"surviv(?:e[ds]?|or)|(?<![a-z])(?:alive|living)|censored", re.IGNORECASE)


@dataclass(frozen=True)
class EventDefinition:
    label: str
    sentence: str  # how the event was told
    event: str | None = None  # the column's value that was taken as the event


def read_outcome(rows: StudyRows, own: OutcomeSettings) -> tuple[Outcome, EventDefinition]:
    """The outcome of the rows that passed the filters."""
    if own.column:
        rows.refuse_unreadable([own.column], "an outcome")
        y, definition = _of_column(rows.frame[own.column], own, rows.settings.suppress_below)
    else:
        y = rows.compute(holds, own.condition or "", "The outcome")
        definition = EventDefinition(own.condition or "", f"The event is {own.condition}.")
    definition = replace(definition, label=own.label or definition.label)
    if not own.time or not own.horizon:
        return YesNo(y, own.prevalence), definition
    time, status = read_times(rows, own.time, y, own.competing)
    return TimeToEvent(time, status, (own.horizon,)), definition


def _of_column(
    column: pd.Series, own: OutcomeSettings, fewest: int
) -> tuple[Floats, EventDefinition]:
    name, values = str(column.name), column.astype(object).map(as_text, na_action="ignore")
    count = values.value_counts().sort_index()
    # A status over time may have further values, which stand for censoring or a competing event.
    if len(count) != 2 and not (own.time and own.event and 2 < len(count) <= 10):
        raise InputError(_not_two(name, count))
    taken = event_value(name, list(count.index), own.event)
    # The sentence goes into the report, so a value that few rows have is not named.
    named = [value for value, rows in count.items() if value != taken and rows >= fewest]
    others = " and ".join(
        filter(
            None, [listing(named) if named else "", "rarer values" * (len(named) < len(count) - 1)]
        )
    )
    y = np.where(values.isna(), np.nan, values == taken)
    label = name if level_key(taken) in ("1", "yes") else f"{name} = {taken}"
    sentence = f'The event is {name} = "{taken}", against {others}.'
    if len(count) > 2 and not own.competing:
        sentence += " Each of those counts as censoring: name a competing event if one is."
    return y, EventDefinition(label, sentence, taken)


def event_value(name: str, levels: list[str], event: str | None) -> str:
    """The level that `event` names, or else the one that plainly is the event."""
    if event is not None:
        if (taken := match_level(event, levels)) is None:
            raise InputError(f'"{name}" has no value "{event}". Set --event to {_either(levels)}.')
        return taken
    keys = {level_key(level): level for level in levels}
    for pair in _TELLING:
        if set(pair) == set(keys) and not (pair[1] in ("1", "yes") and _SPARED.search(name)):
            return keys[pair[1]]
    raise InputError(
        f'Cannot tell which value of "{name}" is the event. Add --event with {_either(levels)} '
        "(in a study file, event = ... under [outcome])."
    )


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
        "needs exactly two. Choose a yes/no column, or define the event in a study file: "
        "graftwise init starts one."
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
