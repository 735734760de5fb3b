"""A paper's method, and the columns that it needs to be told of."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from graftwise._paths import data_file
from graftwise.app.conditions import Controls, checked, entered, is_changed
from graftwise.app.entries import Content, Entries
from graftwise.app.screens.outcome.timing import UNITS, Time, entered_time
from graftwise.app.settings_files import put
from graftwise.errors import check_known
from graftwise.settings.study import section
from graftwise.study.recipes import recipe_names
from graftwise.tables.settings import as_list

ABOUT = data_file("app/screens/outcome/recipes.toml")
_LISTS = {
    "markers": ("data", "markers"),
    "donor": ("analyses", "allocation", "donor"),
    "pair": ("analyses", "allocation", "pair"),
}
_ORGANISMS = ("analyses", "pathogens", "column")


@dataclass(frozen=True)
class Recipe:
    chosen: str
    options: list[tuple[str, str, str]]
    needs: set[str]  # with whatever is set already, since that applies under any recipe
    lists: dict[str, list[str]]
    organisms: str | None
    later: dict[str, Any]  # the further survival to describe
    later_time: Time
    later_event: Controls


def shown(entries: Entries, content: Mapping[str, Any]) -> Recipe:
    chosen, later = str(content.get("recipe", "")), section(dict(content), "follow_up")
    about = {key: ABOUT.get(key, {"name": key, "about": ""}) for key in (*ABOUT, *recipe_names())}
    lists = {name: list(as_list(_at(content, path) or ())) for name, path in _LISTS.items()}
    organisms = _at(content, _ORGANISMS)
    given = {"markers": lists["markers"], "sides": lists["donor"] + lists["pair"]}
    needs = {need for need, own in (given | {"organisms": organisms}).items() if own}
    time, event = entries.drafts.get("later") or (
        Time.of(entries, later),
        Controls.of(entries, str(later.get("event", ""))),
    )
    return Recipe(
        chosen,
        [(key, own["name"], own["about"]) for key, own in about.items()],
        needs | {*ABOUT.get(chosen, {}).get("needs", ())},
        lists,
        organisms,
        later,
        time,
        event,
    )


def save(entries: Entries, content: Content) -> None:
    form = entries.form
    if form.changed("recipe"):
        with entries.group("recipe"):
            if name := form.text("recipe"):
                check_known("recipe", name, recipe_names())
            put(content, ("recipe",), name or None)
    for name, path in _LISTS.items():
        if form.changed(name):
            _put(content, path, form.texts(name) or None)
    if form.changed("organisms"):
        with entries.group("organisms"):
            _put(content, _ORGANISMS, entries.column("organisms") or None)
    entries.save_column(content, "centre", "data", "centre")
    if form.changed("deliver-card"):
        put(content, ("models", "deliver"), "score" if form.text("deliver-card") else None)
    if form.has("later-time-formula"):
        _save_later(entries, content)


def _save_later(entries: Entries, content: Content) -> None:
    """A study cannot hold half of it, so it is saved once it has both a time and an event."""
    form, event, time = entries.form, entered(entries, "later-event"), None
    with entries.group("later-time"):
        time = entered_time(entries, "later-time")
    formula = checked(entries, "later-event", event)
    entries.drafts.pop("later-event", None)
    parts = (f"later-time{own}" for own in ("", "-otherwise", "-start", "-formula"))
    is_new_time, unit = form.changed(*parts), form.text("later-time-unit")
    unit = unit if unit in UNITS and not is_new_time else ""
    if formula and time and entries.type_of(time) != "date":
        is_first = "follow_up" not in content
        if is_first or is_new_time:
            put(content, ("follow_up", "time"), time)
        if is_first or is_new_time or form.changed("later-time-unit"):
            put(content, ("follow_up", "time_unit"), unit or None)
        if is_first or is_changed(entries, "later-event"):
            put(content, ("follow_up", "event"), formula)
        entries.save_text(content, "later-name", "follow_up", "label")
    elif time or event != Controls():
        entries.drafts["later"] = Time.of(entries, {"time": time or "", "time_unit": unit}), event
        if form.has("continue"):
            form.errors.setdefault("later-event", "Give both a time and an event, or neither.")
    elif (is_new_time or is_changed(entries, "later-event")) and "later-time" not in form.errors:
        put(content, ("follow_up",), None)


def _at(content: Mapping[str, Any], path: tuple[str, ...]) -> Any:
    found = dict(content)
    for key in path[:-1]:
        found = section(found, key)
    return found.get(path[-1])


def _put(content: Content, path: tuple[str, ...], value: Any) -> None:
    """An analysis that was only switched on or off makes way for its table."""
    if len(path) > 2 and not isinstance(_at(content, path[:2]), dict | None):
        if value is None:
            return
        put(content, path[:2], None)
    put(content, path, value)
