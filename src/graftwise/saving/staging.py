"""Outputs are written in a hidden folder beside their place, and moved there once all are whole.

Every command writes its outputs in a hidden folder, `.graftwise-unfinished-…`, and moves them into
place once all are whole. A full disk or Ctrl-C therefore leaves earlier outputs unchanged.

If the process is killed, the hidden folder stays, and it may hold patient data. The next command
that writes in the same folder deletes it, and puts back any earlier output that had been moved
aside. If that output's name has been taken, it returns under one such as `run-recovered-1`. The
folder of a command that is still running is locked, and is left alone. One that release 0.1.1 left
is cleared by the next command with the same `--out`, or by any once it has been idle for an hour.
"""

# The process that writes holds a lock in that folder. The system frees a lock when its process
# ends, however it ends, so a folder whose lock is free is a leftover, and the next command clears
# it.

import errno
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from graftwise.errors import OUTPUT, InputError
from graftwise.saving import moves
from graftwise.saving.first_release import clear_old_leftovers
from graftwise.saving.litter import is_litter

_PREFIX = ".graftwise-unfinished-"
STAGE = re.compile(rf"{re.escape(_PREFIX)}[0-9a-f]{{8}}")
_LOCK, _WORK = "lock", "work"
_STARTING = 5.0  # seconds that a new stage may take to lock itself


@contextmanager
def staged(out: Path, parents: bool = False) -> Iterator[Path]:
    """``with staged(out) as draft: draft.write_text(...)``

    Make `draft` a file or a folder. If the block ends well it takes the place of `out`, and
    whatever else was written beside `draft` goes beside `out`. If not, nothing changes.
    With `parents`, the folders above `out` are made if they are missing.
    """
    place = out.parent.resolve() / out.name
    with naming_faults(out):
        if parents:
            place.parent.mkdir(parents=True, exist_ok=True)
        clear_leftovers(place)
        with _stage(place.parent) as work:
            yield work / moves.NEW / place.name
            moves.put_in_place(work, place.parent)


@contextmanager
def naming_faults(out: Path) -> Iterator[None]:
    """Turn a failure to write `out` into an error that names the cause and the mend."""
    try:
        yield
    except OSError as error:
        if disk_is_full(error):
            cause, mend = "the disk is full, or allows no file so large", "Free some space"
        else:
            cause, mend = str(error.strerror or error), "Close it if it is open"
        # A file of a folder that is itself staged is named by where it was going.
        shown = re.sub(rf"{STAGE.pattern}[/\\]{_WORK}[/\\]{moves.NEW}[/\\]", "", str(out))
        raise InputError(
            f"Cannot write {shown}: {cause}.",
            f"{mend}, or choose another place. Whatever was there before is unchanged.",
            setting=OUTPUT,
            file=shown,
        ) from error


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder in the system's temporary one, for working files that are never handed over."""
    folder = Path(tempfile.gettempdir())
    try:
        _clear_stages(folder)
        with _stage(folder) as work:
            yield work / moves.NEW
    except OSError as error:
        raise InputError(
            f"Cannot keep working files in {folder}: {error.strerror or error}.",
            "Free some space there, or set the environment variable TMPDIR to a folder on another "
            "disk.",
            file=folder,
        ) from error


def disk_is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def clear_leftovers(out: Path) -> None:
    """Clear what killed processes left beside `out`, and put back what they had moved aside."""
    _clear_stages(out.parent)
    clear_old_leftovers(out)


def is_vacant(folder: Path) -> bool:
    """Whether a folder is absent or, but for litter and leftovers, empty."""
    _clear_stages(folder)
    if not folder.is_dir():
        return not folder.exists()
    return all(is_litter(path.name) for path in folder.iterdir())


def _lock(stage: Path) -> Any:
    from filelock import FileLock

    return FileLock(stage / _LOCK, timeout=0)


@contextmanager
def _stage(folder: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows its owner-only access list would follow the files that leave it.
    stage = folder / f"{_PREFIX}{secrets.token_hex(4)}"
    stage.mkdir()
    try:
        with ExitStack() as held:
            with suppress(OSError):  # where nobody can lock, nobody clears either
                held.enter_context(_lock(stage))
            held.callback(_abandon, stage)
            (stage / _WORK / moves.NEW).mkdir(parents=True)
            with suppress(OSError):  # some file systems have no modes
                stage.chmod(0o700)  # after new/ has inherited the folder's group
            yield stage / _WORK
    finally:
        if not (stage / _WORK).exists():
            moves.remove(stage)


def _abandon(stage: Path) -> None:
    """An earlier output that cannot be put back yet stays in the stage, for the next command."""
    moves.undo(stage / _WORK, stage.parent)
    moves.remove(stage / _WORK)


def _clear_stages(folder: Path) -> None:
    for stage in list(folder.glob(f"{_PREFIX}*")):
        with suppress(OSError):  # it is locked, or is another user's
            started = (stage / _WORK).exists() or time.time() - stage.stat().st_mtime > _STARTING
            if started and _is_stage(stage):
                with _lock(stage):
                    _abandon(stage)
                moves.remove(stage)


def _is_stage(path: Path) -> bool:
    work = path / _WORK
    return (
        bool(STAGE.fullmatch(path.name))
        and not any(own.is_symlink() for own in (path, work, work / moves.NEW, work / moves.OLD))
        and all(own.name in (_LOCK, _WORK) or is_litter(own.name) for own in path.iterdir())
    )
