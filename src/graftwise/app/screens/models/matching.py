"""The screen on which a model's columns are matched to a table's, and the work is started."""

from collections import Counter
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.api.mapping.columns import ColumnMatch, glimpse, match_model
from graftwise.app.conditions import Named
from graftwise.app.entries import Entries
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import field_name
from graftwise.app.pages import TheRunner, go_to, page
from graftwise.app.questions import Reply, posted_answers
from graftwise.app.readings import stated
from graftwise.app.screens.models.column_choices import choose_column
from graftwise.app.screens.models.offer_choices import choose_offer, offer_matches, offer_values
from graftwise.app.screens.models.outcome_choices import (
    choose_validation,
    outcome_to_do,
    score_inputs,
    validation_values,
)
from graftwise.app.screens.models.trial import Trial, known_trial, trial_of, try_latest
from graftwise.app.screens.models.uses import MAPPING, TheUse, Use
from graftwise.app.settings_files import put, put_filters
from graftwise.errors import InputError, Message
from graftwise.questions import Answer, Question

router = APIRouter(prefix="/uses/{use_key}")
_ROWS = ("patient", "rows", "order", "start", "moment")  # under [data]: how rows belong to patients
_PLACES = {"outcome": "outcome", "filters": "patients", "roles": "roles", "words": "roles"}


@router.get("/match")
def matching(request: Request, use: TheUse) -> Response:
    return _screen(request, use)


@router.get("/tried")
def tried(request: Request, use: TheUse) -> Response:
    """The same screen, once the library has read the table in that way."""
    if use.files:
        try_latest(use.order)
    return _screen(request, use)


@router.post("/match")
def choose(request: Request, use: TheUse, form: Posted) -> Response:
    if not use.files:
        return go_to(f"{use.url}/files")
    matches = [*_matches(use), *(score_inputs(use) if use.kind == "validate" else ())]
    with form.field(), use.editing(MAPPING) as content:
        for match in matches:
            choose_column(form, match, content)
        for key in (key for key in _ROWS if form.changed(f"rows-{key}")):
            put(content, ("data", key), form.text(f"rows-{key}") or None)
    filters = _filters(use, form)
    if use.kind == "validate":
        choose_validation(form, use)
        with form.field(), use.editing(MAPPING) as content:
            put_filters(content, filters.edited(use.mapping.filters))
            if form.has("remove"):
                put(content, ("filters", form.text("remove")), None)
    elif use.kind == "rank":
        choose_offer(form, use, offer_matches(use))
    if filters.entries.is_saved:
        return go_to(f"{use.url}/match")
    # What was saved is shown as it is now, and only the rest as it was entered.
    filters.entries.unsaved += filter(None, form.errors)
    return _screen(request, use, filters.entries.shown(), filters=filters)


def _filters(use: Use, form: Form | None = None) -> Named:
    entries = Entries(use.table(), stated({"data": {}}), form or Form())
    return Named(entries, "filter", "A condition")


@router.post("/take")
def take(use: TheUse, form: Posted) -> Response:
    """Accept the heading with a like name that was offered for a column."""
    for match in _matches(use) if use.files else ():
        if match.near and field_name("take", match.column.name) == form.text("take"):
            with use.editing(MAPPING) as content:
                put(content, ("columns", match.column.name, "from"), match.near)
    return go_to(f"{use.url}/match")


@router.post("/answer")
def answer(request: Request, use: TheUse, form: Posted) -> Response:
    error = trial_of(use.order()).error if use.files else None
    of_donor = bool(error and error.file and error.file == str(use.file("donor")))
    for reply in posted_answers(form, error.questions if error else ()):
        with form.field():
            _write(use, reply.answer, of_donor)
    return _screen(request, use, form) if form.errors else go_to(f"{use.url}/match")


@router.post("/start")
def start(use: TheUse, runner: TheRunner) -> Response:
    if not use.files:
        return go_to(f"{use.url}/files")
    order = use.order()
    if _to_do(use, _matches(use)) or trial_of(order).error:
        return go_to(f"{use.url}/match")
    if not (job := use.current(runner)):
        runner.submit(use.path, order)
    elif job.state != "done":
        runner.retry(job)
    return go_to(f"{use.url}/result")


def _write(use: Use, own: Answer, of_donor: bool) -> None:
    for setting in own.settings:
        file, path = MAPPING, setting.path
        if path[0] == "data":
            file, table = use.reading_place("donor" if of_donor else "table")
            path = (table, *path[1:])
        with use.editing(file) as content:
            Answer("", (replace(setting, path=path),)).write_to(content)


def _matches(use: Use) -> list[ColumnMatch]:
    if use.kind == "rank":
        return [match for own in offer_matches(use).columns.values() for match in own]
    return match_model(use.source.model, use.table(), use.mapping)


def _to_do(use: Use, matches: list[ColumnMatch]) -> list[tuple[str, str]]:
    """What must be chosen before the library is asked, each with its place on the screen."""
    if use.kind == "rank":  # the offer itself knows what it can work out, or do without
        return []
    left = [
        (field_name("row", own.column.name), f"Match {own.column.bare_label()}.")
        for own in matches
        if own.is_open
    ]
    if use.kind == "validate" and (words := outcome_to_do(use)):
        left.append(("outcome", words))
    return left


def _screen(
    request: Request, use: Use, form: Form | None = None, filters: Named | None = None
) -> Response:
    try:
        if not use.files or not all(map(use.table, use.files)):
            return go_to(f"{use.url}/files")
        values: dict[str, Any] = {}
        if use.kind == "rank":
            values = offer_values(use, found := offer_matches(use))
            matches = [match for own in found.columns.values() for match in own]
    except InputError:  # a file cannot be read, which is mended on the first screen
        return go_to(f"{use.url}/files")
    if use.kind != "rank":
        matches = _matches(use)
    to_do, order = _to_do(use, matches), use.order()
    if use.kind == "validate":
        filters = filters or _filters(use)
        values = validation_values(use) | {"entries": filters.entries}
        values["filters"] = list(filters.rows(use.mapping.filters))
        to_do += [("patients", "Finish the condition.")] * bool(filters.entries.drafts)
    trial = None if to_do else known_trial(order)
    return page(
        request,
        "models/match.html",
        form,
        use=use,
        about=use.about,
        model=use.source.benefit or use.source.model,
        simulated=use.about.simulated,
        mapping=use.mapping,
        table=use.table(),
        matches=matches,
        taken=Counter(match.source for match in matches),
        to_do=to_do,
        trial=trial,
        faults=_faults(trial, matches),
        questions=[
            _clickable(own) for own in (trial.error.questions if trial and trial.error else ())
        ],
        field_name=field_name,
        glimpse=glimpse,
        **values,
    )


def _clickable(question: Question) -> Question:
    """Without the answer that says to match the values, which the column's own row is for."""
    if question.topic != "coding":
        return question
    kept = (own for own in question.answers if own.settings or Reply(question, own).typed)
    evidence = Message(question.evidence, " You can also match each value in its row, below.")
    return replace(question, evidence=evidence, answers=tuple(kept))


def _faults(trial: Trial | None, matches: list[ColumnMatch]) -> dict[str, list[InputError]]:
    """Each by the place on the screen that it concerns; "" is the top."""
    if not trial or not (error := trial.error) or error.questions:
        return {}
    rows = {own.source: field_name("row", own.column.name) for own in matches if own.source}
    rows |= {own.column.name: field_name("row", own.column.name) for own in matches}
    faults: dict[str, list[InputError]] = {}
    for own in error.each:
        place = _PLACES.get(own.setting.path[0]) if own.setting else None
        faults.setdefault(place or rows.get(own.column or "", ""), []).append(own)
    return faults
