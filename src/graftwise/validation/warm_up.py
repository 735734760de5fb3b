"""Start the workers early, since loading their libraries takes as long as a small study does."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from joblib import delayed

from graftwise.errors import InputError
from graftwise.validation.workers import default_jobs, started


def _load() -> None:
    gc.disable()  # imports leave no garbage, and looking for some slows them by a fifth
    import graftwise.validation.engine  # noqa: F401

    gc.freeze()
    gc.enable()


@contextmanager
def warming(jobs: int | None) -> Iterator[None]:
    """Have the workers load their libraries while this process loads its own."""
    jobs = jobs or default_jobs()
    calls = [delayed(_load)() for _ in range(jobs)]
    with started(jobs, calls) if jobs > 1 else nullcontext(()) as loaded:
        try:
            _load()
            yield
        except InputError:
            list(loaded)  # stopping workers as they start can make joblib print a traceback
            raise
        list(loaded)
