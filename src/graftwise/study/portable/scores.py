"""A points card in the model file."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.models.card import Card, Item
from graftwise.study.portable.columns import Column
from graftwise.study.portable.prediction import Risks

CARDS = ("score", "symbolic")  # the keys of the models that are cards


class CardItem(Record):
    """See `graftwise.models.card.Item`."""

    column: str
    cuts: tuple[float, ...]
    points: tuple[int, ...]
    blank: int | None
    typical: float


class ScoreParameters(Record):
    kind: Literal["score"] = "score"
    intercept: float
    scale: float
    terms: int
    items: list[CardItem]

    @classmethod
    def of(cls, card: Card) -> Self:
        items = [
            CardItem(
                column=i.variable.name,
                cuts=i.cuts,
                points=i.points,
                blank=i.blank,
                typical=i.typical,
            )
            for i in card.items
        ]
        return cls(intercept=card.intercept, scale=card.scale, terms=card.terms, items=items)

    def card(self, columns: Sequence[Column]) -> Card:
        items = [
            Item(column.variable(i.blank is not None), i.cuts, i.points, i.blank, i.typical)
            for column, i in zip(columns, self.items, strict=True)
        ]
        return Card(tuple(items), self.intercept, self.scale, self.terms)

    def check(self, columns: Sequence[Column]) -> None:
        if [item.column for item in self.items] != [column.name for column in columns]:
            raise ValueError("the card and the columns do not match. The file is damaged.")
        for item in self.card(columns).items:
            bands = item.variable.size or len(item.cuts) + 1
            if len(item.points) != bands or (np.diff(item.cuts) <= 0).any():
                raise ValueError(f'the bands of "{item.variable.name}" are damaged.')

    def scores_blank(self, name: str) -> bool:
        return any(item.column == name and item.blank is not None for item in self.items)

    def risks(self, columns: Sequence[Column], values: Floats, unknown: Bools) -> Risks:
        card, totals = self.card(columns), np.zeros((3, len(values)))
        for item, column, where in zip(card.items, values.T, unknown.T, strict=True):
            instead = np.array([[item.typical], [min(item.points)], [max(item.points)]])
            totals += np.where(where, instead, item.score(column))
        filled, one, other = card.risk(totals)
        return Risks(filled, np.minimum(one, other), np.maximum(one, other), totals[0])
