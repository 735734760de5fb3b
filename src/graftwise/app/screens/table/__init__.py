"""The table as it was read: the `options` for reading it, its `view`, and its files."""

from pathlib import PureWindowsPath

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app import made, starting
from graftwise.app.forms import WHOLE_FORM, Form, Posted
from graftwise.app.pages import TheStudy, go_to, onwards, page
from graftwise.app.questions import posted_answers
from graftwise.app.screens.table import options
from graftwise.app.screens.table.view import View, table_file, view_of
from graftwise.app.settings_files import put
from graftwise.app.words import worded
from graftwise.app.workspace import StudyFolder, found
from graftwise.errors import InputError
from graftwise.settings.study import section

router = APIRouter(prefix="/studies/{study_key}/table")
QUICK = 150_000  # bytes of a file that is read while its page waits


def _page(
    request: Request, study: StudyFolder, form: Form | None = None, view: View | None = None
) -> Response:
    """Without a `view`, the page fetches one."""
    form, data = form or Form(), section(study.content(), "data")
    was_refused = bool(form.errors)
    for fault in view.faults if view else ():
        place, words = _field_of(fault), worded(fault.message)
        form.errors[place] = "\n".join([*form.errors.get(place, "").splitlines()[:4], words])
    file = view.file if view else None
    dictionary = data.get("dictionary")
    response = page(
        request,
        "table.html",
        form,
        study=study,
        view=view,
        stored=options.as_fields(data),
        choices=options.CHOICES,
        dictionary=dictionary and PureWindowsPath(str(dictionary)).name,
        earlier=[own for own in made.copies(study.path, "file") if own != file],
    )
    # A setting with which the table cannot be read has been saved all the same.
    response.status_code = 422 if was_refused else 200
    return response


def _field_of(fault: InputError) -> str:
    """A column's own decimal mark or order of dates can also be given for the whole table."""
    path = fault.setting.path if fault.setting else ("",)
    if path[0] == "data" and path[-1] in (*options.KEYS, *starting.ROLES):
        return path[-1]
    is_shared = path[0] == "columns" and path[-1] in ("decimal", "date_order")
    return path[-1] if is_shared else WHOLE_FORM


def _saved(request: Request, study: StudyFolder, form: Form, then: str = "") -> Response:
    if form.errors:
        return _page(request, study, form, view_of(study))
    return go_to(f"{study.url}/table{then}")


@router.get("")
def show(request: Request, study: TheStudy) -> Response:
    try:
        study.content()
    except InputError as error:
        return page(request, "broken.html", study=study, fault=worded(error.message))
    file = table_file(study)
    is_slow = file and file.stat().st_size > QUICK
    return _page(request, study, view=None if is_slow else view_of(study))


@router.get("/read")
def show_when_read(request: Request, study: TheStudy) -> Response:
    return _page(request, study, view=view_of(study))


@router.post("")
def change(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field(), study.editing() as document:
        options.save_changes(form, document)
    if form.has("continue") and not form.errors:
        return onwards(form, study, "table")
    return _saved(request, study, form, "/read")


@router.post("/answer")
def answer(request: Request, study: TheStudy, form: Posted) -> Response:
    table = view_of(study).table
    replies = posted_answers(form, table.questions if table else ())
    with form.field(), study.editing() as document:
        for reply in replies:
            reply.answer.write_to(document)
    return _saved(request, study, form)


@router.post("/file")
def replace_table(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field("file"):
        if study.simulated and table_file(study):
            cause = "This study is marked as simulated, and your table would be too."
            raise InputError(cause, "Start a new study with it.")
        if form.has("earlier"):
            path = found(made.copies(study.path, "file"), form.text("earlier"))
            with study.editing() as document:
                put(document, ("data", "file"), f"data/{path.name}")
        else:
            starting.add_file(study, "file", form.files("file"))
    return _saved(request, study, form)


@router.post("/dictionary")
def replace_dictionary(request: Request, study: TheStudy, form: Posted) -> Response:
    with form.field("dictionary"):
        if form.has("remove"):
            with study.editing() as document:
                put(document, ("data", "dictionary"), None)
        else:
            starting.add_file(study, "dictionary", form.files("dictionary"))
    return _saved(request, study, form)
