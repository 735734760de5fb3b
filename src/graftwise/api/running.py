"""What the long commands share: the workers that do their fits."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from graftwise._paths import CHECKPOINTS
from graftwise.api.destinations import check_destination
from graftwise.errors import InputError, Setting
from graftwise.validation.checkpoints import Checkpoints
from graftwise.validation.cluster import Cluster
from graftwise.validation.workers import Progress, Signal, Workers, default_jobs


def checked_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1 and jobs != -1:
        mend = "Give 1 or more, or leave it out to use every core."
        raise InputError(f"jobs is {jobs}.", mend, setting=Setting(("jobs",)))
    return jobs or default_jobs()


@contextmanager
def workers_for(
    jobs: int,
    progress: Progress | None,
    scheduler: str | None,
    resume: str | os.PathLike[str] | None,
    cancel: Signal | None,
) -> Iterator[Workers]:
    """From the keywords of `Study.run`."""
    kept = None if resume is None else Checkpoints(check_destination(resume) / CHECKPOINTS)
    with closing(Cluster(scheduler)) if scheduler else nullcontext() as cluster:
        yield Workers(jobs, progress, kept, cluster, cancel)
