"""One use of a model, as a folder that holds all that is needed to repeat it.

use.toml        what it is, and which files it reads
model/          a copy, so that it outlives the run that the model came from
data/, donor/   the uploads
mapping.toml    for `--map`; and an offer's match.toml, for `--settings`
result-1/ ...
"""

import hashlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import tomlkit
from fastapi import Depends
from tomlkit import TOMLDocument

from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_toml
from graftwise.api.mapping.outcome import LocalOutcome
from graftwise.api.model_copies import copy_model
from graftwise.app.jobs import Job, Order, Runner
from graftwise.app.jobs.store import as_json
from graftwise.app.pages import TheWorkspace
from graftwise.app.readings import read_once
from graftwise.app.screens.models.shelf import ModelFolder
from graftwise.app.settings_files import editing
from graftwise.app.workspace import Workspace, folders_with, found, key_of
from graftwise.errors import InputError
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.development import UpdateMethod
from graftwise.modelfile.mapping import Mapping
from graftwise.saving import staged
from graftwise.tables import Table
from graftwise.tables.settings import FileSettings

Kind = Literal["validate", "score", "rank"]
Role = Literal["table", "donor"]
USE, MAPPING, MATCH = "use.toml", "mapping.toml", "match.toml"
NOUNS: dict[Kind, str] = {"validate": "Validation", "score": "Scored table", "rank": "Offer"}


class About(Record):
    """The content of `use.toml`. Its paths start at the folder."""

    format: Format = FORMAT
    kind: Kind
    title: str  # the model's
    created: datetime
    table: str | None = None  # of patients, or the waiting list
    donor: str | None = None
    typed_donor: dict[str, str] | None = None  # what the donor file was written from
    simulated: bool = False  # the table
    update: UpdateMethod | None = None
    outcome: LocalOutcome | None = None  # as far as it is chosen, if it is not the model's own


@dataclass(frozen=True)
class Use:
    path: Path
    workspace: Workspace

    @property
    def url(self) -> str:
        return f"/uses/{key_of(self.path)}"

    @property
    def about(self) -> About:
        return About.checked(self.content(USE), "This folder's record")

    @property
    def kind(self) -> Kind:
        return self.about.kind

    @property
    def name(self) -> str:
        return self.path.name.replace("-", " ").capitalize()

    @property
    def noun(self) -> str:
        return NOUNS[self.kind]

    @property
    def source(self) -> ModelFolder:
        return ModelFolder(self.workspace.within(self.path / "model"))

    @property
    def mapping(self) -> Mapping:
        return Mapping.checked(self.content(MAPPING), "The matching")

    @property
    def settings(self) -> MatchSettings:
        return MatchSettings.checked(self.content(MATCH), "The offer's settings")

    def content(self, name: str) -> dict[str, Any]:
        file = self.workspace.within(self.path / name)
        return read_toml(file, "settings file") if file.exists() else {}

    def editing(self, name: str) -> AbstractContextManager[TOMLDocument]:
        """Change one of its files. What the library would refuse to open is not kept."""
        return _checked(self.workspace.within(self.path / name))

    def file(self, role: Role) -> Path | None:
        name = getattr(self.about, role)
        return (
            file if name and (file := self.workspace.within(self.path / name)).is_file() else None
        )

    @property
    def files(self) -> dict[Role, Path] | None:
        """None until it has all that it needs."""
        roles: list[Role] = ["table", "donor"] if self.kind == "rank" else ["table"]
        files = {role: file for role in roles if (file := self.file(role))}
        return files if len(files) == len(roles) else None

    def reading_place(self, role: Role) -> tuple[str, str]:
        """The file, and the table in it, that say how an upload is read."""
        return (
            MATCH if self.kind == "rank" else MAPPING,
            "data" if role == "table" else "donor_data",
        )

    def reading(self, role: Role) -> FileSettings:
        if self.kind != "rank":
            own = self.mapping.data.model_dump(include=set(FileSettings.model_fields))
            return FileSettings(**own)
        settings = self.settings
        return (settings.donor_data if role == "donor" else None) or settings.data

    def table(self, role: Role = "table") -> Table:
        """Every column as it would be guessed. Questions about the file are left to the trial."""
        if not (file := self.file(role)):
            raise InputError("There is no table yet.", "Add one.")
        return read_once(file, file.stat().st_mtime_ns, self.reading(role))

    def order(self) -> Order:
        """The job for its files and choices as they are now, with a digest of them all."""
        about, files = self.about, {"model": self.source.path}
        files.update((self.files or {}).items())
        settings = {"mapping": self.content(MAPPING), "match": self.content(MATCH)}
        read = [own for path in files.values() for own in (path, *sorted(path.glob("*.*")))]
        stamps = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in read if f.is_file()]
        # Ages and waiting times are counted up to the day of an offer.
        day = date.today().isoformat() if about.kind == "rank" else None
        state = as_json([stamps, settings, about.update, bool(about.outcome), day])
        arguments = {
            "inputs": hashlib.sha256(state.encode()).hexdigest()[:16],
            "update": about.update,
            "guard": settings["match"].get("guard", True),
            "simulated": about.simulated,
            "names": [path.name for path in (self.files or {}).values()],
        }
        return Order(about.kind, "result-#", files, settings, arguments)

    def current(self, runner: Runner) -> Job | None:
        """The latest job that was given exactly what it now holds."""
        inputs = self.order().arguments["inputs"]
        jobs = (job for job in runner.of(self.path) if job.arguments.get("inputs") == inputs)
        return next((job for job in reversed([*jobs]) if job.state != "done" or is_kept(job)), None)


def is_kept(job: Job) -> bool:
    """Whether it finished, and its result is still there."""
    return job.state == "done" and bool(job.out and job.out.is_dir())


@contextmanager
def _checked(file: Path) -> Iterator[TOMLDocument]:
    records: dict[str, type[Record]] = {USE: About, MAPPING: Mapping, MATCH: MatchSettings}
    with editing(file, "settings file") as document:
        yield document
        if file.name == MATCH:  # or the donor file would be read as the list is
            document.setdefault("donor_data", {})
        records[file.name].checked(document.unwrap(), "That cannot be saved")


def start_use(
    workspace: Workspace, source: ModelFolder, kind: Kind, title: str | None = None
) -> Use:
    title, folder = title or source.model.title, workspace.new_folder(NOUNS[kind].lower())
    copy_model(source.path, folder / "model", with_rows=kind == "validate")
    created = datetime.now().replace(microsecond=0)
    contents: dict[str, dict[str, Any]] = {MAPPING: {}}
    if kind == "rank":
        contents[MATCH] = ({"policy": "benefit"} if source.benefit else {}) | {"donor_data": {}}
    contents[USE] = {"kind": kind, "title": title, "created": created}  # last: it marks the folder
    for name, content in contents.items():
        with staged(folder / name) as draft:
            draft.write_text(tomlkit.dumps({"format": FORMAT} | content), "utf-8")
    return Use(folder, workspace)


def uses_in(workspace: Workspace) -> list[tuple[Use, About | None]]:
    """The latest first. One whose record is damaged has none, and can still be deleted."""
    folders = folders_with(workspace.path, USE)
    folders.sort(key=lambda folder: -(folder / USE).stat().st_mtime_ns)
    listed: list[tuple[Use, About | None]] = []
    for use in (Use(folder, workspace) for folder in folders):
        try:
            listed.append((use, use.about))
        except InputError:
            listed.append((use, None))
    return listed


def _found(workspace: TheWorkspace, use_key: str) -> Use:
    return Use(found(folders_with(workspace.path, USE), use_key), workspace)


TheUse = Annotated[Use, Depends(_found)]  # for an address with {use_key}
