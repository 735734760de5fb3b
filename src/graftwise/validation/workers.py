"""Where the many fits of a study run."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from graftwise.errors import CellWarning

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


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    progress: Progress | None = None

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
        self.tell(step, 0, len(tasks))
        parallel = Parallel(n_jobs=self.jobs if len(tasks) > 1 else 1, return_as="generator")
        results = []
        for result in parallel(delayed(_perform)(work, shared, task) for task in tasks):
            results.append(result)
            self.tell(step, len(results), len(tasks))
        return results

    def tell(self, step: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(step, done, total)
