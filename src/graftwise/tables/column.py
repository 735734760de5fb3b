"""Give a column its type."""

import numpy as np
import pandas as pd

from graftwise.tables.levels import SEXES, YES_NO, as_text, level_key, match_level
from graftwise.tables.options import ColumnOptions
from graftwise.tables.records import ColumnRecord, Unreadable

_DEFAULT = ColumnOptions()


def read_column(
    values: pd.Series, options: ColumnOptions = _DEFAULT
) -> tuple[pd.Series, ColumnRecord]:
    """A typed column and its record."""
    kind = "category" if options.levels else options.type
    if values.dtype.kind in "iuf" and kind in (None, "number"):
        return values.astype(float), ColumnRecord("number", missing=int(values.isna().sum()))
    text = values.astype(object).map(lambda v: as_text(v).strip(), na_action="ignore")
    text = text.astype(object).mask(text.isin(["", "NA", "?", *options.missing]))
    out = pd.to_numeric(text.replace(r"^[<>]=?", "", regex=True), errors="coerce").astype(float)
    kind = kind or ("number" if 2 * out.count() >= text.count() else "category")
    if kind == "category":
        keys = {level_key(v): v for v in sorted(text.dropna().unique())}
        pairs = [pair for pair in (YES_NO, SEXES) if set(keys) <= set(pair)]
        levels = options.levels or (pairs[0] if pairs else sorted(keys.values()))
        named = text.map({v: match_level(v, levels) for v in text.dropna().unique()})
        out = named.astype(pd.CategoricalDtype(levels, ordered=bool(options.levels)))
    elif kind != "number":
        out = text if kind == "text" else pd.to_datetime(text, format="ISO8601", errors="coerce")
    bad = np.flatnonzero(out.isna() & text.notna()).tolist()
    unreadable = tuple(Unreadable(i, i + 1, text.iloc[i]) for i in bad)
    return out, ColumnRecord(kind, missing=int(text.isna().sum()), unreadable=unreadable)
