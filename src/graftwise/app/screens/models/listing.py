"""The list of models and of earlier uses, and each model's own page."""

import shutil
from datetime import datetime
from itertools import count
from typing import Any, get_args

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response

from graftwise.api.mapping.offer import knows_donors
from graftwise.api.model_copies import receive_model
from graftwise.app.forms import Form, Posted
from graftwise.app.pages import TheWorkspace, go_to, page
from graftwise.app.screens.models.shelf import SENT, ModelFolder, TheModel, models_of, sent_models
from graftwise.app.screens.models.uses import Kind, start_use, uses_in
from graftwise.app.screens.runs.files import SANDBOX
from graftwise.app.workspace import NotFound, Workspace
from graftwise.errors import InputError
from graftwise.modelfile.published import NO_SOURCE
from graftwise.report import embedded
from graftwise.report.pages import calculator_page, card_page

router = APIRouter(prefix="/models")


@router.get("")
def models(request: Request, workspace: TheWorkspace) -> Response:
    return _list(request, workspace)


@router.post("")
def add(request: Request, workspace: TheWorkspace, form: Posted) -> Response:
    with form.field("model"):
        if not (files := [(own.filename or "", own.file) for own in form.files("model")]):
            raise InputError("Choose the model's file.")
        shelf = workspace.within(workspace.path / SENT)
        shelf.mkdir(mode=0o700, exist_ok=True)
        # Never a deleted one's name, or an old tab would open another model.
        folders = (shelf / f"model-{datetime.now():%Y%m%d-%H%M%S}-{n}" for n in count(1))
        receive_model(files, folder := next(own for own in folders if not own.exists()))
        return go_to(ModelFolder(folder).url)
    return _list(request, workspace, form)


def _list(request: Request, workspace: Workspace, form: Form | None = None) -> Response:
    own = [(study, runs) for study in workspace.studies() if (runs := models_of(study))]
    sent, uses = sent_models(workspace), uses_in(workspace)
    return page(request, "models/list.html", form, own=own, sent=sent, uses=uses)


@router.get("/{model_key}")
def model_page(request: Request, source: TheModel) -> Response:
    model, fault = source.model, None
    values: dict[str, Any] = {
        "source": source,
        "model": model,
        "embedded": embedded,
        "evidence": None,
    }
    try:
        at_main, evidence = source.for_offers
        values["evidence"] = evidence if knows_donors(at_main, evidence) else None
    except InputError as error:
        fault = error
    return page(request, "models/model.html", fault=fault, no_source=NO_SOURCE, **values)


@router.get("/{model_key}/calculator")
def calculator(source: TheModel) -> Response:
    return HTMLResponse(calculator_page(source.model), headers={"content-security-policy": SANDBOX})


@router.get("/{model_key}/card")
def card(source: TheModel) -> Response:
    return HTMLResponse(card_page(source.model), headers={"content-security-policy": SANDBOX})


@router.post("/{model_key}/use")
def use(workspace: TheWorkspace, source: TheModel, form: Posted) -> Response:
    kind: Kind
    for kind in get_args(Kind):
        if kind == form.text("kind") and (kind != "rank" or _can_rank(source)):
            return go_to(f"{start_use(workspace, source, kind).url}/files")
    return go_to(source.url)


def _can_rank(source: ModelFolder) -> bool:
    return source.model.gives_risk and knows_donors(*source.for_offers)


@router.get("/{model_key}/delete")
def ask_first(request: Request, source: TheModel) -> Response:
    if not source.was_sent:
        raise NotFound
    text = "Validations, scored tables and offers that were made with it have their own copy."
    what = f"the model “{source.title}”"
    return page(request, "models/delete.html", what=what, text=text, address=source.url)


@router.post("/{model_key}/delete")
def delete(source: TheModel) -> Response:
    if not source.was_sent:
        raise NotFound
    shutil.rmtree(source.path)
    return go_to("/models")
