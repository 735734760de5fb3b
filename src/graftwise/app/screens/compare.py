"""Runs of one study, side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Job, Order, Runner
from graftwise.app.jobs.card import COMPARE
from graftwise.app.jobs.run_files import settings_of, stamp
from graftwise.app.pages import TheRunner, TheStudy, go_to, page
from graftwise.app.screens.card.opened import OpenedRun, opened
from graftwise.app.screens.runs.entries import Entry
from graftwise.app.words import name_of, value_of
from graftwise.app.workspace import StudyFolder, key_of, run_name
from graftwise.errors import InputError, Setting
from graftwise.report import embedded, naming, phrases, verdict
from graftwise.settings.catalogue import MODELS
from graftwise.settings.study import Settings
from graftwise.stats.claims import side
from graftwise.study.comparing import Paired, differing, obstacle
from graftwise.study.recipes import with_recipe
from graftwise.tables.settings import as_list

router = APIRouter(prefix="/studies/{study_key}/compare")
PATIENCE = 3.0  # seconds for which an answer waits for the paired differences


@router.get("")
def compare(
    request: Request,
    study: TheStudy,
    runner: TheRunner,
    run: Annotated[list[str] | None, Query()] = None,
) -> Response:
    return _page(request, study, runner, _chosen(study, run or ()), Form())


@router.post("")
def choose(request: Request, study: TheStudy, runner: TheRunner, form: Posted) -> Response:
    if len(folders := _chosen(study, form.texts("run"))) < 2:
        form.errors["run"] = "Tick two runs or more."
        return _page(request, study, runner, [], form)
    pairable = _pairable([opened(study, own) for own in folders])
    job = _job(runner, study, pairable)
    if pairable and (not job or job.state in ("failed", "cancelled")):
        for old in [own for own in runner.of(study.path) if own.task == COMPARE][:-9]:
            runner.forget(old)
        files = {str(place): folder for place, folder in enumerate(pairable)}
        order = Order(COMPARE, files=files, arguments={"runs": list(map(stamp, pairable))})
        if not runner.ahead_of(job := runner.submit(study.path, order)):
            runner.wait(job, PATIENCE)
    return go_to(f"{study.url}/compare?" + "&".join(f"run={key_of(own)}" for own in folders))


def _chosen(study: StudyFolder, keys: Sequence[str]) -> list[Path]:
    """The earliest first: the others are set against it."""
    return [folder for folder in _in_order(study) if key_of(folder) in keys]


def _in_order(study: StudyFolder) -> list[Path]:
    """By their numbers, since copying a folder can change its times."""
    return sorted(study.runs(), key=lambda own: (len(own.name), own.name))


def _pairable(runs: Sequence[OpenedRun]) -> list[Path]:
    first, *others = runs
    alike = [own.folder for own in others if not obstacle(first.findings, own.findings)]
    return [first.folder, *alike] if alike else []


def _job(runner: Runner, study: StudyFolder, folders: Sequence[Path]) -> Job | None:
    asked = (COMPARE, {"runs": list(map(stamp, folders))})
    jobs = reversed(runner.of(study.path))
    return next((job for job in jobs if (job.task, job.arguments) == asked), None)


def _page(
    request: Request, study: StudyFolder, runner: Runner, folders: Sequence[Path], form: Form
) -> Response:
    values: dict[str, Any] = {"runs": []}
    if len(folders) > 1:
        runs = [opened(study, own) for own in folders]
        pairable = _pairable(runs)
        job = _job(runner, study, pairable)
        found = map(Paired.model_validate, job.result.get("pairs", ()) if job else ())
        measured = dict(zip(pairable[1:], found, strict=False))
        values = {
            "runs": runs,
            "simulated": any(own.model.simulated for own in runs),
            "job": job,
            "is_unasked": bool(pairable and not job),
            "pairs": [
                measured.get(own.folder)
                or Paired(obstacle=obstacle(runs[0].findings, own.findings))
                for own in runs[1:]
            ],
            "settings": _settings(runs),
        }
    return page(
        request,
        "compare.html",
        form,
        study=study,
        step="runs",
        options=[_option(study, own) for own in _in_order(study)],
        chosen=[key_of(own) for own in folders or _in_order(study)[-2:]],
        embedded=embedded,
        phrases=phrases,
        naming=naming,
        judge=verdict.judge,
        side=side,
        **values,
    )


def _option(study: StudyFolder, folder: Path) -> tuple[str, str, str]:
    """With enough to tell it from the others."""
    entry = Entry(study, folder, None, is_saved=True)
    if entry.fault:
        return key_of(folder), run_name(folder), "cannot be opened"
    findings, model = entry.contents
    what = findings.performance.label
    if model.kind == "score":
        what = phrases.count(len(model.card.items), "item") + ", edited" * bool(model.edits)
    return key_of(folder), run_name(folder), what


def _settings(runs: Sequence[OpenedRun]) -> list[tuple[str, list[str]]] | None:
    """A line for each setting that differs. None if a run's own study file cannot be read."""
    try:
        contents = [settings_of(own.folder) for own in runs]
        found = differing([Settings.checked(with_recipe(own), "A run") for own in contents])
    except InputError:
        return None
    lines = [
        (
            phrases.capitalised(name_of(Setting(path))),
            [_shown(path, own) for own in values],
        )
        for path, values in found
    ]
    tables = [own.findings.provenance.checksum for own in runs]
    if len(versions := list(dict.fromkeys(tables))) > 1:
        lines.insert(0, ("The table", [f"version {versions.index(own) + 1}" for own in tables]))
    return lines


def _shown(path: tuple[str, ...], value: Any) -> str:
    if value is None:
        return "not set"
    if path[0] == "models" and len(path) == 2:
        return ", ".join(MODELS[key] for key in as_list(value))
    words = value_of(Setting(path, value))
    return value if words == f'"{value}"' else words
