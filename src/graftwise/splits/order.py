"""An order of rows that depends on what they hold, not on where they stood in the file."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from graftwise._types import Floats, Ints


def row_keys(columns: Iterable[ArrayLike]) -> NDArray[np.uint64]:
    """A hash of each row's values."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        values = column.array if isinstance(column, pd.Series) else np.asarray(column)
        if values.dtype.kind in "biuf":
            # NaN and zero each have several bit patterns.
            values = np.asarray(values, dtype=float) + 0.0
            values[np.isnan(values)] = np.inf
        keys = keys * np.uint64(1_000_003) + pd.util.hash_array(values)
    return pd.util.hash_array(keys)


def canonical_order(
    keys: NDArray[np.uint64], patients: Ints | None = None, ties: Floats | None = None
) -> tuple[Ints, Ints]:
    """The positions that sort the rows, and the sorted rows' patients, numbered 0, 1, 2...

    A patient's rows come out together. What the patients were called plays no part. `ties`
    orders rows whose keys are equal.
    """
    patients = np.arange(len(keys)) if patients is None else patients
    ties = np.zeros(len(keys)) if ties is None else ties
    totals = np.zeros(patients.max() + 1, np.uint64)
    np.add.at(totals, patients, keys)
    tied = np.bincount(patients, ties)[patients]
    order = np.lexsort((ties, keys, patients, tied, totals[patients]))
    return order, np.cumsum(np.diff(patients[order], prepend=-1) != 0) - 1
