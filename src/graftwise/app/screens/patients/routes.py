"""Filters, the patient and centre columns, and the intended use in words."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app.conditions import Named
from graftwise.app.counting import counts_of
from graftwise.app.entries import Entries
from graftwise.app.forms import Posted
from graftwise.app.pages import TheStudy, go_to, onwards, page
from graftwise.app.screens.outcome.kinds import still_to_do
from graftwise.app.screens.patients import repeats
from graftwise.app.settings_files import filters_in, put, put_filters
from graftwise.app.workspace import StudyFolder
from graftwise.settings.study import section

router = APIRouter()


@router.get("/studies/{study_key}/patients")
def show(request: Request, study: TheStudy) -> Response:
    return _page(request, study, Entries.of(study))


@router.post("/studies/{study_key}/patients")
def save(request: Request, study: TheStudy, form: Posted) -> Response:
    entries = Entries.of(study, form)
    suggested = repeats.suggested(study, entries)  # it may be slow, so not while the file is held
    with study.editing() as content:
        put_filters(content, _filters(entries).edited(filters_in(content)))
        for key in ("population", "moment"):
            entries.save_text(content, key, "use", key)
        for key in ("patient", "centre"):
            entries.save_column(content, key, "data", key)
        if form.changed("similar"):
            put(content, ("data", "group_similar"), None if form.text("similar") else False)
        repeats.save(entries, content, suggested)
    if form.has("continue") and entries.is_saved:
        return onwards(form, study, "patients")
    return _page(request, study, entries)  # with whatever is half filled in


@router.post("/studies/{study_key}/patients/remove")
def remove(study: TheStudy, form: Posted) -> Response:
    with study.editing() as content:
        put(content, ("filters", form.text("filter")), None)
    return go_to(f"{study.url}/patients")


def _filters(entries: Entries) -> Named:
    return Named(entries, "filter", "A condition")


def _page(request: Request, study: StudyFolder, entries: Entries) -> Response:
    content = study.content()
    return page(
        request,
        "outcome/patients.html",
        entries.shown(),
        study=study,
        entries=entries,
        content=content,
        data=section(content, "data"),
        use=section(content, "use"),
        filters=list(_filters(entries).rows(filters_in(content))),
        repeats=repeats.shown(entries, content),
        to_do=still_to_do(entries, section(content, "outcome")),
        counts=counts_of(study),
    )
