"""Write a table, so that a spreadsheet runs none of it, or so that it reads back the same."""

import os
import re
from typing import IO

import pandas as pd

from graftwise.errors import InputError
from graftwise.tables.levels import as_text
from graftwise.tables.load import table_from_frame
from graftwise.tables.options import ReadOptions
from graftwise.tables.typed_files import frame_columns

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


def write_parquet(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Keep a frame with the types that CSV would lose, such as the order of its levels."""
    table = table_from_frame(frame, ReadOptions(only=()))
    kept = {}
    for name, column in zip(table.records, frame_columns(frame), strict=True):
        values = pd.Series(column.source).reset_index(drop=True)
        if isinstance(values.dtype, pd.CategoricalDtype):  # Parquet keeps only levels of text
            values = values.cat.rename_categories(as_text)
        elif values.dtype == object and pd.api.types.infer_dtype(values) != "floating":
            values = table.text(name)
        kept[name] = values
    pd.DataFrame(kept).to_parquet(path)


def _defused(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    # Before Python 3.13 a bare carriage return is written unquoted, and starts a new row.
    return text.replace("\r\n", "\n").replace("\r", "\n")
