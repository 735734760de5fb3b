"""Run a study's fits on a Dask cluster. Each table is sent to it once."""

import io
import pickle
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from joblib import hash as digest

from graftwise._version import __version__
from graftwise.errors import InputError

WAIT = 20  # seconds, for the scheduler and then for its first worker


class _Packer(pickle.Pickler):
    """Leaves each frame out, and names it instead."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.frames: dict[str, pd.DataFrame] = {}

    def persistent_id(self, obj: Any) -> str | None:
        if not isinstance(obj, pd.DataFrame):
            return None
        self.frames[key := f"table-{digest(obj)}"] = obj
        return key


def _perform(packed: bytes, frames: Mapping[str, pd.DataFrame], task: bytes) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: Any) -> pd.DataFrame:
            return frames[key]

    work = Unpacker(io.BytesIO(packed)).load()
    return work(pickle.loads(task))


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A cluster needs Dask: pip install ".[cluster]" in a clone.') from None
        try:
            self.client = Client(address, timeout=WAIT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        self.sent: dict[str, Any] = {}
        try:
            self._check(address)
        except BaseException:
            self.close()
            raise

    def _check(self, address: str) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WAIT)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no worker.", "Start one.") from None

        def installed() -> str:
            from graftwise._version import __version__

            return __version__

        found = self.client.run(installed, on_error="return")
        if others := [worker for worker, own in found.items() if own != __version__]:
            raise InputError(f"Install Graftwise {__version__} on the worker at {others[0]}.")

    def run(self, work: Any, tasks: Sequence[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        from distributed import as_completed

        packer = _Packer(packed := io.BytesIO())
        packer.dump(work)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task, not scattered: the scheduler can then restore it after any worker's death.
            for key in packer.frames.keys() - self.sent.keys():
                self.sent[key] = self.client.submit(
                    pickle.loads, pickle.dumps(packer.frames[key]), key=key
                )
            common = self.client.submit(bytes, packed.getvalue(), pure=False)
            frames = {key: self.sent[key] for key in packer.frames}
            places = {
                self.client.submit(_perform, common, frames, pickle.dumps(task), pure=False): place
                for place, task in tasks
            }
        for future in as_completed(places, loop=self.client.loop):
            yield places[future], future.result()

    def close(self) -> None:
        self.client.close()
