"""Paths as users give them, those that mark a run folder, and the package's own data files."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

CHECKPOINTS = "private/checkpoints"  # of an unfinished run
MANIFEST = ".graftwise-files"  # what the run wrote: all else in the folder is the user's


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ expanded. Path.expanduser raises for a name such as Excel's ~$cohort.xlsx."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def way_to(target: Path, file: Path) -> str:
    """How `file` should name `target`: relatively, unless they are on different drives."""
    target, folder = user_path(target).resolve(), user_path(file).resolve().parent
    near = target.drive == folder.drive
    return Path(os.path.relpath(target, folder) if near else target).as_posix()


@cache
def data_file(name: str) -> dict[str, Any]:
    """``data_file("clinical/scales.toml")``: the content of a TOML file that ships with us."""
    return tomllib.loads((Path(__file__).parent / name).read_text("utf-8"))


def lies_within(path: Path, folder: Path) -> bool:
    """Whether `path`, with its links followed, is in `folder`, which has been resolved."""
    try:
        # Windows would call another computer merely to resolve a path on it.
        is_local = path.drive.lower() in ("", folder.drive.lower())
        return is_local and path.resolve().is_relative_to(folder)
    except (OSError, RuntimeError, ValueError):  # a loop of links, or no path at all
        return False
