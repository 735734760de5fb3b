"""The waiting lists: starting one, and deleting it."""

from datetime import datetime

import tomlkit
from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise._records import FORMAT
from graftwise.app import made
from graftwise.app.jobs import Runner
from graftwise.app.pages import TheRunner, TheWorkspace, go_to, page
from graftwise.app.screens.simulations.folders import WORDS, TheList, WaitingList, lists_in
from graftwise.app.screens.simulations.trial import forget
from graftwise.saving import staged
from graftwise.study.simulated.registry import invented_registry

router = APIRouter(prefix="/lists")
EXAMPLE_SIZE = 3_000  # listings


def _standing(own: WaitingList, runner: Runner) -> tuple[str, str]:
    """Where it has got to, told without reading its files, and the tone to say that in."""
    jobs = runner.of(own.path)
    if under_way := {job.state for job in jobs if not job.is_over}:
        return "Running" if "running" in under_way else "Waiting to run", "note"
    if jobs and jobs[-1].state == "failed":
        return "The last run failed", "alarm"
    if count := len(own.runs()):
        return "1 run" if count == 1 else f"{count:,} runs", "good"
    return "Not yet run" if own.files else "Needs its files", ""


@router.get("")
def listed(request: Request, workspace: TheWorkspace, runner: TheRunner) -> Response:
    lists = [
        (own, *_standing(own, runner), datetime.fromtimestamp(own.file.stat().st_mtime))
        for own in lists_in(workspace)
    ]
    return page(request, "simulations/list.html", lists=lists)


@router.post("")
def start(workspace: TheWorkspace) -> Response:
    own = WaitingList(workspace.new_folder("Waiting list"), workspace)
    with staged(own.file) as draft:
        draft.write_text(tomlkit.dumps({"format": FORMAT}), "utf-8")
    made.note(own.path, own.file, "study")
    return go_to(f"{own.url}/files")


@router.post("/example")
def try_example(workspace: TheWorkspace) -> Response:
    own = WaitingList(workspace.new_folder("simulated waiting list"), workspace)
    invented_registry(EXAMPLE_SIZE).write(own.path, **WORDS["example"])
    for file in sorted(own.path.iterdir()):
        file.chmod(0o600)
        made.note(own.path, file, "study" if file == own.file else "file")
    return go_to(f"{own.url}/files")


@router.get("/{list_key}")
def opened(own: TheList, runner: TheRunner) -> Response:
    """To where it was left."""
    step = "runs" if own.runs() or runner.of(own.path) else "columns" if own.files else "files"
    return go_to(f"{own.url}/{step}")


@router.get("/{list_key}/delete")
def ask_first(request: Request, own: TheList) -> Response:
    files = made.ownership(own.path)
    is_ours = own.file.relative_to(own.path) in files.ours
    return own.page(request, "delete", runs=len(own.runs()), kept=files.theirs, is_ours=is_ours)


@router.post("/{list_key}/delete")
def delete(own: TheList, runner: TheRunner) -> Response:
    runner.cancel_all(own.path)
    made.delete_ours(own.path)
    forget()
    return go_to("/lists")
