"""The screen on which a card's size is chosen. Another size is another fit, validated in full."""

import re
from typing import Any, NamedTuple

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.analyses import sizes
from graftwise.api.results import OWN_DATA
from graftwise.app.forms import Form, Posted
from graftwise.app.jobs import Order
from graftwise.app.jobs.run_files import AGAIN, settings_of
from graftwise.app.pages import TheRunner, go_to, page
from graftwise.app.screens.card.opened import ADDRESS, OpenedRun, TheRun
from graftwise.app.settings_files import put
from graftwise.errors import InputError
from graftwise.report import naming, phrases
from graftwise.settings.resizing import of_size, rests_on_its_card
from graftwise.settings.study import section
from graftwise.study.provenance import checksum

router = APIRouter(prefix=ADDRESS)
WIDTH, HEIGHT, MARGIN = 300, 170, 12  # of the picture's plot


class Mark(NamedTuple):
    """A size in the picture: its place, and those of its AUC and the two limits."""

    most: int
    x: float
    y: float
    low: float
    high: float


@router.get("/size")
def size(request: Request, run: TheRun) -> Response:
    return _page(request, run, Form())


@router.post("/size")
def choose(request: Request, run: TheRun, runner: TheRunner, form: Posted) -> Response:
    with form.field("size"):
        if obstacle := _obstacle(run):
            raise obstacle
        if not re.fullmatch(r"[1-9][0-9]?", text := form.text("size").strip()):
            raise InputError("Choose a number of items, from 1 to 99.")
        content = of_size(settings_of(run.folder), int(text))
        files = {"table": (table := run.table())}
        if table != run.folder / OWN_DATA and checksum(table) != run.findings.provenance.checksum:
            raise InputError("The table has changed since this run.", AGAIN)
        if dictionary := section(content, "data").pop("dictionary", None):
            files["dictionary"] = run.folder / dictionary
        if _follows(run):
            with run.study.editing() as document:
                put(document, ("models", "score", "max_variables"), int(text))
        job = runner.submit(run.study.path, Order("fit", "run-#", files, content))
        assert job.out
        return go_to(run.study.run_url(job.out))
    return _page(request, run, form)


def _obstacle(run: OpenedRun) -> InputError | None:
    if not (found := run.obstacle()) and run.model.key != "score":
        cause = "This card was found by another kind of search, whose size is not set here."
        return InputError(cause, "You can still drop or add items.")
    return found


def _follows(run: OpenedRun) -> bool:
    """Whether the study's own file can take the size too, so that later runs keep it."""
    try:
        return not rests_on_its_card(run.study.content())
    except InputError:
        return False


def _page(request: Request, run: OpenedRun, form: Form) -> Response:
    if obstacle := _obstacle(run):
        return page(request, "card_refused.html", obstacle=obstacle, **run.values)
    found = run.findings.analyses.get("sizes")
    result = found if isinstance(found, sizes.Result) else None
    return page(
        request,
        "card_size.html",
        form,
        result=result,
        picture=result and _picture(result),
        main=naming.main(run.findings),
        is_edited=rests_on_its_card(settings_of(run.folder)),
        rules=run.findings.provenance.constraints.options.get("score", {}).get("max_terms"),
        follows=_follows(run),
        phrases=phrases,
        change=naming.other_items,
        **run.values,
    )


def _picture(result: sizes.Result) -> dict[str, Any]:
    figures = {
        own.most: [value or 0.5 for value in (own.auc.estimate, own.auc.low, own.auc.high)]
        for own in result.sizes
    }
    values = [value for own in figures.values() for value in own]
    bottom, top = int(min(values) * 10), min(int(max(values) * 10) + 1, 10)
    bottom, first, last = min(bottom, top - 1), min(figures), max(figures)

    def up(auc: float) -> float:
        return round(HEIGHT * (top - 10 * auc) / (top - bottom), 1)

    def along(most: int) -> float:
        return round(MARGIN + (WIDTH - 2 * MARGIN) * (most - first) / (last - first or 1), 1)

    return {
        "marks": [Mark(most, along(most), *map(up, own)) for most, own in figures.items()],
        "ticks": [(f"{tenth / 10:.1f}", up(tenth / 10)) for tenth in range(bottom, top + 1)],
        "width": WIDTH,
        "height": HEIGHT,
    }
