"""The page for each thing that can go wrong with a request as a whole."""

from contextlib import suppress
from typing import Any

from fastapi import Request
from fastapi.responses import Response

from graftwise.app.logs import trace
from graftwise.app.pages import page
from graftwise.app.words import worded
from graftwise.app.workspace import NotFound
from graftwise.errors import InputError
from graftwise.saving import disk_is_full
from graftwise.tables.limits import BYTES

_MISSING = "That is not here", "It may have been deleted or moved."
_BY_STATUS = {
    400: ("That could not be understood", "Nothing was changed. Go back, and try it again."),
    403: (
        "That page was out of date",
        "Graftwise has been started again since it was opened, so nothing was changed. Go back, "
        "reload the page, and try again.",
    ),
    413: (
        "That is too large",
        f"The limit is {BYTES / 1e9:g} GB. Export only the rows and columns that the study needs.",
    ),
}


def by_status(request: Request, error: Exception) -> Response:
    """Anything without a status of its own is an address that leads nowhere."""
    status = getattr(error, "status_code", 404)
    return _problem(request, status, *_BY_STATUS.get(status, _MISSING))


def refused(request: Request, error: Exception) -> Response:
    """For a fault that belongs to no field of the screen, such as a table that cannot be read."""
    assert isinstance(error, InputError)
    return _problem(request, 422, "Something needs mending first", worded(error.message))


def failed(request: Request, error: Exception) -> Response:
    if isinstance(error, OSError) and disk_is_full(error):
        text = "Free some space, and try again. What was saved before is unchanged."
        heading = "The disk is full"
    else:
        text = "The fault is in Graftwise, not in what you did. Your studies and runs are safe."
        heading = "Something went wrong"
    # Without the study's steps, since showing those may be what failed.
    return page(request, "problem.html", status=500, heading=heading, text=text, trace=trace(error))


def _problem(request: Request, status: int, heading: str, text: str) -> Response:
    values: dict[str, Any] = {"heading": heading, "text": text}
    with suppress(NotFound):
        values["study"] = request.app.state.workspace.study(request.path_params.get("study_key"))
    return page(request, "problem.html", status=status, **values)
