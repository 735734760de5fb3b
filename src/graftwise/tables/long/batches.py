"""A table too long to hold, as batches of cells. A short one is read whole, as any other is."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.delimited import read_delimited
from graftwise.tables.grid import Notes
from graftwise.tables.header import find_header
from graftwise.tables.layout import lay_out
from graftwise.tables.load import by_name, distinct_names, file_kind, read_columns
from graftwise.tables.long.files import faults, find_encoding, is_long
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_file import open_bytes
from graftwise.tables.typed_files import check_parquet

ROWS = 500_000  # in a batch
_HEAD = 1 << 18
_BLOCK = 1 << 22
_FOOTERS = 40
_SAMPLE = 20_000

# Each row's number in the file, and the columns asked for. A column may repeat among its texts.
Batch = tuple[Ints, list[Cells]]


@dataclass(frozen=True)
class Batches:
    """``for rows, (values,) in open_batches(path, options).read(["value"]): ...``"""

    names: list[str]
    read: Callable[[Sequence[str]], Iterator[Batch]]
    notes: Notes
    separator: str | None = None


def open_batches(path: Path, options: ReadOptions) -> Batches:
    """Settle the file's layout from its start. The rows are read on request."""
    notes = Notes()
    with faults():
        if is_long(path):
            is_parquet = file_kind(path) == "parquet"
            return _open_parquet(path, notes) if is_parquet else _open_text(path, options, notes)
        columns, rows, separator = read_columns(path, options, notes)
    named = by_name(columns, notes)

    def read(wanted: Sequence[str]) -> Iterator[Batch]:
        yield rows, [named[name].cells() for name in wanted]

    return Batches(list(named), read, notes, separator)


def _open_parquet(path: Path, notes: Notes) -> Batches:
    import pyarrow.parquet as pq

    check_parquet(path, held=False)

    def read(wanted: Sequence[str]) -> Iterator[Batch]:
        done = 0
        with faults(), pq.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(ROWS, columns=list(dict.fromkeys(wanted))):
                yield done + 1 + np.arange(len(batch)), [_typed(batch[name]) for name in wanted]
                done += len(batch)

    return Batches(pq.read_schema(path).names, read, notes)


def _typed(column: Any) -> Cells:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    encoded = column.dictionary_encode(null_encoding="encode")
    values = encoded.dictionary
    numeric = pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
    if pa.types.is_timestamp(values.type):
        values = pc.local_timestamp(values).cast(pa.timestamp("s"), safe=False)
    texts = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):  # a long identifier must not become 1e+10
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 1e15))
        digits = pc.if_else(whole, values, 0).cast(pa.int64(), safe=False)
        texts = pc.if_else(whole, digits.cast(texts.type), texts)
    stored = np.ones(len(texts), bool) if numeric else None
    return Cells(encoded.indices.to_numpy(), texts.fill_null(""), stored)


def _head(path: Path) -> bytes:
    """The start of the file, up to a line end that is outside quotation marks."""
    with open_bytes(path) as file:
        head = file.read(_HEAD)
        if head.count(b"\n") + head.count(b"\r") < 10:  # the rows are very long
            head += file.read(limits.LINE)
    mark, end = b"\n" if b"\n" in head else b"\r", len(head)
    ends = [end := max(head.rfind(mark, 0, end), 0) for _ in range(100)]
    end = next((end for end in ends if end and head.count(b'"', 0, end) % 2 == 0), ends[0])
    return head[: end + 1 + head.startswith(codecs.BOM_UTF16_LE)]


def _open_text(path: Path, options: ReadOptions, notes: Notes) -> Batches:
    encoding = find_encoding(path, options.encoding, notes)
    grid = read_delimited(_head(path), options.model_copy(update={"encoding": encoding}), Notes())
    _, lines = lay_out(grid, options, Notes())
    filled = np.any([column.filled for column in grid.columns], axis=0)
    names = grid.row(find_header(grid, np.flatnonzero(filled), options.header_row))
    body = np.isin(grid.lines, lines)
    width = int(np.bincount(np.asarray(grid.widths)[body]).argmax())
    if not names[width - 1] and grid.columns[width - 1].filled[body].all():
        names = ["", *names]  # R's row names have no name above them
    names = [" ".join(name.split()) or f"column_{i}" for i, name in enumerate(names[:width], 1)]
    names = distinct_names(names, notes)
    text = _Text(path, encoding, grid.separator or ",", int(lines[0]), names, notes)
    return Batches(names, partial(_read_text, text), notes, grid.separator)


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str
    separator: str
    first: int  # the line of the first row of data
    names: list[str]
    notes: Notes


def _read_text(text: _Text, wanted: Sequence[str]) -> Iterator[Batch]:
    import pyarrow as pa
    from pyarrow import csv

    width, ragged = len(text.names), []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip" if len(ragged) <= _FOOTERS and 2 * row.actual_columns <= width else "error"

    def refusal(row: Any) -> InputError:
        return InputError(
            f"Line {row.number} has {row.actual_columns} fields and the others have {width}: "
            f"{row.text[:60]!r}. Put quotes around any cell that holds the separator, or add the "
            "missing separators."
        )

    places = [str(place) for place in range(width)]
    reading = csv.ReadOptions(
        use_threads=False,  # so that a ragged row knows its number
        block_size=_BLOCK,
        skip_rows=text.first - 1,
        column_names=places,
        encoding=text.encoding,
    )
    dialect = csv.ParseOptions(
        delimiter=text.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    types = csv.ConvertOptions(column_types=dict.fromkeys(places, pa.binary()))
    line = last = text.first
    compression = "gzip" if file_kind(text.path) == "gzip" else None
    with faults(), pa.input_stream(text.path, compression) as stream:
        try:
            for table in _gathered(csv.open_csv(stream, reading, dialect, types)):
                _check_quotes(table, text.separator, line)
                chosen = (table.column(text.names.index(name)) for name in wanted)
                cells = [_untyped(column) for column in chosen]
                rows = line + np.arange(len(table))
                filled = np.flatnonzero(np.any([column.filled for column in cells], axis=0))
                line, last = line + len(table), rows[filled[-1]] if len(filled) else last
                whole = len(filled) == len(rows)
                yield rows[filled], cells if whole else [column.take(filled) for column in cells]
        except pa.ArrowInvalid:
            if ragged:
                raise refusal(ragged[-1]) from None
            raise
    ragged = [row for row in ragged if row.text.strip(" \t\x1a")]
    if ragged and ragged[0].number <= last:
        raise refusal(ragged[0])
    if ragged:
        sentence = "of totals or notes below the data were skipped."
        text.notes.shared.append(counted(len(ragged), sentence, "row"))
        text.notes.console += [f"Skipped row {row.number}: {row.text[:60]!r}" for row in ragged]


def _gathered(blocks: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    held: list[Any] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= ROWS or len(held) >= 16:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


def _untyped(column: Any) -> Cells:
    whole = column.combine_chunks()
    # Where nearly all differ, as times do, finding the repeats would not pay.
    if len(whole[:_SAMPLE].unique()) > 0.99 * _SAMPLE:
        return Cells(np.arange(len(whole), dtype=np.int32), whole.cast("large_string"))
    encoded = whole.dictionary_encode()
    return Cells(encoded.indices.to_numpy(), encoded.dictionary.cast("large_string"))


def _check_quotes(table: Any, separator: str, line: int) -> None:
    """Two stray quotation marks would swallow the rows between them, and leave no ragged line."""
    import pyarrow.compute as pc

    for column in table.columns:
        if any(b"\n" in chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk)):
            breaks = pc.count_substring(column, "\n").to_numpy()
            marks = pc.count_substring(column, separator).to_numpy()
            if (found := (breaks > 0) & (marks >= (table.num_columns - 1) * breaks)).any():
                raise InputError(
                    f'Line {line + found.argmax()} opens a quotation mark (") that runs on into '
                    "the rows below. Remove it or close it."
                )
