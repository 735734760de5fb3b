"""The files that a finished run rests on. It may have been moved, or have come from anyone."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from graftwise._paths import lies_within, user_path
from graftwise._stored import read_toml
from graftwise.errors import InputError
from graftwise.settings.study import section
from graftwise.settings.study_file import PRIVATE_PART, read_study

AGAIN = "Run the study again, and work on the new run."


def stamp(run: Path) -> str:
    """It names a run wherever its study lies, and is not that of a later run of the same name."""
    return hashlib.sha256(run.name.encode() + (run / "results.json").read_bytes()).hexdigest()[:16]


def check_within(run: Path, root: Path) -> None:
    """Refuse a run that would lead its reader out of the workspace."""
    outside = InputError("This run names a file outside the Graftwise folder.", AGAIN)
    if not all(lies_within(path, root) for path in (run, *run.rglob("*"))):
        raise outside
    if not (run / "study.toml").is_file():
        raise InputError("This run has lost the record of its settings.", AGAIN)
    dictionary = section(read_toml(run / "study.toml", "study file"), "data").get("dictionary")
    if dictionary and not lies_within(run / user_path(str(dictionary)), root):
        raise outside


def settings_of(run: Path) -> dict[str, Any]:
    """The content of a run's study file, read without looking for its table."""
    return read_study(run / "study.toml", needs_table=False, may_open=lambda _: False)[0]


def table_of(run: Path, root: Path) -> Path:
    """The run's table. In a study that was copied, that is its own and not the original's."""
    check_within(run, root)
    if not (run / PRIVATE_PART).is_file():
        raise InputError("This run came without its private part, which names its table.", AGAIN)
    for folder in (run.parent.resolve(), root):
        holds = partial(lies_within, folder=folder)
        table = read_study(run / "study.toml", needs_table=False, may_open=holds)[1]
        if table and holds(table) and table.suffix.lower() != ".toml" and table.is_file():
            return table.resolve()
    raise InputError("The table that this run was fitted to is not in the study's folder.", AGAIN)
