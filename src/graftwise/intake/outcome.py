"""Which rows had the event and, for an outcome over time, how long each was followed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import InputError, Message, Setting, concerning, listing
from graftwise.formulas import holds, numbers
from graftwise.intake.decisions import EVENT, Decision, Kind, TableEvidence
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.kinds import Outcome, TimeToEvent, YesNo
from graftwise.outcomes.target import Target
from graftwise.settings.study import OutcomeSettings
from graftwise.tables import level_key, match_level
from graftwise.tables.levels import as_text

FEWEST_EVENTS = 10
MOST_VALUES = 10  # of a status; a column with more is a measurement or free text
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
FEWEST_AT_RISK = 20  # patients still followed at the horizon; they stand in for all the censored


@dataclass(frozen=True)
class EventDefinition:
    """What counts as the event, and what pages call it."""

    label: str
    decision: Decision

    @property
    def event(self) -> str | None:
        """The column's value that was taken as the event, unless a condition defines it."""
        return self.decision.evidence.value if self.decision.column else None


@concerning("outcome")
def read_outcome(rows: StudyRows, own: OutcomeSettings) -> tuple[Outcome, EventDefinition]:
    """The outcome of the rows that passed the filters."""
    if own.column:
        rows.refuse_unreadable([own.column], "an outcome")
        y, decision = _of_column(rows.frame[own.column], own, rows.settings.suppress_below)
        taken = decision.evidence.value
        label = own.column if level_key(taken) in ("1", "yes") else f"{own.column} = {taken}"
    else:
        label = own.condition or ""
        y = rows.compute(holds, label, "The outcome")
        setting = Setting(("outcome", "expression") if own.expression else EVENT)
        decision = Decision(Kind.EVENT_CONDITION, None, TableEvidence(label), setting)
    definition = EventDefinition(own.label or label, decision)
    if not own.time or not own.horizon:
        return YesNo(y, own.prevalence), definition
    time, status = read_times(rows, own.time, y, own.competing)
    return TimeToEvent(time, status, (own.horizon,)), definition


def outcome_values(column: pd.Series) -> pd.Series:
    """The column as text, so that 1 and 1.0 are one value."""
    return column.astype(object).map(as_text, na_action="ignore")


def _of_column(column: pd.Series, own: OutcomeSettings, fewest: int) -> tuple[Floats, Decision]:
    name, values = str(column.name), outcome_values(column)
    count = values.value_counts().sort_index()
    levels = list(count.index)
    # A status over time may have further values, which stand for censoring or a competing event.
    if len(levels) != 2 and not (own.time and own.event and 2 < len(levels) <= MOST_VALUES):
        raise _not_two(name, levels)
    setting = Setting(EVENT, choices=tuple(levels))
    if (taken := event_value(name, levels, own.event)) is None:
        cause = f'Cannot tell which value of "{name}" is the event.'
        raise InputError(cause, Message("Add ", setting, "."), column=name)
    # The decision goes into the report, so a value that few rows have is not named.
    named = tuple(value for value, rows in count.items() if value != taken and rows >= fewest)
    evidence = TableEvidence(taken, named, count=len(levels) - 1 - len(named))
    kind = Kind.EVENT_OR_CENSORED if len(levels) > 2 and not own.competing else Kind.EVENT_VALUE
    y = np.where(values.isna(), np.nan, values == taken)
    return y, Decision(kind, name, evidence, setting)


def event_value(name: str, levels: list[str], event: str | None) -> str | None:
    """The level that `event` names, or else the one that plainly is the event, if one is."""
    if event is not None:
        if (taken := match_level(event, levels)) is None:
            mend = Message("Use ", Setting(EVENT, choices=tuple(levels)), ".")
            raise InputError(f'"{name}" has no value "{event}".', mend, column=name)
        return taken
    keys = {level_key(level): level for level in levels}
    for pair in _TELLING:
        if set(pair) == set(keys) and not (pair[1] in ("1", "yes") and _SPARED.search(name)):
            return keys[pair[1]]
    return None


def _not_two(name: str, levels: list[str]) -> InputError:
    if not levels:
        cause, mend = "is blank in every row.", "Choose another column."
    elif len(levels) == 1:
        cause = (
            f'has only one value, "{levels[0]}". A score needs patients with and without the event.'
        )
        mend = "If a blank means no event, fill the blanks in."
    else:
        cause = f"has {len(levels)} values ({listing(levels, 5)}), and a score needs exactly two."
        expression = Setting(("outcome", "expression"))
        mend = Message("Choose a yes/no column, or define the event with ", expression, ".")
    setting = Setting(("outcome", "column"))
    return InputError(f'The outcome "{name}" {cause}', mend, column=name, setting=setting)


def check_events(events: int, non_events: int, folds: int) -> None:
    """Refuse a cohort that is too small to validate. The counts are of patients."""
    fewest = max(FEWEST_EVENTS, 2 * folds)
    for count, which in ((events, "with"), (non_events, "without")):
        if count < fewest:
            raise InputError(
                f"Too few events: only {count} patients are {which} the event, and validation in "
                f"{folds} folds needs at least {fewest} with it and {fewest} without.",
                "Add patients, or choose a commoner outcome.",
                setting=Setting(("outcome",)),
            )


def read_times(
    rows: StudyRows, time: str, event: Floats, competing: str | None
) -> tuple[Floats, Ints]:
    """Each row's time and status. The time is NaN wherever any of the three is not known."""
    times = rows.compute(numbers, time, "The follow-up time")
    rival = rows.compute(holds, competing, "The competing event") if competing else 0 * event
    if len(early := np.flatnonzero(times < 0)):
        raise InputError(
            f"Row {rows.numbers[early[0]]}: the follow-up time {time} is {plain(times[early[0]])} "
            f"({len(early)} rows are below 0).",
            "Correct it, or leave those rows out with a filter.",
            column=time if time in rows.table.records else None,
            row=rows.numbers[early[0]],
        )
    if len(both := np.flatnonzero((event == 1) & (rival == 1))):
        raise InputError(
            f"Row {rows.numbers[both[0]]} has both the event and the competing event "
            f"({len(both)} rows do).",
            "Define them, and the time, by whichever came first.",
            row=rows.numbers[both[0]],
        )
    status = np.where(event == 1, 1, np.where(rival == 1, 2, 0))
    return np.where(np.isnan(event + rival), np.nan, times), status


def check_horizon(target: Target, patients: Ints | None, unit: str) -> None:
    """Refuse a horizon to which too few were followed. By default each row is a patient."""
    if not (follow_up := target.follow_up) or target.observed.all():
        return
    patients = np.arange(len(target.y)) if patients is None else patients
    longest = np.zeros(patients.max() + 1)
    np.maximum.at(longest, patients, follow_up.time)
    if (at_risk := int((longest >= follow_up.horizon).sum())) < FEWEST_AT_RISK:
        latest = np.sort(longest)[-min(FEWEST_AT_RISK, len(longest))]
        raise InputError(
            f"Only {at_risk} patients are still at risk at the horizon of "
            f"{plain(follow_up.horizon)} {unit}, and {FEWEST_AT_RISK} are needed to stand in for "
            "the censored.",
            f"Set a horizon of at most {plain(latest)}, in the time's own unit.",
            setting=Setting(("outcome", "horizon"), float(latest)),
        )
