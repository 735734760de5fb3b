"""Parquet files, whole or streamed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.grid import Batch, FileColumn, Notes, Piece, by_name
from graftwise.tables.settings import ReadOptions
from graftwise.tables.typed_files import frame_columns

_BUFFER = 1 << 20
_TEXT_TYPES = ("string", "binary")


def read_parquet(path: Path, options: ReadOptions) -> list[FileColumn]:
    """The columns of a Parquet file, with a named index among them."""
    with _opened(path) as file:
        options.row_limit.check(file.metadata.num_rows)
        _check_limits(path, file.metadata, held=True)
        return frame_columns(_as_frame(file.read()))


class LongParquet:
    """A `TableFile` that is streamed from Parquet."""

    def __init__(self, path: Path) -> None:
        self._path, self.notes = path, Notes()
        self.separator: str | None = None
        with _opened(path) as file:
            _check_limits(path, file.metadata, held=False)
            self.names: list[str] = file.schema_arrow.names

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        done = 0
        with _opened(self._path) as file:
            for batch in file.iter_batches(limits.BATCH_ROWS, columns=list(dict.fromkeys(names))):
                yield done + 1 + np.arange(len(batch)), [_as_cells(batch[name]) for name in names]
                done += len(batch)

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        done = 0
        with _opened(self._path, buffer_size=_BUFFER) as file:
            indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            for batch in file.iter_batches(max(limits.PIECE_CELLS // file.metadata.num_columns, 1)):
                frame = _as_frame(batch)
                places = done + np.arange(len(frame))
                for index in indexes:  # an evenly spaced index is stored as its ends alone
                    if isinstance(index, dict):
                        frame.index = index["start"] + index["step"] * places
                        frame.index.name = index["name"]
                yield Piece(by_name(frame_columns(frame), Notes() if done else notes), places + 1)
                done += len(frame)


@contextmanager
def _opened(path: Path, **keywords: Any) -> Iterator[Any]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, pre_buffer=False, **keywords) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        cause = f"The Parquet file cannot be read ({error})."
        raise InputError(cause, "Export it again.", file=path) from error


def _check_limits(path: Path, meta: Any, held: bool) -> None:
    """A file that is streamed, and not `held` in memory, may have any number of rows."""
    size = path.stat().st_size
    limits.check_shape(meta.num_rows if held else 1, meta.num_columns)
    unpacked = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    limits.check_expansion(size, unpacked, held)
    # A text that repeats is stored once, and takes room for each cell when it is read.
    texts = [f.name for f in meta.schema.to_arrow_schema() if str(f.type).endswith(_TEXT_TYPES)]
    if size > limits.FREE_BYTES or not texts:
        return
    with _opened(path, read_dictionary=texts) as file:
        for batch in file.iter_batches(columns=texts):
            for column in (own for own in batch.columns if pa.types.is_dictionary(own.type)):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                unpacked += pc.sum(lengths.filter(pc.greater(lengths, limits.SHORT))).as_py() or 0
            limits.check_expansion(size, unpacked, held)


def _as_frame(table: Any) -> pd.DataFrame:
    return table.to_pandas(integer_object_nulls=True, date_as_object=False)


def _as_cells(column: Any) -> Cells:
    """An Arrow column of any type as text, without the cost of passing through pandas."""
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
