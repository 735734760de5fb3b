"""A waiting list's four files, and how each is read."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app import made
from graftwise.app.forms import Form, Posted
from graftwise.app.pages import go_to
from graftwise.app.screens.simulations.folders import Kind, TheList, WaitingList
from graftwise.app.screens.table import options
from graftwise.app.screens.table.view import View, reading_values, upload_view
from graftwise.app.settings_files import put
from graftwise.app.uploads import keep_upload
from graftwise.app.workspace import NotFound
from graftwise.errors import InputError
from graftwise.matching.history.settings import TABLES

router = APIRouter(prefix="/lists/{list_key}")


def _view(own: WaitingList, kind: str) -> View:
    try:
        file = own.upload(kind)
    except InputError as error:
        return View(faults=[error])
    return upload_view(file, lambda: own.table(kind)) if file else View()


def _screen(request: Request, own: WaitingList, form: Form | None = None) -> Response:
    _ = own.settings  # a fault in these is not that of any one file
    views = {kind: _view(own, kind) for kind in TABLES}
    is_ready = bool(own.files) and not any(view.faults for view in views.values())
    return own.page(request, "files", form, views=views, is_ready=is_ready)


@router.get("/files")
def files(request: Request, own: TheList) -> Response:
    return _screen(request, own)


@router.post("/files")
def change(request: Request, own: TheList, form: Posted) -> Response:
    """Names, units and words stay for the next file, but not how the last was laid out."""
    given = next((kind for kind in TABLES if form.files(kind)), "")
    if given:
        with form.field(given), own.changing() as content:
            if own.simulated:
                cause = "This is the simulated example, so it takes no other file."
                raise InputError(cause, "Start a waiting list of your own.")
            file = keep_upload(form.files(given)[0], own.path / "data")
            made.note(own.path, file, "file")
            put(content, (given,), file.relative_to(own.path).as_posix())
            put(content, (f"{given}_data",), None)
    elif form.has("without-updates"):
        with form.field("updates"), own.changing() as content:
            for path in (("updates",), ("updates_data",), ("columns", "updates")):
                put(content, path, None)
    place = f"#{given}-file" if given else ""
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/files{place}")


def _reading(request: Request, own: WaitingList, kind: str, form: Form | None = None) -> Response:
    if not (view := _view(own, kind)).file:
        raise NotFound
    return own.page(request, "reading", form, **reading_values(view, own.reading(kind)))


@router.get("/reading/{kind}")
def reading(request: Request, own: TheList, kind: Kind) -> Response:
    return _reading(request, own, kind)


@router.post("/reading/{kind}")
def read_as(request: Request, own: TheList, kind: Kind, form: Posted) -> Response:
    with form.field(), own.changing() as content:
        options.save_changes(form, content, own.reading_in(content, kind))
    return _reading(request, own, kind, form) if form.errors else go_to(request.url.path)
