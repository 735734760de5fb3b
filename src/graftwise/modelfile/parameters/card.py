"""A points card as the model file stores it."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.errors import InputError
from graftwise.modelfile.card import Card, Item, LogisticMap, Points, RiskMap, TableMap
from graftwise.modelfile.columns import Column, Number, require
from graftwise.modelfile.possible import whole_from
from graftwise.modelfile.risks import Recalibration, Risks
from graftwise.tables.bounds import Span

MOST_TOTAL = 5000  # between a card's lowest total and its highest, all of which are listed
WholePoints = Annotated[int, Field(ge=-MOST_TOTAL, le=MOST_TOTAL)]


class StoredItem(Record):
    """One column's lines on a card."""

    column: str
    cuts: tuple[Number, ...]
    """Where each band after the first starts."""
    points: tuple[WholePoints, ...] = Field(min_length=1, max_length=1000)
    """The points of each band, or of each level and then of any pooled ones."""
    blank: WholePoints | None
    """The points of a blank, if it is scored."""
    typical: Number
    """The mean points of the training patients."""
    per_unit: Number | None = None
    """For an existing score that the card starts from, the multiple that gave its points."""


class CardParameters(Record):
    """The kind `score` is a points card.

    The log-odds are `intercept + scale * total`, unless `by_total` lists the risks. With neither,
    the card only ranks patients.
    """

    kind: Literal["score"] = "score"
    intercept: Number | None
    scale: Number | None
    by_total: tuple[tuple[int, float], ...] = ()
    """A published table's risk for each total."""
    terms: int = Field(ge=0)
    """The number of rules that the bands came from."""
    items: list[StoredItem] = Field(max_length=1000)
    """The points of each column, in the order of `columns`."""

    @classmethod
    def of(cls, card: Card) -> Self:
        items = [
            StoredItem(
                column=i.variable.name,
                cuts=i.cuts,
                points=i.points,
                blank=i.blank,
                typical=i.typical,
                per_unit=i.per_unit,
            )
            for i in card.items
        ]
        risk_map = {"intercept": None, "scale": None}
        if card.risk_map:
            risk_map |= card.risk_map._asdict()
        return cls(terms=card.terms, items=items, **risk_map)

    def card(self, columns: Sequence[Column]) -> Card:
        items = [
            Item(
                column.variable(i.blank is not None),
                i.cuts,
                i.points,
                i.blank,
                i.typical,
                i.per_unit,
                whole_from(column),
            )
            for column, i in zip(columns, self.items, strict=True)
        ]
        return Card(tuple(items), self.terms, self.risk_map)

    @property
    def risk_map(self) -> RiskMap | None:
        if self.intercept is not None and self.scale is not None:
            return LogisticMap(self.intercept, self.scale)
        return TableMap(self.by_total) if self.by_total else None

    def ends(self, columns: Sequence[Column]) -> Floats:
        """The log-odds of the lowest and the highest total."""
        totals = np.array(self.card(columns).possible_totals())[[0, -1]]
        return (self.intercept or 0.0) + (self.scale or 0.0) * totals

    def recalibrated(self, line: Recalibration) -> Self:
        if not self.risk_map:
            return self
        return self.model_copy(update=self.risk_map.recalibrated(line)._asdict())

    def check(self, columns: Sequence[Column]) -> None:
        names = [column.name for column in columns]
        require([item.column for item in self.items] == names, "the card's lines")
        require(len(set(names)) == len(names), "the columns")
        card = self.card(columns)
        check_totals(card)
        for item in card.items:
            bands = item.variable.size or len(item.cuts) + 1
            if len(item.points) != bands or (np.diff(item.cuts) <= 0).any():
                raise ValueError(f'the bands of "{item.variable.name}" are damaged.')
        half_a_line = (self.intercept is None) != (self.scale is None)
        if half_a_line or (self.by_total and self.scale is not None):
            raise ValueError("the card's intercept and scale are damaged.")
        if self.by_total:
            totals, risks = zip(*self.by_total, strict=True)
            if list(totals) != card.possible_totals() or min(risks) < 0 or max(risks) > 1:
                raise ValueError("the risks of the card's totals are damaged.")

    def scores_blank(self, name: str) -> bool:
        return any(item.column == name and item.blank is not None for item in self.items)

    def scored_as(self, column: Column) -> str:
        points = next(item.blank for item in self.items if item.column == column.name)
        return f"scored as such ({points} {'point' if points == 1 else 'points'})"

    def risks(
        self, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None = None
    ) -> Risks:
        card = self.card(columns)
        totals = np.zeros((3, len(values)))  # as typical, at the least, and at the most
        for v, item in enumerate(card.items):
            instead = np.array([[item.typical], [min(item.points)], [max(item.points)]])
            points = np.where(unknown[:, v], instead, item.score(values[:, v]))
            if span and (own := span.take(np.s_[:, v])).wide.any():
                points[1:, own.wide] = item.reach(own.take(own.wide))
            totals += points
        filled, one, other = card.risk(totals)
        low, high = np.minimum(one, other), np.maximum(one, other)
        for total, risk in self.by_total:  # a published table's risks can dip
            within = (totals[1] <= total) & (total <= totals[2])
            low[within], high[within] = low[within].clip(max=risk), high[within].clip(min=risk)
        typical, least, most = totals
        return Risks(filled, low, high, least < most, points=typical, totals=(least, most))


def check_totals(points: Points) -> None:
    """Refuse points whose possible totals would be too many to list."""
    if sum(max(item.choices) - min(item.choices) for item in points.items) > MOST_TOTAL:
        raise InputError(
            f"the card's totals run over more than {MOST_TOTAL:,} points. Check its points."
        )
