"""A file that is read many times over, as it is while a user chooses a study's settings."""

import os
from pathlib import Path
from threading import Lock
from typing import Any

from graftwise.tables.files import Parsed, parse_file, parsing_key
from graftwise.tables.records import ColumnRecord
from graftwise.tables.settings import ReadOptions

# By a column's name: the options with which it was last given its type, and the result.
Typed = dict[str, tuple[object, tuple[Any, ColumnRecord]]]


class KeptFile(os.PathLike[str]):
    """Stands for a table's path, and keeps its cells, so that `load_table` is quick.

    The file is parsed again if it changes, or if a setting such as its sheet does. A column is
    typed again if its own settings change. Threads may share it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = Lock()
        self._kept: tuple[object, Parsed, Typed] | None = None

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def cells(self) -> int:
        """How many it holds."""
        kept = self._kept
        return len(kept[1].columns) * len(kept[1].rows) if kept else 0

    def parsed(self, options: ReadOptions) -> tuple[Parsed, Typed]:
        with self._lock:
            key = stamp(self.path), parsing_key(self.path, options)
            if not self._kept or self._kept[0] != key:
                self._kept = None  # so that two are never held at once
                self._kept = key, parse_file(self.path, options), {}
            return self._kept[1:]


def stamp(path: Path) -> tuple[int, ...]:
    """Numbers that change whenever the file does. There are none if it is not there."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
