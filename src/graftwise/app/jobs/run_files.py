"""The files that a finished run rests on. It may have been moved, or have come from anyone."""

import hashlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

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
    if not all(_is_within(path, root) for path in (run, *run.rglob("*"))):
        raise outside
    if not (run / "study.toml").is_file():
        raise InputError("This run has lost the record of its settings.", AGAIN)
    dictionary = section(read_toml(run / "study.toml", "study file"), "data").get("dictionary")
    if dictionary and not _is_within(run / Path(str(dictionary)).expanduser(), root):
        raise outside


def table_of(run: Path, root: Path) -> Path:
    """The run's table, by its name in the study's folder. The place that it recorded may be old."""
    check_within(run, root)
    if not (run / PRIVATE_PART).is_file():
        raise InputError("This run came without its private part, which names its table.", AGAIN)
    named = str(read_toml(run / PRIVATE_PART, "study file").get("file", ""))
    name, study = PureWindowsPath(named).name, run.parent  # which splits at either slash
    places = [study / "data" / name, study / name, run / named]
    with suppress(InputError):
        if (study / "study.toml").is_file() and _is_within(study / "study.toml", root):
            places += filter(None, [read_study(study / "study.toml")[1]])
    if not Path(named).is_absolute():  # the run holds its own copy
        places.insert(0, run / named)
    for path in places:
        if _is_within(path, root) and path.suffix.lower() != ".toml" and path.is_file():
            return path.resolve()
    raise InputError("The table that this run was fitted to is not in the study's folder.", AGAIN)


def _is_within(path: Path, root: Path) -> bool:
    try:
        return path.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError, ValueError):
        return False
