"""The list of studies."""

from fastapi import APIRouter, Request
from fastapi.responses import Response

from graftwise.app.pages import TheWorkspace, page

router = APIRouter()


@router.get("/")
def studies(request: Request, workspace: TheWorkspace) -> Response:
    return page(request, "home.html", studies=workspace.studies())
