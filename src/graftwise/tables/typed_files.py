"""Frames, and Parquet, SPSS, Stata and SAS files, whose columns come with types and labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._words import counted
from graftwise.errors import InputError, Message
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.display_formats import as_displayed
from graftwise.tables.grid import Batch, FileColumn, Notes, Piece, by_name
from graftwise.tables.levels import (
    SEXES,
    YES_NO,
    CodedLevels,
    as_text,
    level_key,
    match_level,
    tidy,
)
from graftwise.tables.settings import ENCODING, ColumnOptions, ReadOptions
from graftwise.tables.text_column import missing_codes
from graftwise.tables.words import is_missing, is_no_answer

PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_BUFFER = 1 << 20
_TEXT_TYPES = ("string", "binary")


def frame_columns(frame: pd.DataFrame) -> list[FileColumn]:
    """A frame's columns, after its index if that has a name: it often says who the patient is."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return [
        FileColumn(str(name), _as_double(v) if str(v.dtype).lower() == "float32" else v.copy())
        for name, v in frame.items()
    ]


def read_labelled(path: Path, kind: str, options: ReadOptions) -> list[FileColumn]:
    """The columns of a statistical program's file. Its declared missing values are blank."""
    import pyreadstat

    reader = getattr(pyreadstat, f"read_{kind}")
    keywords = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
    catalog = path.with_suffix(".sas7bcat")
    misuse = getattr(pyreadstat, "PyreadstatError", pyreadstat.ReadstatError)  # Not in 1.2.
    try:
        meta = reader(str(path), metadataonly=True, **keywords)[1]
        options.row_limit.check(meta.number_rows or 0)
        limits.check_shape(meta.number_rows or 0, meta.number_columns)
        frame, meta = reader(str(path), disable_datetime_conversion=True, **keywords)
        labels = meta.variable_value_labels
        if kind == "sas7bdat" and catalog.is_file():
            formats = pyreadstat.read_sas7bcat(str(catalog), options.encoding)[1].value_labels
            labels = {name: formats.get(f) for name, f in meta.variable_to_label.items()}
    except (pyreadstat.ReadstatError, misuse, UnicodeError) as error:
        mend = Message("Save it again, or if its text is at fault set ", ENCODING, ".")
        raise InputError(f"The {PROGRAMS[kind]} file cannot be read ({error}).", mend) from error
    columns = []
    for name, values in frame.items():
        if meta.readstat_variable_types.get(name) == "float" and values.dtype.kind == "f":
            values = _as_double(values)
        named, own = labels.get(name) or {}, options.for_column(name)
        values, notes = _apply_labels(values, named, own)
        values = as_displayed(values, PROGRAMS[kind], meta.original_variable_types.get(name), own)
        label = meta.column_names_to_labels.get(name) or None
        codes = tuple(map(as_text, labelled_missing(named, own)))
        coded = CodedLevels(named.values(), map(as_text, named)) if named else None
        columns.append(FileColumn(name, values, label, notes, missing_codes=codes, coded=coded))
    return columns


def _as_double(values: pd.Series) -> pd.Series:
    """Single precision holds 1.2 as 1.20000005, which lies on the wrong side of a cut-point."""
    distinct, codes = np.unique(values.to_numpy(np.float32, na_value=np.nan), return_inverse=True)
    return pd.Series(distinct.astype(str).astype(np.float64)[codes])


def labelled_missing(labels: Mapping[Any, str], options: ColumnOptions) -> list[Any]:
    """The codes whose labels say that there is no value.

    "Refused" is a level if it is numbered along with the others, unless they are yes and no.
    """
    texts = {c: tidy(text) for c, text in labels.items() if text not in options.levels}
    absent = [c for c, text in texts.items() if text and (is_missing(text) or is_no_answer(text))]
    levels = {c: level_key(text) for c, text in labels.items() if c not in absent}
    if set(levels.values()) in (set(YES_NO), set(SEXES)):
        return absent
    beside = {c + step for c in levels if not isinstance(c, str) and c >= 0 for step in (-1, 1)}
    return [c for c in absent if is_missing(texts[c]) or c not in {1, *beside} - {-1}]


def _apply_labels(
    values: pd.Series, labels: Mapping[Any, str], options: ColumnOptions
) -> tuple[pd.Series, tuple[str, ...]]:
    labels = {code: label for code, label in labels.items() if label.strip()}
    if not labels:
        return values, ()
    kept = options.levels
    blank = values.isin([*labelled_missing(labels, options), *missing_codes(options)])
    values = values.mask(blank)
    notes = (counted(blank.sum(), "coded as missing were read as missing"),) if blank.any() else ()
    present = set(values.dropna().unique()) - {""}
    if not present or options.type in ("number", "date"):
        return values, notes
    if kept:  # Levels may be declared by label or by code.
        found = {c: level for c, text in labels.items() if (level := match_level(text, kept))}
        recoded = any(match_level(c, kept) not in (None, level) for c, level in found.items())
        names = (
            labels if recoded and isinstance(kept, CodedLevels) else {c: labels[c] for c in found}
        )
    elif present <= set(labels) or (options.kind and present & set(labels)):
        names = labels
    elif present & set(labels):
        return values, (*notes, "Only some values have labels, so the codes were kept")
    else:
        return values, notes
    named = {code: names.get(code) or as_text(code) for code in sorted(present)}
    return values.map(named).astype(pd.CategoricalDtype(list(dict.fromkeys(named.values())))), notes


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
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False)
    texts = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):  # a long identifier must not become 1e+10
        whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 1e15))
        digits = pc.if_else(whole, values, 0).cast(pa.int64(), safe=False)
        texts = pc.if_else(whole, digits.cast(texts.type), texts)
    stored = np.ones(len(texts), bool) if numeric else None
    return Cells(encoded.indices.to_numpy(), texts.fill_null(""), stored)
