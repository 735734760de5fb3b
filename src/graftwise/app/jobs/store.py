"""Job files: `.jobs/1.json` and onwards, in a folder of the workspace."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from graftwise._paths import lies_within, way_to
from graftwise.app.jobs.records import Job, Order, StoredJob
from graftwise.errors import InputError
from graftwise.saving import staged

JOBS = ".jobs"
LARGEST = 20_000_000  # bytes
_NAME = re.compile(r"[0-9]{1,9}\.json")
_OUTSIDE = "This job names a file outside the Graftwise folder, so it was not run."


def as_json(content: Any) -> str:
    """One line. A setting's value may be a NumPy number or a date."""
    return json.dumps(content, default=lambda own: getattr(own, "tolist", own.__str__)())


def listed(folder: Path) -> list[Job]:
    """Oldest first. A file that is no job, or that names an output elsewhere, is passed over."""
    if folder.is_symlink() or (folder / JOBS).is_symlink():
        return []
    files = [file for file in (folder / JOBS).glob("*.json") if _NAME.fullmatch(file.name)]
    return [job for file in sorted(files, key=lambda own: int(own.stem)) if (job := read(file))]


def read(file: Path) -> Job | None:
    with suppress(OSError, ValueError, RuntimeError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= LARGEST:
            job = Job(file, StoredJob.model_validate(json.loads(file.read_bytes())))
            return job if job.out is None or _is_within(job.out, job.folder) else None
    return None


def _is_within(out: Path, folder: Path) -> bool:
    """Below the folder, by no link, and not among its hidden files."""
    parts = out.relative_to(folder).parts
    is_plain = bool(parts) and not any(part.startswith(".") for part in parts)
    return is_plain and out.resolve() == folder.resolve().joinpath(*parts)


def write(job: Job) -> None:
    with staged(job.file) as draft:
        draft.write_text(as_json(job.stored.model_dump()), "utf-8")


def drafted(folder: Path, order: Order) -> Job:
    """The job that an order would be, with the next free numbers."""
    if (folder / JOBS).is_symlink():
        raise InputError(f"This folder's {JOBS} is a link to somewhere else.", "Remove the link.")
    (folder / JOBS).mkdir(exist_ok=True)
    names = (file.stem for file in (folder / JOBS).iterdir() if _NAME.fullmatch(file.name))
    file = folder / JOBS / f"{max(map(int, names), default=0) + 1}.json"
    stored = StoredJob(
        task=order.task,
        out=order.out and _numbered(folder, order.out),
        files={role: way_to(path, folder / JOBS) for role, path in order.files.items()},
        settings=tomlkit.dumps(order.settings),
        arguments=json.loads(as_json(order.arguments)),
        created=time.time(),
    )
    job = Job(file, stored)
    if job.out and not _is_within(job.out, folder):
        raise InputError(_OUTSIDE)
    return job


def _numbered(folder: Path, out: str) -> str:
    if "#" not in out:
        return out
    pattern = re.compile("([0-9]{1,9})".join(map(re.escape, out.split("#", 1))), re.IGNORECASE)
    taken = [path.name for path in folder.iterdir()]
    taken += [job.stored.out or "" for job in listed(folder)]
    numbers = (int(found[1]) for name in taken if (found := pattern.fullmatch(name)))
    return out.replace("#", str(max(numbers, default=0) + 1), 1)


def files_of(job: Job, root: Path) -> dict[str, Path]:
    """What a job reads, if that and all that it might write through lie in the workspace."""
    files = {role: job.folder / name for role, name in job.stored.files.items()}
    links = (own for own in job.out.rglob("*") if own.is_symlink()) if job.out else ()
    if not all(lies_within(path, root) for path in (*files.values(), *links)):
        raise InputError(_OUTSIDE, "Start it again from its own screen.")
    return {role: path.resolve() for role, path in files.items()}
