"""Variables cut into a few bins, from which rules are made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.prepare.cuts import round_cuts, sharper_cut, with_conventional
from graftwise.prepare.imputation import donors
from graftwise.prepare.variables import RARE, Variable

MOST_CUTS = 50  # a rule is a 64-bit mask of bins
_SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_TAILS = (0.025, 0.01)  # offered too when they hold this many rows:
_TAIL_ROWS = 15


@dataclass(frozen=True)
class Bins:
    """The bins of one variable. Any blanks are one more, the last."""

    variable: Variable
    cuts: Floats  # empty for a category, whose levels are its bins
    gaps: bool = False  # whether the last bin holds blanks that are not scored

    @cached_property
    def known(self) -> int:
        """The number of bins that hold values."""
        return self.variable.size or len(self.cuts) + 1

    @cached_property
    def size(self) -> int:
        return self.known + (self.variable.blanks or self.gaps)

    @property
    def ordered(self) -> bool:
        return self.variable.ordered or self.known <= 2

    def codes(self, values: Floats) -> Codes:
        """Each value's bin."""
        return self.variable.band(values, self.cuts).astype(np.uint8)


@dataclass(frozen=True)
class Binned:
    bins: list[Bins]
    codes: Codes  # rows x variables

    @classmethod
    def of(cls, variables: Sequence[Variable], values: Floats, cuts: Iterable[Floats]) -> "Binned":
        """From encoded values, rows x variables, and each variable's cut-points."""
        bins, codes = [], np.empty(values.shape, np.uint8)
        for v, (variable, own) in enumerate(zip(variables, cuts, strict=True)):
            gaps = not variable.blanks and bool(np.isnan(values[:, v]).any())
            bins.append(Bins(variable, own, gaps))
            codes[:, v] = bins[-1].codes(values[:, v])
        return cls(bins, codes)

    @cached_property
    def starts(self) -> Ints:
        """Where each variable's bins begin when all are laid end to end, then their number."""
        return np.cumsum([0, *(b.size for b in self.bins)])

    def totals(self, weight: Floats) -> list[Floats]:
        """For each variable, the sum of `weight` in each bin."""
        totals = _totals(self.codes, weight, max(bins.size for bins in self.bins))
        return [own[: bins.size] for own, bins in zip(totals, self.bins, strict=True)]

    @cached_property
    def gaps(self) -> Bools:
        """Rows x variables: where a value is blank, and the blank is not scored."""
        return self.codes == np.array([b.known if b.gaps else 255 for b in self.bins], np.uint8)

    def completed(self, y: Floats | Bools, rng: np.random.Generator) -> "Binned":
        """With another patient's bin standing in for each blank that is not scored."""
        codes = self.codes.copy()
        for v, bins in enumerate(self.bins):
            if bins.gaps:
                column = np.ascontiguousarray(codes[:, v])
                blank = column == bins.known
                codes[blank, v] = column[donors(column, blank, y, rng)]
        return Binned([replace(bins, gaps=False) for bins in self.bins], codes)

    def coarser(self, kept: Mapping[int, Bools]) -> "Binned":
        """Only these variables, by position. A number keeps the cuts that are marked."""
        bins, codes = [], np.empty((len(self.codes), len(kept)), np.uint8)
        for place, (v, marked) in enumerate(kept.items()):
            own, renamed = self.bins[v], np.arange(self.bins[v].size)
            if len(own.cuts):
                renamed = np.cumsum([0, *marked, 1])
                own = replace(own, cuts=own.cuts[marked])
            bins.append(own)
            codes[:, place] = renamed[self.codes[:, v]]
        return Binned(bins, codes)

    def subset(self, variables: Ints) -> "Binned":
        codes = np.ascontiguousarray(self.codes[:, variables])
        return Binned([self.bins[v] for v in variables], codes)


@kernel
def _totals(codes: Codes, weight: Floats, size: int) -> Floats:
    totals = np.zeros((codes.shape[1], size))
    for i in range(len(codes)):
        for v in range(codes.shape[1]):
            totals[v, codes[i, v]] += weight[i]
    return totals


def learn_bins(
    variables: Sequence[Variable],
    values: Floats,
    y: Floats,
    weight: Floats,
    given: Mapping[str, Sequence[float]],
    conventional: Mapping[str, Sequence[float]] | None = None,
) -> Binned:
    """Cut each number near its deciles and in its tails, or only where `given` says.

    A `conventional` value, such as the upper limit of normal, takes the place of any cut near it.
    """

    def cuts(variable: Variable, column: Floats) -> Floats:
        if variable.levels:
            return np.empty(0)
        if variable.name in given:
            return np.unique(np.asarray(given[variable.name], dtype=float))
        known = np.count_nonzero(~np.isnan(column))
        tails = [t for t in _TAILS if t * known >= _TAIL_ROWS]
        shares = sorted([*_SHARES, *tails, *(1 - t for t in tails)])
        found = round_cuts(column, shares, RARE)
        if usual := (conventional or {}).get(variable.name):
            found = with_conventional(found, column, usual, RARE)
        return sharper_cut(column, y, weight, found, RARE)

    values = np.asfortranarray(values)
    return Binned.of(variables, values, map(cuts, variables, values.T))
