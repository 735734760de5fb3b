"""The best few of many terms for a least-squares fit, in which no coefficient may be negative.

Everything follows from the terms' cross-products, so a step costs the same for any number of rows.
The card uses this twice: to choose its variables, and then to choose their rules.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints

_SLIGHT = 1e-9


class Subset(NamedTuple):
    terms: Ints
    beta: Floats
    earned: float  # the log-likelihood gained, before any charges


@dataclass(frozen=True)
class Terms:
    """`gram` holds the centred terms' weighted cross-products, with any ridge on its diagonal.

    `cross` is each term's product with the target. `charges(chosen)` says what each term would cost
    as an addition to `chosen`, and infinity bars it. The `forced` terms are in every set, and their
    coefficients may have either sign.
    """

    gram: Floats
    cross: Floats
    charges: Callable[[Ints], Floats]
    forced: Ints

    def fit(self, terms: Ints) -> Subset:
        beta = np.linalg.solve(self.gram[np.ix_(terms, terms)], self.cross[terms]).astype(float)
        return Subset(terms, beta, 0.5 * float(beta @ self.cross[terms]))

    def best_addition(self, terms: Ints) -> tuple[int, float]:
        """The term that adds most beyond its charge, and that margin; minus infinity if none."""
        rows = self.gram[terms]
        solved = np.linalg.solve(rows[:, terms], np.column_stack([rows, self.cross[terms]]))
        overlap, beta = solved[:, :-1], solved[:, -1]
        left = self.cross - beta @ rows
        step = left / np.maximum(self.gram.diagonal() - (rows * overlap).sum(axis=0), _SLIGHT)
        free = slice(len(self.forced), None)
        allowed: Bools = (step > 0) & (beta[free, None] > overlap[free] * step).all(axis=0)
        allowed[terms] = False
        margin = np.where(allowed, 0.5 * step * left - self.charges(terms), -np.inf)
        return int(margin.argmax()), float(margin.max())

    def exchanged(self, terms: Ints) -> Ints:
        """After single terms have been exchanged until no exchange helps."""
        fixed, unchanged = len(self.forced), 0
        for _ in range(4 * len(terms)):  # it settles far sooner
            if unchanged >= len(terms) - fixed:
                break
            # The first term leaves, and it or its better rejoins at the end.
            leaving, rest = terms[fixed], np.delete(terms, fixed)
            joining, margin = self.best_addition(rest)
            joining = joining if margin > -np.inf else leaving
            unchanged = unchanged + 1 if joining == leaving else 1
            terms = np.append(rest, joining)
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
