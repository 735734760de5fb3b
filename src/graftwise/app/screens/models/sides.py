"""Which of a study's columns are the donor's, so that its model can rank a waiting list."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app.forms import Form, Posted
from graftwise.app.pages import TheStudy, go_to, page
from graftwise.app.readings import table_of
from graftwise.app.screens.models.column_choices import field_name
from graftwise.app.workspace import StudyFolder, put
from graftwise.matching.evidence.donor_or_recipient import ColumnSides
from graftwise.modelfile.columns import Column
from graftwise.settings.study import section
from graftwise.study.recipes import with_recipe

router = APIRouter(prefix="/studies/{study_key}/donor")
_SIDES = tuple(ColumnSides.model_fields)


def _stated(study: StudyFolder) -> tuple[bool, ColumnSides]:
    """Whether the study tests for allocation, and the columns that it names."""
    own = section(with_recipe(study.content()), "analyses").get("allocation", False)
    named = {side: own[side] for side in _SIDES if side in own} if isinstance(own, dict) else {}
    return own is not False, ColumnSides.checked(named, "The study")


def _columns(study: StudyFolder) -> dict[str, str]:
    """The side that each column's name tells. A derived column follows its inputs."""
    table, settings = table_of(study)
    usable = (name for name, own in table.records.items() if own.type in ("number", "category"))
    names = (name for name in usable if name not in settings.derived)
    return {n: ColumnSides().of(Column(name=n, label=n, type="number")) for n in names}


def _screen(request: Request, study: StudyFolder, form: Form | None = None) -> Response:
    is_on, named = _stated(study)
    values = {"is_on": is_on, "named": named, "columns": _columns(study), "field_name": field_name}
    return page(request, "models/sides.html", form, study=study, step="columns", **values)


@router.get("")
def sides(request: Request, study: TheStudy) -> Response:
    return _screen(request, study)


@router.post("")
def choose(request: Request, study: TheStudy, form: Posted) -> Response:
    changed = {n: field for n in _columns(study) if form.changed(field := field_name("side", n))}
    with form.field(), study.editing() as content:
        is_on, named = _stated(study)
        if changed or (form.has("continue") and not is_on):
            own = section(study.content(), "analyses").get("allocation")
            options = dict(own) if isinstance(own, dict) else {}
            for side in _SIDES:
                kept = [name for name in getattr(named, side) if name not in changed]
                kept += [name for name, field in changed.items() if form.text(field) == side]
                put(options, (side,), kept or None)
            put(content, ("analyses", "allocation"), options or True)
    if form.errors:
        return _screen(request, study, form)
    return go_to(f"{study.url}/{'run' if form.has('continue') else 'donor'}")
