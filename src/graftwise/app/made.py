"""What the app made in a study's folder. All else there is the user's, and is never deleted.

The list may have come with somebody else's folder. So no path is taken from it: the folder is
walked, and each file is looked up.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from graftwise._paths import CHECKPOINTS, MANIFEST
from graftwise._records import FORMAT
from graftwise._stored import read_optional_json
from graftwise.errors import InputError
from graftwise.saving import is_litter, staged
from graftwise.saving.staging import STAGE

LIST = ".made.json"
# What screens keep for themselves.
OWN = (LIST, ".jobs", ".answers.json", ".other-outcomes.toml", ".horizons.json")
Role = Literal["study", "file", "dictionary", "output"]  # the middle two as under [data]
_NOTING = threading.Lock()


def note(folder: Path, path: Path, role: Role) -> None:
    """A copy is noted as it is now: one that the user saves over becomes theirs."""
    entry = {"role": role, "stamp": _stamp(path) if role in ("file", "dictionary") else None}
    with _NOTING, staged(folder / LIST) as draft:
        listed = _listed(folder) | {path.relative_to(folder).as_posix(): entry}
        draft.write_text(json.dumps({"format": FORMAT, "made": listed}, indent=1), "utf-8")


def copies(folder: Path, role: Role) -> list[Path]:
    """The uploads of one kind that are still there, the latest first."""
    listed = _listed(folder)
    found = {path.relative_to(folder).as_posix(): path for path in (folder / "data").glob("*")}
    return [found[n] for n in reversed(listed) if n in found and listed[n].get("role") == role]


@dataclass(frozen=True)
class Ownership:
    """Every file of a folder, by its path from there."""

    ours: list[Path]
    theirs: list[Path]


def ownership(folder: Path) -> Ownership:
    listed, found = _listed(folder), Ownership([], [])
    outputs = {name for name, entry in listed.items() if entry.get("role") == "output"}
    written = {own.name: _written(own) for own in folder.iterdir() if own.name in outputs}
    for file in sorted(_files(folder)):
        path = file.relative_to(folder)
        entry, (top, *rest) = listed.get(path.as_posix(), {}), path.parts
        if file.is_symlink():
            is_ours = False
        elif top in OWN or is_litter(path) or any(map(STAGE.fullmatch, path.parts)):
            is_ours = True
        elif top in written and rest:
            is_ours = file in written[top] or Path(*rest).is_relative_to(CHECKPOINTS)
        else:
            is_ours = bool(entry) and entry.get("stamp") in (None, _stamp(file))
        (found.ours if is_ours else found.theirs).append(path)
    return found


def delete_ours(folder: Path) -> None:
    """And each folder that this leaves empty. If it is cut short, it can be asked for again."""
    ours = ownership(folder).ours
    last = {MANIFEST: 1, "study.toml": 2, LIST: 3}
    for path in sorted(ours, key=lambda own: (last.get(own.name, 0), -len(own.parts))):
        try:
            (folder / path).unlink(missing_ok=True)
        except OSError as error:
            cause = f'"{path.name}" cannot be deleted: {error.strerror}.'
            raise InputError(cause, "Close it if it is open, and try again.") from None
    emptied = {*(parent for path in ours for parent in path.parents), *map(Path, OWN)}
    for path in sorted(emptied, key=lambda own: -len(own.parts)):
        with suppress(OSError):
            (folder / path).rmdir()


def _written(run: Path) -> set[Path]:
    """What a run wrote, less what was edited since, as a manuscript may be."""
    manifest = run / MANIFEST
    if run.is_symlink() or manifest.is_symlink() or not manifest.is_file():
        return set()
    names = {MANIFEST, *manifest.read_text("utf-8", "replace").splitlines()}
    ended = manifest.stat().st_mtime + 2  # some disks keep times to two seconds
    listed = (file for file in _files(run) if file.relative_to(run).as_posix() in names)
    return {file for file in listed if file.lstat().st_mtime <= ended}


def _files(folder: Path) -> Iterator[Path]:
    """A link counts as a file, and is not followed."""
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in files)
        yield from filter(Path.is_symlink, (Path(parent, name) for name in folders))


def _stamp(file: Path) -> list[int]:
    facts = file.stat()
    return [facts.st_size, int(facts.st_mtime)]


def _listed(folder: Path) -> dict[str, dict[str, Any]]:
    stored = {} if (folder / LIST).is_symlink() else read_optional_json(folder / LIST)
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        return {name: dict(entry) for name, entry in stored["made"].items()}
    return {}
