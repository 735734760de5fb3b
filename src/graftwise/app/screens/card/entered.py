"""The card's forms, each read as one of a study file's edits."""

import re
from typing import Any

from graftwise._words import band_labels
from graftwise.app.forms import Form
from graftwise.app.keys import key_for
from graftwise.app.typed import number
from graftwise.errors import InputError
from graftwise.modelfile.card import Item
from graftwise.modelfile.model import Model
from graftwise.settings.groups import MOST_GROUPS

Change = dict[str, Any]
_SAME = "Nothing was changed."


def key_of_column(name: str) -> str:
    """What the fields of its item start with. It stays when other items come or go."""
    return "i" + key_for(name)


def read(form: Form, model: Model) -> Change | None:
    """None if something that was typed is at fault, which the form then says."""
    part, change = form.text("part"), None
    items = {key_of_column(item.variable.name): item for item in model.card.items}
    with form.field(part if part in (*items, "add", "groups") else ""):
        if part == "add":
            change = _added(form)
        elif part == "groups":
            change = {"groups": []} if form.text("do") == "learn" else _groups(form, model)
        elif not (item := items.get(part)):
            raise InputError("That item is no longer on the card.")
        elif form.text("do") == "drop":
            change = {"drop": item.variable.name}
        else:
            change = (_levels if item.variable.levels else _bands)(form, part, item)
    return None if form.errors else change


def _whole(text: str) -> int:
    if not re.fullmatch(r"-?\d{1,6}", text.strip(), re.ASCII):
        raise InputError("Give a whole number, such as 2.")
    return int(text)


def _points(form: Form, name: str) -> int | None:
    with form.field(name):
        return _whole(form.text(name))
    return None


def _blank(form: Form, key: str, item: Item) -> dict[str, int | None]:
    if item.blank is None or (points := _points(form, f"{key}-blank")) == item.blank:
        return {}
    return {"blank": points}


def _levels(form: Form, key: str, item: Item) -> Change:
    given = [_points(form, f"{key}-points-{place}") for place in range(len(item.points))]
    lines = zip(item.variable.labels, item.points, given, strict=True)
    changed = {label: new for label, old, new in lines if new != old} | _blank(form, key, item)
    if not changed:
        raise InputError(_SAME)
    return {"change": item.variable.name, "points": changed}


def _bands(form: Form, key: str, item: Item) -> Change:
    """Each line after the first starts at a cut-point. The last is spare, for a further one."""
    spare, lines = len(item.points), list[tuple[float, int | None]]()
    for place in range(1, spare + 1):
        cut, name = form.text(f"{key}-cut-{place}").strip(), f"{key}-points-{place}"
        is_left_open = place == spare and not form.text(name).strip()
        with form.field(f"{key}-cut-{place}"):
            if cut:
                lines.append((number(cut), None if is_left_open else _points(form, name)))
            elif place == spare and not is_left_open:
                raise InputError("Give the value from which the new band starts.")
    lines.sort(key=lambda line: line[0])
    cuts = tuple(cut for cut, _ in lines)
    points = (_points(form, f"{key}-points-0"), *(own for _, own in lines))
    blank, change = _blank(form, key, item), dict[str, Any](change=item.variable.name)
    if cuts != item.cuts:
        change["cuts"] = cuts
    if tuple(own for own in points if own is not None) != item.points or blank:
        if None in points and not form.errors:
            form.errors[f"{key}-points-{spare}"] = "Give the new band's points too."
        change["points"] = (
            dict(zip(band_labels(cuts), points, strict=True)) | blank if blank else points
        )
    if len(change) == 1 and not form.errors:
        raise InputError(_SAME)
    return change


def _added(form: Form) -> Change:
    change: Change = {"add": form.text("add-column")}
    if not change["add"]:
        form.errors["add-column"] = "Choose the column to add."
    if form.text("add-instead"):
        change["instead_of"] = form.text("add-instead")
    with form.field("add-cuts"):
        if parts := _listed(form.text("add-cuts")):
            if any("," in part for part in parts):  # 2,5 could be one cut-point or two
                raise InputError("Put a space between cut-points, and write decimals with a point.")
            change["cuts"] = [number(part) for part in parts]
    with form.field("add-points"):
        if ":" in (text := form.text("add-points")):
            named = (part.rpartition(":") for part in text.split(";") if part.strip())
            change["points"] = {level.strip(): _whole(points) for level, _, points in named}
        elif parts := _listed(text.replace(",", " ")):
            change["points"] = [_whole(part) for part in parts]
    return change


def _listed(text: str) -> list[str]:
    return [part for part in re.split(r",?\s+|;", text) if part]


def _groups(form: Form, model: Model) -> Change:
    totals, names = [], [form.text("groups-name-0").strip()]
    places = [0]
    for place in range(1, MOST_GROUPS):
        start, name = (form.text(f"groups-{part}-{place}").strip() for part in ("start", "name"))
        is_new = place >= (len(model.groups.names) if model.groups else 1)
        with form.field(f"groups-start-{place}"):
            if start:
                totals.append(_whole(start))
                names.append(name)
                places.append(place)
            elif name and is_new:
                raise InputError("Give the total at which this group starts.")
    if any(names) and not all(names):
        form.errors[f"groups-name-{places[names.index('')]}"] = "Give this group a name."
    if not totals and not form.errors:
        raise InputError("There must be two groups at least. Give the total of the second.")
    if (now := model.groups) and tuple(totals) == now.limits:
        if tuple(names) == now.names and not form.errors:
            raise InputError(_SAME)
        if not (now.stated and now.stated.limits) and len(names) == 3:
            totals = []  # only renamed, so each fit of the validation still learns its own
    return {"groups": totals} | ({"names": names} if any(names) else {})
