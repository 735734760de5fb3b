"""The server's side of jobs: it keeps their files, and hands them to the process in turn."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graftwise.app import made
from graftwise.app.jobs import store
from graftwise.app.jobs.faults import CRASHED, Fault
from graftwise.app.jobs.link import Link
from graftwise.app.jobs.records import Job, Order, Step, StoredJob, advanced
from graftwise.errors import InputError
from graftwise.saving import clear_leftovers

MOST_TRIES = 3
URGENT = "rank"  # an organ cannot wait, so an offer goes before all other work that is waiting
KEEPS_STOPPING = InputError(
    f"Graftwise was stopped {MOST_TRIES} times during this job, so it was not started again.",
    CRASHED.mend,
)


class Runner:
    """`jobs` is the number of workers. Without `warm`, the process starts at the first job."""

    def __init__(self, root: Path, *, jobs: int | None = None, warm: bool = True) -> None:
        self.root, self._jobs, self._warm = root.resolve(), jobs, warm
        self._changed = threading.Condition()  # guards all that follows, and the job files
        self._waiting: list[Path] = []
        self._current: Job | None = None
        self._link: Link | None = None
        self._is_stopped = True

    @property
    def pid(self) -> int | None:
        """That of the job process, if there is one."""
        return link.pid if (link := self._link) else None

    @property
    def running(self) -> Job | None:
        return self._current

    def start(self) -> None:
        """Take up what was waiting or running when the server last ended."""
        with self._changed:
            left = [job for job in self.everywhere() if not job.is_over]
            self._is_stopped = False
            for job in sorted(left, key=lambda own: (own.state != "running", own.stored.created)):
                self._take_up(job)
            self._next()

    def stop(self) -> None:
        """End the process. A running job waits for the next start."""
        with self._changed:
            self._is_stopped = True
            self._waiting.clear()
            tries = self._current.stored.tries - 1 if self._current else 0
            self._interrupt(state="waiting", started=None, ended=None, steps=(), tries=tries)

    def submit(self, folder: Path, order: Order) -> Job:
        """A new job, unless the same one is already waiting or running, as after a double click."""
        with self._changed:
            job = store.drafted(folder.resolve(), order)
            store.files_of(job, self.root)
            asked = {"task", "files", "settings", "arguments"}
            asked |= set() if "#" in (order.out or "") else {"out"}
            for other in self.of(folder):
                same = other.stored.model_dump(include=asked) == job.stored.model_dump(
                    include=asked
                )
                if same and not other.is_over:
                    return other
            store.write(job)
            if job.out:
                made.note(job.folder, job.out, "output")
            return self._queue(job)

    def retry(self, job: Job) -> Job:
        """Start a failed or cancelled job again, as it was first ordered."""
        with self._changed:
            now = self.fresh(job) or job
            if now.state not in ("failed", "cancelled"):
                return now
            kept = now.stored.model_dump(include={"task", "out", "files", "settings", "arguments"})
            store.write(again := Job(job.file, StoredJob(**kept, created=time.time())))
            return self._queue(again)

    def cancel(self, job: Job) -> None:
        """When this returns, the job has stopped, and writes nothing more."""
        with self._changed:
            if self._current and self._current.file == job.file:
                self._interrupt(state="cancelled")
            elif (now := store.read(job.file)) and not now.is_over:
                self._waiting = [file for file in self._waiting if file != job.file]
                self._keep(now, state="cancelled", ended=time.time())

    def cancel_all(self, folder: Path) -> None:
        """Call it before deleting a folder."""
        with self._changed:
            for job in sorted(self.of(folder), key=lambda own: own.state == "running"):
                self.cancel(job)

    def forget(self, job: Job) -> None:
        """Cancel a job if need be, and delete its file. Its output stays."""
        with self._changed:
            self.cancel(job)
            job.file.unlink(missing_ok=True)

    def of(self, folder: Path) -> list[Job]:
        """A folder's jobs, oldest first."""
        with self._changed:
            return [self._live(job) for job in store.listed(folder.resolve())]

    def everywhere(self) -> list[Job]:
        folders = (own.parent for own in sorted(self.root.glob(f"*/{store.JOBS}")))
        return [job for folder in folders if not folder.is_symlink() for job in self.of(folder)]

    def find(self, key: str) -> Job | None:
        with self._changed:
            if self._current and self._current.key == key:
                return self._current
            return next((job for job in self.everywhere() if job.key == key), None)

    def fresh(self, job: Job) -> Job | None:
        """As it stands now. None if its file has gone."""
        with self._changed:
            return (now := store.read(job.file)) and self._live(now)

    def ahead_of(self, job: Job) -> int:
        """How many jobs must end before a waiting one starts."""
        with self._changed:
            place = self._waiting.index(job.file) if job.file in self._waiting else 0
            return place + bool(self._current and self._current.file != job.file)

    def wait(self, job: Job, seconds: float) -> Job:
        """The job once it is over, or as it stands after that long."""
        with self._changed:
            self._changed.wait_for(lambda: not self._is_ours(job), seconds)
            return self.fresh(job) or job

    def _is_ours(self, job: Job) -> bool:
        return job.file in self._waiting or bool(self._current and self._current.file == job.file)

    def _live(self, job: Job) -> Job:
        if self._current and self._current.file == job.file:
            return self._current
        if job.is_over or self._is_ours(job) or self._is_stopped:
            return job
        # Nobody is doing it: its folder was copied here, or its end could not be written.
        stopped = job.stored.model_copy(update={"state": "cancelled", "started": None})
        return replace(job, stored=stopped)

    def _take_up(self, job: Job) -> None:
        if self._is_ours(job):
            return
        if job.stored.tries >= MOST_TRIES:
            self._keep(job, state="failed", ended=time.time(), fault=Fault.of(KEEPS_STOPPING))
        else:
            self._keep(job, state="waiting", started=None, steps=())
            self._line_up(job)

    def _line_up(self, job: Job) -> None:
        place = len(self._waiting)
        if job.task == URGENT:
            place = sum(own.task == URGENT for own in filter(None, map(store.read, self._waiting)))
        self._waiting.insert(place, job.file)

    def _queue(self, job: Job) -> Job:
        self._line_up(job)
        self._next()
        return self.fresh(job) or job

    def _keep(self, job: Job, **changes: Any) -> Job:
        stored = StoredJob.model_validate(job.stored.model_dump() | changes)
        job = replace(job, stored=stored)
        with suppress(InputError):  # its folder may have been deleted, or the disk be full
            store.write(job)
        self._changed.notify_all()
        return job

    def _next(self) -> None:
        if self._is_stopped:
            return
        while self._waiting and not self._current:
            if job := store.read(self._waiting.pop(0)):
                tries = job.stored.tries + 1
                self._current = self._keep(job, state="running", started=time.time(), tries=tries)
                self._linked().give(job.file)
        if self._warm:
            self._linked()

    def _linked(self) -> Link:
        if self._link is None:
            self._link = Link(self.root, self._jobs, self._warm, bool(self._current))
            threading.Thread(target=self._follow, args=(self._link,), daemon=True).start()
        return self._link

    def _interrupt(self, **ending: Any) -> None:
        """Ending the process stops any task at once, even within a kernel."""
        job, link = self._current, self._link
        self._current, self._link = None, None
        if link:
            link.end()
        if job:
            if job.out:
                with suppress(OSError):
                    clear_leftovers(job.out)
            self._keep(job, **{"ended": time.time()} | ending)
            self._next()

    def _follow(self, link: Link) -> None:
        try:
            for kind, content in link.events():
                with self._changed:
                    if link is self._link:
                        self._hear(kind, content)
        finally:
            with self._changed:
                if link is self._link:
                    self._interrupt(state="failed", fault=Fault.of(CRASHED))
            link.close()

    def _hear(self, kind: str, content: Any) -> None:
        job = self._current
        if job and kind == "step":
            steps = advanced(job.stored.steps, Step(**content))
            self._current = replace(job, stored=job.stored.model_copy(update={"steps": steps}))
        elif job and kind == "early":
            self._current = replace(job, early=job.early | content)
        elif job and kind == "ended":
            self._keep(job, ended=time.time(), **content)
            self._current = None
            self._next()
