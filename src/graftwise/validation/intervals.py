"""One estimate and an honest interval from the repeats of a cross-validation.

A variance has two parts. Each patient's influence on a measure gives the part that a fixed model
would have too, and lets a patient's rows count as one. The other part is there because the model
is learned: the folds share training patients, and the final model is none of the folds'. It is
measured by how much each influence changes when the patient is scored by another fold's fit. So
a fixed score such as MELD is not widened at all, a stable model a little, and a search that finds
something new in each fold a great deal.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.splits import Split
from graftwise.stats import Estimate, influence, wilson
from graftwise.stats.influence import Linearised
from graftwise.stats.intervals import UNDEFINED, log_wald, wald
from graftwise.validation.tabled import Tabled

Measure = Callable[[Floats, Floats, Floats], Linearised]  # outcome, risk, weight
FoldMeasure = Callable[[int, Ints, Floats, Floats], Linearised]  # split, rows, risk, weight
NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Pooled:
    """A measure in each repeat. Its variance is that of a fixed model, times `factor`."""

    repeats: list[Linearised]
    patients: Ints
    factor: float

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
        size = value * (1 - value) / variance if variance > NO_VARIANCE else patients / self.factor
        return wilson(value, size)

    def ratio(self) -> Estimate:
        """For a measure that is a logarithm."""
        value, variance = self._moments()
        return UNDEFINED if math.isnan(value) else log_wald(math.exp(value), variance)


@dataclass(frozen=True)
class Learned(Pooled):
    """A measure of a learned model, whose `factor` comes from how far its fits differ."""

    changes: list[Linearised]  # in each repeat, from the held-out fit to another

    @classmethod
    def of(cls, repeats: list[Linearised], changes: list[Linearised], patients: Ints) -> "Learned":
        defined = [r for r in repeats if not math.isnan(r.value)]
        single = np.mean([r.variance(patients) for r in defined]) if defined else 0.0
        if single <= NO_VARIANCE:
            return cls(repeats, patients, 1.0, changes)
        # Repeats average away the luck of one split, but not that of the patients.
        shared = Linearised(0.0, np.mean([r.influence for r in defined], axis=0))
        # A patient's part in training can at most repeat their part in testing.
        learning = min(np.mean([change.variance(patients) for change in changes]), single)
        factor = max(float((shared.variance(patients) + learning) / single), 1.0)
        return cls(repeats, patients, factor, changes)

    def __sub__(self, other: "Learned") -> "Learned":
        """The paired difference. What is alike in two models' errors cancels."""
        repeats = [a - b for a, b in zip(self.repeats, other.repeats, strict=True)]
        changes = [a - b for a, b in zip(self.changes, other.changes, strict=True)]
        return Learned.of(repeats, changes, self.patients)


@dataclass(frozen=True)
class HeldOutRisks:
    """Held-out risks, repeats x rows, with the weight of each; 0 where there is no risk.

    `refit` has each row's risk from another fold's fit. It is None for a given model.
    `parts` has each row's cell in the tables of a given model's threshold and risk groups.
    `tabled` is a table of the same rows, whose pooled bands no count by risk may divide.
    """

    y: Floats
    risk: Floats
    weight: Floats
    patients: Ints
    splits: Sequence[Split]
    refit: Floats | None = None
    parts: Ints | None = None
    tabled: Tabled | None = None

    @property
    def factor(self) -> float:
        """What learning multiplies the AUC's variance by."""
        return self.auc.factor

    def count(self, rows: Floats) -> int:
        """The patients who have a scored row among `rows`, a 0/1 array."""
        return len(np.unique(self.patients[(rows * self.weight).any(axis=0)]))

    def pool(self, repeats: list[Linearised]) -> Pooled:
        """Any measure of how patients are ranked, which is as unstable as the AUC is."""
        return Pooled(repeats, self.patients, self.factor)

    def measure(self, measure: Measure) -> Learned:
        return self._learned([partial(measure, self.y)] * len(self.risk))

    @cached_property
    def auc(self) -> Learned:
        """The mean of the folds' AUCs.

        Ranking risks from different fits against each other would bias it downwards.
        """
        return self.by_fold(lambda _, rows, *own: influence.auc(self.y[rows], *own))

    def by_fold(self, measure: FoldMeasure) -> Learned:
        """The mean over the folds of a measure of ranking."""
        repeats = range(len(self.risk))
        return self._learned([partial(self._fold_mean, measure, repeat) for repeat in repeats])

    def _fold_mean(
        self, measure: FoldMeasure, repeat: int, risk: Floats, weight: Floats
    ) -> Linearised:
        shares, values = np.zeros(len(risk)), []
        tests = {k: split.test for k, split in enumerate(self.splits) if split.repeat == repeat}
        for number, test in tests.items():
            fold = measure(number, test, risk[test], weight[test])
            if not math.isnan(fold.value):
                shares[test] = fold.influence
                values.append(fold.value)
        if not values:
            return Linearised(math.nan, shares)
        return Linearised(float(np.mean(values)), shares / len(values))

    def _learned(self, measures: Sequence[Callable[[Floats, Floats], Linearised]]) -> Learned:
        def each(risks: Floats) -> list[Linearised]:
            return [m(*own) for m, *own in zip(measures, risks, self.weight, strict=True)]

        repeats = each(self.risk)
        refits = repeats if self.refit is None else each(self.refit)
        # With more folds, two fits share more patients, and differ by less than fresh fits would.
        # A smooth model's variance is (folds - 1) / 2 times that of the change, and an erratic
        # model's is half of it. This is their geometric mean.
        scale = math.sqrt(len(self.splits) / len(self.risk) - 1) / 2
        changes = [
            Linearised(0.0, math.sqrt(scale) * (own - other).influence)
            for own, other in zip(repeats, refits, strict=True)
        ]
        return Learned.of(repeats, changes, self.patients)
