"""The result of a use. One that was made from other files or choices is shown only as earlier."""

import math
import shlex
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse, HTMLResponse, Response

from graftwise._stored import read_json
from graftwise._words import risk_words
from graftwise.api.match import CSV, PAGE
from graftwise.api.model_copies import model_file
from graftwise.app.jobs import Job, Runner
from graftwise.app.jobs.uses import CONTENT, OFFER, RISKS, SHOWN, risk_columns
from graftwise.app.pages import TheRunner, page
from graftwise.app.screens.models.shelf import ModelFolder
from graftwise.app.screens.models.uses import MAPPING, MATCH, TheUse, Use, is_kept
from graftwise.app.screens.runs import files
from graftwise.app.workspace import NotFound
from graftwise.report import embedded
from graftwise.report.verdict.claims import cohort_size
from graftwise.study.results import load_results

router = APIRouter(prefix="/uses/{use_key}")
PER_PAGE = 50
_OWN_FILES = {RISKS: RISKS, CSV: f"{OFFER}/{CSV}", PAGE: f"{OFFER}/{PAGE}"}


def _finished(use: TheUse, runner: TheRunner, job_key: str) -> Job:
    for job in runner.of(use.path):
        if job.key == job_key and is_kept(job):
            return job
    raise NotFound


TheResult = Annotated[Job, Depends(_finished)]


def _file(use: Use, job: Job, name: str) -> Path:
    if not job.out or not (file := use.workspace.within(job.out / name)).is_file():
        raise NotFound
    return file


@router.get("/result")
def current(request: Request, use: TheUse, runner: TheRunner) -> Response:
    return _screen(request, use, runner, use.current(runner) if use.files else None)


@router.get("/results/{job_key}")
def any_result(request: Request, use: TheUse, runner: TheRunner, job: TheResult) -> Response:
    return _screen(request, use, runner, job)


def _screen(request: Request, use: Use, runner: Runner, job: Job | None) -> Response:
    inputs, about = use.order().arguments["inputs"], use.about
    others = (own for own in runner.of(use.path) if not job or own.key != job.key)
    values: dict[str, Any] = {"use": use, "about": about, "job": job, "embedded": embedded}
    values |= {
        "model": use.source.benefit or use.source.model,
        "is_current": bool(job and job.arguments.get("inputs") == inputs),
        "earlier": [own for own in others if is_kept(own)][::-1],
        "when": lambda own: f"{datetime.fromtimestamp(own.stored.created):%d %B %Y, %H:%M}",
        "simulated": bool(job and job.arguments.get("simulated")),
    }
    if not job or not is_kept(job):
        return page(request, "models/waiting.html", **values)
    values |= {"address": f"{use.url}/results/{job.key}", "command": _command(use)}
    if about.kind == "validate":
        values |= _validation(use, job)
    elif about.kind == "score":
        values |= _risks(request, use, job)
    else:
        values["offer"] = read_json(_file(use, job, CONTENT), "record of an offer")
    return page(request, f"models/{about.kind}.html", **values)


def _validation(use: Use, job: Job) -> dict[str, Any]:
    folder = _file(use, job, "results.json").parent
    findings, judged = load_results(folder), ModelFolder(folder)
    return {
        "findings": findings,
        "size": cohort_size(findings),
        "screen": embedded.first_screen(findings, judged.model),
        "judged": judged,
        "offered": files.offered(folder),
    }


def _risks(request: Request, use: Use, job: Job) -> dict[str, Any]:
    """One page of them, in the file's order or from the highest possible risk down."""
    model, rows = use.source.model, pd.read_parquet(_file(use, job, SHOWN))
    headings = risk_columns(model) if model.gives_risk else {}
    is_sorted = request.query_params.get("order") == "risk"
    if is_sorted:
        main = model.targets.column(model.targets.main_name) if model.targets else "risk"
        by = rows[f"{main}_high"] if model.gives_risk else pd.to_numeric(rows["points"])
        rows = rows.loc[by.sort_values(ascending=False, kind="stable").index]
    pages, asked = max(math.ceil(len(rows) / PER_PAGE), 1), request.query_params.get("page", "")
    number = min(max(int(asked[:9]), 1), pages) if asked.isdecimal() else 1
    shown = rows.iloc[(number - 1) * PER_PAGE : number * PER_PAGE].reset_index(names="place")
    return {
        "rows": shown.to_dict("records"),
        "total": len(rows),
        "number": number,
        "pages": pages,
        "is_sorted": is_sorted,
        "headings": headings,
        "risk_in_words": _risk_in_words,
    }


def _risk_in_words(row: dict[str, float], heading: str) -> str:
    if not math.isnan(row[heading]):
        return risk_words(row[heading])
    low, high = row[f"{heading}_low"], row[f"{heading}_high"]
    return "None" if math.isnan(low) else f"{risk_words(low)} to {risk_words(high)}"


def _command(use: Use) -> str:
    """What repeats it, from its own folder."""
    about, model = use.about, f"model/{model_file(use.source.path).name}"
    table, donor = about.table or "", about.donor or ""
    words = {
        "validate": [
            "validate",
            model,
            table,
            *(["--update", about.update] if about.update else []),
        ],
        "score": ["predict", model, table, "--out", RISKS],
        "rank": ["match", model, "--donor", donor, "--waitlist", table, "--settings", MATCH],
    }
    return shlex.join(["graftwise", *words[about.kind], "--map", MAPPING])


@router.get("/results/{job_key}/files/{name}")
def opened(use: TheUse, job: TheResult, name: str) -> Response:
    if name != PAGE:
        return files.as_page(_file(use, job, "results.json").parent, name)
    content = _file(use, job, _OWN_FILES[name]).read_bytes()
    return HTMLResponse(content, headers={"content-security-policy": files.SANDBOX})


@router.get("/results/{job_key}/downloads/{name}")
def downloaded(use: TheUse, job: TheResult, name: str) -> Response:
    if name not in _OWN_FILES:
        return files.as_download(_file(use, job, "results.json").parent, name)
    file = _file(use, job, _OWN_FILES[name])
    return FileResponse(file, media_type="application/octet-stream", filename=name)
