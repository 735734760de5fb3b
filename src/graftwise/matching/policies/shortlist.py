"""What a policy is told about the candidates whom it ranks, and how each two of them compare.

Candidates are in the usual order, so the lower position is the sicker. A comparison is a square
array in which [j, i] speaks for putting j ahead of i.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.policies import decisions
from graftwise.matching.policies.decisions import LOSS, QUANTITIES, SUIT, SURVIVAL, Criteria

SUREST = 1e-6  # keeps the log-odds of a risk of 0 or 1 finite


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(risk.clip(SUREST, 1 - SUREST)))


class Forecast(NamedTuple):
    """One fit's predictions: the least and the most for each candidate, 2 x candidates."""

    survival: Floats
    loss: Floats | None = None  # the index from a Pareto fit's minimum-sensitivity network
    # Each candidate's mean log-odds of loss over the usual livers, by each of the two outputs.
    usual: tuple[Floats | None, Floats | None] = (None, None)

    def fit(self, trust: tuple[float, float]) -> Floats:
        """As `decisions` takes it. An output that it lacks is the same for everyone."""
        fit = np.zeros((QUANTITIES, *self.survival.shape))
        fit[SURVIVAL], fit[LOSS] = self.survival, 0 if self.loss is None else self.loss
        risks = (1 - self.survival[::-1], self.loss)
        for output, (risk, usual, factor) in enumerate(zip(risks, self.usual, trust, strict=True)):
            if risk is not None and usual is not None:
                fit[SUIT + output] = factor * (usual - log_odds(risk)[::-1])
        return fit


class Gains(NamedTuple):
    """The years that each candidate is expected to gain from this liver, at the main horizon."""

    years: Floats  # candidates x the model and then its refits
    excepted: Bools  # whose place rests on an exception, for a risk that the model does not see


@dataclass(frozen=True)
class Shortlist:
    """The comparisons are made only when asked for, since the urgent alone may be thousands."""

    urgent: Bools
    sound: Bools  # whether each prediction rests on complete values that the model knows
    model: Forecast
    refits: Sequence[Forecast]
    criteria: Criteria
    gains: Gains | None = None

    @cached_property
    def movable(self) -> Bools:
        return self.sound & ~self.urgent

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Every j against every i."""
        positions = np.arange(len(self.urgent))
        return positions[:, None], positions

    @cached_property
    def fits(self) -> Floats:
        return np.array([own.fit(self.criteria.trust) for own in (self.model, *self.refits)])

    @cached_property
    def gaps(self) -> Bools:
        """By output, whether the published rule prefers j."""
        return np.array(decisions.prefers(self.fits[0], *self.pairs, self.criteria.margins))

    @cached_property
    def grounds(self) -> Bools:
        """By output, whether j both has the better outlook and is better suited by this liver."""
        margins, ratio, *_ = self.criteria
        return np.array(decisions.has_grounds(self.fits[0], *self.pairs, margins, ratio))

    @cached_property
    def support(self) -> Floats:
        """The share of refits that would put j ahead of i."""
        if self.gains:
            return np.asarray(decisions.benefit_support(self.gains.years, *self.pairs))
        return np.asarray(decisions.guard_support(self.fits, *self.pairs, self.criteria))
