"""One estimate and an honest interval from the repeats of a cross-validation.

Each patient's influence on a measure gives the variance that it would have if the held-out risks
came from a fixed model. They do not: the folds share training patients. So that variance is
widened by Nadeau and Bengio's (2003) factor. Taking it from the patients, and not from the spread
of a few folds, keeps it steady and lets a patient's rows count as one.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.splits import Split
from graftwise.stats import Estimate, influence, wilson
from graftwise.stats.influence import Linearised
from graftwise.stats.intervals import UNDEFINED, log_wald, wald

Measure = Callable[[Floats, Floats, Floats], Linearised]  # outcome, risk, weight


def widening(splits: Sequence[Split]) -> float:
    """The factor on the variance: 1.45 for five folds five times, 2.25 for five folds once.

    It is 1 for a fixed model, whose one split has no training row.
    """
    if not any(len(split.train) for split in splits):
        return 1.0
    repeats = len({split.repeat for split in splits})
    held_out = np.mean([len(split.test) / max(len(split.train), 1) for split in splits])
    return float(1 / repeats + len(splits) / repeats * held_out)


@dataclass(frozen=True)
class Pooled:
    """A measure in each repeat."""

    repeats: list[Linearised]
    patients: Ints
    factor: float

    def __sub__(self, other: "Pooled") -> "Pooled":
        pairs = zip(self.repeats, other.repeats, strict=True)
        return Pooled([a - b for a, b in pairs], self.patients, self.factor)

    def _moments(self) -> tuple[float, float]:
        defined = [r for r in self.repeats if not math.isnan(r.value)]
        if not defined:
            return math.nan, math.nan
        variance = np.mean([r.variance(self.patients) for r in defined])
        return float(np.mean([r.value for r in defined])), float(self.factor * variance)

    def estimate(self, least: float = -math.inf, most: float = math.inf) -> Estimate:
        return wald(*self._moments(), least, most)

    def proportion(self, patients: int) -> Estimate:
        """Wilson's interval. Without any spread to go by, it rests on the number of `patients`."""
        value, variance = self._moments()
        if math.isnan(value):
            return UNDEFINED
        value = min(max(value, 0.0), 1.0)
        size = value * (1 - value) / variance if variance > 1e-20 else patients / self.factor
        return wilson(value, size)

    def ratio(self) -> Estimate:
        """For a measure that is a logarithm."""
        value, variance = self._moments()
        return UNDEFINED if math.isnan(value) else log_wald(math.exp(value), variance)


@dataclass(frozen=True)
class Scored:
    """Held-out risks, repeats x rows, with the weight of each; 0 where there is no risk."""

    y: Floats
    risk: Floats
    weight: Floats
    patients: Ints
    splits: Sequence[Split]

    @property
    def factor(self) -> float:
        return widening(self.splits)

    def count(self, rows: Floats) -> int:
        """The patients who have a scored row among `rows`, a 0/1 array."""
        return len(np.unique(self.patients[(rows * self.weight).any(axis=0)]))

    def pool(self, repeats: list[Linearised]) -> Pooled:
        return Pooled(repeats, self.patients, self.factor)

    def measure(self, measure: Measure) -> Pooled:
        return self.pool(
            [measure(self.y, r, w) for r, w in zip(self.risk, self.weight, strict=True)]
        )

    def auc(self) -> Pooled:
        """The mean of the folds' AUCs.

        Ranking risks from different fits against each other would bias it downwards.
        """
        shares, values = np.zeros(self.risk.shape), [list[float]() for _ in self.risk]
        for _, test, repeat in self.splits:
            fold = influence.auc(self.y[test], self.risk[repeat, test], self.weight[repeat, test])
            if not math.isnan(fold.value):
                shares[repeat, test] = fold.influence
                values[repeat].append(fold.value)
        return self.pool(
            [
                Linearised(float(np.mean(v)), share / len(v)) if v else Linearised(math.nan, share)
                for v, share in zip(values, shares, strict=True)
            ]
        )
