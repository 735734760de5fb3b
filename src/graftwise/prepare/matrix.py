"""Encoded variables as a complete numeric matrix, for models that take nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graftwise._types import Floats
from graftwise.prepare.variables import Variable


def expand(variables: Sequence[Variable], values: Floats) -> Floats:
    """A flag for each level of an unordered category, and for blanks that are learned from.

    Blank cells stay NaN. With no variable there is one constant column.
    """
    columns = [] if variables else [np.zeros(len(values))]
    for variable, column in zip(variables, values.T, strict=True):
        blank = np.isnan(column)
        if variable.ordered or variable.size == 2:
            columns.append(column)
        else:
            columns += [np.where(blank, np.nan, column == k) for k in range(variable.size)]
        if variable.blanks:
            columns.append(blank.astype(float))
    return np.column_stack(columns)


@dataclass(frozen=True)
class Filler:
    """Fills blanks with the training median, or the mean for a flag."""

    fill: Floats

    @classmethod
    def learn(cls, matrix: Floats) -> Self:
        known = [column[~np.isnan(column)] for column in matrix.T]
        return cls(np.array([k.mean() if _is_flag(k) else np.median(k) for k in known]))

    def apply(self, matrix: Floats) -> Floats:
        return np.where(np.isnan(matrix), self.fill, matrix)


@dataclass(frozen=True)
class Scaler:
    """Standardises a filled matrix, after pulling numbers in to their 1st and 99th percentiles.

    One laboratory value a hundred times the usual would otherwise set a coefficient alone.
    """

    low: Floats
    high: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def learn(cls, matrix: Floats) -> Self:
        flags = np.array([_is_flag(column) for column in matrix.T])
        low, high = np.quantile(matrix, [0.01, 0.99], axis=0)
        low, high = np.where(flags, 0.0, low), np.where(flags, 1.0, high)
        clipped = matrix.clip(low, high)
        # Flags share one scale, so that a rare one is shrunk more and not blown up.
        spread = np.where(flags, 0.5, clipped.std(axis=0))
        return cls(low, high, clipped.mean(axis=0), np.where(high > low, spread, 1.0))

    def apply(self, matrix: Floats) -> Floats:
        return (matrix.clip(self.low, self.high) - self.centre) / self.spread


def _is_flag(column: Floats) -> bool:
    return bool(((column == 0) | (column == 1)).all())
