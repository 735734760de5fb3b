"""Finished fits kept on disk, so that an interrupted study resumes."""

import io
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import hash as digest

from graftwise._version import __version__

PATIENCE = 10.0  # seconds before anything is written: a short study leaves nothing behind
_ARRAYS = {"_frombuffer", "_reconstruct", "dtype", "ndarray", "scalar"}


class _ArraysOnly(pickle.Unpickler):
    """A run folder may have come from someone else, so reading a checkpoint must run no code."""

    def find_class(self, module: str, name: str) -> Any:
        if module in ("numpy", "numpy._core.numeric", "numpy._core.multiarray") and name in _ARRAYS:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def _read(content: bytes) -> list[Any]:
    """The result in a list, which is empty if it is damaged or is more than plain data."""
    try:
        return [_ArraysOnly(io.BytesIO(content)).load()]
    except Exception:  # a damaged pickle can raise anything
        return []


class Checkpoints:
    """A result is named by all that it depends on, so other data or settings never find it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.started = folder, time.monotonic()
        self.waiting: list[tuple[Callable[[], str], bytes]] = []
        self.versions = [__version__, *map(version, ("numpy", "scipy", "scikit-learn", "numba"))]

    def names(self, work: Any, tasks: Any) -> list[Callable[[], str]]:
        """What gives each task's name. A short study never needs them, and they take a while."""
        start = digest((self.versions, work))
        return [cache(lambda task=task: f"{start}-{digest(task)}") for task in tasks]

    def find(self, name: Callable[[], str]) -> list[Any]:
        try:
            return _read((self.folder / name()).read_bytes()) if self.folder.is_dir() else []
        except OSError:
            return []

    def keep(self, name: Callable[[], str], result: Any) -> None:
        self.waiting.append((name, pickle.dumps(result)))
        if time.monotonic() - self.started < PATIENCE:
            return
        with suppress(OSError):  # a full disk costs the chance to resume, not the study
            self.folder.mkdir(parents=True, exist_ok=True)
            while self.waiting:
                name, content = self.waiting.pop()
                try:
                    if _read(content):
                        (self.folder / name()).write_bytes(content)
                except OSError:
                    (self.folder / name()).unlink()
                    raise
