"""The columns on which a sample's censoring may depend, and what was learned from them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.stats.censoring import Censoring, Covariates, Dependence


@dataclass(frozen=True, eq=False)
class Baseline:
    """What was known of each row at the start. With no columns, weights are Kaplan-Meier's."""

    frame: pd.DataFrame
    patients: Ints

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what is cached, which would change the name of a checkpoint."""
        return Baseline, (self.frame, self.patients)

    def censoring(self, time: Floats, status: Ints, rows: Ints) -> Censoring:
        plain = Censoring(time, status, rows, self.patients)
        if not self.frame.shape[1] or status[rows].all():
            return plain
        key = self._digest + _digest(time, status, rows)
        if (last := self._last.get(is_whole := len(rows) == len(time))) and last[0] == key:
            return last[1]
        if not (found := _remembered(key)):
            found.append(plain.dependence(self._covariates))
        self._last[is_whole] = last = key, plain.given(self._covariates, found[0])
        return last[1]

    @cached_property
    def _last(self) -> dict[bool, tuple[bytes, Censoring]]:
        """Everyone's, and the latest training set's. These are too large to keep them all."""
        return {}

    @cached_property
    def _covariates(self) -> Covariates:
        values, categories = np.empty(self.frame.shape, order="F"), []
        for j, (_, column) in enumerate(self.frame.items()):
            if is_number := column.dtype.kind in "biuf":
                values[:, j] = column.to_numpy(float, na_value=np.nan)
            else:
                codes = pd.Categorical(column).codes
                values[:, j] = np.where(codes < 0, np.nan, codes)
            categories.append(not (is_number or getattr(column.dtype, "ordered", False)))
        return Covariates(tuple(map(str, self.frame)), values, np.array(categories))

    @cached_property
    def _digest(self) -> bytes:
        return _digest(self._covariates.values.T, self._covariates.categories, self.patients)


def _digest(*arrays: np.ndarray) -> bytes:
    return b"".join(hashlib.sha256(np.ascontiguousarray(own).data).digest() for own in arrays)


@lru_cache(maxsize=1024)
def _remembered(key: bytes) -> list[Dependence]:
    """A place for what one training set showed, shared by every horizon and model.

    It goes by content, since a worker is sent a new copy of the sample with each task.
    """
    return []
