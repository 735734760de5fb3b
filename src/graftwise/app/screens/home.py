"""The list of studies: starting one, naming it and deleting it."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.api.examples import examples
from graftwise.app import made, readings, starting
from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Runner
from graftwise.app.pages import TheRunner, TheStudy, TheWorkspace, go_to, page
from graftwise.app.settings_files import put
from graftwise.app.typed import title
from graftwise.app.workspace import STUDY_FILE, TABLE, StudyFolder, Workspace
from graftwise.errors import InputError
from graftwise.saving import is_litter

router = APIRouter()


@dataclass(frozen=True)
class Standing:
    """Where a study has got to, told without reading its table. `step` is where it opens."""

    words: str
    step: str
    tone: str = ""


def _is_busy(study: StudyFolder, runner: Runner) -> bool:
    return any(not job.is_over for job in runner.of(study.path))


def _standing(study: StudyFolder, runner: Runner) -> Standing:
    fits = [job for job in runner.of(study.path) if job.task == "fit"]
    if under_way := {job.state for job in fits if not job.is_over}:
        return Standing("Running" if "running" in under_way else "Waiting to run", "runs", "note")
    try:
        content, _ = study.located()
    except InputError as error:
        words = "Needs its table" if error.setting == TABLE else "Needs mending"
        return Standing(words, "table", "alarm")
    if fits and fits[-1].state == "failed":
        return Standing("The last run failed", "runs", "alarm")
    if count := len(study.runs()):
        return Standing("1 run" if count == 1 else f"{count:,} runs", "runs", "good")
    if content.get("outcome"):
        return Standing("Not yet run", "check")
    return Standing("No outcome chosen yet", "table")


def _changed(study: StudyFolder) -> str:
    day = datetime.fromtimestamp(study.file.stat().st_mtime)
    return f"{day.day} {day:%b %Y}"


def _home(request: Request, form: Form | None = None) -> Response:
    workspace: Workspace = request.app.state.workspace
    runner: Runner = request.app.state.runner
    studies = [(own, _standing(own, runner), _changed(own)) for own in workspace.studies()]
    return page(
        request,
        "home.html",
        form,
        studies=studies,
        examples=examples(),
        folder=_shown(workspace.path),
        is_a_study=(workspace.path / STUDY_FILE).is_file(),
    )


def _shown(folder: Path) -> str:
    return str(folder).encode(errors="replace").decode()


@router.get("/")
def studies(request: Request) -> Response:
    return _home(request)


@router.post("/studies")
def start(request: Request, workspace: TheWorkspace, form: Posted) -> Response:
    with form.field("files"):
        return go_to(f"{starting.from_uploads(workspace, form.files('files')).url}/table")
    return _home(request, form)


@router.post("/examples")
def try_example(request: Request, workspace: TheWorkspace, form: Posted) -> Response:
    with form.field():
        return go_to(f"{starting.from_example(workspace, form.text('example')).url}/table")
    return _home(request, form)


@router.get("/studies/{study_key}")
def open_study(study: TheStudy, runner: TheRunner) -> Response:
    return go_to(f"{study.url}/{_standing(study, runner).step}")


@router.get("/studies/{study_key}/name")
def ask_name(request: Request, study: TheStudy) -> Response:
    return page(request, "rename.html", study=study, title=study.content().get("title"))


@router.post("/studies/{study_key}/name")
def rename(request: Request, study: TheStudy, form: Posted) -> Response:
    """The folder keeps its name, on which addresses and earlier runs rest."""
    with form.field("title"), study.editing() as document:
        if form.changed("title"):
            put(document, ("title",), title(form.text("title")) or None)
    return page(request, "rename.html", form, study=study, title="") if form.errors else go_to("/")


@router.get("/studies/{study_key}/delete")
def ask_to_delete(request: Request, study: TheStudy, runner: TheRunner) -> Response:
    return _asking(request, study, runner)


@router.post("/studies/{study_key}/delete")
def delete(request: Request, study: TheStudy, runner: TheRunner, form: Posted) -> Response:
    if _is_busy(study, runner):
        return _asking(request, study, runner, status=409)
    with form.field():
        made.delete_ours(study.path)
        readings.forget(study)
        return go_to("/")
    return _asking(request, study, runner, form)


def _asking(
    request: Request,
    study: StudyFolder,
    runner: Runner,
    form: Form | None = None,
    status: int = 200,
) -> Response:
    files = made.ownership(study.path)
    seen = [own for own in files.ours if not (own.parts[0].startswith(".") or is_litter(own))]
    return page(
        request,
        "delete.html",
        form,
        status,
        study=study,
        is_busy=_is_busy(study, runner),
        is_ours=Path(STUDY_FILE) in seen,
        runs=len({own.parts[0] for own in seen if own.parts[1:]} - {"data"}),
        copies=[own.name for own in seen if own.parts[0] == "data"],
        kept=[_shown(own) for own in files.theirs],
        folder=_shown(study.path),
    )
