"""When two cells name the same patient or specimen."""

from collections.abc import Iterable

import pandas as pd

_BLANKS = ("", "na", "n/a", "nan", "null", "none", "<na>", "?", "-", ".")


def identifier_keys(texts: Iterable[str]) -> pd.Series:
    """One key however it is cased, padded or stripped of zeros by a spreadsheet; "" if blank."""
    keys = pd.Series(list(texts), dtype="string[pyarrow]").str.strip().str.casefold()
    keys = keys.str.replace(r'^="(.*)"$|^\'(\d+)$', r"\1\2", regex=True)
    keys = keys.str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)
    return keys.where(~keys.isin(_BLANKS), "")
