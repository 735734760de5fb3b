"""The usual livers against which an offer is judged, and pairs with one donor changed for another.

They are made up. The run stores, for each of the donor's columns apart, some round quantiles or
the common levels, and an offer deals these out at random. So none is a real donor.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd

from graftwise.study.formulas import evaluate, parse
from graftwise.study.offers.sides import Sides
from graftwise.study.portable.columns import Column
from graftwise.tables import ColumnOptions, read_column

LIVERS = 20
Stored = tuple[float, ...] | tuple[str, ...]


def usual_values(column: pd.Series, patients: np.ndarray, fewest: int) -> Stored:
    """`LIVERS` values, in order, that are spread as the column is; none if it is too sparse."""
    shares = (np.arange(LIVERS) + 0.5) / LIVERS
    counts = pd.Series(patients).groupby(column.to_numpy(object)).nunique()
    if column.dtype.kind == "f" and len(counts) > 2:
        return tuple(np.quantile(column.dropna(), shares).tolist())
    if (common := counts[counts >= fewest]).empty:
        return ()
    return tuple(common.index[np.searchsorted(common.cumsum() / common.sum(), shares)].tolist())


def usual_livers(column: Column, stored: Mapping[str, Stored]) -> pd.Series:
    """One column of the usual livers. Its name settles which liver gets which value."""
    values = pd.Series(stored.get(column.name) or [np.nan] * LIVERS, name=column.name)
    dealt = values.take(np.random.default_rng(zlib.crc32(column.name.encode())).permutation(LIVERS))
    if values.dtype.kind == "f":
        return dealt.reset_index(drop=True)
    ordered = column.levels if column.ordered and not column.other else ()
    options = ColumnOptions(type="category", levels=ordered or None)
    return read_column(dealt.reset_index(drop=True), options)[0]


def swapped_columns(columns: Iterable[Column], sides: Sides) -> list[str]:
    """The donor's columns on which these depend."""
    roots = (root for column in columns for root in sides.roots(column))
    return list(dict.fromkeys(root.name for root in roots if sides.is_swapped(root)))


def recomputed(column: Column, sides: Sides, read: Callable[[Column], pd.Series]) -> pd.Series:
    """A column for made-up pairs. `read` gives each of its `Sides.roots` for those pairs."""
    if not sides.is_recomputed(column):
        return read(column)
    parts = {source.name: recomputed(source, sides, read) for source in column.inputs}
    formula = parse(column.formula or "", f'The column "{column.name}"', parts)
    return evaluate(formula, pd.DataFrame(parts), strict=False)
