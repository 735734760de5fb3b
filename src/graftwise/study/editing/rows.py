"""The patients as an edit sees them: their points on any item, and small regressions on those."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graftwise._types import Floats
from graftwise.modelfile.card import Item
from graftwise.prepare.preparation import effective_weights
from graftwise.prepare.variables import Variable
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.validation.sample import Sample

RIDGE = 0.05  # for a term in standard deviations; it only keeps a separated fit finite


class Regression(NamedTuple):
    slopes: Floats  # of each term, in its own units
    deviance: float
    risk: Floats


def regress(terms: Sequence[Floats], y: Floats, weight: Floats) -> Regression:
    """A logistic regression of `y` on these terms."""
    x = np.array(terms, float).reshape(len(terms), len(y)).T
    spread = np.maximum(x.std(axis=0), 1e-9)
    design = np.column_stack([np.ones(len(y)), (x - x.mean(axis=0)) / spread])
    ridge = np.append(0.0, np.full(len(terms), RIDGE))
    likelihood, start = LogisticLikelihood(design, y, weight, precision=ridge), 0 * ridge
    beta = maximise(likelihood, start, tolerance=1e-10)
    beta = start if beta is None else beta
    return Regression(beta[1:] / spread, -2 * likelihood.value(beta), expit(design @ beta))


class Rows:
    """`weight` sums to the effective number of patients, so that repeated rows count once."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.y = sample, sample.y
        self.weight = effective_weights(sample.target.censoring_weights(), sample.patients)
        self._pooled = sample.training_frame(np.arange(len(sample.y)))
        self._encoded: dict[tuple[Variable, bool], Floats] = {}

    def values(self, variable: Variable, to_learn: bool = False) -> Floats:
        """Encoded. `to_learn` pools the values inside a common bound such as <20, as fits do."""
        if (key := (variable, to_learn)) not in self._encoded:
            frame = self._pooled if to_learn else self.sample.frame
            self._encoded[key] = variable.encode(frame[variable.name])[0]
        return self._encoded[key]

    def points(self, item: Item) -> Floats:
        """Each row's, with the typical patient's for a blank that is not scored."""
        return np.nan_to_num(item.score(self.values(item.variable)), nan=item.typical)

    def table(self, items: Sequence[Item]) -> Floats:
        """Rows x items."""
        return np.array([self.points(item) for item in items]).reshape(len(items), len(self.y)).T

    def total(self, items: Sequence[Item]) -> Floats:
        return self.table(items).sum(axis=1)

    def with_typical(self, item: Item) -> Item:
        """The item, with the mean points of the patients whom it scores."""
        points = item.score(self.values(item.variable, to_learn=True))
        known = ~np.isnan(points)
        return replace(item, typical=float(np.average(points[known], weights=self.weight[known])))

    def regress(self, terms: Sequence[Floats]) -> Regression:
        return regress(terms, self.y, self.weight)
