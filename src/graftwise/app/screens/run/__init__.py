"""The Run screen: what will be done, the `options` that matter, and the button."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.analyses.catalogue import ANALYSES
from graftwise.app import readings
from graftwise.app.answers import answers_of
from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Runner, fit
from graftwise.app.pages import TheRunner, TheStudy, go_to, page
from graftwise.app.screens.run import options
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.intake.decisions import DROP
from graftwise.report.intake_summary import study_size
from graftwise.settings.study import Settings
from graftwise.study.description import use

router = APIRouter()
PATIENCE = 0.15  # seconds that a page waits for the check


class _Refused(Exception):
    """Leaves the study file as it was."""


@router.get("/studies/{study_key}/run")
def show(request: Request, study: TheStudy, runner: TheRunner) -> Response:
    return _page(request, study, runner)


@router.post("/studies/{study_key}/run")
def save(request: Request, study: TheStudy, runner: TheRunner, form: Posted) -> Response:
    with suppress(_Refused), study.editing() as document:
        options.save(form, document)
        if form.errors:
            raise _Refused
    if form.errors:
        return _page(request, study, runner, form)
    if not form.has("start") or _standing(study)["is_blocked"]:
        return go_to(f"{study.url}/run")
    job = runner.submit(study.path, fit.order(study.file))
    assert job.out
    return go_to(study.run_url(job.out))


def _page(
    request: Request, study: StudyFolder, runner: Runner, form: Form | None = None
) -> Response:
    going = [job for job in runner.of(study.path) if job.task == "fit" and not job.is_over]
    values = _standing(study)
    values.update(words=options.WORDS, titles=ANALYSES, going=going)
    return page(request, "run.html", form, study=study, **values)


def _takes_all_as_known(study: StudyFolder, settings: Settings) -> bool:
    """Whether no column was set aside, other than those that the check asked about."""
    changes = (own for given in answers_of(study) for own in given.changes if own.path == DROP)
    dropped = set(settings.data.drop).difference(*(own.added for own in changes))
    later = any(own.known_at_prediction is False for own in settings.columns.values())
    return not (later or dropped or settings.data.predictors)


def _standing(study: StudyFolder) -> dict[str, Any]:
    """A check that is not ready does not hold a run up, since the run makes the same one."""
    found: dict[str, Any] = dict.fromkeys(("options", "check", "fault", "use", "size"))
    found["all_known"] = False
    try:
        found["options"] = own = options.Options(study.study().settings, study.content())
        found["check"] = check = readings.check_of(study, PATIENCE)
    except InputError as error:
        return found | {"fault": error, "is_blocked": True, "unsuited": [], "dates": []}
    if check and check.cohort and not check.questions:
        found |= {"use": use(check.cohort), "size": study_size(check.cohort)}
        found["all_known"] = _takes_all_as_known(study, own.settings)
    records = check.table.records if check else {}
    found["dates"] = [(name, name) for name, record in records.items() if record.type == "date"]
    found["unsuited"] = [key for key in own.settings.models.run if not own.suits(key)]
    return found | {"is_blocked": bool(found["unsuited"] or (check and check.questions))}
