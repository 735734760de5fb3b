"""All the columns at once: what is known at the moment of use, and labels and units."""

import math
from dataclasses import replace

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.api.columns import changes
from graftwise.api.columns.changes import KNOWN, Changes
from graftwise.app.forms import Form, Posted
from graftwise.app.keys import key_for
from graftwise.app.pages import TheStudy, go_to, onwards, page
from graftwise.app.readings import reading_of, stated
from graftwise.app.screens.columns.rows import columns_of
from graftwise.app.screens.columns.saving import tried, write
from graftwise.app.screens.columns.view import FILTERS, PAGE, View
from graftwise.app.words import worded
from graftwise.app.workspace import StudyFolder
from graftwise.questions import Answer
from graftwise.settings.study import section
from graftwise.study.recipes import with_recipe

router = APIRouter(prefix="/studies/{study_key}/columns")
LONG_WAIT = 3  # seconds, for a part of the page that is fetched afterwards


@router.get("")
def show(request: Request, study: TheStudy) -> Response:
    return _page(request, study, View.asked(request.query_params))


@router.get("/checked")
def show_checked(request: Request, study: TheStudy) -> Response:
    return _page(request, study, View.asked(request.query_params), wait=LONG_WAIT)


@router.post("")
def save(request: Request, study: TheStudy, form: Posted) -> Response:
    reading = reading_of(study)
    names = {key_for(name): name for name in reading.table.records}

    def changed(field: str) -> dict[str, str]:
        fields = ((name, f"{field}-{key}") for key, name in names.items())
        return {name: form.text(own).strip() for name, own in fields if form.changed(own)}

    ticks, units = changed("known"), changed("unit")
    wanted: Changes = {
        ("columns", n, "label"): text or None for n, text in changed("label").items()
    }
    stating: Changes = {("columns", name, "unit"): unit or None for name, unit in units.items()}
    for name, fault in tried(study, reading, stating, units).items() if units else ():
        form.errors[f"unit-{key_for(name)}"] = worded(fault.message)
        del stating["columns", name, "unit"]
    # A unit that is refused does not hold back the rest.
    if wanted or stating or ticks:
        with study.editing() as document:
            on = [name for name, is_on in ticks.items() if is_on]
            wanted |= changes.offered(on, stated(study.content()))
            wanted |= changes.not_known([name for name, is_on in ticks.items() if not is_on])
            write(document, wanted | stating)
    if form.errors:
        return _page(request, study, _posted_view(form), form)
    if form.has("continue"):
        return onwards(form, study, "columns")
    return go_to(f"{study.url}/columns{_posted_view(form).query()}")


@router.post("/overrule")
def overrule(study: TheStudy, form: Posted) -> Response:
    """Undo one decision of the check's, provided that the check still makes it."""
    kind = form.text("decision")
    row = columns_of(study, wait=0 if kind == "VOUCHED" else None).row(form.text("column"))
    made = (own for own in (row.standing.left_out, *row.standing.findings) if own)
    setting = next((own.setting for own in made if own.kind.name == kind), None)
    with study.editing() as document:
        if kind == "VOUCHED" and row.own.known_at_prediction:
            write(document, {("columns", row.name, KNOWN): None})
        elif setting and setting.path[-1] == KNOWN:
            write(document, changes.vouched(row.name, stated(study.content())))
        elif setting and setting.value is not None:
            Answer("", (setting,)).write_to(document)
    return go_to(f"{study.url}/columns{_posted_view(form).query()}")


def _posted_view(form: Form) -> View:
    view = View.of(form.text("search"), form.text("show"), form.text("page"))
    return replace(view, page=1) if form.changed("search", "show") else view


def _page(
    request: Request, study: StudyFolder, view: View, form: Form | None = None, wait: float = 0
) -> Response:
    columns = columns_of(study, wait)
    found = view.found(columns.rows)
    counts = {key: sum(map(keeps, found)) for key, (_, keeps) in FILTERS.items()}
    rows = list(filter(FILTERS[view.show][1], found))
    pages = max(math.ceil(len(rows) / PAGE), 1)
    view = replace(view, page=min(view.page, pages))
    start, data = (view.page - 1) * PAGE, columns.settings.data
    moment = section(with_recipe(study.content()), "use").get("moment")
    return page(
        request,
        "columns.html",
        form,
        study=study,
        columns=columns,
        rows=rows[start : start + PAGE],
        view=view,
        query=view.query(),
        filters=[(key, label, counts[key]) for key, (label, _) in FILTERS.items()],
        start=start,
        total=len(rows),
        pages=pages,
        moment=moment or (data.moment_of_use if data.summarises or data.rows == "first" else None),
    )
