"""Get ready for a fit while the user is still choosing.

Compiling cannot be interrupted, so a further process does it, and numba keeps each kernel on disk
as it is finished. That process is ended as soon as there is a real job.
"""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib import import_module

from graftwise.app.jobs.link import python
from graftwise.report import preload
from graftwise.validation.warm_up import loading, warm_workers
from graftwise.validation.workers import Workers

GLANCE = 0.05  # seconds between looks for a real job


class Warming:
    """Short stages, so that a job that arrives meanwhile waits for one at the most."""

    def __init__(self, jobs: int, is_wanted: Callable[[], bool]) -> None:
        self.jobs, self.is_wanted = jobs, is_wanted
        self.stages = deque([self._load, self._compile, self._rehearse, self._load_the_report])

    def go_on(self) -> bool:
        """Until all is ready, which gives True, or until there is a job."""
        try:
            while self.stages and not self.is_wanted():
                if self.stages[0]():
                    self.stages.popleft()
        except Exception:  # a real job will meet the same fault, and report it
            self.stages.clear()
        return not self.stages

    def _load(self) -> bool:
        batch = warm_workers(self.jobs, preload)
        with loading():
            import_module("graftwise.api.study")
            import_module("graftwise.study.run")
        if batch:
            with closing(batch):
                list(batch.results())
        return True

    def _compile(self) -> bool:
        with subprocess.Popen(python(__name__)) as compiler:
            while not self.is_wanted():
                with suppress(subprocess.TimeoutExpired):
                    compiler.wait(GLANCE)
                    return True
            compiler.kill()
        return False

    def _rehearse(self) -> bool:
        """Read the commonest kernels from disk, here and in the workers."""
        from graftwise.api.rehearsal import rehearse

        rehearse("yes/no")
        if not self.is_wanted():
            Workers(self.jobs).map("Rehearsing", partial(rehearse), ["yes/no"] * self.jobs)
        return True

    def _load_the_report(self) -> bool:
        preload()
        return True


if __name__ == "__main__":
    from graftwise.api.rehearsal import OUTCOMES, rehearse

    if sys.platform != "win32":
        os.nice(10)  # the user's pages come first
    for outcome in OUTCOMES:
        rehearse(outcome)
