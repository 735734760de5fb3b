"""Keep a copy of an uploaded file. Its name is only ever a name."""

import os
import re
import shutil
import unicodedata
from collections.abc import Collection
from itertools import count
from pathlib import Path

from starlette.datastructures import UploadFile

from graftwise.errors import InputError
from graftwise.saving import staged
from graftwise.tables.limits import check_size

_LONGEST = 60  # letters, each of up to four bytes, where a name may have 255
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")  # to Windows, not files


def plain_name(given: str) -> str:
    """The last step of a path, as a name that is an ordinary file's on every system."""
    name = re.split(r"[/\\]", unicodedata.normalize("NFC", given))[-1]
    name = re.sub(r"[^\w .()+-]", "_", name).strip(" .")[-_LONGEST:].strip(" .") or "table"
    return f"_{name}" if _DEVICE.match(name) else name


def keep_upload(upload: UploadFile, folder: Path, taken: Collection[str] = ()) -> Path:
    """Write it in `folder`, beside any earlier file of its name, and give its path."""
    check_size(upload.size or 0)
    if folder.is_symlink():
        cause = f'The folder "{folder.name}" is a link to somewhere else, so nothing is put there.'
        raise InputError(cause, "Replace the link with a folder.")
    name = plain_name(upload.filename or "")
    paths = (folder / (name if n == 1 else f"{n}-{name}") for n in count(1))
    path = next(path for path in paths if not (os.path.lexists(path) or path.name in taken))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with staged(path) as draft, draft.open("wb") as copy:
        draft.chmod(0o600)
        upload.file.seek(0)
        shutil.copyfileobj(upload.file, copy)
    return path
