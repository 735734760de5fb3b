"""How each of a history's files would be read, and which policies the history can support."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graftwise.api.mapping.columns import MOST_VALUES, glimpse
from graftwise.clinical import analyte
from graftwise.errors import InputError
from graftwise.matching.history.events import reason_meanings
from graftwise.matching.history.file import HistoryFile, roles_of
from graftwise.matching.history.records import REASONS, STATUSES, History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.history.updates import status_meanings
from graftwise.matching.history.values import UNITS, unit_key
from graftwise.matching.preparation.definitions import define
from graftwise.study.simulation.own_patients import with_new_patients

_CODED = {"status": (status_meanings, STATUSES), "exit_reason": (reason_meanings, REASONS)}


@dataclass(frozen=True)
class Word:
    """A status, or a reason for leaving the list, as the file writes it."""

    text: str
    rows: int
    meaning: str | None  # one of `choices`; None if it is not understood
    choices: tuple[str, ...]


@dataclass(frozen=True)
class RoleMatch:
    key: str  # under [columns.FILE]
    heading: str | None = None
    glimpse: str = ""
    unit_key: str | None = None  # under [units], if there is a choice of them
    units: list[str] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)


@dataclass(frozen=True)
class FileMatch:
    """It quotes cells. With an `error`, only the columns that the settings name are known."""

    roles: dict[str, RoleMatch]
    error: InputError | None = None


def match_file(kind: str, path: Path, settings: SimulationSettings) -> FileMatch:
    """`kind` is "listings", "updates", "donors" or "transplants"."""
    try:
        file = HistoryFile(kind, path, settings, [])
    except InputError as error:
        named = getattr(settings.columns, kind)
        roles = {key: RoleMatch(key, named.get(key)) for key in roles_of(kind)}
        return FileMatch(roles, error.replace())
    return FileMatch({key: _match(file, key, role) for key, role in roles_of(kind).items()})


def _match(file: HistoryFile, key: str, role: str) -> RoleMatch:
    if not (heading := file.columns.get(role)):
        return RoleMatch(key)
    units = list(analyte(role).units) if role in UNITS else []
    chosen = unit_key(file, role) if len(units) > 1 else None
    words = _words(file, role) if role in _CODED else []
    return RoleMatch(key, heading, glimpse(file.table, heading), chosen, units, words)


def _words(file: HistoryFile, role: str) -> list[Word]:
    """The commonest, of which those that are not understood are never left out for others."""
    meanings, choices = _CODED[role]
    meaning, counts = meanings(file.settings.words), pd.Series(file.cells(role)).value_counts()
    found = [(str(text), int(rows), meaning(str(text))) for text, rows in counts.items() if text]
    kept = sorted(sorted(found, key=lambda own: own[2] is not None)[:MOST_VALUES], key=found.index)
    return [
        Word(text, n, None if code is None else choices[code], choices) for text, n, code in kept
    ]


def why_refused(policy: str, history: History, folder: Path) -> InputError | None:
    """Why this built-in name, formula or model cannot be replayed on this history, if it cannot."""
    try:
        with_new_patients(define({"": policy}, history, folder), history)
    except InputError as error:
        cause = error.cause.removeprefix('The policy "" cannot be used: ')
        return error.replace(cause=cause[:1].upper() + cause[1:])
    return None
