"""Where the many fits of a study run."""

import signal
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from graftwise.errors import CellWarning
from graftwise.validation.checkpoints import Checkpoints
from graftwise.validation.cluster import Cluster

Progress = Callable[[str, int, int], None]  # the step, its tasks done, its tasks in all
Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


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


def _perform(work: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result:
    with repeatable():
        return work(shared, task)


def _placed(
    work: Callable[[Shared, Task], Result], shared: Shared, place: int, task: Task
) -> tuple[int, Result]:
    return place, _perform(work, shared, task)


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    progress: Progress | None = None
    checkpoints: Checkpoints | None = None
    cluster: Cluster | None = None

    def map(
        self,
        step: str,
        work: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Sequence[Task],
    ) -> list[Result]:
        """`work(shared, task)` for each task, in order.

        `work` is a module's function, whose result depends on its arguments alone. The data go in
        `shared`, and the seeds in the tasks.
        """
        if not tasks:
            return []
        results: dict[int, Result] = {}
        if kept := self.checkpoints:
            names = kept.names(work, shared, tasks)
            results = {place: own for place, name in enumerate(names) for own in kept.find(name)}
        self.tell(step, len(results), len(tasks))
        waiting = [(place, task) for place, task in enumerate(tasks) if place not in results]
        # Closing it, as Ctrl-C does, stops the workers.
        with closing(self._run(work, shared, waiting)) as finished:
            for place, result in finished:
                results[place] = result
                if kept:
                    kept.keep(names[place], result)
                self.tell(step, len(results), len(tasks))
        return [results[place] for place in range(len(tasks))]

    def _run(
        self, work: Callable[[Shared, Task], Result], shared: Shared, tasks: list[tuple[int, Task]]
    ) -> Generator[tuple[int, Result], None, None]:
        if self.cluster:
            yield from self.cluster.run(_perform, work, shared, tasks)
        elif self.jobs == 1 or len(tasks) <= 1:
            yield from (_placed(work, shared, *task) for task in tasks)
        else:
            parallel = Parallel(
                self.jobs,
                return_as="generator_unordered",
                initializer=_leave_interrupts_to_the_parent,
            )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*tasks (have been|which were)", module="joblib")
                yield from parallel(delayed(_placed)(work, shared, *task) for task in tasks)

    def tell(self, step: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(step, done, total)
