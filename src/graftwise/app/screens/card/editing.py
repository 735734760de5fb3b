"""The screen on which a card's items and risk groups are changed."""

import threading
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response
from starlette.datastructures import FormData

from graftwise._words import plain
from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Job
from graftwise.app.jobs.card import CHANGE, SAVE
from graftwise.app.pages import TheRunner, go_to, page
from graftwise.app.screens.card import entered
from graftwise.app.screens.card.opened import ADDRESS, OpenedRun, TheRun
from graftwise.app.screens.card.pending import Pending
from graftwise.app.words import worded
from graftwise.app.workspace import run_name
from graftwise.report import embedded, phrases
from graftwise.report.sections.edits import method
from graftwise.report.verdict import edits as edit_words
from graftwise.settings.groups import MOST_GROUPS
from graftwise.stats.claims import side
from graftwise.study.folds import FOLDS

router = APIRouter(prefix=ADDRESS)
PATIENCE = 3.0  # seconds for which an answer waits for its change, before it shows the progress
MOVED_ON = (
    "The card has changed since that page was shown, perhaps in another tab, so nothing was done. "
    "This is the card as it now stands."
)
_ORDERING = threading.Lock()  # so that two tabs cannot both follow the same change


@router.get("")
def card(request: Request, run: TheRun, runner: TheRunner) -> Response:
    pending = Pending.of(runner, run.folder)
    return _page(request, run, pending, _refused(pending.last, run))


@router.post("")
def act(request: Request, run: TheRun, runner: TheRunner, form: Posted) -> Response:
    job, here = None, f"{run.url}/card"
    with _ORDERING:
        pending = Pending.of(runner, run.folder)
        if run.obstacle() or _is_repeated(form, pending):
            return go_to(here)
        if form.text("version") != pending.version:
            form.errors[""] = MOVED_ON
        elif pending.busy:
            form.errors[""] = "The last change is still being worked out. Send this one after it."
        elif form.text("do") in (
            undone := {"dismiss": 0, "undo": 1, "discard": len(pending.steps)}
        ):
            pending.undo(undone[form.text("do")])
        elif form.text("do") == "save":
            if pending.steps:
                pending.save()
        else:
            model = pending.previews()[-1].model if pending.steps else run.model
            if change := entered.read(form, model):
                job = pending.change(change, _typed(form))
    if form.errors:
        return _page(request, run, pending, form)
    if job and not runner.ahead_of(job):
        runner.wait(job, PATIENCE)
    return go_to(here)


@router.post("/prepare")
def prepare(run: TheRun, runner: TheRunner) -> Response:
    """Only if that is quick: without its folds, a run's whole search would be repeated."""
    if not run.obstacle() and (run.folder / FOLDS).is_file():
        with _ORDERING:
            Pending.of(runner, run.folder).prepare()
    return Response(status_code=204)


def _typed(form: Form) -> dict[str, str]:
    return {name: form.text(name) for name in form.sent if name != "csrf"}


def _is_repeated(form: Form, pending: Pending) -> bool:
    """As after a double click."""
    if form.text("do") == "save":
        return bool(pending.saved or (pending.busy and pending.busy.task == SAVE))
    latest = filter(None, [pending.busy, *pending.steps[-1:]])
    return any(job.arguments.get("typed") == _typed(form) for job in latest)


def _refused(job: Job | None, run: OpenedRun) -> Form:
    """The form of a change that the library refused, as it was typed, with the reason."""
    if not (job and job.task == CHANGE and (error := job.error)) or job.stored.trace:
        return Form()
    form = Form(FormData(list(job.arguments.get("typed", {}).items())))
    part, key = form.text("part"), error.setting.key if error.setting else ""
    said = worded(error.message.reworded(lambda own: _BOXES.get(own.key, own)))
    if error.column:
        said = said.replace(f'"{error.column}"', f'"{run.findings.label(error.column)}"')
    said = phrases.capitalised(said.removeprefix("The risk groups: "))
    place = f"{part}-{key.removeprefix('edits.')}" if key in _BOXES else part
    if part == "add" and error.column and key not in _BOXES:
        place = "add-column"
    form.errors[place] = said
    return form


_BOXES = {"edits.cuts": "the boxes for cut-points", "edits.points": "the boxes for points"}


def _page(request: Request, run: OpenedRun, pending: Pending, form: Form) -> Response:
    if obstacle := run.obstacle():
        return page(request, "card_refused.html", obstacle=obstacle, **run.values)
    steps = pending.previews()
    model = steps[-1].model if steps else run.model
    on_card = {column.name: column.bare_label() for column in model.columns}
    offered = [
        (own.name, phrases.with_unit(own.label, own.unit))
        for own in run.findings.columns
        if own.left_out is None and own.name not in on_card
    ]
    saved = pending.saved and pending.saved.out
    is_told = bool(pending.last and pending.last.is_over and form.errors)
    return page(
        request,
        "card.html",
        form,
        pending=pending,
        job=None if is_told else pending.last,
        saved=saved and saved.is_dir() and (run_name(saved), run.study.run_url(saved)),
        steps=steps,
        model=model,
        offered=sorted(offered, key=lambda own: own[1].casefold()),
        on_card=list(on_card.items()),
        most_groups=MOST_GROUPS,
        **run.values,
        **_HELPERS,
    )


_HELPERS: dict[str, Any] = {
    "embedded": embedded,
    "phrases": phrases,
    "edit_words": edit_words,
    "method": method,
    "side": side,
    "plain": plain,
    "key_of_column": entered.key_of_column,
}
