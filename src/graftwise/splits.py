"""Folds that keep a patient's rows together and ignore the order of the file.

`canonical_order` sorts rows by a hash of their values, and numbers the patients. `stratified_folds`
then deals those patients, so that one seed gives the same folds however the file was sorted.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from graftwise._types import Floats, Ints

_MIX = np.uint64(1_000_003)


def row_keys(columns: Iterable[ArrayLike]) -> NDArray[np.uint64]:
    """A hash of each row's values. A matrix of rows x columns counts as so many columns."""
    keys = np.zeros(1, np.uint64)
    for column in columns:
        values = column.array if isinstance(column, pd.Series) else np.asarray(column)
        if values.dtype.kind in "biuf":
            # NaN and zero each have several bit patterns.
            values = np.asarray(values, dtype=float) + 0.0
            values[np.isnan(values)] = np.inf
        hashes = pd.util.hash_array(values.T.ravel() if values.ndim > 1 else values)
        for own in np.atleast_2d(hashes.reshape(values.shape[::-1])):
            keys = keys * _MIX + own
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


class Split(NamedTuple):
    train: Ints
    test: Ints
    repeat: int = 0


def stratified_folds(
    strata: Ints | Floats, patients: Ints, folds: int, rng: np.random.Generator, repeat: int = 0
) -> list[Split]:
    """Deal the patients into folds with like shares of each stratum. Events are stratum 1.

    `patients` numbers each row's patient from 0. Give the rows in canonical order.
    """
    rows = np.bincount(patients)
    counts = [np.bincount(patients, strata == s) for s in np.unique(strata) if s != 1]
    events = np.bincount(patients, strata == 1)
    dealt = np.lexsort((rng.permutation(len(rows)), rows, *counts, events))
    fold = np.empty(len(rows), np.int64)
    fold[dealt] = np.arange(len(rows)) % folds
    return [
        Split(np.flatnonzero(fold[patients] != k), np.flatnonzero(fold[patients] == k), repeat)
        for k in range(min(folds, len(rows)))
    ]


def repeated_folds(
    strata: Ints | Floats, patients: Ints, folds: int, repeats: int, seed: int
) -> list[Split]:
    """`repeats` independent deals of `folds` stratified folds."""
    rng = np.random.default_rng(seed)
    return [s for r in range(repeats) for s in stratified_folds(strata, patients, folds, rng, r)]
