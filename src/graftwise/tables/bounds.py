"""Results given as a bound, such as <20, which say where a value lies but not what it is.

A bound, such as `<20`, says where a value lies but not what it is. Graftwise keeps all that it
could be, and uses that for risks and formulas. Where one number is needed, as in training or in
Table 1, a round number just inside the bound stands in for it.

| Written | Stands in | Against a cut-point at the limit |
| --- | --- | --- |
| `<20`, `<0.5` | 19, 0.49 | Below it. |
| `≤20` | 19 | Below it in training. A new patient gets a range, as 20 is in the next band. |
| `≥20` | 20 | In the band that starts there. |
| `>20`, `>500` | 21, 501 | In the band that starts there. |

If one laboratory reports `<20` and another 7, nobody knows on which side of 10 the first result
lies. So in each training set, every value inside a common bound is pooled with it. A bound is
common if at least 5 rows have it, and they are at least a quarter of that pool. A rarer bound keeps
its stand-in, and so does any bound in a column with its own `cut_points`. The report counts the
values that were pooled, and the bounds whose band is in doubt.

A summary of several results can be a bound too. A change from `<5` to 100 is `>95`, and one from
`<5` to `<5` is blank. The lowest of `<5` and 3 is `<=3`, and the highest is `<5`. `graftwise
cohort` writes such values as bounds, so in Parquet their column is text.
"""

# A bound is kept in two forms. Its `Span` holds all that it could be, and decides risks and
# comparisons. Its stand-in is a round number inside that span, for whatever needs one number.

from decimal import Decimal
from typing import Any, NamedTuple, Self

import numpy as np

from graftwise._types import Bools, Floats

# A strict bound stops this share short of its limit: too little to pass any cut-point, but enough
# to outlast the rounding to twelve digits that follows a formula or a change of unit.
HAIR = 1e-10
FEWEST, LEAST_SHARE = 5, 0.25  # see `pooled`


class Span(NamedTuple):
    """The least and the most that each value could be: equal if it was measured, NaN if blank."""

    low: Floats
    high: Floats

    @property
    def wide(self) -> Bools:
        """Which values are bounds."""
        return self.low < self.high

    def take(self, rows: Any) -> Self:
        return self._replace(low=self.low[rows], high=self.high[rows])

    def where(self, kept: Bools, others: Floats | float = np.nan) -> Self:
        """This span where `kept`, and `others` elsewhere."""
        low, high = (np.where(kept, end, others) for end in self)
        return self._replace(low=low, high=high)

    def within(self, least: float, most: float) -> Self:
        """What is left of each span inside these limits. `low` passes `high` where nothing is."""
        return self._replace(low=np.maximum(self.low, least), high=np.minimum(self.high, most))


def bound_span(sign: str, limit: float) -> tuple[float, float]:
    """The least and the most that a bound allows. `sign` is one of <, <=, > and >=."""
    hair = 0.0 if "=" in sign else HAIR * (abs(limit) or 1.0)
    return (-np.inf, limit - hair) if "<" in sign else (limit + hair, np.inf)


def stand_in(sign: str, limit: float) -> float:
    """A round number just inside a bound: 19 for <20, 0.49 for <0.5, and 501 for >500.

    A band starts at its cut-point. So ≥20 can stay at 20, while ≤20 must go below it, as nearly
    all the values that it stands for do.
    """
    if sign == ">=":
        return limit
    written = Decimal(repr(float(limit))).normalize()
    step = Decimal(10) ** min(written.adjusted() - 1, int(written.as_tuple().exponent), 0)
    return float(written - step if "<" in sign else written + step)


def pooled(values: Floats, span: Span) -> tuple[Floats, Bools]:
    """Training values in which no cut-point can fall inside a common bound; and the bounds left.

    Where one laboratory reports <20 and another 7, nobody knows on which side of 10 the first
    result lies. So all values below 20 are pooled with <20, and the model does not tell them
    apart. That is done once `FEWEST` rows have the bound, and make up `LEAST_SHARE` of the pool:
    a stray bound must not erase many measurements. The second result marks the strays, which
    have other values inside them and stay next to their limit.
    """
    values, strays = values.copy(), np.zeros(len(values), bool)
    wide = span.wide & ~np.isnan(values)
    below = span.high - values < values - span.low
    for own, end in ((wide & below, span.high), (wide & ~below, -span.low)):
        if not own.any():
            continue
        end = np.where(np.isnan(values), np.nan, end)
        limits, counts = np.unique(end[own], return_counts=True)
        inside = np.searchsorted(np.sort(end), limits)
        common = limits[(counts >= FEWEST) & (counts >= LEAST_SHARE * (counts + inside))]
        reach = common.max(initial=-np.inf)
        if len(common):
            values[end < reach] = values[own & (end == reach)].min()
        strays |= own & (end > reach) & (end > np.nanmin(end))
    return values, strays
