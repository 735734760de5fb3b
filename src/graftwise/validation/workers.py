"""Where the many fits of a study run."""

import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from graftwise.errors import Cancelled, CellWarning
from graftwise.validation.checkpoints import Checkpoints

if TYPE_CHECKING:  # it brings in pandas
    from graftwise.validation.cluster import Cluster

MOST_BY_DEFAULT = 8  # each worker holds its own copy of the libraries
Progress = Callable[[str, int, int], None]  # the step, its tasks done, its tasks in all
Result = TypeVar("Result")


class Signal(Protocol):
    """Such as a `threading.Event` or a `multiprocessing.Event`."""

    def is_set(self) -> bool: ...


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def repeatable() -> Iterator[None]:
    """One thread, so that sums come out alike whatever the number of jobs."""
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        # A level too rare to learn from is expected among held-out rows.
        warnings.simplefilter("ignore", CellWarning)
        yield


def _perform(work: partial[Result], task: Any) -> Result:
    with repeatable():
        return work(task)


def _in_worker(work: partial[Result], place: int, task: Any) -> tuple[int, Result]:
    result = _perform(work, task)
    _freeze_once(work.func.__module__)
    return place, result


@cache
def _freeze_once(module: str) -> None:
    """Put the libraries that a module's work has loaded out of the garbage collector's sight.

    Without psutil, joblib collects every second, and would spend a tenth of it on them.
    """
    gc.collect()
    gc.freeze()


def _depend_on(parent: int) -> None:
    """A worker leaves interrupts to its parent, and does not outlive one that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":  # Windows does not give an orphan a new parent
        threading.Thread(target=watch, daemon=True).start()


def default_jobs() -> int:
    return min(cpu_count(), MOST_BY_DEFAULT)


@contextmanager
def started(jobs: int, calls: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """The results of joblib's `calls`, which start at once. Leaving early stops the workers."""
    parallel = Parallel(
        jobs, return_as="generator_unordered", initializer=_depend_on, initargs=(os.getpid(),)
    )
    results = parallel(calls)
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):  # about the calls that were dropped
            results.close()


@dataclass(frozen=True)
class Workers:
    """Once `cancel` is set, `Cancelled` is raised as soon as any fit ends or a step begins."""

    jobs: int = 1
    progress: Progress | None = None
    checkpoints: Checkpoints | None = None
    cluster: "Cluster | None" = None
    cancel: Signal | None = None

    def map(self, step: str, work: partial[Result], tasks: Sequence[Any]) -> list[Result]:
        """`work(task)` for each task, in order.

        `work` is a module's function, whose result depends on its arguments alone. The data are
        bound to it by `partial`, and the seeds go in the tasks.
        """
        if not tasks:
            return []
        results: dict[int, Result] = {}
        if kept := self.checkpoints:
            names = kept.names(work, tasks)
            results = {place: own for place, name in enumerate(names) for own in kept.find(name)}
        self.tell(step, len(results), len(tasks))
        waiting = [(place, task) for place, task in enumerate(tasks) if place not in results]
        # Closing it, as Ctrl-C does, stops the workers.
        with closing(self._run(work, waiting)) as finished:
            for place, result in finished:
                results[place] = result
                if kept:
                    kept.keep(names[place], result)
                self.tell(step, len(results), len(tasks))
        return [results[place] for place in range(len(tasks))]

    def _run(
        self, work: partial[Result], tasks: list[tuple[int, Any]]
    ) -> Generator[tuple[int, Result], None, None]:
        if self.cluster:
            yield from self.cluster.run(partial(_perform, work), tasks)
        elif self.jobs == 1 or len(tasks) <= 1:
            yield from ((place, _perform(work, task)) for place, task in tasks)
        else:
            calls = (delayed(_in_worker)(work, *task) for task in tasks)
            with started(self.jobs, calls) as results:
                for result in results:  # noqa: UP028  (`yield from` would close it, noisily)
                    yield result

    def tell(self, step: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(step, done, total)
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("The run was cancelled.")
