"""A few columns of a long text file, split by Arrow.

This takes 0.5 µs for a row of ten fields, where `LongText.pieces` takes 5, and `cohort` needs that
for millions of laboratory results. In return the file must be regular: a ragged line is refused,
unless it is a short one below the data.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.decoding import MEND
from graftwise.tables.delimited import open_quote
from graftwise.tables.grid import Batch, Notes
from graftwise.tables.text_file import TextFile, is_gzip

_BLOCK = 1 << 22
_FOOTERS = 40
_SAMPLE = 20_000


def read_columns(
    text: TextFile, first_line: int, width: int, wanted: Sequence[int], notes: Notes
) -> Iterator[Batch]:
    """The `wanted` columns, by position, of the rows of `width` fields from `first_line` on."""
    from pyarrow import csv

    ragged: list[Any] = []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip" if len(ragged) <= _FOOTERS and 2 * row.actual_columns <= width else "error"

    def refusal(row: Any) -> InputError:
        return InputError(
            f"Line {row.number} has {row.actual_columns} fields and the others have {width}: "
            f"{row.text[:60]!r}.",
            "Put quotes around any cell that holds the separator, or add the missing separators.",
            row=row.number,
        )

    places = [str(place) for place in range(width)]
    reading = csv.ReadOptions(
        use_threads=False,  # so that a ragged row knows its number
        block_size=_BLOCK,
        skip_rows=first_line - 1,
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
    line = last = first_line
    try:
        with pa.input_stream(text.path, "gzip" if is_gzip(text.path) else None) as stream:
            for table in _gathered(csv.open_csv(stream, reading, dialect, types)):
                _check_quotes(table, text.separator, line)
                cells = [_as_cells(table.column(place)) for place in wanted]
                rows = line + np.arange(len(table))
                filled = np.flatnonzero(np.any([column.filled for column in cells], axis=0))
                line, last = line + len(table), rows[filled[-1]] if len(filled) else last
                whole = len(filled) == len(rows)
                yield rows[filled], cells if whole else [column.take(filled) for column in cells]
    except (pa.ArrowException, UnicodeError, OSError) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError("Part of the file is in another encoding.", MEND) from error
        if ragged:
            raise refusal(ragged[-1]) from None
        raise InputError(
            f"The file cannot be read ({str(error)[:200]}).",
            "Check that it is whole, and that every quotation mark in it is closed.",
        ) from error
    ragged = [row for row in ragged if row.text.strip(" \t\x1a")]
    if ragged and ragged[0].number <= last:
        raise refusal(ragged[0])
    quotes = ((row.number, repr(row.text[:60])) for row in ragged)
    notes.skipped(len(ragged), "of totals or notes below the data", quotes)


def _gathered(blocks: Iterable[Any]) -> Iterator[Any]:
    held: list[Any] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= limits.BATCH_ROWS or len(held) >= 16:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


def _as_cells(column: Any) -> Cells:
    whole = column.combine_chunks()
    # Where nearly all differ, as times do, finding the repeats would not pay.
    if len(whole[:_SAMPLE].unique()) > 0.99 * _SAMPLE:
        return Cells.once_each(whole.cast("large_string"))
    encoded = whole.dictionary_encode()
    return Cells(encoded.indices.to_numpy(), encoded.dictionary.cast("large_string"))


def _check_quotes(table: Any, separator: str, line: int) -> None:
    """Two stray quotation marks would swallow the rows between them, and leave no ragged line."""
    for column in table.columns:
        if any(b"\n" in chunk.buffers()[2].to_pybytes() for chunk in column.chunks if len(chunk)):
            breaks = pc.count_substring(column, "\n").to_numpy()
            marks = pc.count_substring(column, separator).to_numpy()
            if (found := (breaks > 0) & (marks >= (table.num_columns - 1) * breaks)).any():
                raise open_quote(line + found.argmax())
