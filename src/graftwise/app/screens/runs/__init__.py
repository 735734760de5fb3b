"""A study's results: the list of its runs, each one's progress or result, and its `files`."""

from fastapi import APIRouter, Request
from fastapi.responses import Response
from markupsafe import Markup

from graftwise.api.sendable import changed_files
from graftwise.app.pages import TheRunner, TheStudy, go_to, page
from graftwise.app.screens.runs import files
from graftwise.app.screens.runs.entries import Entry, TheRun
from graftwise.report import embedded, phrases
from graftwise.report.verdict.claims import cohort_size

router = APIRouter()
router.include_router(files.router)


@router.get("/studies/{study_key}/runs")
def listed(request: Request, study: TheStudy, runner: TheRunner) -> Response:
    runs = Entry.all_of(study, runner)
    return page(request, "runs.html", study=study, runs=runs, phrases=phrases)


@router.get("/studies/{study_key}/runs/{run_key}")
def show(request: Request, study: TheStudy, run: TheRun) -> Response:
    if not run.is_finished:
        return page(request, "run_progress.html", study=study, run=run, early=_early(run))
    if run.fault:
        return page(request, "run_unreadable.html", study=study, run=run)
    findings, model = run.contents
    return page(
        request,
        "run_result.html",
        study=study,
        run=run,
        findings=findings,
        model=model,
        unitless=[own.label for own in model.columns if own.lacks_unit()],
        size=cohort_size(findings),
        screen=embedded.first_screen(findings, model),
        offered=files.offered(run.folder),
        altered=changed_files(run.folder),
    )


@router.get("/studies/{study_key}/runs/{run_key}/early")
def early(request: Request, study: TheStudy, run: TheRun) -> Response:
    return page(request, "run_early.html", study=study, run=run, early=_early(run))


def _early(run: Entry) -> Markup:
    """It comes from the job process, which escaped it, and never from a file."""
    return Markup(run.job.early.get("screen", "") if run.job else "")


@router.get("/studies/{study_key}/runs/{run_key}/delete")
def ask(request: Request, study: TheStudy, run: TheRun) -> Response:
    return page(request, "run_delete.html", study=study, run=run)


@router.post("/studies/{study_key}/runs/{run_key}/delete")
def delete(study: TheStudy, run: TheRun, runner: TheRunner) -> Response:
    run.delete(runner)
    return go_to(f"{study.url}/runs")
