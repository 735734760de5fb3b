"""Stratified folds of patients."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Floats, Ints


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
