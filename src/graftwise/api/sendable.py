"""What of a run folder can be sent on."""

import hashlib
import json
import os
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from graftwise._paths import MANIFEST, user_path
from graftwise._records import FORMAT
from graftwise._stored import read_optional_json, read_toml
from graftwise.errors import InputError
from graftwise.settings.study import section
from graftwise.settings.study_file import WITHHELD
from graftwise.study.provenance import checksum

CHECKSUMS = "private/checksums.json"  # of the files that can be sent on, as they were written


def write_checksums(folder: Path) -> None:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    sums = {name: checksum(folder / name) for name in sorted(names) if is_public(folder, name)}
    text = json.dumps({"format": FORMAT, "files": sums}, indent=1)
    (folder / CHECKSUMS).write_text(text + "\n", "utf-8")


def is_public(folder: Path, name: str) -> bool:
    """Whether this is a plain file of the folder, reached by no link, and not in `private/`."""
    parts = PurePosixPath(name).parts
    if not parts or parts[0].casefold().startswith("private") or set(name) & set("\\:\0"):
        return False
    if any(part.startswith((".", "/")) for part in parts):
        return False
    with suppress(OSError, RuntimeError):
        return (folder / name).resolve() == folder.resolve() / name and (folder / name).is_file()
    return False


def write_sendable(run: str | os.PathLike[str], out: IO[bytes], only: str = "") -> list[str]:
    """Write a zip of a run folder that is safe to send, and give the names of the files in it.

    It holds only what the run itself wrote outside `private/`. A file that was added or changed
    since is left out, because nobody has checked it for patients' data. `only` keeps it to the
    names that start so, such as "figures/".
    """
    folder = user_path(run)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            "This run has lost the list of the files that it wrote, so they cannot be told from "
            "others.",
            "Run the study again, and send the new run.",
        )
    listed = (folder / MANIFEST).read_text("utf-8", "replace").splitlines()
    sums, sent = _checksums(folder), []
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in dict.fromkeys(own for own in listed if is_public(folder, own)):
            if not name.startswith(only):
                continue
            content = (folder / name).read_bytes()
            if sums is not None and sums.get(name) != hashlib.sha256(content).hexdigest():
                continue
            if name != "study.toml" or not _names_its_table(folder / name):
                archive.writestr(name, content)
                sent.append(name)
        if not only:
            archive.writestr(MANIFEST, "".join(f"{name}\n" for name in sent))
    return sent


def changed_files(run: Path) -> list[str]:
    """The files of a run that were changed after it wrote them, which its zip therefore lacks."""
    sums = (_checksums(run) or {}).items()
    return [name for name, own in sums if is_public(run, name) and checksum(run / name) != own]


def _checksums(folder: Path) -> dict[str, Any] | None:
    """None for a run that was received without `private/`, or that an earlier release wrote."""
    if not (folder / CHECKSUMS).is_file():
        return None
    if isinstance(sums := read_optional_json(folder / CHECKSUMS).get("files"), dict):
        return sums
    raise InputError(f"This run's {CHECKSUMS} is damaged.", "Run the study again.")


def _names_its_table(study_file: Path) -> bool:
    """Release 0.1.1 could write it there, and a table's name may be a patient's."""
    data = section(read_toml(study_file, "study file"), "data")
    return any(
        isinstance(own := data.get(key), str) and own != WITHHELD for key in ("file", "sheet")
    )
