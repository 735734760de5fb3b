"""The Outcome screen's addresses, and the counts that it shares with the Patients screen."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app.counting import counts_of
from graftwise.app.entries import Entries
from graftwise.app.forms import Posted
from graftwise.app.pages import TheStudy, go_to, onwards, page
from graftwise.app.screens.outcome import event, grades, kinds, recipes, timing
from graftwise.app.workspace import StudyFolder
from graftwise.settings.study import section

router = APIRouter()


@router.get("/studies/{study_key}/outcome")
def show(request: Request, study: TheStudy) -> Response:
    return _page(request, study, Entries.of(study))


@router.post("/studies/{study_key}/outcome")
def save(request: Request, study: TheStudy, form: Posted) -> Response:
    entries = Entries.of(study, form)
    with study.editing() as content:
        kind = kinds.kind_of(section(content, "outcome"))
        if form.changed("kind") and form.text("kind") in kinds.KINDS.keys() - {kind}:
            kinds.switch(study, content, form.text("kind"))
        elif form.text("fields-of") not in ("", kind):
            form.errors[""] = (
                "The kind of outcome was changed elsewhere. This is how it now stands."
            )
        else:
            (grades.save if kind == "grade" else event.save)(entries, content)
            if kind == "time":
                timing.save(study, entries, content)
            entries.save_text(content, "label", "outcome", "label")
            entries.save_text(content, "within", "use", "horizon")
        recipes.save(entries, content)
    if form.has("continue"):
        form.errors |= _still_to_do(entries, study.content()) | form.errors
        if entries.is_saved:
            return onwards(form, study, "outcome")
    return _page(request, study, entries)  # with whatever is half filled in


@router.post("/studies/{study_key}/outcome/grades")
def reorder(study: TheStudy, form: Posted) -> Response:
    with study.editing() as content:
        grades.reorder(form, content)
    return go_to(f"{study.url}/outcome#grades")


@router.get("/studies/{study_key}/counts/{step}")
def counts(request: Request, study: TheStudy, step: str) -> Response:
    """Every part of either screen that waits for the counts."""
    content, found = study.content(), counts_of(study, wait=2)
    values: dict[str, Any] = {"filters": list(section(content, "filters")), "content": content}
    to_do = _still_to_do(Entries.of(study), content)
    step = "patients" if step == "patients" else "outcome"
    return page(
        request, "outcome/counted.html", study=study, counts=found, step=step, to_do=to_do, **values
    )


def _still_to_do(entries: Entries, content: dict[str, Any]) -> dict[str, str]:
    return kinds.still_to_do(entries, section(content, "outcome"))


def _page(request: Request, study: StudyFolder, entries: Entries) -> Response:
    content = study.content()
    outcome = section(content, "outcome")
    kind = kinds.kind_of(outcome)
    return page(
        request,
        "outcome/outcome.html",
        entries.shown(),
        study=study,
        entries=entries,
        content=content,
        outcome=outcome,
        within=section(content, "use").get("horizon"),
        kind=kind,
        kinds=kinds.KINDS,
        event=event.shown(entries, outcome),
        timing=timing.shown(study, entries, content) if kind == "time" else None,
        grading=grades.shown(entries, outcome) if kind == "grade" else None,
        recipe=recipes.shown(entries, content),
        to_do=_still_to_do(entries, content),
        counts=counts_of(study),
    )
