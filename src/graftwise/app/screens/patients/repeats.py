"""Several rows for each patient: which count, until when, and what is taken from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graftwise._words import plain
from graftwise.app.counting import counts_for
from graftwise.app.entries import Content, Entries, Options
from graftwise.app.screens.outcome.timing import UNITS
from graftwise.app.settings_files import put
from graftwise.app.typed import number
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.intake.choices import MOST_NAMED, levels_of
from graftwise.repeats.order import EVENT
from graftwise.settings.repeated_rows import RowRule
from graftwise.settings.study import section
from graftwise.tables.durations import parse_length
from graftwise.tables.settings import as_list

# The key that says each way, with what it starts as.
WAYS: dict[str, dict[str, Any]] = {
    "": {},
    "first": {"rows": "first"},
    "results": {"take": "first"},
    "until": {"until": "24 hours"},
    "again": {"moment": None},
    "all": {"rows": "all"},
}
_OF_A_WAY = ("rows", "take", "until", "moment")


@dataclass(frozen=True)
class Repeats:
    way: str
    order: list[str]
    length: str
    unit: str
    visit: str
    visits: Options
    take: list[str]
    left: list[str] | None  # None until it is said
    times: Options  # the columns that are of the same kind as the rows' own times
    ends: Options  # those of them that could say when a patient left


def way_of(data: Mapping[str, Any]) -> str:
    ways = {"moment": "again", "until": "until", "take": "results"}
    return next((way for key, way in ways.items() if data.get(key)), str(data.get("rows", "")))


def shown(entries: Entries, content: Mapping[str, Any]) -> Repeats:
    data = section(dict(content), "data")
    order, until = list(as_list(data.get("order", ()))), str(data.get("until", ""))
    length, unit = parse_length(until) or (None, "")
    named = EVENT if entries.type_of(EVENT) else next(iter(order), "")
    levels = levels_of(entries.table, named, 4 * MOST_NAMED) if entries.type_of(named) else []
    is_number = bool(order) and entries.type_of(order[0]) == "number"
    times = entries.columns("number" if is_number else "date")
    left = list(as_list(data["left"])) if "left" in data else None
    taken = {*order, data.get("start")} - {*(left or ())}
    return Repeats(
        entries.form.text("way") if "way" in entries.unsaved else way_of(data),
        order,
        "" if length is None else plain(length),
        f"{unit}s" if f"{unit}s" in UNITS else unit or "hours",
        until if length is None else "",
        [(own.label, own.label) for own in levels],
        list(as_list(data.get("take") or "last")),
        left,
        times,
        [own for own in times if own[0] not in taken],
    )


def suggested(study: StudyFolder, entries: Entries) -> dict[str, Any]:
    """For a way that has just been chosen: the check's own answer, which names the columns."""
    way = entries.form.text("way")
    if not (way and entries.form.changed("way")):
        return {}
    content = study.located()[0]
    data = {key: own for key, own in section(content, "data").items() if key not in _OF_A_WAY}
    questions = counts_for(study, content | {"data": data}).questions
    for answer in (answer for own in questions if own.topic == "rows" for answer in own.answers):
        if way_of(found := {own.path[-1]: own.value for own in answer.settings}) == way:
            return found
    return {}


def save(entries: Entries, content: Content, suggested: dict[str, Any]) -> None:
    form, data = entries.form, section(dict(content), "data")
    with entries.group("until" if form.text("way") == "until" else "way", "way", "until", "take"):
        changes = _changes(entries, data)
        if form.changed("way") and form.text("way") in WAYS:
            new = WAYS[form.text("way")] | suggested
            changes = (
                dict.fromkeys(_OF_A_WAY)
                | {key: own for key, own in new.items() if key in _OF_A_WAY or key not in data}
                | {key: own for key, own in changes.items() if key == "moment" and "moment" in new}
            )
            if form.text("way") == "again" and not changes["moment"]:
                entries.unsaved.append("way")
                if form.has("continue"):
                    form.errors["each-moment"] = "Choose the column of each row's time."
                return
        rule = {key: own for key, own in {**data, **changes}.items() if key in RowRule.model_fields}
        RowRule.checked({key: own for key, own in rule.items() if own is not None}, "The study")
        for key, value in changes.items():
            put(content, ("data", key), value)
        if "moment" in changes and not changes["moment"]:
            put(content, ("outcome", "time_from"), None)


def _changes(entries: Entries, data: Mapping[str, Any]) -> dict[str, Any]:
    form, changes = entries.form, dict[str, Any]()
    for name, key in (("order", "order"), ("start", "start"), ("each-moment", "moment")):
        if form.changed(name):
            changes[key] = entries.column(name) or None
    if form.changed("orders"):
        changes["order"] = _in_order(form.texts("orders"), data.get("order")) or None
    if form.changed("order-unit"):
        changes["order_unit"] = form.text("order-unit") or None
    elif "order" in changes:
        changes["order_unit"] = None  # it was another column's
    if form.changed("until", "until-unit", "until-visit"):
        changes["until"] = _until(entries)
    if form.changed("take"):
        changes["take"] = _in_order(form.texts("take"), data.get("take")) or None
    if form.changed("left"):
        changes["left"] = form.texts("left") or None
    elif form.changed("nobody-left"):
        changes["left"] = [] if form.text("nobody-left") else None
    return changes


def _until(entries: Entries) -> str:
    form = entries.form
    if form.text("until-visit") and not (form.changed("until") and form.text("until").strip()):
        return form.text("until-visit")
    if not form.text("until").strip():
        raise InputError("Say how long after the start the score is used.")
    length, unit = number(form.text("until")), form.text("until-unit")
    if not parse_length(
        until := f"{plain(length)} {unit.removesuffix('s') if length == 1 else unit}"
    ):
        raise InputError("Give a length of time, such as 24 hours. It cannot be below 0.")
    return until


def _in_order(ticked: list[str], before: Any) -> list[str]:
    """The first has a meaning of its own, so those that were there keep their places."""
    kept = [str(own) for own in as_list(before or ()) if own in ticked]
    return list(dict.fromkeys([*kept, *ticked]))
