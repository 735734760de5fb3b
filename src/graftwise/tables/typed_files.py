"""Parquet, SPSS, Stata and SAS files, whose columns come with types and labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._words import counted
from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.draft import missing_codes
from graftwise.tables.grid import Column
from graftwise.tables.levels import as_text, match_level, tidy
from graftwise.tables.settings import ColumnOptions, ReadOptions
from graftwise.tables.words import is_missing

PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_TEXT_TYPES = ("string", "binary")


def read_parquet(path: Path, options: ReadOptions) -> list[Column]:
    """The columns of a Parquet file, with a named index among them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        options.row_limit.check(pq.read_metadata(path).num_rows)
        check_parquet(path)
        with path.open("rb") as file:
            table = pq.ParquetFile(file).read()
        frame = table.to_pandas(integer_object_nulls=True, date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file cannot be read ({error}). Export it again.") from error
    return frame_columns(frame)


def check_parquet(path: Path, held: bool = True) -> None:
    """Refuse a file that is past the limits. One that is streamed may have any number of rows."""
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    meta, size = pq.read_metadata(path), path.stat().st_size
    limits.check_shape(meta.num_rows if held else 1, meta.num_columns)
    unpacked = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    limits.check_expansion(size, unpacked, held)
    if size > limits.FREE_BYTES:
        return
    # A text that repeats is stored once, and takes room for each cell when it is read.
    texts = [f.name for f in meta.schema.to_arrow_schema() if str(f.type).endswith(_TEXT_TYPES)]
    with pq.ParquetFile(path, read_dictionary=texts) as file:
        for batch in file.iter_batches(columns=texts) if texts else ():
            for column in filter(lambda own: hasattr(own, "dictionary"), batch.columns):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                unpacked += pc.sum(lengths.filter(pc.greater(lengths, limits.SHORT))).as_py() or 0
            limits.check_expansion(size, unpacked, held)


def frame_columns(frame: pd.DataFrame) -> list[Column]:
    """A frame's columns, after its index if that has a name: it often says who the patient is."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    return [
        Column(str(name), _as_typed(v) if str(v.dtype).lower() == "float32" else v.copy())
        for name, v in frame.items()
    ]


def read_labelled(path: Path, kind: str, options: ReadOptions) -> list[Column]:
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
        frame, meta = reader(str(path), **keywords)
        labels = meta.variable_value_labels
        if kind == "sas7bdat" and catalog.is_file():
            formats = pyreadstat.read_sas7bcat(str(catalog), options.encoding)[1].value_labels
            labels = {name: formats.get(f) for name, f in meta.variable_to_label.items()}
    except (pyreadstat.ReadstatError, misuse, UnicodeError) as error:
        raise InputError(
            f"The {PROGRAMS[kind]} file cannot be read ({error}). Save it again, or if its text "
            'is at fault name the encoding with encoding = "..." under [data].'
        ) from error
    columns = []
    for name, values in frame.items():
        if meta.readstat_variable_types.get(name) == "float" and values.dtype.kind == "f":
            values = _as_typed(values)
        values, notes = _apply_labels(values, labels.get(name) or {}, options.for_column(name))
        columns.append(Column(name, values, meta.column_names_to_labels.get(name) or None, notes))
    return columns


def _as_typed(values: pd.Series) -> pd.Series:
    """Single precision holds 1.2 as 1.20000005, which lies on the wrong side of a cut-point."""
    distinct, codes = np.unique(values.to_numpy(np.float32, na_value=np.nan), return_inverse=True)
    return pd.Series(distinct.astype(str).astype(np.float64)[codes])


def _apply_labels(
    values: pd.Series, labels: Mapping[Any, str], options: ColumnOptions
) -> tuple[pd.Series, tuple[str, ...]]:
    labels = {code: label for code, label in labels.items() if label.strip()}
    if not labels:
        return values, ()
    kept = options.levels
    absent = [c for c, text in labels.items() if is_missing(tidy(text)) and text not in kept]
    blank = values.isin([*absent, *missing_codes(options)])
    values = values.mask(blank)
    notes = (counted(blank.sum(), "coded as missing were read as missing"),) if blank.any() else ()
    present = set(values.dropna().unique()) - {""}
    if not present or options.type in ("number", "date"):
        return values, notes
    if kept:  # Levels may be declared by label or by code.
        names = {c: labels[c] for c in present if c in labels and match_level(labels[c], kept)}
    elif present <= set(labels) or (options.type and present & set(labels)):
        names = labels
    elif present & set(labels):
        return values, (*notes, "Only some values have labels, so the codes were kept")
    else:
        return values, notes
    named = {code: names.get(code) or as_text(code) for code in sorted(present)}
    return values.map(named).astype(pd.CategoricalDtype(list(dict.fromkeys(named.values())))), notes
