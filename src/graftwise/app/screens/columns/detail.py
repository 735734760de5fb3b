"""One column: how it is read, what its codes mean, and how a card may use it."""

import re
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise._words import plain
from graftwise.api.columns import changes
from graftwise.api.columns.changes import KNOWN, Changes
from graftwise.api.columns.values import codes_to_label
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import key_for
from graftwise.app.pages import TheStudy, go_to, page
from graftwise.app.readings import stated
from graftwise.app.screens.columns.listing import LONG_WAIT
from graftwise.app.screens.columns.rows import Columns, Row, columns_of
from graftwise.app.screens.columns.saving import tried, write
from graftwise.app.screens.columns.view import View
from graftwise.app.typed import number
from graftwise.app.words import worded
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.intake.decisions import DROP, column_setting
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings

router = APIRouter(prefix="/studies/{study_key}/columns/{column_key}")


def _items(text: str) -> list[str]:
    """Parted by semicolons or, if there is none, by commas that cannot be decimal marks."""
    if ";" not in text and re.search(r"\d,\d", text):
        cause = "A comma between digits could be a decimal mark."
        raise InputError(cause, "Part them with semicolons, as in 2.5; 10.")
    return [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]


def _listed(items: tuple[str, ...]) -> str:
    """As `_items` reads it back."""
    text = "; ".join(items)
    return f"{text};" if len(items) == 1 and "," in text else text


def _numbers(text: str) -> list[float]:
    return sorted(set(map(number, _items(text))))


# By the key that a field sets, how to read what was entered in it.
_FIELDS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("label", "unit", "type", "decimal", "date_order", "direction", "blank"), str),
    "missing": _items,
    "cut_points": _numbers,
    "real_values": lambda text: text if text == "all" else _numbers(text),
    "required": bool,
}
# This screen has no field for these.
_ELSEWHERE = ("analyte", "reference", "per", "negative_as_zero", "mixed_units")


@router.get("")
def show(request: Request, study: TheStudy, column_key: str) -> Response:
    return _page(request, study, columns_of(study), column_key)


@router.get("/checked")
def show_checked(request: Request, study: TheStudy, column_key: str) -> Response:
    return _page(request, study, columns_of(study, LONG_WAIT), column_key)


@router.post("")
def save(request: Request, study: TheStudy, column_key: str, form: Posted) -> Response:
    columns = columns_of(study)
    row = columns.row(column_key)
    wanted = _entered(form, row)
    if wanted and not form.errors:
        for fault in tried(study, columns.reading, wanted, [row.name]).values():
            key = fault.setting.path[-1] if fault.setting else ""
            form.errors[_field_for(key, form)] = _plainly(fault)
    if form.errors:
        return _page(request, study, columns, column_key, form)
    with study.editing() as document:
        if form.changed("use"):
            wanted |= _use(form.text("use"), row.name, stated(study.content()))
        write(document, wanted)
    query = View.asked(request.query_params).query()
    if form.has("continue"):
        return go_to(f"{study.url}/columns{query}#c-{column_key}")
    return go_to(f"{study.url}/columns/{column_key}{query}")


def _entered(form: Form, row: Row) -> Changes:
    """Only what was changed."""
    at = ("columns", row.name)
    wanted: Changes = {}
    for key in filter(form.changed, _FIELDS):
        with form.field(key):
            wanted[*at, key] = _FIELDS[key](form.text(key).strip()) or None
    if form.changed("lowest", "highest"):
        wanted[*at, "plausible"] = _range(form)
    if form.has("unlabel") or wanted.get((*at, "type")) not in (None, "category"):
        return wanted | {(*at, "levels"): None, (*at, "ordered"): None}
    keys = map(key_for, form.texts("code"))
    if form.changed("ordered", *(f"{part}-{key}" for key in keys for part in ("level", "place"))):
        with form.field("levels", {column_setting(row.name, "ordered").key: "ordered"}):
            missing = wanted.get((*at, "missing"), row.own.missing) or ()
            ordered = {"yes": True, "no": False}.get(form.text("ordered"))
            wanted |= changes.labelled(row.name, _levels(form, row), ordered, missing)
            if row.own.type == "number" or form.text("type") == "number":
                wanted[*at, "type"] = None
    return wanted


def _range(form: Form) -> list[float] | None:
    texts = {key: form.text(key).strip() for key in ("lowest", "highest")}
    limits = []
    for key, text in texts.items() if any(texts.values()) else ():
        with form.field(key):
            if not text:
                raise InputError("Give both limits, or neither.")
            limits.append(number(text))
    if len(limits) == 2 and limits[0] >= limits[1]:
        form.errors["highest"] = "This must be above the lowest."
    return limits or None


def _levels(form: Form, row: Row) -> list[tuple[str, str]]:
    """Each code with its label, in the order asked for."""
    strays = {cell.text for cell in row.record.unreadable}
    found = []
    for n, code in enumerate(form.texts("code")):
        label = form.text(f"level-{key_for(code)}").strip()
        place = number(form.text(f"place-{key_for(code)}").strip() or str(n + 1))
        # Of two in the same place, the one that was moved there goes on the side it came towards.
        if label or code not in strays:
            found.append((place, place - (n + 1), code, label))
    return [(code, label) for *_, code, label in sorted(found)]


def _use(choice: str, name: str, settings: Settings) -> Changes:
    data = settings.data
    if choice == "later":
        return changes.not_known([name])
    made: Changes = {("columns", name, KNOWN): True if choice == "vouched" else None}
    if choice == "dropped":
        made |= {DROP: [*data.drop, name]} if data.offers(name) else {}
    if (choice == "marker") != (name in data.markers):
        others = [own for own in data.markers if own != name]
        made["data", "markers"] = [*others, name] if choice == "marker" else others
    return made if choice == "dropped" else changes.offered([name], settings) | made


def _use_of(row: Row, settings: Settings) -> str:
    if row.own.known_at_prediction is False:
        return "later"
    if row.name in settings.data.markers:
        return "marker"
    return (
        "dropped" if not row.is_offered else "vouched" if row.own.known_at_prediction else "known"
    )


def _field_for(key: str, form: Form) -> str:
    field = "highest" if key == "plausible" else key
    return field if form.has(field) or (field == "levels" and form.has("code")) else ""


def _plainly(fault: InputError) -> str:
    """Beside its own field, a message need not start with the key of that field."""
    if fault.setting and (named := f"{'.'.join(fault.setting.path)}: ") in fault.cause:
        cause = fault.cause.partition(named)[2]
        return cause[:1].upper() + cause[1:]
    return worded(fault.message)


def _shown(own: ColumnSettings) -> dict[str, str]:
    """The settings that are not shown just as they are stored."""
    low, high = map(plain, own.plausible) if own.plausible else ("", "")
    real = own.real_values
    return {
        "missing": _listed(own.missing),
        "cut_points": _listed(tuple(map(plain, own.cut_points))),
        "real_values": real if real == "all" else _listed(tuple(map(plain, real))),
        "lowest": low,
        "highest": high,
    }


def _page(
    request: Request, study: StudyFolder, columns: Columns, key: str, form: Form | None = None
) -> Response:
    row = columns.row(key)
    own, place, values = row.own, columns.rows.index(row), row.table.frame[row.name]
    ordered = ("yes" if values.cat.ordered else "no") if row.record.type == "category" else None
    return page(
        request,
        "column.html",
        form,
        study=study,
        columns=columns,
        row=row,
        shown=_shown(own),
        use=_use_of(row, columns.settings),
        levels=codes_to_label(row.table, row.name),
        key_for=key_for,
        ordered=ordered,
        has_labels=bool(own.levels),
        elsewhere=[key for key in _ELSEWHERE if key in own.model_fields_set],
        before=columns.rows[place - 1] if place else None,
        after=next(iter(columns.rows[place + 1 :]), None),
        query=View.asked(request.query_params).query(),
    )
