"""How much of what is new in an edited item may count in the folds.

An item is in part a restatement of the original card's items, as a moved cut-point or a related
test is. The rest of it is new, and was chosen by someone who had seen every outcome. Its link with
the outcome counts in full if it is stronger than the best of all the items on offer would be by
chance. Otherwise the new part is shuffled among enough patients to leave only the link that could
have been expected beforehand. A link that is harmful is left as it is.

With several targets, only the main one can credit an item. Any other would be a further try.
"""

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri
from scipy.stats import rankdata

from graftwise._types import Floats
from graftwise.modelfile.card import Card, Item
from graftwise.prepare.variables import Variable, learn_variables
from graftwise.study.editing.rows import Rows

ALPHA = 0.01  # the chance that any item on offer is credited when none predicts
PLACES = 10  # for a cut-point: about as many as the search offers
PLAIN = 6.63  # the chi-squared for p = 0.01
# Of the patients in each shuffle that is tried. The one closest to the wanted link is used.
SHARES = np.linspace(0, 2, 41).clip(max=1)
OUTLIER = 9.0  # one strong column must not vouch for all the others, so a chi-squared stops here


class Parts(NamedTuple):
    """An item's points are `restated` times those of each original item, plus what is `new`."""

    restated: Floats
    new: Floats  # repeats x rows, after any shuffling
    credited: bool


class Novelty:
    """At one target. `main` is the main target's, unless this is it."""

    def __init__(
        self, rows: Rows, original: Card, repeats: int, seed: int, main: "Novelty | None"
    ) -> None:
        self.main = main
        self.rows, self.original, self.repeats, self.seed = rows, original, repeats, seed
        self.old = _centred(rows.table(original.items))
        self.null = rows.regress(list(self.old.T))
        self.excess = rows.weight * (rows.y - self.null.risk)
        numbers = [item.variable for item in original.items if not item.variable.levels]
        trends = np.array([self._trend(v) for v in numbers]).reshape(len(numbers), len(rows.y)).T
        self.trends = trends - _projected(trends, self.old)
        self._parts: dict[Item, Parts] = {}

    def bar(self, item: Item | None = None) -> float:
        """The chi-squared that the best item of this shape exceeds by chance with `ALPHA`.

        The default shape is a single rule on a number.
        """
        freedom = len(item.choices) - 1 if item else 1
        offers = self.rows.sample.frame.shape[1] * float(PLACES) ** (len(item.cuts) if item else 1)
        return float(chdtri(freedom, ALPHA / offers))

    def parts(self, item: Item) -> Parts:
        if item not in self._parts:
            self._parts[item] = self._split(item)
        return self._parts[item]

    def shuffled(self, values: Floats, name: str, link: float = 0.0) -> Floats:
        """Repeats x rows: the values, shuffled among some patients or all, to have this link."""
        rng, found = np.random.default_rng([self.seed, zlib.crc32(name.encode())]), []
        for _ in range(self.repeats):
            order, draws = rng.permutation(len(values)), np.tile(values, (len(SHARES), 1))
            for draw, share in zip(draws, SHARES, strict=True):
                moved = order[: round(share * len(values))]
                draw[moved] = rng.permutation(draw[moved])
            found.append(draws[np.abs(draws @ self.excess - link).argmin()])
        return np.array(found)

    def _split(self, item: Item) -> Parts:
        points = _centred(self.rows.points(item))
        name, restated = item.variable.name, np.zeros(self.old.shape[1])
        # An item that was picked for its link with the outcome is a little like the others by luck.
        spreads = np.maximum((points @ points) * (self.old**2).sum(axis=0), 1e-12)
        related = self.rows.weight.sum() * (points @ self.old) ** 2 / spreads > PLAIN
        related |= np.array([own.name == name for own in self.original.variables], bool)
        restated[related] = np.linalg.lstsq(self.old[:, related], points)[0]
        new = points - self.old @ restated
        as_it_is = Parts(restated, np.tile(new, (self.repeats, 1)), False)
        if new.std() < 1e-9:
            return as_it_is
        # A link is a covariance with what the original items leave unexplained of the outcome.
        link = float(new @ self.excess)
        evidence = self.null.deviance - self.rows.regress([*self.old.T, new]).deviance
        if self.main.parts(item).credited if self.main else link > 0 and evidence > self.bar(item):
            return as_it_is._replace(credited=True)
        # Risk goes on rising within the bands of the card's own numbers, and nobody chose that.
        expected = float(_projected(new, self.trends) @ self.excess)
        if name in (variable.name for variable in self.original.variables):
            # The search put its bands where they did best here, so any others look a little worse.
            is_harmful = link < 0 and evidence > PLAIN
        else:
            expected += self.real_share * (link - expected)
            is_harmful = link <= expected
        if is_harmful:
            return as_it_is
        return as_it_is._replace(new=self.shuffled(new, name, expected))

    @cached_property
    def real_share(self) -> float:
        """How much of the unused columns' links with the outcome is real, by empirical Bayes.

        Chance alone gives their score tests a mean chi-squared of 1, and this is the share above.
        """
        rows, used = self.rows, [variable.name for variable in self.original.variables]
        unused = learn_variables(rows.sample.frame.drop(columns=used), rows.sample.patients)
        information = rows.weight * self.null.risk * (1 - self.null.risk)
        known = np.column_stack([np.ones(len(rows.y)), self.old, self.trends])
        root, tests = np.sqrt(information)[:, None], []
        for variable in unused:
            terms = root * self._terms(variable)
            terms -= _projected(terms, root * known)
            scores = (self.excess / np.maximum(root[:, 0], 1e-12)) @ terms
            tests.append(np.mean(scores**2 / np.maximum((terms**2).sum(axis=0), 1e-9)))
        return 1 - 1 / max(float(np.minimum(tests, OUTLIER).mean()), 1.0) if tests else 0.0

    def _terms(self, variable: Variable) -> Floats:
        """Rows x terms: a trend, or else a flag for each level."""
        if variable.ordered:
            return self._trend(variable)[:, None]
        flags = self.rows.values(variable)[:, None] == np.arange(variable.size)
        return flags.astype(float)

    def _trend(self, variable: Variable) -> Floats:
        """Normal scores, with 0 for a blank."""
        values = self.rows.values(variable)
        known, trend = ~np.isnan(values), np.zeros(len(values))
        trend[known] = _centred(ndtri(rankdata(values[known]) / (known.sum() + 1)))
        return trend


def _centred(values: Floats) -> Floats:
    return values - values.mean(axis=0)


def _projected(values: Floats, basis: Floats) -> Floats:
    """The part of `values` that the columns of `basis` explain, by least squares."""
    return basis @ np.linalg.lstsq(basis, values)[0]
