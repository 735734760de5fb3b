"""Where output may go. A run folder is replaced all at once, and nothing else is ever replaced."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graftwise._paths import CHECKPOINTS, MANIFEST, user_path
from graftwise.errors import OUTPUT, InputError, Message
from graftwise.saving import clear_leftovers, is_litter, staged
from graftwise.saving.staging import STAGE


def check_destination(folder: str | os.PathLike[str]) -> Path:
    """The folder's full path, if a run may be written there. Call it before the long work."""
    out = user_path(folder).resolve()
    clear_leftovers(out)
    _clear_within(out)
    if out.exists() and not out.is_dir():
        raise bad_output(f"{folder} is a file.", "a folder")
    if out.exists() and not _is_run(out) and not _is_unused(out):
        cause = f"{folder} is not a run folder, and is not empty, so it is left as it is."
        raise bad_output(cause, "a new folder")
    if Path.cwd().resolve().is_relative_to(out):
        cause = f"A run replaces its whole folder, and you are working inside {folder}."
        raise bad_output(cause, "a folder below or beside this one")
    check_writable(out)
    return out


def _clear_within(out: Path) -> None:
    """Other commands may have been killed while they wrote inside a run folder."""
    if (out / MANIFEST).is_file():
        for path in (out / MANIFEST, *out.rglob(".*-????????")):
            clear_leftovers(path)
    else:
        clear_leftovers(out / MANIFEST)


def _is_unused(folder: Path) -> bool:
    """Empty, or holding only the checkpoints of a run that never finished."""
    kept = Path(CHECKPOINTS)
    inside = (path.relative_to(folder) for path in folder.rglob("*"))
    return all(own in (kept, kept.parent) or own.parent == kept or is_litter(own) for own in inside)


def _is_run(folder: Path) -> bool:
    try:
        results = json.loads((folder / "results.json").read_bytes())
    except (OSError, ValueError):
        return False
    keys = results.keys() if isinstance(results, dict) else set()
    return {"format", "graftwise"} <= keys and not keys.isdisjoint({"models", "policies"})


def _files(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder) for path in found)


@contextmanager
def replacing(out: Path, keep: Sequence[Path] = ()) -> Iterator[Path]:
    """A new folder to fill, which takes the place of `out` if the block ends well.

    Files that the user added to `out`, and those in `keep`, are carried over.
    """
    with staged(out, parents=True) as new:
        new.mkdir()
        yield new
        ours = (file.as_posix() for file in _files(new) if not is_litter(file))
        (new / MANIFEST).write_text("".join(f"{name}\n" for name in ours), "utf-8")
        if out.exists():
            _carry_over(out, new, keep)


def _carry_over(out: Path, new: Path, keep: Sequence[Path]) -> None:
    manifest = out / MANIFEST
    ours = set(manifest.read_text("utf-8").splitlines()) if manifest.is_file() else set()
    for file in _files(out):
        if file.is_relative_to(CHECKPOINTS) or any(map(STAGE.fullmatch, file.parts)):
            continue
        if (file.as_posix() not in ours or out / file in keep) and not (new / file).exists():
            (new / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(out / file, new / file, follow_symlinks=False)


def bad_output(cause: str, instead: str) -> InputError:
    """The error for a place that will not do. `instead` is what would, such as "a new folder"."""
    return InputError(cause, Message("Give ", OUTPUT, f" {instead}."))


def check_writable(out: Path) -> None:
    nearest = next(parent for parent in out.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise bad_output(f"Cannot write in {nearest}.", "another place")


def check_new(out: Path, suffix: str | None = None) -> None:
    if suffix and out.suffix.lower() != suffix:
        raise bad_output(f"{out} will not do.", f"a name that ends in {suffix}")
    if out.exists():
        raise bad_output(f"{out} exists, and is left as it is.", "another name")


def write_new(out: Path, text: str) -> None:
    """For a file that the user will go on to edit."""
    check_new(out)
    with staged(out, parents=True) as draft:
        draft.write_text(text, encoding="utf-8")
