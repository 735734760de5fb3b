"""The identifiers by which a history's files are joined. Their case is ignored."""

import numpy as np
import pandas as pd

from graftwise._types import Ints, Texts
from graftwise.matching.history.file import HistoryFile


def folded(ids: Texts) -> pd.Index:
    return pd.Index(ids, dtype=str).str.casefold()


def identifiers(file: HistoryFile, role: str, one: str | None = None) -> Texts:
    """A column with no blanks, and with no repeats if each row is `one` thing."""
    ids, name = file.cells(role), file.columns[role]
    file.refuse(
        (ids == "") | ~file.filled(role),
        role,
        f"{name} is blank.",
        "Give every row its identifier.",
    )
    if one:
        keys = folded(ids)
        file.refuse(
            keys.duplicated(),
            role,
            lambda i: f'{name} "{ids[i]}" is also in row {file.table.rows[keys == keys[i]][0]}.',
            f"Give each {one} one row and an identifier of its own.",
        )
    return ids


def positions(file: HistoryFile, role: str, other: HistoryFile, known: Texts) -> Ints:
    ids = identifiers(file, role)
    found = np.asarray(folded(known).get_indexer(folded(ids)), np.int64)
    file.refuse(
        found < 0,
        role,
        lambda i: f'{file.columns[role]} "{ids[i]}" is not in {other.title}.',
        "Correct it, or add it there. Check that no file has lost an identifier's leading zeros.",
    )
    return found
