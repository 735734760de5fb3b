"""The app's folder, and the studies in it. They are all of its state.

The app keeps everything in one folder, and never changes the files that you upload from.

```text
Graftwise/
  cohort-1/           a study
    study.toml        your choices
    data/             a copy of each table that you gave it
    run-1/, run-2/    the runs, as `graftwise fit` writes them
    .jobs/            work that is waiting, running or finished
  sent-models/        the models that you added
  validation-1/       one use of a model, with its uploads and results
  Waiting-list-1/     a list's history, its simulation.toml and its runs
  .app/               the private address, while the app runs
```

Hidden files, such as `.jobs` and `.answers.json`, may quote cells of a table. The address of a page
holds a folder's key and never its name, so no request can name a path.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

from tomlkit import TOMLDocument

from graftwise._paths import lies_within
from graftwise._stored import read_json, read_toml
from graftwise.api.built import RECORD
from graftwise.api.study import Study
from graftwise.app.settings_files import editing
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.dictionary.sheet import DICTIONARY
from graftwise.settings.study import section
from graftwise.settings.study_file import PRIVATE_PART, read_study

STUDY_FILE = "study.toml"
TABLE = Setting(("data", "file"))
_READ_FROM_A_RUN = ("*.json", "*.toml", "models", "models/*", "private", "private/*")


class NotFound(Exception):
    """An address names something that is not there, or no longer."""


def _add_as(setting: Setting) -> Message:
    return Message("Add a copy of it as ", setting, ".")


def key_of(folder: Path) -> str:
    return hashlib.blake2s(os.fsencode(folder.name), digest_size=6).hexdigest()


def run_name(run: Path) -> str:
    numbered = re.fullmatch(r"run-([0-9]+)", run.name)
    return f"Run {numbered[1]}" if numbered else f"Run “{run.name}”"


def folders_with(parent: Path, marker: str) -> list[Path]:
    """The folders in `parent` that hold the file `marker`. Links and hidden ones are passed by."""
    marks = (path for path in parent.glob(f"*/{marker}") if not path.parent.name.startswith("."))
    plain = (own for own in marks if not (own.parent.is_symlink() or own.is_symlink()))
    return [own.parent for own in plain if own.is_file()]


def found(folders: Sequence[Path], key: str) -> Path:
    for folder in folders:
        if key_of(folder) == key:
            return folder
    raise NotFound


@dataclass(frozen=True)
class Folder:
    """A folder with a settings file and its runs."""

    ADDRESS: ClassVar[str]
    FILE: ClassVar[str]
    KIND: ClassVar[str]  # what messages call the file

    path: Path
    workspace: "Workspace"

    @property
    def key(self) -> str:
        return key_of(self.path)

    @property
    def url(self) -> str:
        return f"{self.ADDRESS}/{self.key}"

    @property
    def file(self) -> Path:
        return self.path / self.FILE

    def content(self) -> dict[str, Any]:
        """The file as it is written: not checked, and without any recipe."""
        return read_toml(self.file, self.KIND)

    @property
    def title(self) -> str:
        """Or else its folder's name. A file's name is never made a title: reports show that."""
        with suppress(InputError):
            if title := self.content().get("title"):
                return str(title)
        name = os.fsencode(self.path.name).decode(errors="replace")
        return name.removesuffix("-1").replace("-", " ")

    def editing(self) -> AbstractContextManager[TOMLDocument]:
        return editing(self.file, self.KIND)

    def runs(self) -> list[Path]:
        """Its finished run folders, the latest first."""
        folders = filter(self._is_whole_here, folders_with(self.path, "results.json"))
        return sorted(folders, key=lambda run: -(run / "results.json").stat().st_mtime_ns)

    def _is_whole_here(self, run: Path) -> bool:
        """The library opens these files of a run by itself, so none may be a link to elsewhere."""
        paths = (path for pattern in _READ_FROM_A_RUN for path in run.glob(pattern))
        return all(self.workspace.holds(path) for path in paths if path.is_symlink())

    def run(self, key: str) -> Path:
        return found(self.runs(), key)

    def run_url(self, run: Path) -> str:
        return f"{self.url}/runs/{key_of(run)}"


@dataclass(frozen=True)
class StudyFolder(Folder):
    """A folder with a study file, its table and its runs."""

    ADDRESS: ClassVar = "/studies"
    FILE: ClassVar = STUDY_FILE
    KIND: ClassVar = "study file"

    @property
    def simulated(self) -> bool:
        try:
            return section(self.content(), "data").get("simulated") is True
        except InputError:
            return False

    def located(self) -> tuple[dict[str, Any], Path]:
        """The content with its files found, and the table. All of them lie in the workspace."""
        return self.workspace.located(self.file)

    def study(self) -> Study:
        """The study that `graftwise fit` would run. It needs an outcome."""
        self.located()
        return Study(self.file)


@dataclass(frozen=True)
class Workspace:
    """The folder that the app was started on. It reads and serves nothing outside it."""

    path: Path  # resolved

    def holds(self, path: Path) -> bool:
        """Whether `path`, with its links followed, is in the workspace."""
        return lies_within(path, self.path)

    def within(self, path: Path, setting: Setting | None = None) -> Path:
        """`path` with its links followed, if that is in the workspace."""
        if not self.holds(path):
            raise InputError(
                f'"{path.name}" is outside the app\'s folder, and the app opens nothing there.',
                _add_as(setting) if setting else "",
                setting=setting,
            )
        return path.resolve()

    def located(self, file: Path) -> tuple[dict[str, Any], Path]:
        """As `read_study`, for a study's or a run's file. Nothing that it leads to is elsewhere."""
        self.within(file)
        private = self.within(file.parent / PRIVATE_PART)
        kept = read_toml(private, "study file").get("file") if private.is_file() else None
        if kept is not None and not isinstance(kept, str):
            raise InputError(f"{PRIVATE_PART} is damaged: its file is not text.", file=private)
        content, table = read_study(file, may_open=self.holds)
        if table is None:
            raise InputError("The study has no table yet.", "Add one.", setting=TABLE)
        resolved = self.table(table)
        if dictionary := section(content, "data").get("dictionary"):
            self._file(Path(str(dictionary)), DICTIONARY)
        return content, resolved

    def table(self, path: Path) -> Path:
        """A table to fit, if all that a run would read beside it is in the workspace too."""
        resolved = self._file(path, TABLE)
        for beside in (path, resolved):
            self._check_build(beside.with_name(f"{beside.stem}-{RECORD}"))
        return resolved

    def _file(self, path: Path, setting: Setting) -> Path:
        if not os.path.isfile(resolved := self.within(path, setting)):  # noqa: PTH113  (never raises)
            cause = f'The study names the file "{path.name}", which is not in its folder.'
            raise InputError(cause, _add_as(setting), setting=setting)
        return resolved

    def _check_build(self, record: Path) -> None:
        """A table that was built from exports has a record, which names their cohort file."""
        if not os.path.lexists(record):
            return
        self.within(record, TABLE)
        try:
            named = read_json(record, "record of a cohort").get("cohort_file")
        except InputError:
            return  # a run says so, and reads no further
        if isinstance(named, str):
            self.within(record.parent / named, TABLE)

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
