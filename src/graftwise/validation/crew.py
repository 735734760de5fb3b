"""Processes that share a study's tasks with the one that runs it.

That process works too, so two jobs need only one further process to load the libraries. Each
worker is handed a task whenever it has room, from the oldest batch that has any. A spare batch
comes last, and so fills the gaps in which the study's own process has work that it cannot share.
"""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

STAY = 1800  # seconds without work, after which a worker gives its memory back
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_numbers = count()
_unpacked: dict[int, Callable[[Any], Any]] = {}  # in a worker: the work of its last two batches


def _in_worker(number: int, work: bytes, task: bytes) -> Any:
    if is_new := number not in _unpacked:
        _unpacked[number] = pickle.loads(work)
    _unpacked[number] = _unpacked.pop(number)
    for old in list(_unpacked)[:-2]:
        del _unpacked[old]
    result = _unpacked[number](pickle.loads(task))
    if is_new:  # without psutil, loky collects every second, and would go through every library
        gc.freeze()
    return result


def _depend_on(parent: int) -> None:
    """A worker leaves interrupts to its parent, and does not outlive one that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":  # Windows does not give an orphan a new parent
        threading.Thread(target=watch, daemon=True).start()


class Batch:
    """`work(task)` for some numbered tasks, on which the workers start at once."""

    def __init__(
        self,
        crew: "Crew",
        work: Callable[[Any], Any],
        tasks: Sequence[tuple[int, Any]],
        is_spare: bool = False,
    ) -> None:
        self.is_spare = is_spare
        self.crew, self.work, self.number = crew, work, next(_numbers)
        # Packed here and now, since another thread could meet them as they are being used.
        self.packed = bytes(dumps(work))
        self.waiting = deque((place, task, bytes(dumps(task))) for place, task in tasks)
        self.lent = 0  # the tasks that went to workers, and whose results have not been taken
        self.finished: SimpleQueue[tuple[int, Future[Any]]] = SimpleQueue()
        crew.add(self)

    def results(self) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as they come."""
        while True:
            with self.crew.lock:
                is_free = self.waiting and self.finished.empty()
                own = self.waiting.popleft() if is_free else None
                if not (own or self.waiting or self.lent):
                    return
            if own:
                yield own[0], self.work(own[1])
                continue
            place, future = self.finished.get()
            with self.crew.lock:
                self.lent -= 1
            yield place, future.result()

    def close(self) -> None:
        """Give up what is left. Workers that are still busy with it alone are stopped."""
        self.crew.remove(self)


class Crew:
    def __init__(self, size: int) -> None:
        self.size, self.busy, self.is_stopped = size, 0, False
        self.batches: list[Batch] = []
        self.lock = threading.RLock()
        self._executor = ProcessPoolExecutor(
            size, timeout=STAY, initializer=_depend_on, initargs=(os.getpid(),), env=ONE_THREAD
        )

    def add(self, batch: Batch) -> None:
        with self.lock:
            self.batches.append(batch)
            self._hand_out()

    def remove(self, batch: Batch) -> None:
        with self.lock:
            batch.waiting.clear()
            if batch in self.batches:
                self.batches.remove(batch)
            is_wasted = self.busy and not self.batches
        if is_wasted:
            self.close()

    def close(self) -> None:
        with self.lock:
            self.is_stopped = True
        self._executor.shutdown(kill_workers=True)

    def _hand_out(self) -> None:
        for batch in sorted(self.batches, key=lambda own: own.is_spare):
            while batch.waiting and not self.is_stopped:
                # A second task in hand keeps a worker busy, but at the end it could be left over.
                is_plenty = len(batch.waiting) > 2 * (self.size + 1)
                if self.busy >= self.size * (1 + is_plenty):
                    return
                place, _, task = batch.waiting.popleft()
                self.busy, batch.lent = self.busy + 1, batch.lent + 1
                try:
                    future = self._executor.submit(_in_worker, batch.number, batch.packed, task)
                except Exception as error:  # a worker has died, and whoever waits must hear of it
                    (future := Future()).set_exception(error)
                future.add_done_callback(partial(self._finished, batch, place))

    def _finished(self, batch: Batch, place: int, future: Future[Any]) -> None:
        with self.lock:
            self.busy -= 1
            self.is_stopped |= isinstance(future.exception(), BrokenExecutor)
            batch.finished.put((place, future))
            self._hand_out()


_crews: dict[int, Crew] = {}
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_crews.clear)


def crew_for(jobs: int) -> Crew:
    """The workers of a run with so many jobs. They stay for the next run."""
    for other in [own for own, crew in _crews.items() if own != jobs and not crew.batches]:
        _crews.pop(other).close()
    if jobs not in _crews or _crews[jobs].is_stopped:
        _crews[jobs] = Crew(jobs - 1)
    return _crews[jobs]
