"""Slow work of which only the latest version matters, done one piece at a time in a thread."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from graftwise.errors import Cancelled

_Result = TypeVar("_Result")
# The work is given a function to call now and then, which raises once it is no longer wanted.
Work = Callable[[Callable[[], None]], _Result]


@dataclass
class _Task(Generic[_Result]):
    version: Hashable
    work: Work[_Result] | None  # until it starts
    start: float  # not before this time
    future: Future[_Result] = field(default_factory=Future)


class Latest(Generic[_Result]):
    """Holds one task for each subject. A task that is replaced ends with `Cancelled`."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._tasks: dict[Hashable, _Task[_Result]] = {}
        self._is_working = False

    def ask(
        self, subject: Hashable, version: Hashable, work: Work[_Result], delay: float = 0
    ) -> Future[_Result]:
        """The result for this version, which is worked out only if it has not been asked for."""
        with self._changed:
            task, start = self._tasks.get(subject), time.monotonic() + delay
            if task is None or task.version != version:
                self.forget(subject)
                task = self._tasks[subject] = _Task(version, work, start)
            task.start = min(task.start, start)
            if task.work and not self._is_working:
                self._is_working = True
                threading.Thread(target=self._work, daemon=True).start()
            self._changed.notify()
            return task.future

    def is_busy(self, subject: Hashable) -> bool:
        task = self._tasks.get(subject)
        return bool(task and not task.future.done())

    def forget(self, subject: Hashable) -> None:
        with self._changed:
            if (task := self._tasks.pop(subject, None)) and not task.future.done():
                task.future.set_exception(Cancelled())

    def _work(self) -> None:
        while self._do_next():
            pass

    def _do_next(self) -> bool:
        with self._changed:
            if not (waiting := [task for task in self._tasks.values() if task.work]):
                self._is_working = False
                return False
            task = min(waiting, key=lambda task: task.start)
            if (early := task.start - time.monotonic()) > 0:
                self._changed.wait(early)
                return True
            work, task.work, future = task.work, None, task.future

        def between() -> None:
            if future.done():
                raise Cancelled

        assert work
        try:
            result = work(between)
        except Exception as error:  # it is raised again for whoever asks
            with self._changed:
                if not future.done():
                    future.set_exception(error)
        else:
            with self._changed:
                if not future.done():
                    future.set_result(result)
        return True
