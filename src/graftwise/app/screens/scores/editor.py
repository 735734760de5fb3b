"""Fill in one score to beat or one derived column, with a preview of what it comes to."""

from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import Response
from tomlkit import TOMLDocument

from graftwise.api.calculations.catalogue import calculations
from graftwise.api.calculations.preview import Preview, check_score, preview_column, preview_score
from graftwise.api.calculations.uses import offer_column, rename_column, uses_of
from graftwise.app.forms import Form, Posted
from graftwise.app.pages import TheStudy, go_to, page
from graftwise.app.readings import reading_of, stated
from graftwise.app.screens.scores.drafts import COLUMN, FORMULA, Draft
from graftwise.app.screens.scores.entries import (
    PARTS,
    Entry,
    entry_with,
    refuse_if_used,
    seen_by,
)
from graftwise.app.settings_files import put
from graftwise.app.words import worded
from graftwise.app.workspace import NotFound, StudyFolder
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.settings.catalogue import MODELS
from graftwise.settings.study import START_FROM, section

router = APIRouter(prefix="/studies/{study_key}/scores")
LONGEST_NAME = 120


@router.get("/new/{part}/{way}")
def new(request: Request, study: TheStudy, part: str, way: str) -> Response:
    return _page(request, study, _blank(study, part, way).suggested())


@router.post("/new/{part}/{way}")
def add(request: Request, study: TheStudy, form: Posted, part: str, way: str) -> Response:
    return _posted(request, study, form, _blank(study, part, way).filled(form))


@router.get("/edit/{key}")
def edit(request: Request, study: TheStudy, key: str) -> Response:
    try:
        entry = entry_with(key, study.content())
    except InputError:  # as by Back, after it was saved
        return go_to(f"{study.url}/scores")
    return _page(request, study, Draft.of(entry, *seen_by(study, entry)), entry)


@router.post("/edit/{key}")
def change(request: Request, study: TheStudy, form: Posted, key: str) -> Response:
    entry = entry_with(key, study.content())
    return _posted(
        request, study, form, Draft.of(entry, *seen_by(study, entry)).filled(form), entry
    )


def _blank(study: StudyFolder, part: str, way: str) -> Draft:
    own = calculations().get(way)
    if part == "beat":
        is_offered = way in (COLUMN, FORMULA) or bool(own and own.rises_with_risk)
    else:
        is_offered = way == FORMULA or bool(own)
    if part not in PARTS or not is_offered:
        raise NotFound
    return Draft(PARTS[PARTS.index(part)], way, *seen_by(study))


def _posted(
    request: Request, study: StudyFolder, form: Form, draft: Draft, entry: Entry | None = None
) -> Response:
    if form.has("preview"):
        return _page(request, study, draft, entry)
    errors = Form()  # the page shows the draft, which may differ from what was sent
    errors.errors = draft.faults()
    if not errors.errors:
        with errors.field(_place(draft)):
            _preview(study, draft)
    if not errors.errors:
        with errors.field("name"):
            _check_name(draft, entry, study)
    if not errors.errors:
        with errors.field():
            _save(study, draft, entry)
            return go_to(f"{study.url}/scores")
    return _page(request, study, draft, entry, errors)


def _place(draft: Draft) -> str:
    """The field beside which a fault of the whole formula is shown."""
    return "" if draft.calculation else "text"


def _preview(study: StudyFolder, draft: Draft) -> Preview:
    if draft.part == "derived":
        return preview_column(draft.formula(), draft.table, draft.settings)
    found, whole = preview_score(draft.formula(), draft.table, draft.settings), None
    with suppress(InputError):  # the study may have no outcome yet
        whole = study.study().settings
    if whole:
        check_score(draft.name or draft.usual_name(), draft.formula(), draft.table, whole)
    return found


def _check_name(draft: Draft, entry: Entry | None, study: StudyFolder) -> None:
    name, content = draft.name or draft.usual_name(), study.content()
    if entry and name == " ".join(entry.name.split()):
        return
    if not name or len(name) > LONGEST_NAME:
        raise InputError(f"Give it a name{f' of up to {LONGEST_NAME} letters' if name else ''}.")
    if draft.part == "beat":
        if name in MODELS or name in section(content, "beat"):
            raise InputError(
                f'A score or a model is already called "{name}".', "Give another name."
            )
    elif name in draft.table.records or name in section(content, "derived"):
        raise InputError(f'There is already a column "{name}".', "Give another name.")
    elif name == draft.formula():
        raise InputError("Its name cannot be its formula.", "Give a name in words.")
    elif entry:
        refuse_if_used(entry, uses_of(entry.name, content), "renamed")


def _save(study: StudyFolder, draft: Draft, entry: Entry | None) -> None:
    name, formula = draft.name or draft.usual_name(), draft.formula()
    name = entry.name if entry and name == " ".join(entry.name.split()) else name
    if draft.part == "derived":
        _try_reading(study, name, formula, entry)
    with study.editing() as document:
        if entry:
            entry_with(entry.key, document.unwrap())
        put(document, (draft.part, name), formula)
        for column, unit in draft.new_units().items():
            put(document, ("columns", column, "unit"), unit)
        if entry and entry.name != name:
            _rename(document, entry, name)
        elif not entry and draft.part == "derived":
            offer_column(name, formula, document)


def _try_reading(study: StudyFolder, name: str, formula: str, entry: Entry | None) -> None:
    """A column may be sound alone and yet break one that uses it, or need its dates' order."""
    content = study.located()[0]
    derived = dict(section(content, "derived"))
    own = entry.name if entry else name
    try:
        tried = reading_of(study, stated(content | {"derived": derived | {own: formula}}))
    except InputError:
        if entry and not _is_readable(study):  # each of several broken ones must be mendable
            return
        raise
    for column, fault in tried.faults.items():
        if column == own or column in parse(formula, "", tried.table.records).columns:
            raise fault.replace()


def _is_readable(study: StudyFolder) -> bool:
    with suppress(InputError):
        return bool(reading_of(study))
    return False


def _rename(document: TOMLDocument, entry: Entry, name: str) -> None:
    if entry.part == "derived":
        rename_column(entry.name, name, document)
    elif section(section(document.unwrap(), "models"), "score").get("start_from") == entry.name:
        put(document, START_FROM, name)
    put(document, (entry.part, entry.name), None)


def _page(
    request: Request,
    study: StudyFolder,
    draft: Draft,
    entry: Entry | None = None,
    form: Form | None = None,
) -> Response:
    form, faults, preview = form or Form(), draft.faults(), None
    form.errors |= {name: fault for name, fault in faults.items() if draft.is_begun(name)}
    if not faults:
        try:
            preview = _preview(study, draft)
        except InputError as error:
            form.errors.setdefault(_place(draft), worded(error.message))
    response = page(
        request,
        "scores_editor.html",
        form,
        study=study,
        draft=draft,
        entry=entry,
        preview=preview,
        cautions=[*draft.cautions(), *preview.cautions] if preview else [],
    )
    if request.method == "GET":
        response.status_code = 200  # what is still open is no fault of the request
    return response
