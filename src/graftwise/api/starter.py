"""Write a first study file."""

import os
from pathlib import Path
from typing import Any

from graftwise.api.study import Study
from graftwise.errors import InputError
from graftwise.study.intake.reading import read_data
from graftwise.study.starter import starter
from graftwise.tables import Table
from graftwise.tables.load import user_path


def write_starter(data: Path, outcome: str, out: Path, **options: Any) -> Table:
    """`options` are those of `Study`. An existing file is never replaced."""
    if out.suffix.lower() != ".toml" or data.suffix.lower() == ".toml":
        raise InputError("Give a table of patients, and an --out that ends in .toml.")
    if out.exists():
        raise InputError(f"{out} exists, and is left as it is. Give --out another name.")
    study = Study(data, outcome, **options)
    table = read_data(study.data, study.settings)
    file, folder = user_path(data).resolve(), out.resolve().parent
    near = file.drive == folder.drive
    text = starter(
        table, study.settings, Path(os.path.relpath(file, folder) if near else file).as_posix()
    )
    try:
        out.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {out}: {error.strerror}. Give --out another place."
        ) from None
    return table
