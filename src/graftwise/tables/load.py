"""Read a file or a frame as typed columns."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Ints
from graftwise._words import counted, toml_key
from graftwise.errors import AmbiguousDates, InputError, suggestion
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.column import type_column
from graftwise.tables.delimited import read_delimited
from graftwise.tables.draft import Context
from graftwise.tables.grid import Column, Notes
from graftwise.tables.layout import lay_out
from graftwise.tables.records import ColumnRecord, Table
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_file import GZIP, read_whole
from graftwise.tables.typed_files import PROGRAMS, frame_columns, read_labelled, read_parquet
from graftwise.tables.workbook import read_workbook

_DEFAULT = ReadOptions()
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    GZIP: "gzip",
    b"PAR1\x15": "parquet",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*": "xport",
}
_SUFFIXES = {".parquet": "parquet", ".xpt": "xport"} | {f".{kind}": kind for kind in PROGRAMS}


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table of patients, with each column as numbers, a category, dates or text.

        frame = read_table("cohort.xlsx", sheet="Data", columns={"inr": {"missing": ["99"]}})

    The keywords are the fields of `ReadOptions`. An ambiguous file raises `InputError`, which
    names the setting that settles it. Unreadable cells are blank, and listed in one warning.
    """
    settings = ReadOptions.given(**options)
    table = load_table(path, settings)
    for name in (*settings.columns, *(settings.only or ()), *settings.skip):
        if name not in table.records:
            raise InputError(f'There is no column "{name}". {suggestion(name, table.records)}')
    if any(record.unreadable for record in table.records.values()):
        warnings.warn(unreadable_summary(table.records), UserWarning, stacklevel=2)
    return table.frame


def load_table(path: str | os.PathLike[str], options: ReadOptions = _DEFAULT) -> Table:
    """``load_table("cohort.csv").records["bilirubin"].unreadable``: a file and its record.

    Settings for a column that the file lacks are passed over, for the caller to report.
    """
    file, notes = user_path(path), Notes()
    try:
        columns, rows, separator = read_columns(file, options, notes)
    except FileNotFoundError:
        raise InputError(
            f"There is no file {os.fspath(path)}. Check its name and folder."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot open {os.fspath(path)}: {error.strerror or error}. Give a file that you may "
            "read, and close it if a spreadsheet has it open."
        ) from error
    options.row_limit.check(len(rows))
    return _table(columns, rows, options, notes, separator)


def table_from_frame(frame: pd.DataFrame, options: ReadOptions = _DEFAULT) -> Table:
    """``table_from_frame(frame).frame``: a frame's cells, read as a file's would be.

    Every row is kept, and numbered from 1. The frame is not changed.
    """
    options.row_limit.check(len(frame))
    return _table(frame_columns(frame), np.arange(1, len(frame) + 1), options, Notes())


def file_kind(path: Path) -> str | None:
    """The file's format; None for plain text."""
    with path.open("rb") as file:
        start = file.read(16)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(signed, _SUFFIXES.get(path.suffix.lower()))


def read_columns(
    path: Path, options: ReadOptions, notes: Notes
) -> tuple[list[Column], Ints, str | None]:
    limits.check_size(path.stat().st_size)
    if not path.is_file():
        raise InputError(f"{path} is a folder or a stream, and not a file. Give the table's file.")
    kind = file_kind(path)
    if kind == "parquet" or kind in PROGRAMS:
        columns = (
            read_parquet(path, options) if kind == "parquet" else read_labelled(path, kind, options)
        )
        if not columns or not len(first := columns[0].written()):
            raise InputError("The table is empty. Check that this is the right file.")
        return columns, np.arange(1, len(first) + 1), None
    if kind == "workbook":
        grid = read_workbook(path, options, notes)
    else:
        grid = read_delimited(read_whole(path, options), options, notes)
    return *lay_out(grid, options, notes), grid.separator


def _table(
    columns: list[Column],
    rows: Ints,
    options: ReadOptions,
    notes: Notes,
    separator: str | None = None,
) -> Table:
    def texts() -> Iterator[Cells]:
        for column in columns:
            if isinstance(column.source, Cells) or column.source.dtype.kind == "O":
                yield column.cells()

    context = Context(rows, texts, separator)
    named = by_name(columns, notes)
    typed = set(named if options.only is None else options.only) - set(options.skip)
    arrays, records = {}, {}
    for name, column in named.items():
        if name in typed:
            own = options.for_column(name, column.unit)
            try:
                arrays[name], record = type_column(column.source, name, own, context)
            except AmbiguousDates:
                if options.dates_used is None or name in options.dates_used:
                    raise
                arrays[name] = np.full(len(rows), np.datetime64("NaT", "us"))
                note = "The order of its days and months is not clear, so they were not read."
                record = ColumnRecord("date", missing=len(rows), notes=(note,))
        else:
            cells = column.cells()
            written = cells.texts.to_numpy(zero_copy_only=False)[cells.codes]
            arrays[name] = np.where(cells.filled, written, np.nan)
            record = ColumnRecord("text", missing=int((~cells.filled).sum()))
        unit, column_notes = record.unit or column.unit, column.notes + record.notes
        records[name] = replace(record, label=column.label, unit=unit, notes=column_notes)
    frame = pd.DataFrame(arrays, index=pd.RangeIndex(len(rows)))
    as_written = {name: column.written for name, column in named.items()}
    return Table(frame, rows, records, tuple(notes.shared), tuple(notes.console), as_written)


def by_name(columns: list[Column], notes: Notes) -> dict[str, Column]:
    return dict(zip(distinct_names([c.name for c in columns], notes), columns, strict=True))


def distinct_names(written: list[str], notes: Notes) -> list[str]:
    """A name that repeats is numbered."""
    taken = set(written)
    copies: dict[str, int] = {}
    names, renamed = [], []
    for own in written:
        name = own
        if name in copies:
            while name in taken:
                copies[own] += 1
                name = f"{own}_{copies[own]}"
            taken.add(name)
            renamed.append(name)
        copies.setdefault(own, 1)
        names.append(name)
    if renamed:
        notes.shared.append(counted(len(renamed), "with a repeated name were numbered.", "column"))
        notes.console.append(f"Repeated column names became {', '.join(renamed[:20])}.")
    return names


def unreadable_summary(records: dict[str, ColumnRecord]) -> str:
    bad = {name: record.unreadable for name, record in records.items() if record.unreadable}
    lines = [counted(sum(map(len, bad.values())), "could not be read and were left blank.", "cell")]
    for name, cells in bad.items():
        shown = ", ".join(f'row {cell.row}: "{cell.text[:60]}"' for cell in cells[:3])
        more = f" and {len(cells) - 3:,} more" if len(cells) > 3 else ""
        lines.append(f"  {name}, {shown}{more}")
    first = toml_key(next(iter(bad)))
    lines.append(f"Correct them, or list them as missing = [...] under [columns.{first}].")
    return "\n".join(lines)
