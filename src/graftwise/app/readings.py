"""A study's table and its check, kept so that a page need not read the file again.

A file's cells are kept apart from their types, so a change of a setting costs only the typing.
Whatever is kept is found by all that it rests on, so nothing stale is ever handed out. Callers
share what they are given, and must not change it.
"""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from graftwise.app.latest import Latest
from graftwise.app.workspace import StudyFolder
from graftwise.errors import Cancelled, InputError
from graftwise.intake.check import Check, check_table
from graftwise.intake.dictionary.applied import read_described
from graftwise.settings.study import Settings, section
from graftwise.study.recipes import with_recipe
from graftwise.tables import Table, load_table
from graftwise.tables.kept import KeptFile, stamp
from graftwise.tables.settings import FileSettings

MOST_STUDIES = 8
LARGE = 1_000_000  # cells; of the tables with more, only the one that was used last is kept
MOST_FAULTS = 20  # columns that cannot be read; with more, the fault is the whole file's
PAUSE = 0.5  # seconds before a check that nobody waits for, so that its page is answered first
NO_OUTCOME = {"outcome": {"column": "no_outcome_yet"}}
_READING = ("format", "data", "columns", "derived")


class Reading(NamedTuple):
    """A column with one of the `faults` is left as text."""

    table: Table
    settings: Settings
    faults: dict[str, InputError]


@dataclass
class _Kept:
    """Of one study."""

    file: KeptFile
    lock: threading.Lock = field(default_factory=threading.Lock)
    version: Hashable = None
    reading: Reading | InputError | None = None


_LOCK = threading.Lock()
_KEPT: dict[Path, _Kept] = {}  # by the study's folder, the one that was used last at the end
_CHECKS = Latest[Check | InputError]()


def table_of(study: StudyFolder) -> tuple[Table, Settings]:
    """Every column as the study reads it, derived ones too. It needs no outcome.

    The settings have what a dictionary adds, but only for reading: their outcome is a stand-in.
    """
    table, settings, faults = reading_of(study)
    for name, fault in faults.items():
        if stated(study.located()[0]).data.offers(name):
            raise fault.replace()
    return table, settings


def stated(content: dict[str, Any]) -> Settings:
    """What a study file and its recipe say of the table and its columns, outcome or none."""
    kept = {key: value for key, value in with_recipe(content).items() if key in _READING}
    return Settings.checked(kept | NO_OUTCOME, "The study")


def reading_of(study: StudyFolder, settings: Settings | None = None) -> Reading:
    """As `table_of`, but it goes on past a faulty column. `settings` may be ones not yet saved."""
    content, file = study.located()
    own = (settings or stated(content)).model_dump(exclude_unset=True, include=set(_READING))
    own["data"] |= {"drop": [], "predictors": [], "patient": None}
    # These are changed by the hundred, and play no part in the reading.
    said = {name: _take_remarks(column) for name, column in own.get("columns", {}).items()}
    needs_names = bool(own["data"].get("take"))  # a summary is a column once it is named
    own["columns"] = {n: c for n, c in sorted(own.get("columns", {}).items()) if c or needs_names}
    version, kept = (_stamps(content, file), repr(own)), _kept(study, file)
    with kept.lock:
        if kept.version != version:
            kept.version = kept.reading = None
            kept.reading = _or_error(lambda: _read(kept.file, own))
            kept.version = version
        reading = kept.reading
    _make_room()
    if isinstance(reading, InputError):
        raise reading.replace()
    assert reading
    return reading._replace(settings=reading.settings.updated({"columns": said}))


def file_of(study: StudyFolder) -> KeptFile:
    """To give the library in place of the table's path, so that it is not parsed again."""
    return _kept(study, study.located()[1]).file


def check_of(study: StudyFolder, wait: float | None = None) -> Check | None:
    """The check of the study as it now stands, or None if it is not ready in `wait` seconds.

    It goes on in the background, and is abandoned as soon as a later one is asked for.
    """
    deadline = None if wait is None else time.monotonic() + wait
    while True:
        saved = stamp(study.file)
        content, file = study.located()
        settings, stamps = study.study().settings, _stamps(content, file)
        version = stamps, settings.model_dump_json(exclude_unset=True)
        work = _checking(_kept(study, file).file, settings)
        future = _CHECKS.ask(study.path, version, work, PAUSE if wait == 0 else 0)
        try:
            found = future.result(deadline and max(deadline - time.monotonic(), 0))
        except TimeoutError:
            return None
        except Cancelled:
            continue
        except Exception:  # such as a lack of memory, which need not come again
            _CHECKS.forget(study.path)
            raise
        _make_room()
        if (stamp(study.file), _stamps(content, file)) != (saved, stamps):
            continue  # it was changed meanwhile
        if isinstance(found, InputError):
            raise found.replace()
        return found


def forget(study: StudyFolder) -> None:
    """Let go of all that is kept of a study."""
    with _LOCK:
        _drop(study.path)


def _checking(file: KeptFile, settings: Settings) -> Callable[[Any], Check | InputError]:
    return lambda between: _or_error(lambda: check_table(file, settings, between))


def _or_error(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except InputError as error:
        return error.replace()  # without its traceback, which holds whole tables


def _take_remarks(column: dict[str, Any]) -> dict[str, Any]:
    # To vouch for a column does change how its dictionary is applied.
    keys = ("label",) if column.get("known_at_prediction") else ("label", "known_at_prediction")
    return {key: column.pop(key) for key in keys if key in column}


def _read(file: KeptFile, content: dict[str, Any]) -> Reading:
    faults: dict[str, InputError] = {}
    while True:
        data = content["data"] | {"drop": list(faults)}
        settings = Settings.checked(content | NO_OUTCOME | {"data": data}, "The study")
        try:
            return Reading(*read_described(file, settings), faults)
        except InputError as error:
            if not error.column or error.column in faults or len(faults) == MOST_FAULTS:
                raise
            faults[error.column] = error.replace()


def _stamps(content: dict[str, Any], file: Path) -> Hashable:
    dictionary = section(content, "data").get("dictionary")
    return file, stamp(file), stamp(Path(str(dictionary))) if dictionary else None


def _kept(study: StudyFolder, file: Path) -> _Kept:
    with _LOCK:
        kept = _KEPT.pop(study.path, None)
        if kept is None or kept.file.path != file:
            kept = _Kept(KeptFile(file))
        _KEPT[study.path] = kept
    _make_room()
    return kept


def _make_room() -> None:
    with _LOCK:
        for folder in [folder for folder in _KEPT if not folder.is_dir()]:
            _drop(folder)
        for folder in list(_KEPT)[:-MOST_STUDIES]:
            _drop(folder)
        # Opening a small study does not turn a registry out, and a check that has begun may end.
        large = [folder for folder, kept in _KEPT.items() if kept.file.cells > LARGE]
        for folder in large[:-1]:
            if not _CHECKS.is_busy(folder):
                _drop(folder)


def _drop(folder: Path) -> None:
    _KEPT.pop(folder, None)
    _CHECKS.forget(folder)


@lru_cache(4)
def read_once(file: Path, changed: int, reading: FileSettings) -> Table:
    """A file that belongs to no study, with every column as it would be guessed."""
    return load_table(file, reading.read_options(ask_later=True, dates_used=()))
