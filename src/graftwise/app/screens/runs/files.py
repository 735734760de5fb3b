"""A run's files, to open or to take away. An address picks one from a fixed list."""

import io
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import Response

from graftwise._paths import MANIFEST
from graftwise.api.sendable import is_public, write_sendable
from graftwise.app.screens.runs.entries import WORDS, TheRun
from graftwise.app.workspace import NotFound

router = APIRouter()
ZIPS = {"run.zip": "", "figures.zip": "figures/"}
PLACES = {"tables.xlsx": "tables/tables.xlsx"}  # of those that are not at the top of the folder
# A run folder may have come from anyone. Its pages get an origin of their own, so their scripts
# can neither read the app nor act in it.
SANDBOX = (
    "sandbox allow-scripts allow-forms allow-modals; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def offered(folder: Path) -> dict[str, list[str]]:
    """Those that this run has, each with its label and what it is."""
    has = {"run.zip": (folder / MANIFEST).is_file() and not (folder / MANIFEST).is_symlink()}
    has["figures.zip"] = has["run.zip"] and (folder / "figures").is_dir()
    known = WORDS["files"] | {"run.zip": []}
    has |= {name: is_public(folder, PLACES.get(name, name)) for name in known if name not in ZIPS}
    return {name: own for name, own in known.items() if has[name]}


def _content(folder: Path, name: str) -> bytes:
    if name not in offered(folder):
        raise NotFound
    if name not in ZIPS:
        return (folder / PLACES.get(name, name)).read_bytes()
    write_sendable(folder, archive := io.BytesIO(), ZIPS[name])
    return archive.getvalue()


def as_page(folder: Path, name: str) -> Response:
    if not name.endswith(".html"):
        raise NotFound
    headers = {"content-security-policy": SANDBOX}
    return Response(_content(folder, name), media_type="text/html", headers=headers)


def as_download(folder: Path, name: str) -> Response:
    """It is named after a numbered run, but never after anything that a user called a folder."""
    content, number = _content(folder, name), folder.name.removeprefix("run-")
    start = f"graftwise-{number}-" if number.isascii() and number.isdigit() else "graftwise-"
    headers = {"content-disposition": f'attachment; filename="{start}{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.get("/studies/{study_key}/runs/{run_key}/files/{name}")
def opened(run: TheRun, name: str) -> Response:
    return as_page(run.folder, name)


@router.get("/studies/{study_key}/runs/{run_key}/downloads/{name}")
def downloaded(run: TheRun, name: str) -> Response:
    return as_download(run.folder, name)
