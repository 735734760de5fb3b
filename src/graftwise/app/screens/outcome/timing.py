"""An outcome over time: how long each patient was followed, the horizons, and competing events."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args

from graftwise._records import FORMAT
from graftwise._stored import read_optional_json
from graftwise._words import plain
from graftwise.app.conditions import Named, Row
from graftwise.app.entries import Content, Entries
from graftwise.app.settings_files import put
from graftwise.app.typed import number, tidy
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.formulas import numbers
from graftwise.formulas.writing import days_until, read_days_until, read_name
from graftwise.intake.choices import as_spoken, event_words, in_unit, plain_time_unit, try_formula
from graftwise.saving import staged
from graftwise.settings.outcome import MOST_HORIZONS, OutcomeSettings
from graftwise.settings.repeated_rows import TimeUnit
from graftwise.settings.study import section
from graftwise.tables.settings import as_list

UNITS: tuple[str, ...] = get_args(TimeUnit)
AS_TYPED = ".horizons.json"  # a study file has them in one unit, in which a year is 365 days too


@dataclass(frozen=True)
class Time:
    """A follow-up time as controls: a number, or dates, or else a formula."""

    column: str = ""
    otherwise: str = ""  # the date to use where that one is blank
    start: str = ""
    formula: str = ""
    is_date: bool = False
    unit: str | None = None

    @classmethod
    def of(cls, entries: Entries, own: Mapping[str, Any], horizon: float | None = None) -> "Time":
        text, records = str(own.get("time", "")), entries.table.records
        unit = (
            own.get("time_unit") or (text and plain_time_unit(entries.table, text, horizon)) or None
        )
        if (name := read_name(text, records)) in records:
            return cls(str(name), is_date=entries.type_of(str(name)) == "date", unit=unit)
        ends, start = read_days_until(text, records) or ([], "")
        if len(ends) < 3 and all(entries.type_of(name) == "date" for name in (*ends, start)):
            return cls(ends[0], "".join(ends[1:]), start, is_date=True, unit=unit)
        return cls(formula=text, unit=unit)


@dataclass(frozen=True)
class Horizon:
    length: str
    unit: str  # empty for the follow-up time's own, while that is not known
    is_main: bool = False
    stored: str = ""  # in the follow-up time's unit, if that is another


@dataclass(frozen=True)
class Timing:
    time: Time
    horizons: list[Horizon]  # the last is empty, and adds one
    competing: list[Row]


def shown(study: StudyFolder, entries: Entries, content: Mapping[str, Any]) -> Timing:
    outcome = section(dict(content), "outcome")
    listed = _horizons(outcome)
    time, rows = Time.of(entries, outcome, next(iter(listed), None)), []
    typed = _as_typed(study, time.unit)
    for horizon in sorted(listed):
        length, unit = typed.get(horizon) or as_spoken(horizon, time.unit or "")
        stored = f"{plain(horizon)} {time.unit}" if unit != (time.unit or "") else ""
        rows.append(Horizon(plain(length), unit, horizon == listed[0], stored))
    if len(rows) < MOST_HORIZONS:
        # A unit may be chosen before its number is typed.
        name, form = f"horizon{len(rows)}", entries.form
        chosen = "" if form.text(name).strip() else form.text(f"{name}-unit")
        rows.append(Horizon("", chosen or (rows[-1].unit if rows else time.unit or "")))
    return Timing(time, rows, list(_rivals(entries).rows(_competing(outcome))))


def _as_typed(study: StudyFolder, unit: str | None) -> dict[float, tuple[float, str]]:
    """The lengths and units that were last entered, by the horizon that each makes in `unit`."""
    if unit and not (file := study.path / AS_TYPED).is_symlink():
        stored = read_optional_json(file)
        with suppress(ValueError, TypeError, KeyError, OverflowError):
            typed = ((float(length), own or unit) for length, own in stored["horizons"])
            return {in_unit(*own, unit): own for own in typed}
    return {}


def save(study: StudyFolder, entries: Entries, content: Content) -> None:
    form = entries.form
    save_time(entries, content, "time", "outcome")
    if form.changed("time-from") and form.text("time-from") in ("", "moment", "index"):
        put(content, ("outcome", "time_from"), form.text("time-from") or None)
    names = [f"horizon{place}" for place in range(MOST_HORIZONS) if form.has(f"horizon{place}")]
    timed = ("time", "time-formula", "time-unit", "horizon-main")
    if names and form.changed(*timed, *names, *(f"{name}-unit" for name in names)):
        with entries.group("horizon"):
            _save_horizons(study, entries, content, names)
    before = _competing(section(dict(content), "outcome"))
    if list((after := _rivals(entries).edited(before)).items()) != list(before.items()):
        (label, formula), *others = after.items() or [(None, None)]
        put(content, ("outcome", "competing"), after if others else formula)
        put(content, ("outcome", "competing_label"), None if others else label)


def entered_time(entries: Entries, name: str) -> str | None:
    """The formula of the controls whose names start with `name`. An end alone stays a column."""
    if formula := entries.form.text(f"{name}-formula").strip():
        try_formula(entries.table, entries.settings, numbers, formula)
        return formula
    end, otherwise, start = (entries.column(name + own) for own in ("", "-otherwise", "-start"))
    if start and entries.type_of(end) == "date":
        if start in (end, otherwise):
            raise InputError("Follow-up cannot start and end with the same column.")
        return days_until([end, otherwise] if otherwise else [end], start)
    return end or None


def save_time(entries: Entries, content: Content, name: str, table: str) -> None:
    form, parts = entries.form, [name + own for own in ("", "-otherwise", "-start", "-formula")]
    if form.changed(*parts):
        with entries.group(name):
            put(content, (table, "time"), entered_time(entries, name))
            put(content, (table, "time_unit"), None)  # it was the earlier time's
    if form.changed(f"{name}-unit") and form.text(f"{name}-unit") in ("", *UNITS):
        put(content, (table, "time_unit"), form.text(f"{name}-unit") or None)


def _save_horizons(
    study: StudyFolder, entries: Entries, content: Content, names: list[str]
) -> None:
    """Each keeps the length that the user sees, whatever the follow-up time's unit becomes."""
    form, outcome = entries.form, section(dict(content), "outcome")
    unit, found = Time.of(entries, outcome).unit, dict[str, float]()
    before = _horizons(outcome) if outcome.get("horizon") else ()
    for name in (name for name in names if form.text(name).strip()):
        length, given = number(form.text(name)), form.text(f"{name}-unit")
        if length <= 0:
            raise InputError("A horizon must be above 0.")
        if given and given != unit and not (given in UNITS and unit in UNITS):
            found = {}
            entries.unsaved.append("horizon")
            if outcome.get("time") and not Time.of(entries, outcome).is_date:
                form.errors["time-unit"] = (
                    "Say what unit this time is in, to set it against the horizon."
                )
            break
        found[name] = tidy(in_unit(length, given, unit) if given and unit else length)
    with staged(study.path / AS_TYPED) as draft:
        typed = [(number(form.text(name)), form.text(f"{name}-unit")) for name in found]
        draft.write_text(json.dumps({"format": FORMAT, "horizons": typed}), "utf-8")
    listed, main = sorted({*found.values()}), found.get(form.text("horizon-main"))
    put(content, ("outcome", "horizon"), listed[0] if len(listed) == 1 else listed)
    put(content, ("outcome", "main"), main if len(listed) > 1 else None)
    if unit and listed:
        put(content, ("outcome", "time_unit"), unit)
    if before and before != _horizons(section(dict(content), "outcome")):
        put(content, ("use", "horizon"), None)  # or the card would name the old horizon


def _horizons(outcome: Mapping[str, Any]) -> tuple[float, ...]:
    """The main one first."""
    for keys in (("horizon", "main"), ("horizon",)):
        try:
            return OutcomeSettings.checked({k: outcome.get(k) for k in keys}, "").horizons
        except InputError:
            continue
    return tuple(own for own in as_list(outcome["horizon"]) if isinstance(own, int | float))


def _competing(outcome: Mapping[str, Any]) -> dict[str, str]:
    if isinstance(given := outcome.get("competing"), dict):
        return {str(label): str(formula) for label, formula in given.items()}
    return {str(outcome.get("competing_label") or given): str(given)} if given else {}


def _rivals(entries: Entries) -> Named:
    return Named(entries, "competing", "competing event", event_words)
