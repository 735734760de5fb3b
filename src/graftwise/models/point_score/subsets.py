"""The best few of many terms for a least-squares fit, in which no coefficient may be negative.

Everything follows from the terms' cross-products, so a step costs the same for any number of rows.
The card uses this twice: to choose its variables, and then to choose their rules.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.models.newton import cholesky

_SLIGHT = 1e-9


class Subset(NamedTuple):
    terms: Ints
    beta: Floats
    earned: float  # the log-likelihood gained, before any charges


@kernel
def _solved(gram: Floats, cross: Floats, terms: Ints) -> Floats:
    """The coefficients of `terms` in the regression of each term on them; last, of the target."""
    size, count = len(terms), len(cross)
    factor, solved = np.zeros((size, size)), np.zeros((size, count + 1))
    for a in range(size):
        for b in range(size):
            factor[a, b] = gram[terms[a], terms[b]]
        for j in range(count):
            solved[a, j] = gram[terms[a], j]
        solved[a, count] = cross[terms[a]]
    cholesky(factor)
    for turn in range(2 * size):  # forwards through the factor, and back through its transpose
        forwards = turn < size
        a = turn if forwards else 2 * size - 1 - turn
        own = solved[a]
        for b in range(0 if forwards else a + 1, a if forwards else size):
            step, other = factor[max(a, b), min(a, b)], solved[b]
            for j in range(count + 1):
                own[j] -= step * other[j]
        for j in range(count + 1):
            own[j] /= factor[a, a]
    return solved


@kernel
def _best_addition(
    gram: Floats, cross: Floats, terms: Ints, fixed: int, charges: Floats, barred: Bools
) -> tuple[int, float]:
    solved, best, margin = _solved(gram, cross, terms), 0, -np.inf
    for j in range(len(cross)):
        left, new = cross[j], gram[j, j]
        for a in range(len(terms)):
            left -= solved[a, -1] * gram[terms[a], j]
            new -= solved[a, j] * gram[terms[a], j]
        step = left / max(new, _SLIGHT)
        allowed = step > 0 and 0.5 * step * left - charges[j] > margin
        for a in range(len(terms) if allowed else 0):
            stays_positive = a < fixed or solved[a, -1] > solved[a, j] * step
            allowed = allowed and stays_positive and terms[a] != j and not barred[terms[a], j]
        if allowed:
            best, margin = j, 0.5 * step * left - charges[j]
    return best, margin


@dataclass(frozen=True)
class Terms:
    """`gram` holds the centred terms' weighted cross-products, with any ridge on its diagonal.

    `cross` is each term's product with the target. `charges(chosen)` says what each term would cost
    as an addition to `chosen`. `barred` marks the pairs that no set may hold. The `forced` terms
    are in every set, and their coefficients may have either sign.
    """

    gram: Floats
    cross: Floats
    charges: Callable[[Ints], Floats]
    barred: Bools
    forced: Ints

    def fit(self, terms: Ints) -> Subset:
        beta = _solved(self.gram, self.cross, terms)[:, -1]
        return Subset(terms, beta, 0.5 * float(beta @ self.cross[terms]))

    def best_addition(self, terms: Ints) -> tuple[int, float]:
        """The term that adds most beyond its charge, and that margin; minus infinity if none."""
        charges, fixed = self.charges(terms), len(self.forced)
        return _best_addition(self.gram, self.cross, terms, fixed, charges, self.barred)

    def exchanged(self, terms: Ints) -> Ints:
        """After single terms have been exchanged until no exchange helps."""
        fixed, unchanged, terms = len(self.forced), 0, terms.copy()
        for _ in range(4 * len(terms)):  # it settles far sooner
            if unchanged >= len(terms) - fixed:
                break
            # The first term leaves, and it or its better rejoins at the end.
            leaving, terms[fixed:-1] = terms.item(fixed), terms[fixed + 1 :]
            joining, margin = self.best_addition(terms[:-1])
            terms[-1] = joining = joining if margin > -np.inf else leaving
            unchanged = unchanged + 1 if joining == leaving else 1
        return terms

    def path(self, most: int) -> list[Subset]:
        """The forced terms, and then the best set of each larger size."""
        sets = [self.fit(self.forced)]
        while len(terms := sets[-1].terms) < most:
            joining, margin = self.best_addition(terms)
            if margin == -np.inf:
                break
            sets.append(self.fit(self.exchanged(np.append(terms, joining))))
        return sets

    def worth_its_charges(self, most: int) -> Subset:
        """A set of at most so many terms, to which no other would add more than its charge."""
        terms = self.forced
        while len(self.cross):
            size = len(terms)
            while len(terms) < most and (best := self.best_addition(terms))[1] > 0:
                terms = np.append(terms, best[0])
            if len(terms) == size:
                break
            terms = self.exchanged(terms)
        return self.fit(terms)
