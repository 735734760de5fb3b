"""A waiting list, as a folder that holds all that is needed to repeat its simulations.

simulation.toml   for `graftwise simulate`
data/             the uploads
models/           copies of the models that are policies
run-1/ ...
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from fastapi import Depends, Request
from fastapi.responses import Response
from tomlkit import TOMLDocument

from graftwise._paths import data_file
from graftwise.app.forms import Form
from graftwise.app.jobs.simulate import table_in
from graftwise.app.pages import TheWorkspace, page
from graftwise.app.readings import read_once
from graftwise.app.workspace import Folder, Workspace, folders_with, found
from graftwise.errors import InputError
from graftwise.matching.history.settings import TABLES, SimulationSettings
from graftwise.tables import Table
from graftwise.tables.settings import FileSettings

Kind = Literal["listings", "updates", "donors", "transplants"]
WORDS = data_file("app/screens/simulations/words.toml")
NEEDED = ("listings", "donors", "transplants")


def settings_of(content: dict[str, Any]) -> SimulationSettings:
    """A file that is still to come has an empty name."""
    return SimulationSettings.checked(dict.fromkeys(NEEDED, "") | content, "The options")


@dataclass(frozen=True)
class WaitingList(Folder):
    ADDRESS: ClassVar = "/lists"
    FILE: ClassVar = "simulation.toml"
    KIND: ClassVar = "simulation file"

    @property
    def settings(self) -> SimulationSettings:
        return settings_of(self.content())

    @property
    def simulated(self) -> bool:
        with suppress(InputError):
            return self.content().get("simulated") is True
        return False

    @contextmanager
    def changing(self) -> Iterator[TOMLDocument]:
        """What the library would refuse to open is not kept."""
        with self.editing() as document:
            yield document
            settings_of(document.unwrap())

    def upload(self, kind: str) -> Path | None:
        name = getattr(self.settings, kind)
        return table_in(self.workspace, self.path, name) if name else None

    @property
    def files(self) -> dict[str, Path] | None:
        """None until it has all that it needs."""
        with suppress(InputError):
            files = {kind: file for kind in TABLES if (file := self.upload(kind))}
            return files if files.keys() >= {*NEEDED} else None
        return None

    def reading(self, kind: str) -> FileSettings:
        settings = self.settings
        return getattr(settings, f"{kind}_data") or settings.data

    def table(self, kind: str) -> Table:
        """Every column as it would be guessed."""
        if not (file := self.upload(kind)):
            raise InputError("There is no file yet.", "Add one.")
        return read_once(file, file.stat().st_mtime_ns, self.reading(kind))

    def reading_in(self, content: TOMLDocument, kind: str) -> str:
        """The table that says how one file is read, begun from that of all four if it is new."""
        content.setdefault(table := f"{kind}_data", content.unwrap().get("data", {}))
        return table

    def page(self, request: Request, name: str, form: Form | None = None, **more: Any) -> Response:
        values: dict[str, Any] = {"own": self, "simulated": self.simulated, "words": WORDS} | more
        return page(request, f"simulations/{name}.html", form, **values)


def lists_in(workspace: Workspace) -> list[WaitingList]:
    """The one that was changed last comes first."""
    lists = (WaitingList(own, workspace) for own in folders_with(workspace.path, WaitingList.FILE))
    return sorted(lists, key=lambda own: -own.file.stat().st_mtime_ns)


def _found(workspace: TheWorkspace, list_key: str) -> WaitingList:
    return WaitingList(found(folders_with(workspace.path, WaitingList.FILE), list_key), workspace)


TheList = Annotated[WaitingList, Depends(_found)]  # for an address with {list_key}
