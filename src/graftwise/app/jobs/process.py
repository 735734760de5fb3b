"""The job process. It does the jobs that the server names, and ends when the server does."""

import json
import os
import signal
import sys
import threading
import tomllib
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from pydantic import TypeAdapter

from graftwise.app.jobs import store
from graftwise.app.jobs.faults import CRASHED, Fault, Parts, parts_of
from graftwise.app.jobs.link import end_group
from graftwise.app.jobs.tasks import TASKS
from graftwise.app.jobs.warming import Warming
from graftwise.app.jobs.work import Work
from graftwise.app.logs import trace
from graftwise.errors import CellWarning, InputError, message_of
from graftwise.validation.workers import default_jobs

Send = Callable[[str, Any], None]


def perform(file: Path, root: Path, jobs: int, send: Send) -> dict[str, Any]:
    """Do a job, and say how it ended, as changes to its record."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            ending = {"state": "done", "result": _result(file, root, jobs, send) or {}}
        except InputError as error:
            ending = _failed(error)
        except MemoryError:
            mend = "Close other programs, or leave out some columns or models, and try again."
            ending = _failed(InputError("This computer ran out of memory.", mend))
        except BrokenExecutor:
            ending = _failed(CRASHED)
        except Exception as error:
            cause = "Graftwise met a fault of its own, and could not finish."
            mend = "Nothing was lost. Please report it, with the details, which hold no data."
            ending = _failed(InputError(cause, mend)) | {"trace": trace(error)}
    ours = (own.message for own in caught if own.category in (UserWarning, CellWarning))
    texts = {str(own): parts_of(message_of(own)) for own in ours}
    return ending | {"warnings": TypeAdapter(list[Parts]).dump_python(list(texts.values()))}


def _result(file: Path, root: Path, jobs: int, send: Send) -> dict[str, Any] | None:
    job = store.read(file)
    if job is None or job.task not in TASKS:
        raise InputError("This version of Graftwise does not know such a job.", "Start it again.")
    try:
        settings = tomllib.loads(job.stored.settings)
    except tomllib.TOMLDecodeError:
        raise InputError("This job's settings are damaged.", "Start it again.") from None
    files = store.files_of(job, root)
    return TASKS[job.task](
        Work(root, job.folder, job.out, files, settings, job.arguments, jobs, send)
    )


def _failed(error: InputError) -> dict[str, Any]:
    return {"state": "failed", "fault": Fault.of(error).model_dump()}


def _listen(orders: BinaryIO, waiting: "SimpleQueue[Path]") -> None:
    for line in orders:
        waiting.put(Path(json.loads(line)))
    # The system closes the pipe when the server ends, however it ends.
    end_group(os.getpid())
    os._exit(1)


def _take_the_pipes() -> tuple[BinaryIO, BinaryIO]:
    """So that nothing that is printed gets into them, and no worker holds them open."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nowhere, descriptor)
    return pipes


def main(root: Path, jobs: int, warm: bool, has_job: bool) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the server may have been told to ignore it
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, Ctrl-C would reach us first
    orders, reports = _take_the_pipes()
    waiting: SimpleQueue[Path] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders, waiting), daemon=True).start()

    def send(kind: str, content: Any) -> None:
        try:
            reports.write(store.as_json([kind, content]).encode() + b"\n")
            reports.flush()
        except OSError:
            end_group(os.getpid())

    warming = Warming(jobs, lambda: not waiting.empty()) if warm else None
    while True:
        if warming and not has_job and warming.go_on():
            warming = None
        send("ended", perform(waiting.get(), root, jobs, send))
        has_job = False


if __name__ == "__main__":
    jobs, warm, has_job = map(int, sys.argv[2:])
    main(Path(sys.argv[1]), jobs or default_jobs(), bool(warm), bool(has_job))
