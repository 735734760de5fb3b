"""What a job is. Its file may have come with somebody else's folder, so it is never trusted."""

import hashlib
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from graftwise._records import FORMAT, Format, Record
from graftwise.app.jobs.faults import Fault, Parts, message_of
from graftwise.errors import InputError, Message

State = Literal["waiting", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Order:
    """What a screen asks for. `task` is a key of `tasks.TASKS`.

    `out` is where the task writes, within the job's folder. A "#" in it stands for the next free
    number, as in "run-#". `files` are what it reads, by their roles, anywhere in the workspace.
    `settings` is the content of a settings file, as it is now. `arguments` is any other plain data.
    """

    task: str
    out: str | None = None
    files: dict[str, Path] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)


class Step(Record):
    name: str
    done: int = 0
    total: int = 1

    @property
    def is_finished(self) -> bool:
        return self.done >= self.total


class StoredJob(Record):
    """The content of a job's file. Its paths are relative to the job's folder."""

    format: Format = FORMAT
    task: str
    out: str | None = None
    files: dict[str, str] = {}  # noqa: RUF012  (pydantic copies it)
    settings: str = ""  # as TOML, which keeps dates
    arguments: dict[str, Any] = {}  # noqa: RUF012
    state: State = "waiting"
    created: float
    started: float | None = None
    ended: float | None = None
    tries: int = 0  # its starts, so that one that brings the computer down is given up
    steps: tuple[Step, ...] = ()
    result: dict[str, Any] = {}  # noqa: RUF012
    warnings: tuple[Parts, ...] = ()
    fault: Fault | None = None
    trace: str | None = None  # where a fault of our own arose, with no value in it


@dataclass(frozen=True)
class Job:
    """A job as it stood when it was asked for."""

    file: Path
    stored: StoredJob
    early: dict[str, Any] = field(default_factory=dict)  # what a running task has shared so far

    @property
    def folder(self) -> Path:
        return self.file.parent.parent

    @property
    def key(self) -> str:
        """Its name in an address."""
        return hashlib.sha256(os.fsencode(self.folder.name + self.file.name)).hexdigest()[:12]

    @property
    def task(self) -> str:
        return self.stored.task

    @property
    def state(self) -> State:
        return self.stored.state

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")

    @property
    def out(self) -> Path | None:
        return None if self.stored.out is None else self.folder / self.stored.out

    @property
    def arguments(self) -> dict[str, Any]:
        return self.stored.arguments

    @property
    def result(self) -> dict[str, Any]:
        """What the task returned."""
        return self.stored.result

    @property
    def error(self) -> InputError | None:
        """Why it failed."""
        return self.stored.fault.error() if self.stored.fault else None

    @property
    def warnings(self) -> list[Message]:
        return [message_of(parts) for parts in self.stored.warnings]

    @property
    def elapsed(self) -> float:
        """Seconds since it last started, up to its end."""
        started = self.stored.started
        return 0.0 if started is None else max((self.stored.ended or time.time()) - started, 0.0)


def advanced(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """A step that starts again is a further one, so that no count goes backwards."""
    last = steps[-1] if steps else None
    if last and (last.name, last.total) == (step.name, step.total) and last.done <= step.done:
        return (*steps[:-1], step)
    return (*steps, step)
