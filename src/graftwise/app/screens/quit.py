"""Stopping the app."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app.pages import TheRunner, page

router = APIRouter()


@router.get("/quit")
def ask(request: Request, runner: TheRunner) -> Response:
    is_busy = any(not job.is_over for job in runner.everywhere())
    return page(request, "quit.html", is_busy=is_busy, has_stopped=False)


@router.post("/quit")
def stop(request: Request) -> Response:
    request.app.state.stop_soon()
    return page(request, "quit.html", has_stopped=True)
