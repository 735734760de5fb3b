"""The rows of the matching screen, as settings under `[columns]` in a mapping."""

from collections.abc import MutableMapping
from typing import Any

from graftwise.api.mapping.columns import ColumnMatch
from graftwise.app.forms import Form
from graftwise.app.keys import field_name
from graftwise.app.settings_files import put
from graftwise.app.typed import number
from graftwise.errors import InputError

# What a list of the table's columns sends. A prefix keeps any heading apart from the other choices.
HEADING, ABSENT, BLANK, LEVEL = "column:", "absent", "blank", "level:"


def number_in(form: Form, field: str) -> float | None:
    return number(text) if (text := form.text(field).strip()) else None


def choose_source(form: Form, name: str, content: MutableMapping[str, Any]) -> bool:
    """Whether it changed. Units and codes were those of the old column, so they go with it."""
    listed, typed = field_name("from", name), field_name("formula", name)
    if form.changed(listed):
        chosen = form.text(listed)
        own: dict[str, Any] = {"absent": True} if chosen == ABSENT else {}
        own |= {"from": chosen.removeprefix(HEADING)} if chosen.startswith(HEADING) else {}
    elif form.changed(typed):
        own = {"from": text} if (text := form.text(typed).strip()) else {}
    else:
        return False
    put(content, ("columns", name), None)
    put(content, ("columns", name), own or None)
    return True


def choose_column(form: Form, match: ColumnMatch, content: MutableMapping[str, Any]) -> None:
    name = match.column.name
    if choose_source(form, name, content):
        return

    def keep(key: str, value: Any) -> None:
        put(content, ("columns", name, key), value)

    if form.changed(field := field_name("unit", name)):
        keep("unit", form.text(field) or None)
    if form.changed(field := field_name("multiply", name)):
        with form.field(field):
            if (times := number_in(form, field)) is not None and not 1e-12 <= times <= 1e12:
                raise InputError("The factor must be a number above 0.")
            keep("multiply", times)
    if form.changed(field := field_name("missing", name)):
        keep("missing", [own.strip() for own in form.text(field).split(";") if own.strip()] or None)
    if form.changed(field := field_name("as-is", name)):
        keep("as_is", bool(form.text(field)) or None)
    levels = dict(match.settings.recoding)
    for own in match.values:
        if form.changed(field := field_name("level", name, own.value)):
            levels.pop(own.value, None)
            if chosen := form.text(field).strip():
                levels[own.value] = "" if chosen == BLANK else chosen.removeprefix(LEVEL)
    if levels != match.settings.recoding:
        keep("levels", levels or None)
