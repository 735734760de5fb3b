"""When a model may pass over a sicker patient. Candidates here are in the usual order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.matching.rule import Margins, choose, counts


class Forecast(NamedTuple):
    """One fit's predictions: the least and the most for each candidate, 2 x candidates."""

    survival: Floats
    loss: Floats | None = None  # the MS network's index

    def prefers(self, margins: Margins) -> Bools:
        """Whether the rule takes [j] over a sicker [i], with j at its worst and i at its best."""
        gain = self.survival[0][:, None] - self.survival[1]
        better = counts(gain, margins.survival)
        if self.loss is not None:
            safer = counts(self.loss[0] - self.loss[1][:, None], margins.loss)
            better |= safer & ~counts(-gain, margins.survival)
        return better


class Outlook(NamedTuple):
    """What is foreseen for a shortlist."""

    model: Forecast
    sound: Bools  # whether each prediction rests on complete values that the model knows
    refits: list[Forecast]

    def support(self, margins: Margins) -> Floats:
        """The share of refits that prefer [j] to [i]."""
        votes = np.zeros((len(self.sound),) * 2)
        for refit in self.refits:
            votes += refit.prefers(margins)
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
