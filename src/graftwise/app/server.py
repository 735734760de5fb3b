"""The app, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from graftwise.app import problems, screens
from graftwise.app.guards import Guard, Guarded, from_our_page
from graftwise.app.jobs import Runner
from graftwise.app.words import ADDRESS, hide_folder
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
        # Or an environment variable could have each request and error sent to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace, app.state.guard = workspace, guard
    app.state.runner = runner or Runner(workspace.path)
    hide_folder(workspace.path)
    app.add_middleware(Guarded, guard=guard, failed=problems.failed)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    for screen in iter_modules(screens.__path__, f"{screens.__name__}."):
        app.include_router(import_module(screen.name).router)
    for kind in (NotFound, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, problems.by_status)
    app.add_exception_handler(InputError, problems.refused)
    return app


async def _note_address(request: Request) -> None:
    """Async, so that the screen's own thread inherits what is set here."""
    ADDRESS.set(request.url.path)
