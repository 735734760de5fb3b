"""The screen on which each file's columns, units and words are matched to the usual ones."""

from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import Response
from tomlkit import TOMLDocument

from graftwise.api.mapping.history import FileMatch, RoleMatch
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import field_name
from graftwise.app.pages import go_to
from graftwise.app.questions import posted_answers
from graftwise.app.screens.simulations.folders import WORDS, TheList, WaitingList
from graftwise.app.screens.simulations.trial import (
    Trial,
    file_of,
    for_the_screen,
    known_trial,
    matches_of,
    trial_of,
)
from graftwise.app.settings_files import put, put_in_list
from graftwise.errors import InputError
from graftwise.questions import Answer
from graftwise.tables import level_key

router = APIRouter(prefix="/lists/{list_key}")


@router.get("/columns")
def columns(request: Request, own: TheList) -> Response:
    return _screen(request, own)


@router.get("/columns/tried")
def tried(request: Request, own: TheList) -> Response:
    """The same screen, once the library has read the files in that way."""
    if own.files:
        trial_of(own)
    return _screen(request, own)


@router.post("/columns")
def choose(request: Request, own: TheList, form: Posted) -> Response:
    for kind, found in matches_of(own).items():
        for match in found.roles.values():
            if changed := [name for name in _fields(kind, match) if form.changed(name)]:
                with form.field(changed[0]), own.changing() as content:
                    _choose(form, kind, match, content)
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/columns")


def _fields(kind: str, match: RoleMatch) -> list[str]:
    words = (field_name("word", kind, word.text) for word in match.words)
    return [f"{kind}-{match.key}", f"{kind}-{match.key}-unit", *words]


def _choose(form: Form, kind: str, match: RoleMatch, content: TOMLDocument) -> None:
    column, unit, *words = _fields(kind, match)
    if form.changed(column):
        put(content, ("columns", kind, match.key), form.text(column) or None)
    if match.unit_key and form.changed(column, unit):  # a unit was that of the earlier column
        chosen = "" if form.changed(column) else form.text(unit)
        put(content, ("units", match.unit_key), chosen or None)
    for field, word in zip(words, match.words, strict=True):
        if form.changed(field):
            for meaning in word.choices:
                is_meant = form.text(field) == meaning
                put_in_list(content, ("words", meaning), word.text, is_meant, level_key)


@router.post("/answer")
def answer(request: Request, own: TheList, form: Posted) -> Response:
    """A question about a file is answered for that file alone."""
    error = trial_of(own).error if own.files else None
    kind = file_of(own, error) if error else ""
    for reply in posted_answers(form, error.questions if error else ()):
        with form.field(), own.changing() as content:
            table = own.reading_in(content, kind) if kind else "data"
            settings = (replace(s, path=(table, s.path[-1])) for s in reply.answer.settings)
            Answer("", tuple(settings)).write_to(content)
    return _screen(request, own, form) if form.errors else go_to(f"{own.url}/columns")


def _screen(request: Request, own: WaitingList, form: Form | None = None) -> Response:
    try:
        headings = {kind: list(own.table(kind).records) for kind in own.files or ()}
    except InputError:  # a file cannot be read, which is mended on the first screen
        headings = {}
    if not headings:
        return go_to(f"{own.url}/files")
    trial, matches = known_trial(own), matches_of(own)
    error = trial.error if trial else None
    return own.page(
        request,
        "columns",
        form,
        settings=own.settings,
        headings=headings,
        matches=matches,
        trial=trial,
        faults=_faults(own, trial, matches),
        questions=error.questions if error else (),
        asked_of=WORDS["files"].get(file_of(own, error), {}).get("title") if error else None,
        field_name=field_name,
    )


def _faults(
    own: WaitingList, trial: Trial | None, matches: dict[str, FileMatch]
) -> dict[str, list[InputError]]:
    """By the file that each concerns; "" is the top."""
    errors = [(kind, found.error) for kind, found in matches.items() if found.error]
    if trial and (error := trial.error) and not errors:
        errors = [(file_of(own, e), e) for e in error.each]
    faults: dict[str, list[InputError]] = {}
    for kind, fault in errors:
        if not fault.questions:
            faults.setdefault(kind, []).append(for_the_screen(fault))
    return faults
