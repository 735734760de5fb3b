"""A study's table and its check, kept so that a page need not read the file again."""

from functools import lru_cache
from pathlib import Path

from graftwise.app.workspace import StudyFolder
from graftwise.intake.check import Check, check_table
from graftwise.intake.dictionary.applied import read_described
from graftwise.settings.study import Settings
from graftwise.study.recipes import with_recipe
from graftwise.tables import Table

_READING = ("format", "data", "columns", "derived")


def table_of(study: StudyFolder) -> tuple[Table, Settings]:
    """Every column as the study reads it, derived ones too. It needs no outcome.

    The settings have what a dictionary adds, but only for reading: their outcome is a stand-in.
    """
    content, file = study.located()
    kept = {key: value for key, value in with_recipe(content).items() if key in _READING}
    kept["data"] = kept["data"] | {"drop": [], "predictors": [], "patient": None}
    settings = Settings.checked(kept | {"outcome": {"column": "-"}}, "The study")
    return _table(file, file.stat().st_mtime_ns, settings.model_dump_json(exclude_unset=True))


def check_of(study: StudyFolder, wait: float | None = None) -> Check | None:
    """The check of the study as it now stands, or None if it is not ready in `wait` seconds."""
    own = study.study()
    file = study.located()[1]
    return _check(file, file.stat().st_mtime_ns, own.settings.model_dump_json(exclude_unset=True))


@lru_cache(4)
def _table(file: Path, changed: int, settings: str) -> tuple[Table, Settings]:
    return read_described(file, Settings.model_validate_json(settings))


@lru_cache(4)
def _check(file: Path, changed: int, settings: str) -> Check:
    return check_table(file, Settings.model_validate_json(settings))
