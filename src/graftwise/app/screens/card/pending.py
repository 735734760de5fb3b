"""A run's unsaved changes. Each is a job in the study's folder, so nothing else needs storing.

A job that is done holds the card after its change. One that failed holds what was typed. To undo a
change is to forget its job.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from graftwise.app.jobs import Job, Order, Runner
from graftwise.app.jobs.card import CHANGE, PREPARE, SAVE
from graftwise.app.jobs.run_files import stamp
from graftwise.app.keys import key_for
from graftwise.study.preview import Preview


@dataclass
class Pending:
    runner: Runner
    run: Path
    stamp: str
    steps: list[Job] = field(default_factory=list)  # the changes that stand, in their order
    last: Job | None = None  # a change or a saving that is under way, or that did not succeed
    saved: Job | None = None  # the saving, if nothing has been changed since
    spent: list[Job] = field(default_factory=list)  # of no more use

    @classmethod
    def of(cls, runner: Runner, run: Path) -> Self:
        own = cls(runner, run, stamp(run))
        for job in runner.of(run.parent):
            if job.task in (PREPARE, CHANGE, SAVE) and job.arguments.get("run") == own.stamp:
                own._take(job)
        return own

    def _take(self, job: Job) -> None:
        if job.task == PREPARE or job.arguments.get("earlier") != self.edits:
            self.spent += [job] * job.is_over
            return
        self.spent += filter(None, [self.last])
        self.last = self.saved = None
        if job.state != "done":
            self.last = job
        elif job.task == CHANGE:
            self.steps.append(job)
        else:
            self.spent += self.steps
            self.steps, self.saved = [], job

    @property
    def edits(self) -> list[dict[str, Any]]:
        return list(self.steps[-1].result.get("edits", ())) if self.steps else []

    @property
    def version(self) -> str:
        """A form carries it, so that it is never applied to a card that it did not show."""
        return key_for(self.stamp, self.edits)

    @property
    def busy(self) -> Job | None:
        return self.last if self.last and not self.last.is_over else None

    def previews(self) -> list[Preview]:
        return [Preview.checked(job.result, "An unsaved change") for job in self.steps]

    def change(self, change: dict[str, Any], typed: dict[str, str]) -> Job:
        return self._submit(CHANGE, change=change, typed=typed)

    def save(self) -> Job:
        return self._submit(SAVE, "run-#")

    def prepare(self) -> None:
        self._forget(self.spent)
        self.runner.submit(self.run.parent, self._order(PREPARE))

    def undo(self, count: int) -> None:
        """Take back the last changes, and whatever was to follow them."""
        kept = len(self.steps) - count
        self._forget([*self.spent, *filter(None, [self.last]), *reversed(self.steps[kept:])])

    def _submit(self, task: str, out: str | None = None, **arguments: Any) -> Job:
        self._forget([*self.spent, *filter(None, [self.last])])
        order = self._order(task, out, earlier=self.edits, **arguments)
        return self.runner.submit(self.run.parent, order)

    def _order(self, task: str, out: str | None = None, **arguments: Any) -> Order:
        return Order(task, out, {"run": self.run}, arguments={"run": self.stamp} | arguments)

    def _forget(self, jobs: list[Job]) -> None:
        """A finished saving stays, so that its run's number is never given to another."""
        for job in jobs:
            if (job.task, job.state) != (SAVE, "done"):
                self.runner.forget(job)
