"""Put finished outputs in place of earlier ones, by renaming, and undo that if it is cut short.

A work folder has `new/`, with the outputs, and `old/`, where the earlier ones wait. While they
are being moved, a journal names them, so that another process can undo the moves.
"""

import json
import os
import shutil
import warnings
from contextlib import suppress
from itertools import count
from pathlib import Path

NEW, OLD, _JOURNAL = "new", "old", "moving.json"


def put_in_place(work: Path, folder: Path) -> None:
    """Move everything in `work`/new into `folder`."""
    outputs = sorted((work / NEW).iterdir())
    for output in outputs:
        if (folder / output.name).exists():
            shutil.copymode(folder / output.name, output)
    if len(outputs) == 1 and outputs[0].is_file():  # one rename, which cannot be cut short
        outputs[0].replace(folder / outputs[0].name)
        return
    (work / OLD).mkdir()
    times = {output.name: output.stat().st_mtime_ns for output in outputs}
    (work / _JOURNAL).write_text(json.dumps(times), "utf-8")
    for output in outputs:
        if os.path.lexists(place := folder / output.name):
            place.replace(work / OLD / output.name)
        output.replace(place)
    (work / _JOURNAL).unlink()


def undo(work: Path, folder: Path) -> None:
    """If some outputs have been moved and some have not, bring back all the earlier ones."""
    try:
        times = json.loads((work / _JOURNAL).read_bytes())
    except (FileNotFoundError, ValueError):  # nothing is moved until the journal is whole
        return
    if any((work / NEW).iterdir()):
        for place in list(folder.iterdir()):
            moved = place.name in times and not (work / NEW / place.name).exists()
            if moved and place.lstat().st_mtime_ns == times[place.name]:  # and not edited since
                place.replace(work / NEW / place.name)
        for earlier in list((work / OLD).iterdir()):
            restore(earlier, folder / earlier.name)
    (work / _JOURNAL).unlink()


def restore(earlier: Path, place: Path) -> None:
    """Put an earlier output back, or beside its place if something else has taken that."""
    with suppress(OSError):
        place.rmdir()  # only an empty folder gives way
    if os.path.lexists(place):
        beside = (place.with_stem(f"{place.stem}-recovered-{number}") for number in count(1))
        taken, place = place, next(path for path in beside if not os.path.lexists(path))
        warnings.warn(
            f"A save of {taken} was cut short. What was there before it is now in {place}.",
            stacklevel=2,
        )
    earlier.replace(place)


def remove(folder: Path) -> None:
    """Delete a folder of our own, even if it holds copies of read-only files."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        for path in (folder, *folder.rglob("*")):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
