"""The first screen of a use: its table, or its waiting list and donor, and how they are read."""

import io
import shutil
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.datastructures import UploadFile

from graftwise.api.mapping.columns import match_model
from graftwise.app.forms import Form, Posted
from graftwise.app.pages import TheRunner, go_to, page
from graftwise.app.readings import table_of
from graftwise.app.screens.models.uses import MAPPING, USE, Role, TheUse, Use
from graftwise.app.screens.table import options
from graftwise.app.screens.table.view import View, reading_values, upload_view
from graftwise.app.settings_files import put
from graftwise.app.uploads import keep_upload
from graftwise.app.workspace import NotFound, StudyFolder
from graftwise.errors import InputError
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.units import SAME, factor
from graftwise.study.simulated.pairs import simulated_donors, simulated_waiting_list
from graftwise.study.simulated.registry import invented_registry
from graftwise.tables import write_csv
from graftwise.tables.settings import FileSettings

router = APIRouter(prefix="/uses/{use_key}")
_OF_CELLS = {"missing", "decimal", "date_order", "negative_as_zero"}


def _view(use: Use, role: Role) -> View | None:
    return upload_view(file, lambda: use.table(role)) if (file := use.file(role)) else None


def _screen(request: Request, use: Use, form: Form | None = None) -> Response:
    about = use.about
    values: dict[str, Any] = {"use": use, "about": about, "simulated": about.simulated}
    values |= {"views": {role: _view(use, role) for role in get_args(Role)}}
    values |= {"studies": use.workspace.studies()}
    return page(request, "models/files.html", form, choices=options.CHOICES, **values)


def _reading(request: Request, use: Use, role: Role, form: Form | None = None) -> Response:
    if not (view := _view(use, role)):
        raise NotFound
    values = reading_values(view, use.reading(role))
    values |= {"use": use, "about": use.about, "simulated": use.about.simulated}
    return page(request, "models/reading.html", form, **values)


@router.get("/reading/{role}")
def reading(request: Request, use: TheUse, role: Role) -> Response:
    return _reading(request, use, role)


@router.post("/reading/{role}")
def read_as(request: Request, use: TheUse, role: Role, form: Posted) -> Response:
    file, table = use.reading_place(role)
    with form.field(), use.editing(file) as content:
        options.save_changes(form, content, table)
    return _reading(request, use, role, form) if form.errors else go_to(request.url.path)


@router.get("")
def opened(use: TheUse, runner: TheRunner) -> Response:
    """To where it was left."""
    step = "files" if not use.files else "result" if runner.of(use.path) else "match"
    return go_to(f"{use.url}/{step}")


@router.get("/files")
def files(request: Request, use: TheUse) -> Response:
    return _screen(request, use)


@router.post("/files")
def change(request: Request, use: TheUse, form: Posted) -> Response:
    role: Role
    for role in get_args(Role) if use.kind == "rank" else ("table",):
        with form.field(role):
            for upload in form.files(role)[:1]:
                give_file(use, role, keep_upload(upload, _folder(use, role)))
    if form.has("study") and use.kind != "rank":
        with form.field("study"):
            if not form.text("study"):
                raise InputError("Choose a study.")
            _from_study(use, use.workspace.study(form.text("study")))
    if form.has("simulated") and use.kind == "rank" and use.source.simulated:
        _simulate(use)
    return _screen(request, use, form) if form.errors else go_to(f"{use.url}/files")


def _folder(use: Use, role: Role) -> Path:
    return use.path / ("data" if role == "table" else role)


def keep_frame(use: Use, role: Role, name: str, frame: pd.DataFrame) -> Path:
    write_csv(frame, text := io.StringIO())
    content = io.BytesIO(text.getvalue().encode("utf-8-sig"))
    return keep_upload(UploadFile(content, filename=name), _folder(use, role))


def give_file(use: Use, role: Role, file: Path, simulated: bool = False) -> None:
    """Names, units and codes stay for the next file, but not what was vouched for in the last."""
    settings, table = use.reading_place(role)
    with use.editing(settings) as content:
        for key in FileSettings.model_fields:
            put(content, (table, key), None)
    with use.editing(MAPPING) as content:
        for name, own in use.mapping.columns.items():
            if use.file(role) and _is_from(use, role, name):
                for key in ("as_is", "mixed_units", "absent", *["unit"] * (own.unit == SAME)):
                    put(content, ("columns", name, key), None)
        put(content, ("new_patients",), None)
        if use.kind == "validate":
            put(content, ("data", "simulated"), simulated or None)
    with use.editing(USE) as content:
        put(content, (role,), file.relative_to(use.path).as_posix())
        put(content, ("simulated" if role == "table" else "typed_donor",), simulated or None)


def _is_from(use: Use, role: Role, name: str) -> bool:
    """Whether that file can give the model's column."""
    if use.kind != "rank" or use.source.benefit:
        return True
    model, evidence = use.source.for_offers
    column = with_sources([*evidence.columns, *model.columns]).get(name)
    return not column or evidence.sides.of(column) != ("donor" if role == "table" else "recipient")


def _from_study(use: Use, study: StudyFolder) -> None:
    """A copy of its table, to be read as the study reads it. Its filters do not come with it."""
    settings, file = table_of(study)[1], study.located()[1]
    with file.open("rb") as content:
        copy = keep_upload(UploadFile(content, filename=file.name), _folder(use, "table"))
    give_file(use, "table", copy, study.simulated)
    reading = settings.data.model_dump(include={*FileSettings.model_fields}, exclude_defaults=True)
    with use.editing(MAPPING) as mapping:
        for key, value in reading.items():
            put(mapping, ("data", key), value)
        put(mapping, ("columns",), None)  # the study says how its own are read
    table = use.table()
    matches = match_model(use.source.model, table, use.mapping)
    with use.editing(MAPPING) as mapping:
        for name in settings.columns.keys() & table.records.keys():
            own = settings.columns[name]
            for key, value in own.model_dump(include=_OF_CELLS, exclude_defaults=True).items():
                put(mapping, ("columns", name, key), value)
        for match in matches:
            unit = settings.column(match.source or "").unit
            if unit and factor(match.column, unit) not in (None, 1):
                put(mapping, ("columns", match.column.name, "unit"), unit)


def _simulate(use: Use) -> None:
    if use.source.benefit:
        registry = invented_registry(600, seed=1)  # other patients than the example's
        waiting, donors = registry.waiting_list(), registry.donor()
    else:
        waiting, donors = simulated_waiting_list(), simulated_donors()
    give_file(use, "table", keep_frame(use, "table", "simulated-waiting-list.csv", waiting), True)
    give_file(use, "donor", keep_frame(use, "donor", "simulated-donors.csv", donors))


@router.get("/delete")
def ask_first(request: Request, use: TheUse) -> Response:
    text = "Its results and its copies of your tables go too. Your own files and the model stay."
    what = f"“{use.name}”"
    return page(request, "models/delete.html", what=what, text=text, address=use.url)


@router.post("/delete")
def delete(use: TheUse, runner: TheRunner) -> Response:
    runner.cancel_all(use.path)
    shutil.rmtree(use.path)
    return go_to("/models")
