"""Where the many fits of a study run."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import current_process
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from graftwise.errors import Cancelled, CellWarning
from graftwise.validation.checkpoints import Checkpoints
from graftwise.validation.crew import Batch, crew_for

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


def default_jobs() -> int:
    return min(cpu_count(), MOST_BY_DEFAULT)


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
        with closing(self.start(step, work, tasks)) as started:
            return started.results()

    def start(
        self, step: str, work: partial[Result], tasks: Sequence[Any], is_spare: bool = False
    ) -> "Started[Result]":
        """As `map`, but without waiting. Close the result.

        Workers take steps in the order in which they started, and a spare one only when idle.
        """
        return Started(self, step, work, tasks, is_spare)

    def tell(self, step: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(step, done, total)
        self.stop_if_cancelled()

    def stop_if_cancelled(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("The run was cancelled.")


class Started(Generic[Result]):
    """A step whose results have not been asked for yet."""

    def __init__(
        self,
        workers: Workers,
        step: str,
        work: partial[Result],
        tasks: Sequence[Any],
        is_spare: bool,
    ) -> None:
        self.workers, self.step, self.total = workers, step, len(tasks)
        self._work, self._found = partial(_perform, work), dict[int, Result]()
        if tasks and (kept := workers.checkpoints):
            self._names = kept.names(work, tasks)
            places = enumerate(self._names)
            self._found = {place: own for place, name in places for own in kept.find(name)}
        self._left = [(place, task) for place, task in enumerate(tasks) if place not in self._found]
        jobs = cpu_count() if workers.jobs == -1 else workers.jobs
        # A daemon, such as a worker of the user's own pool, may start no process.
        is_shared = jobs > 1 and len(self._left) > 1 and not current_process().daemon
        self._batch = None
        if is_shared and not workers.cluster:
            self._batch = Batch(crew_for(jobs), self._work, self._left, is_spare)

    def results(self) -> list[Result]:
        if not self.total:
            return []
        workers, found = self.workers, self._found
        workers.tell(self.step, len(found), self.total)
        for place, result in self._as_finished():
            found[place] = result
            if workers.checkpoints:
                workers.checkpoints.keep(self._names[place], result)
            workers.tell(self.step, len(found), self.total)
        return [found[place] for place in range(self.total)]

    def _as_finished(self) -> Iterator[tuple[int, Result]]:
        if self.workers.cluster:
            return self.workers.cluster.run(self._work, self._left)
        if self._batch:
            return self._batch.results()
        return ((place, self._work(task)) for place, task in self._left)

    def close(self) -> None:
        if self._batch:
            self._batch.close()
