"""Clear the hidden folders that release 0.1.1 left when it was killed.

They can hold patients' data that nobody can see, or the only copy of an earlier run. So this must
stay for as long as anyone may upgrade from that release.

They hold no lock, so each is known by its name and its content. One for the output that is now
being written is cleared at once, as this output replaces it. Any other may belong to a command
that is still going, and is left until it has been idle for an hour.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

from graftwise._paths import CHECKPOINTS, MANIFEST
from graftwise.saving import moves
from graftwise.saving.litter import is_litter

_IDLE = 3600.0
_FOLDER = re.compile(r"\.(.+)\.(new|old)-[0-9a-f]{8}")
_FILES = re.compile(r"\.graftwise-[a-z0-9_]{8}")
_FILE = re.compile(r"\.unfinished-[a-z0-9_]{8}")
_FIRST_WRITTEN = {MANIFEST, "private", "results.json", "offer.csv"}


def clear_old_leftovers(out: Path) -> None:
    for hidden in sorted(out.parent.glob(".*-????????")):
        with suppress(OSError):
            if hidden.is_symlink() or not hidden.is_dir():
                continue
            if named := _FOLDER.fullmatch(hidden.name):
                if named[1] == out.name or _is_idle(hidden):
                    _clear_folder(hidden, hidden.with_name(named[1]), earlier=named[2] == "old")
            elif _FILES.fullmatch(hidden.name):
                _clear_files(hidden, out)
            elif _FILE.fullmatch(hidden.name):
                _clear_file(hidden, out)


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir() if not is_litter(path.name)}


def _is_idle(folder: Path) -> bool:
    changed = max(path.lstat().st_mtime for path in (folder, *folder.rglob("*")))
    return time.time() - changed > _IDLE


def _clear_folder(hidden: Path, place: Path, earlier: bool) -> None:
    """A run or an offer: a new one in the making, or the earlier one, moved aside."""
    names = {name for name in _names(hidden) if not _FILE.fullmatch(name)}
    if names and not names & _FIRST_WRITTEN:
        return
    if earlier and names and not _is_superseded(hidden, place):
        moves.restore(hidden, place)
    else:
        moves.remove(hidden)


def _is_superseded(earlier: Path, place: Path) -> bool:
    """Whether a whole run stands in its place, and has every file that the user had added."""
    if not (place / MANIFEST).is_file():
        return False
    listed = earlier / MANIFEST
    ours = listed.read_text("utf-8", "replace").splitlines() if listed.is_file() else []
    files = (path.relative_to(earlier) for path in earlier.rglob("*") if not path.is_dir())
    return all(
        file.as_posix() in ours or file.is_relative_to(CHECKPOINTS) or (place / file).exists()
        for file in files
        if not is_litter(file)
    )


def _clear_files(hidden: Path, out: Path) -> None:
    """The outputs of `cohort`, in new/, and the earlier ones, in old/."""
    parts = _names(hidden)
    if not parts <= {moves.NEW, moves.OLD} or any((hidden / own).is_symlink() for own in parts):
        return
    names = {name for part in parts for name in _names(hidden / part)}
    if out.name in names or f"{out.stem}-summary.html" in names or _is_idle(hidden):
        for earlier in list(hidden.glob(f"{moves.OLD}/*")):
            if not (place := hidden.with_name(earlier.name)).exists():
                moves.restore(earlier, place)
        moves.remove(hidden)


def _clear_file(hidden: Path, out: Path) -> None:
    """One table. A user's folder could have such a name, so the table must show that it is ours."""
    names = _names(hidden)
    if len(names) != 1:
        return
    with (hidden / min(names)).open("rb") as file:
        has_risks = b",risk,risk_low,risk_high" in file.readline(1 << 20)
    if names == {out.name} or (has_risks and _is_idle(hidden)):
        moves.remove(hidden)
