"""Write a table that a spreadsheet can open without running any of it."""

import os
import re
from typing import IO

import pandas as pd

from graftwise.errors import InputError

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r" *[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *")


def write_csv(frame: pd.DataFrame, file_or_path: str | os.PathLike[str] | IO[str]) -> None:
    """``write_csv(frame, "risks.csv")`` writes UTF-8, without the index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not.
    """
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufMm":
            cells = [_defused(cell) for cell in safe[position]]
            safe[position] = pd.Series(cells, index=safe.index, dtype=object)
    header = [_defused(str(name)) for name in frame.columns]
    try:
        safe.to_csv(file_or_path, index=False, header=header, encoding="utf-8", lineterminator="\n")
    except OSError as error:
        if not isinstance(file_or_path, str | os.PathLike):
            raise
        raise InputError(
            f"Cannot write {os.fspath(file_or_path)}: {error.strerror or error}. "
            "Close it if it is open, or choose another place."
        ) from error


def _defused(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    # Before Python 3.13 a bare carriage return is written unquoted, and starts a new row.
    return text.replace("\r\n", "\n").replace("\r", "\n")
