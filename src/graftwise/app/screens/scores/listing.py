"""The list of scores to beat and derived columns, and the score that the card starts from."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.api.calculations.catalogue import Calculation, Picks, calculations
from graftwise.api.calculations.spelling import picks_of, read_column_score
from graftwise.api.calculations.uses import remove_column, uses_of
from graftwise.app.forms import Form, Posted
from graftwise.app.pages import TheStudy, go_to, onwards, page
from graftwise.app.readings import check_of
from graftwise.app.screens.scores.entries import (
    CHANGED,
    Entry,
    entries_of,
    entry_with,
    refuse_if_used,
    seen_by,
)
from graftwise.app.settings_files import put
from graftwise.app.words import screen_of
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.intake.check import wrong_way
from graftwise.settings.study import START_FROM, Settings, section
from graftwise.tables import Table

router = APIRouter(prefix="/studies/{study_key}/scores")
FIRST = ("meld", "meld_na", "meld_3", "child_pugh", "albi")  # the others are a click further


@router.get("")
def show(request: Request, study: TheStudy) -> Response:
    return _page(request, study, Form())


@router.get("/findings")
def findings(request: Request, study: TheStudy) -> Response:
    """What the check of the whole study says of this screen. It may take a while."""
    faults, doubts, is_ready = [], [], True
    try:
        check = check_of(study, 1)
        is_ready = check is not None
        doubts = list(wrong_way(check.cohort).values()) if check and check.cohort else []
    except InputError as error:
        faults = [error.message] if screen_of(error.setting) == "scores" else []
    values: dict[str, Any] = {"faults": faults, "doubts": doubts, "is_ready": is_ready}
    return page(request, "scores_findings.html", study=study, **values)


@router.post("")
def start_from(request: Request, study: TheStudy, form: Posted) -> Response:
    if form.changed("start"):
        with form.field("start"), study.editing() as document:
            if (label := form.text("start")) and label not in document.get("beat", {}):
                raise InputError(CHANGED)
            put(document, START_FROM, label or None)
    return _page(request, study, form) if form.errors else onwards(form, study, "scores")


@router.post("/remove")
def remove(request: Request, study: TheStudy, form: Posted) -> Response:
    key, content = form.text("entry"), study.content()
    with form.field(key if key in (own.key for own in entries_of(content)) else ""):
        with study.editing() as document:
            entry = entry_with(key, content := document.unwrap())
            if entry.part == "derived":
                refuse_if_used(entry, uses_of(entry.name, content), "removed")
                remove_column(entry.name, document)
            elif _start(content) == entry.name:
                cause = f'"{entry.name}" cannot be removed, because the card starts from it.'
                raise InputError(cause, "Change that first, below.")
            put(document, (entry.part, entry.name), None)
        return go_to(f"{study.url}/scores")
    return _page(request, study, form)


def _start(content: dict[str, Any]) -> Any:
    return section(section(content, "models"), "score").get("start_from")


def _page(request: Request, study: StudyFolder, form: Form) -> Response:
    content = study.content()
    entries = entries_of(content)
    described: dict[str, str] = {}
    idle: set[str] = set()
    fault = None
    try:
        table, settings = seen_by(study)
        described = {own.key: _described(own, table, settings) for own in entries}
        idle = {own.name for own in entries if not settings.data.offers(own.name)}
    except InputError as error:  # the list still shows, so that a broken formula can be mended
        fault = error.message
    return page(
        request,
        "scores.html",
        form,
        study=study,
        entries=entries,
        described=described,
        idle=idle,
        fault=fault,
        start=_start(content),
        starts=[(own.name, own.name) for own in entries if own.part == "beat"],
        calculations=list(calculations().values()),
        first=FIRST,
    )


def _described(entry: Entry, table: Table, settings: Settings) -> str:
    if entry.part == "beat" and (column := read_column_score(entry.formula, table)):
        return f"The column {column[0]}. {'Lower' if column[1] else 'Higher'} is worse."
    if found := picks_of(entry.formula, table, settings):
        calculation, picks = found
        if calculation.score or calculation.key == "bmi":
            return f"{calculation.label}, from {', '.join(_sources(calculation, picks))}."
        return f"{calculation.label}: {entry.formula}"
    return f"Formula: {entry.formula}"


def _sources(calculation: Calculation, picks: Picks) -> Iterator[str]:
    for slot in (own for own in calculation.slots if own.name in picks):
        pick = picks[slot.name]
        if pick.constant is not None:
            yield f'{slot.label.lower()} "{slot.constants[pick.constant]}" for everyone'
        else:
            unit = f" ({pick.unit})" if pick.unit and len(slot.units) > 1 else ""
            yield f"{pick.column or pick.score}{unit}"
