"""The cards of every size from one fit, since they share its teacher."""

from copy import copy
from typing import Self

from graftwise.modelfile.card import Card
from graftwise.models.point_score.estimator import PointScore
from graftwise.models.point_score.fitting import Draft


class EverySize(PointScore):
    """`of_size(k)` is the model that `PointScore(max_variables=k)` would have fitted."""

    _cards: tuple[Card, ...] = ()

    def _chosen(self, draft: Draft) -> Card:
        self._cards = tuple(map(draft.card, range(len(draft.selection.sets))))
        return self._cards[-1]

    def of_size(self, size: int) -> Self:
        model = copy(self)
        if self._cards:
            model.card_ = self._cards[min(size, len(self._cards) - 1)]
            model.variables_ = model.card_.variables
        return model
