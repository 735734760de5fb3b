"""A frame's columns as one matrix. Reading them once spares each of a study's refits the work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.tables import read_column
from graftwise.tables.bounds import pooled


class Levels(NamedTuple):
    names: tuple[str, ...]
    ordered: bool


@dataclass(frozen=True)
class TypedColumns:
    """Numbers, and each category's positions among its `levels`.

    A blank is NaN, and so is every cell of a column of dates or free text.
    """

    names: tuple[str, ...]
    values: Floats  # rows x columns, with each column contiguous
    levels: tuple[Levels | None, ...]
    unreadable: Mapping[str, pd.Series] = field(default_factory=dict)  # cells that are no numbers

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        values, levels, unreadable = np.full(frame.shape, np.nan, order="F"), [], {}
        for place, (name, column) in enumerate(frame.items()):
            own = None
            if (numbers := plain_numbers(column)) is not None:
                values[:, place] = numbers
            else:
                typed, record = read_column(column)
                if record.type == "category":
                    array = typed.array
                    own = Levels(tuple(map(str, array.categories.tolist())), bool(array.ordered))
                    values[:, place] = np.where(array.codes < 0, np.nan, array.codes)
                elif record.type == "number":
                    numbers = typed.to_numpy(float)
                    # No cut-point may fall inside a common bound, such as <20.
                    values[:, place] = pooled(numbers, record.span)[0] if record.span else numbers
                    if record.unreadable:
                        cells = [cell.position for cell in record.unreadable]
                        unreadable[str(name)] = column.iloc[cells]
            levels.append(own)
        return cls(tuple(map(str, frame.columns)), values, tuple(levels), unreadable)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values.T.take(rows, axis=1).T)


def plain_numbers(column: pd.Series) -> Floats | None:
    """The values of a column that needs no reading, as most do in every resample; else None."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "iuf":
        return None
    values = np.array(column.to_numpy(), dtype=float)
    return None if (np.abs(values) >= 1e15).any() else values  # identifiers and infinities


def is_settled(frame: pd.DataFrame) -> bool:
    """Whether any of its rows would be read alike on their own, so that reading learns nothing."""
    return all(
        isinstance(column.dtype, pd.CategoricalDtype) or plain_numbers(column) is not None
        for _, column in frame.items()
    )
