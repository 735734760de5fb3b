"""One donor, typed into a form. It is kept as an ordinary donor file."""

from typing import Any

import pandas as pd
from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.api.mapping.offer import benefit_donor_details, donor_details
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import field_name
from graftwise.app.pages import go_to, page
from graftwise.app.screens.models.files import give_file, keep_frame
from graftwise.app.screens.models.uses import MAPPING, MATCH, USE, TheUse, Use
from graftwise.app.settings_files import put
from graftwise.app.workspace import NotFound
from graftwise.errors import InputError
from graftwise.modelfile.columns import Column
from graftwise.modelfile.units import model_unit
from graftwise.tables import ColumnOptions, read_column

router = APIRouter(prefix="/uses/{use_key}/donor")


def _details(use: Use) -> list[Column]:
    if use.kind != "rank" or not (waitlist := use.file("table")):
        raise NotFound
    if model := use.source.benefit:
        return benefit_donor_details(model, waitlist, use.settings)
    return donor_details(*use.source.for_offers, waitlist, use.settings, use.mapping)


def _screen(
    request: Request, use: Use, typed: dict[str, str], form: Form | None = None
) -> Response:
    values: dict[str, Any] = {"details": _details(use), "typed": typed, "field_name": field_name}
    values |= {"use": use, "about": use.about, "unit_of": model_unit}
    return page(request, "models/donor.html", form, simulated=use.about.simulated, **values)


@router.get("")
def same_donor(request: Request, use: TheUse) -> Response:
    return _screen(request, use, use.about.typed_donor or {})


@router.get("/new")
def new_donor(request: Request, use: TheUse) -> Response:
    """Empty, so that nothing of the last donor is carried over to the next."""
    return _screen(request, use, {})


@router.post("")
def keep(request: Request, use: TheUse, form: Posted) -> Response:
    typed = {}
    for column in _details(use):
        with form.field(field := field_name("donor", column.name)):
            typed[column.name] = _checked(column, form.text(field).strip())
    if form.errors:
        return _screen(request, use, {}, form)
    named = {"donor_id": typed["donor_id"] or "(typed in)"}
    file = keep_frame(use, "donor", "typed-donor.csv", pd.DataFrame([typed | named]))
    with use.editing(MAPPING) as content:  # the form has the model's own names, units and codes
        for name in typed:
            put(content, ("columns", name), None)
    give_file(use, "donor", file)
    with use.editing(MATCH) as content:
        put(content, ("donor_data", "decimal"), ".")
        for name in typed:
            put(content, ("roles", name), None)
            put(content, ("units", name), None)
    with use.editing(USE) as content:
        put(content, ("typed_donor",), typed)
    return go_to(f"{use.url}/match")


def _checked(column: Column, text: str) -> str:
    if not text:
        if column.name == "donor_blood_group":
            raise InputError("Choose the donor's blood group.")
    elif column.type == "number":
        if "," in text:
            raise InputError("Write a decimal with a point, and leave out any other comma.")
        values, record = read_column(pd.Series([text]), ColumnOptions(type="number"))
        if record.unreadable:
            raise InputError(f'"{text}" is not a number.', "Leave it blank if it is not known.")
        if (ends := column.plausible) and not ends[0] <= values.fillna(ends[0])[0] <= ends[1]:
            raise InputError(f"The model takes {column.span(ends)}.")
    return text
