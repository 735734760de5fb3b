"""A model's outcome as another table records it, from parts that a form can ask for."""

from typing import Any, Literal, TypeAlias

from pydantic import Field

from graftwise._records import Record
from graftwise._words import plain
from graftwise.errors import InputError
from graftwise.formulas.writing import Condition, difference, quote_name
from graftwise.intake.choices import levels_of
from graftwise.modelfile.model import Model
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.study.external.scope import converted
from graftwise.tables import Table

OutcomeKind: TypeAlias = Literal["yes-no", "time", "grades"]
MOST_LEVELS = 20


class LocalOutcome(Record):
    """It may be unfinished. Values are those of `levels_of`."""

    kind: OutcomeKind
    column: str | None = None
    events: tuple[str, ...] = ()
    time: str | None = None  # the follow-up, or the date on which it ended
    start: str | None = None  # the date on which it began
    time_unit: str | None = None
    competing_column: str | None = None  # by default, `column`
    competing: tuple[str, ...] = ()
    target: str | None = None  # the key of the horizon or grade that a yes stands for
    grades: dict[str, int] = Field(default_factory=dict)  # each value's place, from the mildest


def outcome_kinds(model: Model) -> list[OutcomeKind]:
    """The ways in which a table may record this model's outcome, the fullest first."""
    own = model.origin.outcome
    return ["grades", "yes-no"] if own.grades else ["time", "yes-no"] if own.horizon else ["yes-no"]


def outcome_content(model: Model, table: Table, own: LocalOutcome) -> dict[str, Any]:
    """What stands under `[outcome]` in a mapping. An error says what is still to be chosen."""
    if own.column not in table.records:
        raise InputError("Choose the column that holds the outcome.")
    if own.kind == "grades":
        return {"column": own.column, "grades": _grades(model, table, own)}
    if not (event := _condition(table, own.column, own.events)):
        raise InputError("Tick the values that mean that the event happened.")
    if own.kind == "time":
        column = own.competing_column or own.column
        if column == own.column and {*own.events} & {*own.competing}:
            raise InputError("One value cannot mean both the event and a competing event.")
        competing = _condition(table, column, own.competing)
        return _follow_up(model, table, own) | {"event": event, "competing": competing}
    content: dict[str, Any] = {"expression": event, "time": "", "competing": ""}
    if targets := model.targets:
        if not (name := next((name for name in targets.names if name.key == own.target), None)):
            raise InputError(f"Choose the {'time' if targets.unit else 'grade'} that a yes is for.")
        content |= {"horizon": name.at} if targets.unit else {"main": name.key}
    return content


def _condition(table: Table, column: str | None, values: tuple[str, ...]) -> str:
    if not column or column not in table.records:
        return ""
    chosen = [own.literal for own in levels_of(table, column, MOST_LEVELS) if own.value in values]
    return Condition(column, "is", tuple(chosen)).formula if chosen else ""


def _follow_up(model: Model, table: Table, own: LocalOutcome) -> dict[str, Any]:
    if not own.time or own.time not in table.records:
        raise InputError("Choose the column that holds the follow-up time.")
    if table.records[own.time].type == "date":
        if not own.start:
            raise InputError("Choose the date on which follow-up began.")
        time, unit = difference(own.time, own.start), "days"
    elif own.time_unit:
        time, unit = quote_name(own.time), own.time_unit
    else:
        raise InputError("Choose the unit of the follow-up time.")
    content: dict[str, Any] = {"time": time, "time_unit": unit}
    stored = model.origin.outcome
    # Several horizons are converted by the validation itself.
    if not model.targets and stored.main_horizon and {unit, stored.time_unit} <= DAYS_IN.keys():
        content["horizon"] = converted(
            stored.main_horizon, DAYS_IN[unit] / DAYS_IN[stored.time_unit]
        )
    return content


def _grades(model: Model, table: Table, own: LocalOutcome) -> list[list[str]]:
    values = [level.value for level in levels_of(table, own.column or "", MOST_LEVELS)]
    if unplaced := [value for value in values if value not in own.grades]:
        raise InputError(f'Choose the grade that "{unplaced[0]}" stands for.')
    ours = model.origin.outcome.grades or ()
    grades = [[v for v in values if own.grades[v] == place] for place in range(len(ours))]
    if empty := [grade[0] for grade, theirs in zip(ours, grades, strict=True) if not theirs]:
        cause = f'No value stands for the model\'s grade "{empty[0]}".'
        raise InputError(cause, "If this table has no such grade, give a yes or a no instead.")
    return grades


def outcome_words(model: Model) -> dict[str, str]:
    """How the model's own study defined each part of its outcome."""
    own = model.origin.outcome
    event = f"{own.column} is {own.event}" if own.column and own.event else own.column
    horizons = ", ".join(map(plain, sorted(own.horizons)))
    parts = {
        "Event": None if own.grades else event or own.condition,
        "Grades": own.grades and f"{own.column}: {', '.join(map(' or '.join, own.grades))}",
        "Follow-up": own.time and f"{own.time}, in {own.time_unit}; judged at {horizons}",
        "Competing event": "; ".join(own.competing_events.values()),
    }
    return {
        part: words.replace(" == ", " is ")
        for part, words in (parts | model.origin.derived).items()
        if words
    }
