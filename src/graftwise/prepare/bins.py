"""Variables cut into a few bins, from which rules are made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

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
_BLOCK = 256  # rows whose codes stay in the cache while each variable is read


@dataclass(frozen=True)
class Bins:
    """The bins of one variable. Any blanks are one more, the last."""

    variable: Variable
    cuts: Floats  # empty for a category, whose levels are its bins
    gaps: bool = False  # whether the last bin holds blanks that are not scored

    @property
    def known(self) -> int:
        """The number of bins that hold values."""
        return self.variable.size or len(self.cuts) + 1

    @property
    def size(self) -> int:
        return self.known + (self.variable.blanks or self.gaps)

    @property
    def ordered(self) -> bool:
        return self.variable.ordered or self.known <= 2

    def codes(self, values: Floats) -> Codes:
        """Each value's bin."""
        return self.variable.band(values, self.cuts).astype(np.uint8)


class Layout(NamedTuple):
    """Every variable's bins as one table, variables x bins, so that NumPy treats them at once."""

    known: Ints  # each variable's number of bins that hold values, and so the bin of its blanks
    sizes: Ints
    ordered: Bools
    scored: Bools  # whether its blanks are
    holds_values: Bools  # variables x bins
    exists: Bools  # variables x bins; the rest only pad the table

    @classmethod
    def of(cls, bins: Sequence[Bins]) -> "Layout":
        facts = [(own.known, own.variable.ordered, own.variable.blanks, own.gaps) for own in bins]
        known, ordered, scored, gaps = np.array(facts, np.int64).reshape(-1, 4).T.copy()
        sizes = known + (scored | gaps)
        places = np.arange(sizes.max(initial=0))
        inside = places < known[:, None], places < sizes[:, None]
        return cls(known, sizes, (ordered > 0) | (known <= 2), scored > 0, *inside)

    @property
    def gaps(self) -> Bools:
        """Whether each variable has blanks that are not scored."""
        return (self.sizes > self.known) & ~self.scored


@dataclass(frozen=True)
class Binned:
    bins: list[Bins]
    codes: Codes  # rows x variables
    layout: Layout = field(default=None, repr=False)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.layout is None:
            object.__setattr__(self, "layout", Layout.of(self.bins))

    @classmethod
    def of(cls, variables: Sequence[Variable], values: Floats, cuts: Iterable[Floats]) -> "Binned":
        """From encoded values, rows x variables, and each variable's cut-points."""
        blanks = np.isnan(values).sum(axis=0).tolist()
        bins = [
            Bins(variable, own, count > 0 and not variable.blanks)
            for variable, own, count in zip(variables, cuts, blanks, strict=True)
        ]
        edges = [range(1, own.known) if own.variable.levels else own.cuts for own in bins]
        return cls(bins, bin_numbers(values, edges))

    def with_rows(self, codes: Codes) -> "Binned":
        """Other rows in the same bins."""
        return Binned(self.bins, codes, self.layout)

    @cached_property
    def starts(self) -> Ints:
        """Where each variable's bins begin when all are laid end to end, then their number."""
        return np.append(0, self.layout.sizes.cumsum())

    def table(self, weight: Floats) -> Floats:
        """Variables x bins: the sum of `weight` in each."""
        return _totals(self.codes, weight, self.layout.exists.shape[1])

    def totals(self, weight: Floats) -> list[Floats]:
        """For each variable, the sum of `weight` in each bin."""
        sizes = self.layout.sizes.tolist()
        return [own[:size] for own, size in zip(self.table(weight), sizes, strict=True)]

    def looked_up(self, table: np.ndarray, variables: Ints | None = None) -> np.ndarray:
        """Each patient's entry in each row of `table`, whose rows go by the bins of `variables`."""
        variables = np.arange(len(table)) if variables is None else variables
        return _looked_up(self.codes, table, variables)

    @cached_property
    def gaps(self) -> Bools:
        """Rows x variables: where a value is blank, and the blank is not scored."""
        return self.codes == np.where(self.layout.gaps, self.layout.known, 255).astype(np.uint8)

    def completed(self, y: Floats | Bools, rng: np.random.Generator) -> "Binned":
        """With another patient's bin standing in for each blank that is not scored."""
        codes = self.codes.copy()
        for v, bins in enumerate(self.bins):
            if bins.gaps:
                column = np.ascontiguousarray(codes[:, v])
                blank = column == bins.known
                codes[blank, v] = column[donors(column, blank, y, rng)]
        return Binned([replace(own, gaps=False) if own.gaps else own for own in self.bins], codes)

    def distinct(self, y: Floats, patients: Ints) -> tuple[Ints, Ints]:
        """The first of each run of a patient's identical rows, and the run of each row.

        A third of a bootstrap sample's rows are such copies, for which their weights can stand.
        """
        is_first = np.ones(len(y), bool)
        again = np.flatnonzero((patients[1:] == patients[:-1]) & (y[1:] == y[:-1]))
        is_first[again + 1] = (self.codes[again] != self.codes[again + 1]).any(axis=1)
        return np.flatnonzero(is_first), is_first.cumsum() - 1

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


def bin_numbers(values: Floats, cuts: Sequence[Floats | range]) -> Codes:
    """For each value, how many of its column's `cuts` it reaches. A blank comes after the last."""
    known = np.array([len(own) + 1 for own in cuts], np.int64)
    edges = np.zeros((len(cuts), known.max(initial=0)))
    for row, own in zip(edges, cuts, strict=True):
        row[: len(own)] = own
    return _codes(np.ascontiguousarray(values.T, float), edges, known)


@kernel
def _codes(columns: Floats, edges: Floats, known: Ints) -> Codes:
    codes = np.zeros((columns.shape[1], len(columns)), np.uint8)
    for v in range(len(columns)):
        for i in range(len(codes)):
            value, code = columns[v, i], 0
            for edge in range(known[v] - 1):  # without a branch, this beats a binary search
                code += value >= edges[v, edge]
            codes[i, v] = known[v] if np.isnan(value) else code
    return codes


@kernel
def _looked_up(codes: Codes, table: np.ndarray, variables: Ints) -> np.ndarray:
    found = np.empty((len(table), len(codes)), table.dtype)
    for first in range(0, len(codes), _BLOCK):
        for k in range(len(table)):
            own, entries, v = found[k, first : first + _BLOCK], table[k], np.uint64(variables[k])
            for i in range(len(own)):
                own[i] = entries[codes[np.uint64(first + i), v]]
    return found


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

    def cuts(variable: Variable, column: Floats, known: int) -> Floats:
        if variable.levels:
            return np.empty(0)
        if variable.name in given:
            return np.unique(np.asarray(given[variable.name], dtype=float))
        found = round_cuts(column, _shares(*(t for t in _TAILS if t * known >= _TAIL_ROWS)), RARE)
        if usual := (conventional or {}).get(variable.name):
            found = with_conventional(found, column, usual, RARE)
        return sharper_cut(column, y, weight, found, RARE)

    values, y, weight = np.asfortranarray(values), *map(np.ascontiguousarray, (y, weight))
    known = (~np.isnan(values)).sum(axis=0).tolist()
    return Binned.of(variables, values, map(cuts, variables, values.T, known))


@cache
def _shares(*tails: float) -> Floats:
    return np.array(sorted([*_SHARES, *tails, *(1 - t for t in tails)]))
