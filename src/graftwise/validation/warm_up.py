"""Start the workers early, since loading their libraries takes as long as a small study does."""

import gc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from typing import Any

from graftwise.validation.crew import Batch, crew_for
from graftwise.validation.workers import default_jobs


@contextmanager
def loading() -> Iterator[None]:
    """Imports leave no garbage, and looking for some slows them by a fifth."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _load(then: Callable[[], Any] | None) -> None:
    with loading():
        import_module("graftwise.validation.engine")
        if then:
            then()


def warm_workers(jobs: int | None, then: Callable[[], Any] | None = None) -> Batch | None:
    """Have each worker load the libraries of a fit, and `then` whatever else will be needed."""
    if (jobs := jobs or default_jobs()) < 2:
        return None
    return Batch(crew_for(jobs), _load, [(place, then) for place in range(jobs - 1)])


@contextmanager
def warming(jobs: int | None, then: Callable[[], Any] | None = None) -> Iterator[None]:
    """Warm the workers for one command, and stop them when it ends."""
    if batch := warm_workers(jobs, then):
        with closing(batch.crew):
            yield
    else:
        yield
