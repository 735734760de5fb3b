"""A study's runs: the folders that are finished, and the jobs that are to write others."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Generic, Self, TypeVar

from fastapi import Depends

from graftwise._paths import CHECKPOINTS, data_file
from graftwise.api.changes import changes_since
from graftwise.api.sendable import is_public
from graftwise.app.jobs import Job, Runner
from graftwise.app.pages import TheRunner, TheStudy
from graftwise.app.workspace import Folder, NotFound, StudyFolder, key_of, run_name
from graftwise.errors import InputError
from graftwise.modelfile.loading import load_model
from graftwise.modelfile.model import Model
from graftwise.report.verdict import judge
from graftwise.saving import clear_leftovers, moves
from graftwise.study.results import Findings, load_results

WORDS = data_file("app/screens/runs/words.toml")
_Folder = TypeVar("_Folder", bound=Folder)
_READ = ("results.json", "model.json")


@dataclass(frozen=True)
class Run(ABC, Generic[_Folder]):
    """A run of a study, or of a waiting list."""

    study: _Folder
    folder: Path
    job: Job | None  # the last that was to write the folder
    is_saved: bool

    @classmethod
    def all_of(cls, study: _Folder, runner: Runner) -> list[Self]:
        """The latest first."""
        # The jobs are read first, or one that ended in between would be in neither list.
        jobs = {job.out: job for job in runner.of(study.path) if job.out}
        saved = study.runs()
        jobs = {out: job for out, job in jobs.items() if out.parent == study.path}
        unsaved = [out for out, job in jobs.items() if out not in saved and job.state != "done"]
        found = [cls(study, own, jobs.get(own), own in saved) for own in (*saved, *unsaved)]
        return sorted(found, key=lambda entry: -entry.time)

    @classmethod
    def with_key(cls, study: _Folder, runner: Runner, key: str) -> Self:
        for entry in cls.all_of(study, runner):
            if key_of(entry.folder) == key:
                return entry
        raise NotFound

    @property
    def is_finished(self) -> bool:
        """A run that was cancelled just as it was saved is whole."""
        return self.is_saved and (self.job is None or self.job.is_over)

    @property
    def url(self) -> str:
        return self.study.run_url(self.folder)

    @property
    def name(self) -> str:
        return run_name(self.folder)

    @cached_property
    def time(self) -> float:
        if self.job and not self.is_finished:
            return self.job.stored.created
        return (self.folder / "results.json").stat().st_mtime

    @property
    def when(self) -> str:
        with suppress(OSError, OverflowError, ValueError):
            return f"{datetime.fromtimestamp(self.time):%d %b %Y, %H:%M}".lstrip("0")
        return ""

    @cached_property
    @abstractmethod
    def contents(self) -> object: ...

    @abstractmethod
    def _holds_the_table(self) -> bool: ...

    @cached_property
    def fault(self) -> InputError | None:
        """Why a finished run cannot be opened."""
        try:
            _ = self.contents
        except InputError as error:
            return error
        return None

    def delete(self, runner: Runner) -> None:
        """A finished job's file stays, so that the run's number is not given to another."""
        if self.is_saved and self._holds_the_table():
            cause = "This run's folder holds the study's table, so it was not deleted."
            raise InputError(cause, "To remove both, delete the study.")
        if self.job and self.job.state != "done":
            runner.forget(self.job)
        clear_leftovers(self.folder)
        if (self.folder / "results.json").is_file():
            moves.remove(self.folder)
            if self.folder.exists():
                raise InputError("Part of the run is in use.", "Close its files, and try again.")
        elif not (self.folder / "private").is_symlink():
            # A job may name any folder, so only what an unfinished run leaves is removed.
            moves.remove(kept := self.folder / CHECKPOINTS)
            for empty in (kept.parent, self.folder):
                with suppress(OSError):
                    empty.rmdir()


@dataclass(frozen=True)
class Entry(Run[StudyFolder]):
    @cached_property
    def contents(self) -> tuple[Findings, Model]:
        if lacking := [name for name in _READ if not is_public(self.folder, name)]:
            raise InputError(f"Its {lacking[0]} is missing, or is a link to somewhere else.")
        versions = (own.stat() for own in (self.folder / name for name in _READ))
        return _contents(self.folder, tuple((own.st_mtime_ns, own.st_size) for own in versions))

    @property
    def headline(self) -> str:
        return judge(self.contents[0]).headline

    @cached_property
    def changes(self) -> list[str]:
        """What has changed in the study since, in words. Empty if that cannot be told."""
        if not is_public(self.folder, "study.toml") or self._has_links():
            return []
        try:
            keys = changes_since(self.folder, self.contents[0], self.study.study())
        except InputError:
            return []
        return list(dict.fromkeys(WORDS["parts"].get(key, "other settings") for key in keys))

    def _has_links(self) -> bool:
        private = self.folder / "private"
        return private.is_symlink() or any(own.is_symlink() for own in private.glob("*"))

    def _holds_the_table(self) -> bool:
        with suppress(InputError):
            return self.study.located()[1].is_relative_to(self.folder)
        return self.folder.name == "data"


@lru_cache(64)
def _contents(folder: Path, versions: object) -> tuple[Findings, Model]:
    return load_results(folder), load_model(folder)


def _entry(study: TheStudy, runner: TheRunner, run_key: str) -> Entry:
    return Entry.with_key(study, runner, run_key)


TheRun = Annotated[Entry, Depends(_entry)]
