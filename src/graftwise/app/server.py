"""The app, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from fastapi import Depends, FastAPI, Request
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles

from graftwise.app import screens
from graftwise.app.guards import Guard, Guarded, from_our_page
from graftwise.app.jobs import Runner
from graftwise.app.pages import page
from graftwise.app.words import ADDRESS, hide_folder, worded
from graftwise.app.workspace import NotFound, Workspace
from graftwise.errors import InputError


@asynccontextmanager
async def _with_jobs(app: FastAPI) -> AsyncIterator[None]:
    app.state.runner.start()
    try:
        yield
    finally:
        app.state.runner.stop()


def create_app(workspace: Workspace, guard: Guard, runner: Runner | None = None) -> FastAPI:
    app = FastAPI(
        lifespan=_with_jobs,
        openapi_url=None,
        dependencies=[Depends(from_our_page), Depends(_note_address)],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace, app.state.guard = workspace, guard
    app.state.runner = runner or Runner(workspace.path)
    hide_folder(workspace.path)
    app.add_middleware(Guarded, guard=guard)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for screen in iter_modules(screens.__path__, f"{screens.__name__}."):
        app.include_router(import_module(screen.name).router)
    app.add_exception_handler(NotFound, _not_found)
    app.add_exception_handler(InputError, _refused)
    return app


async def _note_address(request: Request) -> None:
    """Async, so that the screen's own thread inherits what is set here."""
    ADDRESS.set(request.url.path)


def _not_found(request: Request, error: Exception) -> Response:
    text = "It may have been deleted or moved."
    return page(request, "problem.html", status=404, heading="That is not here", text=text)


def _refused(request: Request, error: Exception) -> Response:
    """For a fault that belongs to no field of the screen, such as a table that cannot be read."""
    assert isinstance(error, InputError)
    key = request.path_params.get("study_key")
    values = {"study": request.app.state.workspace.study(key)} if key else {}
    heading, text = "Something needs mending first", worded(error.message)
    return page(request, "problem.html", status=422, heading=heading, text=text, **values)
