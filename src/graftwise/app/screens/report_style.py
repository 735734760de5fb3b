"""The style sheet for what a page takes from `report.embedded`."""

from fastapi import APIRouter
from fastapi.responses import Response

from graftwise.report.embedded import style_sheet

router = APIRouter()


@router.get("/report.css")
def report_style() -> Response:
    return Response(style_sheet(), media_type="text/css")
