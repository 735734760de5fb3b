"""Keep a copy of an uploaded file. Its name is only ever a name."""

import re
import shutil
from itertools import count
from pathlib import Path

from starlette.datastructures import UploadFile

from graftwise.saving import staged
from graftwise.tables.limits import check_size


def keep_upload(upload: UploadFile, folder: Path) -> Path:
    """Write it in `folder`, beside any earlier file of its name, and give its path."""
    check_size(upload.size or 0)
    name = re.split(r"[/\\]", upload.filename or "")[-1]
    name = re.sub(r"[^\w .()+-]", "_", name).strip(" .")[-80:] or "table"
    paths = (folder / (name if n == 1 else f"{n}-{name}") for n in count(1))
    path = next(path for path in paths if not path.exists())
    with staged(path, parents=True) as draft, draft.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return path
