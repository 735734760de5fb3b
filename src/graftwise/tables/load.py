"""Read a file or a frame as typed columns."""

import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._words import counted
from graftwise.errors import AmbiguousDates, InputError, Message, Setting
from graftwise.tables.column import type_column
from graftwise.tables.files import HeldTable, naming_file
from graftwise.tables.garbled import ungarbled
from graftwise.tables.grid import FileColumn, Notes, Piece, by_name
from graftwise.tables.kept import KeptFile, Typed
from graftwise.tables.levels import codes_of
from graftwise.tables.records import ColumnRecord, Table, no_column
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_column import FileContext
from graftwise.tables.typed_files import frame_columns
from graftwise.tables.zones import on_one_clock

_DEFAULT = ReadOptions()


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table of patients, with each column as numbers, a category, dates or text.

    The file is read as every command reads it. A cell such as `12,5 H` becomes its number, a bound
    such as `<5` becomes a round number just inside it, and the spellings of one level are joined.
    Nothing is converted between units. The check of what a table means is not run, so a code such
    as 999 stays a number unless `missing` lists it.

    Args:
        path: A CSV, TSV, workbook, Parquet, SPSS, Stata or SAS file.
        **options: The fields of `ReadOptions`, which are the reading keys of a study's `[data]`
            table, `columns`, `only`, `skip` and `keep_blank_rows`. For example,
            `sheet="Data", columns={"inr": {"missing": [99]}}`.

    Returns:
        The table. A cell that cannot be read is blank, and one warning lists all such cells.

    Raises:
        InputError: If the file is ambiguous, or has hidden rows or garbled words. The error names
            the setting that settles it.
    """
    settings = ReadOptions.given(**options)
    table = load_table(path, settings)
    for name in (*settings.columns, *(settings.only or ()), *settings.skip):
        if name not in table.records:
            raise no_column(name, table.records)
    if any(record.unreadable for record in table.records.values()):
        warnings.warn(unreadable_summary(table.records), UserWarning, stacklevel=2)
    return table.frame


def load_table(
    data: pd.DataFrame | str | os.PathLike[str], options: ReadOptions = _DEFAULT
) -> Table:
    """Read a file or a frame as `read_table` does, and keep a record of what was done to it.

    Args:
        data: A file's path, or a frame. A frame's cells are read as a file's would be, and all of
            its rows are kept.
        options: How to read it. Settings for a column that the table lacks are passed over.

    Returns:
        The typed columns, with notes on the file and on each column, and the unreadable cells.

    >>> table = load_table(pd.DataFrame({"crp": ["<5", "12,5 H", "30", "haemolysed"]}))
    >>> table.frame["crp"].tolist(), table.records["crp"].unreadable[0].row
    ([4.9, 12.5, 30.0, nan], 4)
    """
    if isinstance(data, pd.DataFrame):
        options.row_limit.check(len(data))
        notes, columns = Notes(), frame_columns(data)
        if options.ask_later or options.garbled:
            columns = ungarbled(columns, options, notes)
        whole = Piece(by_name(columns, notes), np.arange(1, len(data) + 1))
        return _typed(whole, options, notes, {})
    with naming_file(user_path(data)):
        parsed, done = data.parsed(options) if isinstance(data, KeptFile) else (None, {})
        file = HeldTable(user_path(data), options, parsed)
        options.row_limit.check(len(file.whole.rows))
        return _typed(file.whole, options, file.notes, done, file.separator)


def _typed(
    whole: Piece, options: ReadOptions, notes: Notes, done: Typed, separator: str | None = None
) -> Table:
    named, rows = whole
    context = FileContext(
        rows, lambda: (c.cells() for c in named.values() if c.holds_text), separator
    )
    typed = set(named if options.only is None else options.only) - set(options.skip)
    arrays, records = {}, {}
    for name, column in named.items():
        read = _read(column, name, options, context, done) if name in typed else _as_written(column)
        arrays[name], record = read
        unit, column_notes = record.unit or column.unit, column.notes + record.notes
        record = replace(record, missing_codes=column.missing_codes)
        if column.coded and record.type == "category" and not record.coded:
            coded = column.coded.among(arrays[name].categories)
            record = replace(record, coded=None if coded.clash() or coded == coded.codes else coded)
        records[name] = replace(record, label=column.label, unit=unit, notes=column_notes)
    used = records if options.dates_used is None else options.dates_used
    dated = [name for name, record in records.items() if record.type == "date" and name in used]
    read_dates = {name: (arrays[name], named[name].source) for name in dated}
    for name, moved in on_one_clock(read_dates, options.time_zone).items():
        notes_now = (*records[name].notes, "Its times were moved to the table's one time zone.")
        arrays[name], records[name] = moved, replace(records[name], notes=notes_now)
    frame = pd.DataFrame(arrays, index=pd.RangeIndex(len(rows)))
    as_written = {name: column.written for name, column in named.items()}
    shared, console = tuple(notes.shared), tuple(notes.console)
    return Table(frame, rows, records, shared, console, as_written, tuple(notes.questions))


def _read(
    column: FileColumn, name: str, options: ReadOptions, context: FileContext, done: Typed
) -> tuple[Any, ColumnRecord]:
    needed, own = (
        options.needed is None or name in options.needed,
        options.for_column(name, column.unit),
    )
    try:
        key, earlier = (own, codes_of(own.levels)), done.get(name)
        if not earlier or earlier[0] != key:
            done[name] = earlier = key, type_column(column.source, name, own, context)
        values, record = earlier[1]
    except AmbiguousDates:
        if options.dates_used is None or name in options.dates_used:
            raise
        note = "The order of its days and months is not clear, so they were not read."
        blanks = np.full(len(context.rows), np.datetime64("NaT", "us"))
        return blanks, ColumnRecord("date", missing=len(blanks), notes=(note,))
    except InputError:
        if needed:
            raise
        return _as_written(column)
    return (values, record) if needed or not record.unreadable else _as_written(column)


def _as_written(column: FileColumn) -> tuple[Any, ColumnRecord]:
    cells = column.cells()
    written = cells.texts.to_numpy(zero_copy_only=False)[cells.codes]
    record = ColumnRecord("text", missing=int((~cells.filled).sum()))
    return np.where(cells.filled, written, np.nan), record


def unreadable_summary(records: dict[str, ColumnRecord]) -> str:
    bad = {name: record.unreadable for name, record in records.items() if record.unreadable}
    lines = [counted(sum(map(len, bad.values())), "could not be read and were left blank.", "cell")]
    for name, cells in bad.items():
        shown = ", ".join(f'row {cell.row}: "{cell.text[:60]}"' for cell in cells[:3])
        more = f" and {len(cells) - 3:,} more" if len(cells) > 3 else ""
        lines.append(f"  {name}, {shown}{more}")
    codes = Setting(("columns", next(iter(bad)), "missing"), placeholder="[...]")
    return Message("\n".join(lines), "\nCorrect them, or list them as ", codes, ".")
