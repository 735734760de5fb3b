"""A model in a folder of its own: one that was sent, or a copy of a run's.

The folder has `model.json` and any `allocation.json`, or a typed `model.toml`, or a simulation's
`benefit.json`. No page that came with a model is kept: the card and the calculator are made afresh
from the model itself.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

import tomlkit

from graftwise._stored import LARGEST, read_toml
from graftwise.errors import InputError
from graftwise.matching.benefit.model import FILE as BENEFIT
from graftwise.matching.evidence import stored
from graftwise.modelfile import own_rows
from graftwise.modelfile.loading import load_model
from graftwise.modelfile.model import Model
from graftwise.saving import staged

SAVED, TYPED, PARENT = "model.json", "model.toml", "derived-from"
MOST_MEMBERS = 5_000
_GIVE = "Give a model.json, a typed model's .toml file, or the zip of a run."


def model_file(folder: Path) -> Path:
    """The file in a folder that `load_model` and `match` are to be given."""
    files = (folder / name for name in (TYPED, SAVED, BENEFIT))
    return next((file for file in files if file.is_file()), folder / SAVED)


def receive_model(files: Sequence[tuple[str, IO[bytes]]], folder: Path) -> Model:
    """Keep a model that came as these named files. Nothing is kept of one that does not open."""
    with staged(folder, parents=True) as draft:
        draft.mkdir()
        for name, content in files:
            for role, source in _parts(name, content):
                _keep(source, draft / role, name)
        if (draft / TYPED).is_file():
            _with_its_parent(draft)
        elif not (draft / SAVED).is_file():
            raise InputError("There is no model among these files.", _GIVE)
        stored.load_run(model_file(draft))  # a model or its evidence that is damaged stops here
    return load_model(model_file(folder))


def copy_model(source: Path, folder: Path, with_rows: bool = False) -> None:
    """Copy the model of a run, or a received one. `with_rows` lets it know its own patients."""
    rows = [own_rows.FILE] if with_rows else []
    with staged(folder, parents=True) as draft:
        for name in (SAVED, stored.FILE, TYPED, BENEFIT, f"{PARENT}/{SAVED}", *rows):
            if (file := source / name).is_file() and file.resolve() == source.resolve() / name:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, draft / name)


def is_self_contained(folder: Path) -> bool:
    """Whether opening the folder's model reads nothing from outside it."""
    file, inside = model_file(folder), folder.resolve()
    named = [
        folder / own for own in (file.name, SAVED, stored.FILE, own_rows.FILE, f"{PARENT}/{SAVED}")
    ]
    if not all(own.resolve().is_relative_to(inside) for own in named):
        return False
    return file.name != TYPED or read_toml(file, "model file").get("derived_from", PARENT) == PARENT


def _parts(name: str, content: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Each part of an upload that is wanted, under the name that it is to have."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".toml":
        yield TYPED, content
    elif suffix == ".json":
        yield stored.FILE if name.lower().startswith("allocation") else SAVED, content
    elif suffix == ".zip":
        yield from _members(name, content)
    else:
        raise InputError(f'"{name}" is not a model\'s file.', _GIVE)


def _members(name: str, content: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with zipfile.ZipFile(content) as archive:
            if len(listed := archive.infolist()) > MOST_MEMBERS:
                raise InputError(f'"{name}" holds more than {MOST_MEMBERS:,} files.', _GIVE)
            paths = {PurePosixPath(own.filename.replace("\\", "/")): own for own in listed}
            models = [path for path in paths if path.name == SAVED]
            if len(models) != 1:
                count = "more than one" if models else "no"
                raise InputError(f'"{name}" holds {count} model.json.', _GIVE)
            for role in (SAVED, stored.FILE):
                if member := paths.get(models[0].with_name(role)):
                    with archive.open(member) as source:
                        yield role, source
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError):
        raise _damaged(name) from None


def _damaged(name: str) -> InputError:
    cause = f'"{name}" cannot be unpacked: it is damaged, or has a password.'
    return InputError(cause, "Ask for a fresh copy, or give the model.json that is in it.")


def _keep(source: IO[bytes], file: Path, name: str) -> None:
    if file.exists():
        raise InputError(f'"{name}" is a second model.', "Add one model at a time.")
    try:
        content = source.read(LARGEST + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise _damaged(name) from None
    if len(content) > LARGEST:
        cause = f'"{name}" is larger than the limit of {LARGEST // 10**6} MB for a model.'
        raise InputError(cause, _GIVE)
    file.write_bytes(content)


def _with_its_parent(folder: Path) -> None:
    """`derived_from` is a path on the sender's computer, so it is never followed."""
    typed, saved = folder / TYPED, folder / SAVED
    content = read_toml(typed, "model file")
    if "derived_from" not in content:
        if saved.exists():
            raise InputError("These files hold two models.", "Add one model at a time.")
        return
    if not saved.exists():
        raise InputError(
            "This typed model says that it was copied from another model.",
            "Choose both together: the typed file, and that model's model.json.",
        )
    (folder / PARENT).mkdir()
    saved.rename(folder / PARENT / SAVED)
    (folder / stored.FILE).unlink(missing_ok=True)
    typed.write_text(tomlkit.dumps(content | {"derived_from": PARENT}), "utf-8")
