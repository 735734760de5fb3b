"""A waiting list's simulations: each one's progress or result, and its files."""

import tomllib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from graftwise.api.sendable import changed_files, is_public
from graftwise.app.pages import TheRunner, go_to
from graftwise.app.screens.models.shelf import ModelFolder
from graftwise.app.screens.models.uses import MATCH, start_use
from graftwise.app.screens.runs import files
from graftwise.app.screens.runs.entries import Run
from graftwise.app.screens.simulations.folders import TheList, WaitingList
from graftwise.app.workspace import NotFound
from graftwise.errors import InputError
from graftwise.matching.benefit.model import FILE as BENEFIT
from graftwise.report.simulation import embedded, verdict
from graftwise.study.simulation.results import SimulationFindings, load_simulation

router = APIRouter(prefix="/lists/{list_key}/runs")


@dataclass(frozen=True)
class Replayed(Run[WaitingList]):
    @cached_property
    def contents(self) -> SimulationFindings:
        return load_simulation(self.folder)

    @property
    def headline(self) -> str:
        return verdict.judge(self.contents).headline

    @property
    def can_rank(self) -> bool:
        return is_public(self.folder, BENEFIT)

    @property
    def is_out_of_date(self) -> bool:
        """Whether the files or the choices have changed, where that can be told."""
        with suppress(InputError, tomllib.TOMLDecodeError):
            return bool(
                self.job and tomllib.loads(self.job.stored.settings) != self.study.content()
            )
        return False

    def _holds_the_table(self) -> bool:
        return any(file.is_relative_to(self.folder) for file in (self.study.files or {}).values())


def _found(own: TheList, runner: TheRunner, run_key: str) -> Replayed:
    return Replayed.with_key(own, runner, run_key)


TheRun = Annotated[Replayed, Depends(_found)]


@router.get("")
def listed(request: Request, own: TheList, runner: TheRunner) -> Response:
    return own.page(request, "runs", runs=Replayed.all_of(own, runner))


@router.get("/{run_key}")
def show(request: Request, own: TheList, run: TheRun) -> Response:
    if not run.is_finished or run.fault:
        return own.page(request, "progress", run=run)
    return own.page(
        request,
        "result",
        run=run,
        simulated=False,  # the report's own first screen says so
        screen=embedded.first_screen(run.contents),
        offered=files.offered(run.folder),
        altered=changed_files(run.folder),
    )


@router.post("/{run_key}/rank")
def rank(own: TheList, run: TheRun) -> Response:
    """An offer, with its own copy of the run's model of benefit."""
    if not (run.can_rank and (source := ModelFolder(run.folder)).benefit):
        raise NotFound
    title = f"{source.title}, from {own.title} ({run.name.lower()})"
    use = start_use(own.workspace, source, "rank", title)
    with use.editing(MATCH) as content:
        content["abo"] = own.settings.abo
    return go_to(f"{use.url}/files")


@router.get("/{run_key}/files/{name}")
def opened(run: TheRun, name: str) -> Response:
    return files.as_page(run.folder, name)


@router.get("/{run_key}/downloads/{name}")
def downloaded(run: TheRun, name: str) -> Response:
    return files.as_download(run.folder, name)


@router.get("/{run_key}/delete")
def ask_first(request: Request, own: TheList, run: TheRun) -> Response:
    return own.page(request, "delete_run", run=run)


@router.post("/{run_key}/delete")
def delete(own: TheList, run: TheRun, runner: TheRunner) -> Response:
    run.delete(runner)
    return go_to(f"{own.url}/runs")
