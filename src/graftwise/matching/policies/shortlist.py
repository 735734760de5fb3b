"""When a model may pass over a sicker patient. Candidates here are in the usual order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from graftwise._types import Bools, Floats
from graftwise.matching.policies.published_rule import Margins, choose, counts

SUREST = 1e-6  # keeps the log-odds of a risk of 0 or 1 finite


def log_odds(risk: Floats) -> Floats:
    return np.asarray(logit(risk.clip(SUREST, 1 - SUREST)))


class Trust(NamedTuple):
    """The factor on each output's interactions that validation bore out; 0 if it showed none."""

    survival: float = 0.0
    loss: float = 0.0


class Bar(NamedTuple):
    """What it takes to go ahead of a sicker candidate."""

    margins: Margins
    interaction: float  # an odds ratio
    trust: Trust


class Forecast(NamedTuple):
    """One fit's predictions: the least and the most for each candidate, 2 x candidates."""

    survival: Floats
    loss: Floats | None = None  # the MS network's index
    # Each candidate's mean log-odds of loss over the usual livers, by each of the two outputs.
    usual: tuple[Floats | None, Floats | None] = (None, None)

    def gaps(self, margins: Margins) -> Bools:
        """Whether survival, and whether the loss index, makes the paper's rule take [j] over [i].

        It is 2 x j x i, with j at its worst and i at its best.
        """
        gain = self.survival[0][:, None] - self.survival[1]
        safer = np.zeros(gain.shape, bool)
        if self.loss is not None:
            safer = counts(self.loss[0] - self.loss[1][:, None], margins.loss)
        return np.array([counts(gain, margins.survival), safer & ~counts(-gain, margins.survival)])

    def prefers(self, margins: Margins) -> Bools:
        return np.asarray(self.gaps(margins).any(axis=0))

    def interaction(self, trust: Trust) -> Floats:
        """How much better this liver suits [j] than [i], as a log odds ratio: 2 x j x i.

        A liver suits a candidate by how far it lowers their log-odds below a usual liver's. What
        the liver does to everyone, and what a candidate brings to any liver, both cancel.
        """
        found = np.zeros((2, *(self.survival.shape[1],) * 2))
        risks = (1 - self.survival[::-1], self.loss)
        for output, (risk, usual, factor) in enumerate(zip(risks, self.usual, trust, strict=True)):
            if risk is not None and usual is not None:
                least, most = usual - log_odds(risk)[::-1]
                found[output] = factor * (least[:, None] - most)
        return found

    def grounds(self, bar: Bar) -> Bools:
        """Whether each output both prefers [j] to [i], and finds that the liver suits j better."""
        return self.gaps(bar.margins) & counts(self.interaction(bar.trust), np.log(bar.interaction))


class Outlook(NamedTuple):
    """What is foreseen for a shortlist."""

    model: Forecast
    sound: Bools  # whether each prediction rests on complete values that the model knows
    refits: list[Forecast]

    def support(self, bar: Bar) -> Floats:
        """The share of refits that have grounds to put [j] ahead of [i].

        A refit needs half the interaction, on the log scale. Its part is to show that the effect is
        no accident; asking nine in ten for the full size would ask the model for far more.
        """
        bar = bar._replace(interaction=bar.interaction**0.5)
        votes = np.zeros((len(self.sound),) * 2)
        for refit in self.refits:
            votes += refit.grounds(bar).any(axis=0)
        return votes / max(len(self.refits), 1)


def guarded_order(firm: Bools, movable: Bools) -> list[int]:
    """Nobody goes ahead of a sicker candidate without a `firm` gap over that very candidate."""

    def pick(rows: list[int]) -> int:
        return next(j for j in rows[::-1] if firm[j, rows[: rows.index(j)]].all())

    return _one_by_one(pick, movable)


def paper_order(model: Forecast, movable: Bools, margins: Margins) -> list[int]:
    """The paper's rule, again and again on those who are left."""

    def pick(rows: list[int]) -> int:
        loss = None if model.loss is None else model.loss[0, rows]
        return rows[choose(model.survival[0, rows], loss, -np.array(rows), margins=margins)]

    return _one_by_one(pick, movable)


def _one_by_one(pick: Callable[[list[int]], int], movable: Bools) -> list[int]:
    """A candidate who is not movable keeps their place, and nobody crosses it."""
    left, order = list(range(len(movable))), []
    while left:
        reach = next((k for k, row in enumerate(left) if not movable[row]), len(left))
        order.append(pick(left[:reach]) if reach else left[0])
        left.remove(order[-1])
    return order
