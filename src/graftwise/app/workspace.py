"""The app's folder, and the studies in it. They are all of its state.

An address holds a folder's key, never its name, and a key is found by listing the folder above.
So no request can name a path.
"""

import hashlib
import os
import re
import threading
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import TOMLDocument

from graftwise._stored import read_text, read_toml
from graftwise.api.study import Study
from graftwise.errors import InputError, Setting
from graftwise.saving import staged
from graftwise.settings.study import section
from graftwise.settings.study_file import read_study

STUDY_FILE = "study.toml"
_EDITING = threading.RLock()  # one server has a workspace, so its threads are the only writers


class NotFound(Exception):
    """An address names something that is not there, or no longer."""


def key_of(folder: Path) -> str:
    return hashlib.blake2s(os.fsencode(folder.name), digest_size=6).hexdigest()


def folders_with(parent: Path, marker: str) -> list[Path]:
    """The folders in `parent` that hold the file `marker`. Links and hidden ones are passed by."""
    marks = (path for path in parent.glob(f"*/{marker}") if not path.parent.name.startswith("."))
    return [own.parent for own in marks if not (own.is_symlink() or own.parent.is_symlink())]


def found(folders: Sequence[Path], key: str) -> Path:
    for folder in folders:
        if key_of(folder) == key:
            return folder
    raise NotFound


def put(content: MutableMapping[str, Any], path: Sequence[str], value: Any) -> None:
    """Set one key of a settings file. None removes it, with any table that this leaves empty."""
    first, *rest = path
    if not rest:
        if value is None:
            content.pop(first, None)
        else:
            content[first] = value
    elif value is not None:
        if first not in content:
            content[first] = {}
        put(content[first], rest, value)
    elif first in content:
        put(content[first], rest, None)
        if not content[first]:
            del content[first]


@dataclass(frozen=True)
class StudyFolder:
    """A folder with a study file, its table and its runs."""

    path: Path
    workspace: "Workspace"

    @property
    def key(self) -> str:
        return key_of(self.path)

    @property
    def url(self) -> str:
        return f"/studies/{self.key}"

    @property
    def file(self) -> Path:
        return self.path / STUDY_FILE

    def content(self) -> dict[str, Any]:
        """The study file as it is written: not checked, and without its recipe."""
        return read_toml(self.file, "study file")

    @property
    def title(self) -> str:
        try:
            return str(self.content().get("title") or self.path.name)
        except InputError:
            return self.path.name

    @property
    def simulated(self) -> bool:
        try:
            return section(self.content(), "data").get("simulated") is True
        except InputError:
            return False

    def located(self) -> tuple[dict[str, Any], Path]:
        """The content with its files found, and the table. All of them lie in the workspace."""
        content, table = read_study(self.file)
        if table is None:
            raise InputError(
                "The study has no table.", "Add one.", setting=Setting(("data", "file"))
            )
        if dictionary := section(content, "data").get("dictionary"):
            self.workspace.within(Path(str(dictionary)), Setting(("data", "dictionary")))
        return content, self.workspace.within(table, Setting(("data", "file")))

    def study(self) -> Study:
        """The study that `graftwise fit` would run. It needs an outcome."""
        self.located()
        return Study(self.file)

    @contextmanager
    def editing(self) -> Iterator[TOMLDocument]:
        """Change the study file, keeping its comments. An error in the block changes nothing."""
        with _EDITING:
            before = read_text(self.file, "study file")
            self.content()  # a file that is not TOML gets the library's message
            document = tomlkit.parse(before)
            yield document
            if (after := tomlkit.dumps(document)) != before:
                with staged(self.file) as draft:
                    draft.write_text(after, encoding="utf-8")

    def runs(self) -> list[Path]:
        """Its finished run folders, the latest first."""
        folders = folders_with(self.path, "results.json")
        return sorted(folders, key=lambda run: -(run / "results.json").stat().st_mtime_ns)

    def run(self, key: str) -> Path:
        return found(self.runs(), key)

    def run_url(self, run: Path) -> str:
        return f"{self.url}/runs/{key_of(run)}"


@dataclass(frozen=True)
class Workspace:
    """The folder that the app was started on. It reads and serves nothing outside it."""

    path: Path  # resolved

    def within(self, path: Path, setting: Setting | None = None) -> Path:
        """`path` with its links followed, if that is in the workspace."""
        if not (resolved := path.resolve()).is_relative_to(self.path):
            raise InputError(
                f'"{path.name}" is outside the app\'s folder, and the app opens nothing there.',
                "Add the file to the study here.",
                setting=setting,
            )
        return resolved

    def studies(self) -> list[StudyFolder]:
        """The one that was changed last comes first."""
        folders = folders_with(self.path, STUDY_FILE)
        folders.sort(key=lambda folder: -(folder / STUDY_FILE).stat().st_mtime_ns)
        return [StudyFolder(folder, self) for folder in folders]

    def study(self, key: str) -> StudyFolder:
        return StudyFolder(found(folders_with(self.path, STUDY_FILE), key), self)

    def new_folder(self, name: str) -> Path:
        """An empty folder, called something like `name` so that its owner can find it."""
        stem = re.sub(r"[\W_]+", "-", name).strip("-")[:40] or "study"
        for number in count(1):
            folder = self.path / f"{stem}-{number}"
            try:
                folder.mkdir(mode=0o700)
            except FileExistsError:
                continue
            return folder
        raise AssertionError
