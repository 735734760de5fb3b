"""What every screen needs: the folders that its address names, and a page to answer with."""

import json
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from graftwise._version import __version__
from graftwise.app import questions
from graftwise.app.forms import Form
from graftwise.app.jobs import Runner
from graftwise.app.words import worded
from graftwise.app.workspace import StudyFolder, Workspace, key_of
from graftwise.intake.event_name import mid_sentence
from graftwise.tables.limits import BYTES

STEPS = {
    "table": "Table",
    "outcome": "Outcome",
    "patients": "Patients",
    "columns": "Columns",
    "scores": "Scores",
    "check": "Check",
    "run": "Run",
    "runs": "Results",
}

TEMPLATES = Environment(
    loader=PackageLoader("graftwise.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(STEPS=STEPS, version=__version__, key_of=key_of)
TEMPLATES.globals.update(question_key=questions.key_of, replies=questions.replies)
TEMPLATES.globals.update(MOST_BYTES=BYTES)
TEMPLATES.filters.update(worded=worded, json=json.dumps, thousands="{:,}".format)
TEMPLATES.filters.update(mid_sentence=mid_sentence)
TEMPLATES.filters["zip"] = lambda values, labels: list(zip(values, labels, strict=True))


def _workspace(request: Request) -> Workspace:
    return request.app.state.workspace


def _study(request: Request, study_key: str) -> StudyFolder:
    return _workspace(request).study(study_key)


def _runner(request: Request) -> Runner:
    return request.app.state.runner


TheRunner = Annotated[Runner, Depends(_runner)]
TheWorkspace = Annotated[Workspace, Depends(_workspace)]
TheStudy = Annotated[StudyFolder, Depends(_study)]  # for an address with {study_key}


def page(
    request: Request, template: str, form: Form | None = None, status: int = 200, **values: Any
) -> HTMLResponse:
    """Give the `form` that was posted to show its errors, with what was entered."""
    form = form or Form()
    known = {"form": form, "csrf": request.app.state.guard.csrf, "here": request.url.path}
    text = TEMPLATES.get_template(template).render(known | values)
    return HTMLResponse(text, 422 if form.errors else status)


def go_to(address: str) -> RedirectResponse:
    """The answer to a form that was saved, so that reloading does not send it again."""
    return RedirectResponse(address, 303)


def onwards(form: Form, study: StudyFolder, step: str) -> RedirectResponse:
    """To the next step if Continue was pressed, and otherwise back to this one."""
    steps = list(STEPS)
    return go_to(f"{study.url}/{steps[steps.index(step) + form.has('continue')]}")
