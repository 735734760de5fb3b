"""The progress of any job, and its Cancel button. `jobs.html` has the panel that uses them."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import Response

from graftwise.app.forms import Posted
from graftwise.app.jobs import Job
from graftwise.app.jobs.runner import URGENT
from graftwise.app.pages import TheRunner, go_to, page
from graftwise.app.words import WORDS
from graftwise.app.workspace import NotFound

router = APIRouter()
_OUR_PAGE = re.compile(r"(/[\w-]+)+", re.ASCII)


def _job(runner: TheRunner, job_key: str) -> Job:
    if not (job := runner.find(job_key)):
        raise NotFound
    return job


TheJob = Annotated[Job, Depends(_job)]


@router.get("/jobs/{job_key}")
def progress(request: Request, runner: TheRunner, job_key: str) -> Response:
    """A job that has gone is over too, so the page that waits for it is loaded again."""
    job = runner.find(job_key)
    ahead = runner.ahead_of(job) if job else 0
    values = {"key": job_key, "job": job, "ahead": ahead, "kinds": WORDS["jobs"]}
    running = runner.running if job and job.state == "waiting" else None
    return page(request, "job_progress.html", running=running, urgent=URGENT, **values)


@router.post("/jobs/{job_key}/cancel")
def cancel(runner: TheRunner, job: TheJob, form: Posted) -> Response:
    runner.cancel(job)
    return _back(form.text("back"))


@router.post("/jobs/{job_key}/retry")
def retry(runner: TheRunner, job: TheJob, form: Posted) -> Response:
    runner.retry(job)
    return _back(form.text("back"))


def _back(address: str) -> Response:
    return go_to(address if _OUR_PAGE.fullmatch(address) else "/")
