"""The usual livers against which an offer is judged.

They are made up. The run stores, for each of the donor's columns apart, some round quantiles or
the common levels, and an offer deals these out at random. So none is a real donor.
"""

import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from graftwise._rounding import decimals
from graftwise._types import Floats
from graftwise.modelfile.columns import Column
from graftwise.privacy import Disclosure
from graftwise.tables import ColumnOptions, read_column

LIVERS = 20
_SHARES = ((np.arange(LIVERS) + 0.5) / LIVERS).tolist()
Stored = tuple[float, ...] | tuple[str, ...]


def usual_values(column: pd.Series, disclosure: Disclosure) -> Stored:
    """`LIVERS` values, in order, that are spread as the column is; none if too few have it."""
    codes, levels = pd.factorize(column, sort=True)
    if column.dtype.kind == "f" and len(levels) > 2:
        return _round_quantiles(column.to_numpy(float), disclosure)
    sizes = disclosure.sizes(codes, len(levels))
    if not (sizes := np.where(sizes >= disclosure.fewest, sizes, 0)).any():
        return ()
    return tuple(levels[np.searchsorted(sizes.cumsum() / sizes.sum(), _SHARES)].tolist())


def _round_quantiles(values: Floats, disclosure: Disclosure) -> Stored:
    """A quantile that is too far out to be shown gives way to the nearest that is not."""
    found = [disclosure.quantiles(values, [share]) for share in _SHARES]
    if not (shown := {share: own[0] for share, own in zip(_SHARES, found, strict=True) if own}):
        return ()
    quantiles = np.interp(_SHARES, list(shown), list(shown.values())).tolist()
    spread = quantiles[-1] - quantiles[0]
    return tuple(round(q, decimals(min(abs(q), spread or abs(q)), 2)) for q in quantiles)


def usual_livers(column: Column, stored: Mapping[str, Stored]) -> pd.Series:
    """One column of the usual livers. Its name settles which liver gets which value."""
    values = pd.Series(stored.get(column.name) or [np.nan] * LIVERS, name=column.name)
    dealt = values.take(np.random.default_rng(zlib.crc32(column.name.encode())).permutation(LIVERS))
    if values.dtype.kind == "f":
        return dealt.reset_index(drop=True)
    ordered = column.levels if column.ordered and not column.other else ()
    options = ColumnOptions(type="category", levels=ordered)
    return read_column(dealt.reset_index(drop=True), options)[0]
