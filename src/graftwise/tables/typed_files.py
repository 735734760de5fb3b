"""Frames, and SPSS, Stata and SAS files, whose columns come with types and labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._words import counted
from graftwise.errors import InputError, Message
from graftwise.tables import limits
from graftwise.tables.grid import FileColumn
from graftwise.tables.levels import as_text, match_level, tidy
from graftwise.tables.settings import ENCODING, ColumnOptions, ReadOptions
from graftwise.tables.text_column import missing_codes
from graftwise.tables.words import is_missing

PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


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
        frame, meta = reader(str(path), **keywords)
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
        values, notes = _apply_labels(values, labels.get(name) or {}, options.for_column(name))
        columns.append(
            FileColumn(name, values, meta.column_names_to_labels.get(name) or None, notes)
        )
    return columns


def _as_double(values: pd.Series) -> pd.Series:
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
