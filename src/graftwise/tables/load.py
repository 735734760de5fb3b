"""Read a file or a frame as typed columns."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise.tables.column import read_column
from graftwise.tables.levels import as_text
from graftwise.tables.options import ColumnOptions, ReadOptions, build
from graftwise.tables.records import Table

_DEFAULT = ReadOptions()


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """A file as a typed frame."""
    return load_table(path, build(ReadOptions, options)).frame


def load_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULT) -> Table:
    """A file as a typed table."""
    raw = pd.read_csv(path, dtype=str, keep_default_na=False, sep=options.separator or ",")
    table = table_from_frame(raw, options)
    return replace(table, rows=table.rows + 1)


def table_from_frame(frame: pd.DataFrame, options: ReadOptions = _DEFAULT) -> Table:
    """A frame as a typed table."""
    frame = frame.rename(columns=str).reset_index(drop=True)
    read = {n: read_column(frame[n], options.columns.get(n, ColumnOptions())) for n in frame}
    written: dict[str, Any] = {
        n: lambda n=n: ["" if pd.isna(v) else as_text(v) for v in frame[n]] for n in frame
    }
    typed = pd.DataFrame({n: r[0] for n, r in read.items()})
    records = {n: r[1] for n, r in read.items()}
    return Table(typed, np.arange(len(frame)) + 1, records, written=written)
