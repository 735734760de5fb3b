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

from graftwise._types import Bools, Floats
from graftwise.matching.policies.published_rule import PAPER, Margins, counts

SUREST = 1e-6  # keeps the log-odds of a risk of 0 or 1 finite
LOSS = 1  # a comparison by output has survival first, and then the loss index


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(risk.clip(SUREST, 1 - SUREST)))


class Criteria(NamedTuple):
    """What it takes to go ahead of a sicker candidate."""

    margins: Margins = PAPER
    interaction: float = 1.5  # the least odds ratio by which a liver must suit someone better
    agreement: float = 0.9  # the share of refits that must agree
    # The factor on each output's interactions that validation bore out; 0 if it showed none.
    trust: tuple[float, float] = (0.0, 0.0)


class Forecast(NamedTuple):
    """One fit's predictions: the least and the most for each candidate, 2 x candidates."""

    survival: Floats
    loss: Floats | None = None  # the index from a Pareto fit's minimum-sensitivity network
    # Each candidate's mean log-odds of loss over the usual livers, by each of the two outputs.
    usual: tuple[Floats | None, Floats | None] = (None, None)

    def gaps(self, margins: Margins) -> Bools:
        """By output, whether the paper's rule takes j at their worst over i at their best."""
        gain = self.survival[0][:, None] - self.survival[1]
        safer = np.zeros(gain.shape, bool)
        if self.loss is not None:
            safer = counts(self.loss[0] - self.loss[1][:, None], margins.loss)
        return np.array([counts(gain, margins.survival), safer & ~counts(-gain, margins.survival)])

    def interaction(self, trust: tuple[float, float]) -> Floats:
        """By output, how much better this liver suits j than i, as a log odds ratio.

        A liver suits a candidate by how far it lowers their log-odds below a usual liver's. What
        the liver does to everyone, and what a candidate brings to any liver, both cancel.
        """
        n = self.survival.shape[1]
        found = np.zeros((2, n, n))
        risks = (1 - self.survival[::-1], self.loss)
        for output, (risk, usual, factor) in enumerate(zip(risks, self.usual, trust, strict=True)):
            if risk is not None and usual is not None:
                least, most = usual - log_odds(risk)[::-1]
                found[output] = factor * (least[:, None] - most)
        return found

    def grounds(self, criteria: Criteria) -> Bools:
        """By output, whether j both has the better outlook and is better suited by this liver."""
        suited = counts(self.interaction(criteria.trust), np.log(criteria.interaction))
        return self.gaps(criteria.margins) & suited


@dataclass(frozen=True)
class Shortlist:
    """The comparisons are made only when asked for, since the urgent alone may be thousands."""

    urgent: Bools
    sound: Bools  # whether each prediction rests on complete values that the model knows
    model: Forecast
    refits: Sequence[Forecast]
    criteria: Criteria

    @cached_property
    def movable(self) -> Bools:
        return self.sound & ~self.urgent

    @cached_property
    def gaps(self) -> Bools:
        return self.model.gaps(self.criteria.margins)

    @cached_property
    def grounds(self) -> Bools:
        return self.model.grounds(self.criteria)

    @cached_property
    def support(self) -> Floats:
        """The share of refits that have grounds to put j ahead of i.

        A refit needs half the interaction, on the log scale. Its part is to show that the effect is
        no accident; asking nine in ten for the full size would ask the model for far more.
        """
        halved = self.criteria._replace(interaction=self.criteria.interaction**0.5)
        votes = np.zeros(self.gaps.shape[1:])
        for refit in self.refits:
            votes += refit.grounds(halved).any(axis=0)
        return votes / max(len(self.refits), 1)
