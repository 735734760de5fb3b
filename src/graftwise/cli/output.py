"""A table on stdout or in a file, with all else on stderr."""

import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING

from graftwise.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def protect(out: Path | None, *inputs: Path) -> None:
    if out and out.exists() and any(file.exists() and out.samefile(file) for file in inputs):
        raise InputError(f"--out would overwrite {out}, which is an input. Give another name.")


def tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def write(table: "pd.DataFrame", out: Path | None) -> None:
    from graftwise.tables import write_csv

    write_csv(table, place(out))


def place(out: Path | None) -> Path | IO[str]:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    return out or sys.stdout
