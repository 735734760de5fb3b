"""When each of a patient's rows was recorded, and which of them were known by the moment of use.

No value is used from after the moment, or from the end of a patient's follow-up or stay onwards. A
value that changes is not used from before the start. A row with no time is not used, unless there
is neither a moment nor an end to set it against.

Where rows have only a date and the start has a time of day, a row counts from the end of its day.
Where both have only dates, `until = "1 day"` takes the day of the start and the next.

In a REDCap export with events, `until = "day_3_arm_1"` uses that event and the earlier ones. Their
order is that of the column's `levels`, or else the one in which patients' rows have them. The rows
of a repeating form are timed by its first date field, or by the fields listed in `order`. A slope,
or an outcome with a `time` and a moment after the first event, needs each row's date in `order`.

The first event's forms that do not repeat count as known from the start, unless their row has a
time in `order`. So drop any of their fields that are filled in later.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import FileWords, InputError, Message, Setting, listing, suggestion
from graftwise.repeats.order import (
    EVENT,
    INSTANCE,
    ORDER,
    is_time,
    row_times,
    typed,
    visit_places,
    visits_up_to,
)
from graftwise.settings.repeated_rows import RowRule, TimeUnit
from graftwise.tables import Table, match_level
from graftwise.tables.durations import days_in, parse_length, units_in
from graftwise.tables.levels import as_text
from graftwise.tables.numerals import unit_key

START, UNTIL, LEFT = ("data", "start"), ("data", "until"), ("data", "left")
_DECIMALS = 9  # of a day, so that 24 hours is exactly one


@dataclass(frozen=True)
class Timeline:
    """Times are days since the patient's start if `clocked`, and else only put rows in order."""

    patients: Ints  # of each row, counted from 0
    at: Floats  # each row's time; NaN if it is not known
    clocked: bool
    allowed: Bools  # the rows that are of no later visit than the moment's
    baseline: Bools  # REDCap's rows of forms that do not repeat, which have no time of their own
    # For each patient:
    moment: Floats  # infinite if there is none, and NaN if theirs is not known
    end: Floats  # when they had the event, died or left; infinite if they did not
    started: Bools  # whether their start is known
    visits: tuple[str, ...] = ()  # up to the moment, if that is a visit
    floor: float = -np.inf  # the earliest time that counts, for a value that changes

    @property
    def heads(self) -> Ints:
        """Each patient's first row in the file."""
        return np.unique(self.patients, return_index=True)[1]

    @property
    def gone(self) -> Bools:
        """The patients whose end came by their moment."""
        return np.isfinite(self.moment) & (self.end <= self.moment)

    @property
    def known(self) -> Bools:
        """The rows from before the patient's end, and from no later than their moment."""
        moment, end = self.moment[self.patients], self.end[self.patients]
        before_end = (self.at < end) | ((self.at == end) & (self.at <= 0) & self.clocked)
        any_time = np.isnan(self.at) & np.isinf(moment) & np.isinf(end)
        return self.allowed & (((self.at <= moment) & before_end) | any_time)

    def ended(self, ends: Floats) -> Self:
        return replace(self, end=np.fmin(self.end, ends.round(_DECIMALS)))

    def least(self, values: Floats) -> Floats:
        """Of each patient's rows; NaN if they have none."""
        return _least(values, self.patients)


def _least(values: Floats, patients: Ints) -> Floats:
    found = np.full(patients.max(initial=-1) + 1, np.nan)
    np.fmin.at(found, patients, values)
    return found


def order_unit(table: Table, name: str, stated: str | None = None) -> TimeUnit | None:
    """The unit of time that a column of numbers is said to be in, or that its heading names."""
    record = table.records[name]
    named = units_in(f"{name} {record.label or ''} ({stated or record.unit or ''})".casefold())
    units = [unit for unit in get_args(TimeUnit) if unit_key(unit) in named]
    return units[0] if len(units) == 1 else None


def timeline(table: Table, rule: RowRule, patients: Ints, visits: Sequence[str] = ()) -> Timeline:
    """`visits` are those up to the moment, if a model has stored them."""
    count, times = patients.max() + 1, row_times(table, rule.order)
    _refuse_unreadable(table, rule.timing)
    never, everyone = np.full(count, np.inf), np.ones(len(patients), bool)
    line = Timeline(
        patients, np.zeros(len(patients)), True, everyone, ~everyone, never, never, never > 0
    )
    if times is not None and is_time(times):
        line = _by_times(line, table, rule, times)
    elif times is not None or len(patients) > count:
        places = np.zeros(len(patients)) if times is None else visit_places(times, patients)
        at = pd.Series(np.asarray(places)).groupby(patients).rank(method="first") - 1
        line = replace(line, at=at.where(np.isfinite(places)).to_numpy(), clocked=False)
    elif rule.start and rule.left:  # each patient has one row, which holds what was known in time
        line = replace(_by_times(line, table, rule, typed(table, rule.start)), at=line.at)
    if rule.left and not line.clocked:
        raise needs_clock("To tell who had left", table, rule)
    if "slope" in rule.take and not line.clocked:
        raise needs_clock("For a slope", table, rule)
    if rule.days is not None:
        if not line.clocked:
            raise needs_clock(f"To tell what was known by {rule.until}", table, rule)
        return replace(line, moment=np.where(line.started, round(rule.days, _DECIMALS), np.nan))
    return _by_visit(line, table, rule, visits) if rule.until else line


def needs_clock(purpose: str, table: Table, rule: RowRule) -> InputError:
    if rule.order and typed(table, rule.order[0]).dtype.kind == "f":
        unit = Setting(("data", "order_unit"), choices=("hours", "days"))
        cause = f'{purpose}, the unit of "{rule.order[0]}" must be known.'
        return InputError(
            cause, Message("Save dates as dates. For a number, set ", unit, "."), setting=unit
        )
    mend = Message("Name the column of each row's date or time, as ", Setting(ORDER), ".")
    return InputError(f"{purpose}, each row needs a time.", mend, setting=Setting(ORDER))


def _refuse_unreadable(table: Table, names: Sequence[str]) -> None:
    for name in names:
        if cells := table.records[name].unreadable:
            raise InputError(
                f'{name}, row {cells[0].row}: cannot read "{cells[0].text}" as a time.',
                "Correct it, or make it blank if the time is not known.",
                column=name,
                row=cells[0].row,
            )


def _by_times(line: Timeline, table: Table, rule: RowRule, times: pd.Series) -> Timeline:
    dated, patients = times.dtype.kind == "M", line.patients
    per_unit = days_in(rule.order_unit) if rule.order_unit else 1.0

    def days(column: pd.Series, path: tuple[str, ...]) -> Floats:
        if column.isna().all():
            return np.full(len(column), np.nan)
        if column.dtype.kind != times.dtype.kind:
            raise InputError(
                f'"{column.name}" cannot be set against "{times.name}", which holds '
                f"{'dates' if dated else 'numbers'}.",
                "Name a column that holds the same, or correct its cells.",
                column=str(column.name),
                setting=Setting(path),
            )
        if dated:
            return np.asarray((column - pd.Timestamp(0)) / pd.Timedelta(days=1), float)
        return column.to_numpy(float) * per_unit

    at = days(times, ORDER)
    start = first = line.least(at) if dated else np.zeros(len(line.moment))
    if rule.start:
        stated = days(typed(table, rule.start), START)
        start = line.least(stated)
        if rule.start not in rule.order:
            _refuse_two_starts(table, rule.start, stated > start[patients])
    if dated and rule.order and _are_whole(at):
        if not _are_whole(start):  # a result of that day may be from its last minute
            at = at + 1 - 1 / 86_400
        elif (
            (length := parse_length(rule.until or ""))
            and length[0]
            and length[1] in ("hour", "min")
        ):
            raise InputError(
                f'"{times.name}" has no time of day, so it cannot show what was known by '
                f"{rule.until}.",
                FileWords(
                    'Give it in days: until = "1 day" takes the day of the start and the next.',
                    "Give it in days: 1 day takes the day of the start and the next.",
                ),
                setting=Setting(UNTIL),
            )
    started = ~np.isnan(start)
    start = np.where(started, start, first)[patients]
    baseline = np.isnan(at) & _is_baseline(table, patients)
    line = replace(
        line,
        at=np.where(baseline, 0.0, (at - start).round(_DECIMALS)),
        clocked=dated or bool(rule.order_unit),
        baseline=baseline,
        started=started,
        floor=0.0 if rule.start or rule.days is not None else -np.inf,
    )
    for name in rule.left:
        line = line.ended(line.least(days(typed(table, name), LEFT) - start))
    return line


def _are_whole(days: Floats) -> bool:
    return not (days[~np.isnan(days)] % 1).any()


def _refuse_two_starts(table: Table, name: str, later: Bools) -> None:
    if later.any():
        row = int(table.rows[later.argmax()])
        raise InputError(
            f'Row {row} has a later "{name}" than another row of the same patient.',
            "If patients have several stays, name the column that identifies a stay as the "
            "patient, or keep one stay of each.",
            column=name,
            row=row,
            setting=Setting(START),
        )


def _is_baseline(table: Table, patients: Ints) -> Bools:
    """In a REDCap export, the rows of the first event's forms that do not repeat."""
    found = np.full(len(patients), EVENT in table.records or INSTANCE in table.records)
    if INSTANCE in table.records:
        found &= table.frame[INSTANCE].isna().to_numpy()
    if EVENT in table.records:
        places = visit_places(table.frame[EVENT], patients)
        found &= (places == places.min()).to_numpy()
    return found


def visit_column(table: Table, rule: RowRule) -> str | None:
    """The column that names each row's visit."""
    by_order = rule.order[0] if rule.order else None
    if by_order and not is_time(typed(table, by_order)):
        return by_order
    if EVENT in table.records:
        return EVENT
    numbered = by_order and not rule.order_unit and typed(table, by_order).dtype.kind == "f"
    return by_order if numbered else None


def _by_visit(line: Timeline, table: Table, rule: RowRule, stored: Sequence[str]) -> Timeline:
    """A patient's moment is their last row of that visit."""
    name = visit_column(table, rule)
    column = typed(table, name) if name else pd.Series()
    own = {as_text(visit): visit for visit in column.dropna().unique()}
    if not (asked := match_level(rule.until, own)):
        what = f'a visit of "{name}"' if name else "a visit"
        near = (
            suggestion(rule.until or "", own) if name else 'Write it as in "24 hours" or "3 days".'
        )
        raise InputError(
            FileWords(
                f'until = "{rule.until}" is neither a length of time nor {what}.',
                f'The moment of use, "{rule.until}", is neither a length of time nor {what}.',
            ),
            near or f"Choose from {listing(own)}.",
            setting=Setting(UNTIL),
        )
    names = tuple(stored or map(as_text, visits_up_to(own[asked], column, line.patients)))
    allowed = column.isin([own[text] for text in own if match_level(text, names)]).to_numpy()
    is_visit = (column == own[asked]).to_numpy()
    moment = -line.least(np.where(is_visit & line.started[line.patients], -line.at, np.nan))
    return replace(line, allowed=allowed, moment=moment, visits=names)
