"""A points card in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.errors import InputError
from graftwise.modelfile.card import Card, Item
from graftwise.modelfile.columns import Column, Number, require
from graftwise.modelfile.prediction import Risks
from graftwise.modelfile.recalibration import Line
from graftwise.tables.bounds import Span

CARDS = ("score", "symbolic")  # the keys of the models that are cards
MOST_TOTAL = 5000  # between a card's lowest total and its highest, all of which are listed
Points = Annotated[int, Field(ge=-MOST_TOTAL, le=MOST_TOTAL)]


class CardItem(Record):
    """See `graftwise.modelfile.card.Item`."""

    column: str
    cuts: tuple[Number, ...]
    points: tuple[Points, ...] = Field(min_length=1, max_length=1000)
    blank: Points | None
    typical: Number

    @property
    def choices(self) -> tuple[int, ...]:
        """The points that a patient can get."""
        return self.points if self.blank is None else (*self.points, self.blank)

    def reach(self, span: Span) -> tuple[Floats, Floats]:
        """The least and the most points of the bands that each span touches."""
        first, last = (np.searchsorted(self.cuts, end, "right")[:, None] for end in span)
        bands, points = np.arange(len(self.points)), np.array(self.points, float)
        touched = np.where((first <= bands) & (bands <= last), points, np.nan)
        return np.nanmin(touched, axis=1), np.nanmax(touched, axis=1)


@dataclass(frozen=True)
class TabledCard(Card):
    """A published card that lists a risk for each total, or gives no risk at all."""

    by_total: tuple[tuple[int, float], ...] = ()

    def risk(self, total: Floats) -> Floats:
        if not self.by_total:
            return np.full(np.shape(total), np.nan)
        totals, risks = np.array(self.by_total).T
        return np.interp(total, totals, risks)

    def __str__(self) -> str:
        text = super().__str__()
        return text if self.by_total else text.partition("\nTotal  Risk")[0]


class ScoreParameters(Record):
    """Risks come from `intercept` and `scale`, or from `by_total`. With neither, it only ranks."""

    kind: Literal["score"] = "score"
    intercept: Number | None
    scale: Number | None
    by_total: tuple[tuple[int, float], ...] = ()
    terms: int = Field(ge=0)
    items: list[CardItem] = Field(max_length=1000)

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
        if self.intercept is None or self.scale is None:
            return TabledCard(tuple(items), np.nan, np.nan, self.terms, self.by_total)
        return Card(tuple(items), self.intercept, self.scale, self.terms)

    @property
    def gives_risk(self) -> bool:
        return self.scale is not None or bool(self.by_total)

    def recalibrated(self, line: Line) -> Self:
        if self.intercept is None or self.scale is None:
            risks = tuple((total, float(line(np.array(risk)))) for total, risk in self.by_total)
            return self.model_copy(update={"by_total": risks})
        folded = {"intercept": line.moved(self.intercept), "scale": line.slope * self.scale}
        return self.model_copy(update=folded)

    def check(self, columns: Sequence[Column]) -> None:
        names = [column.name for column in columns]
        require([item.column for item in self.items] == names, "the card's lines")
        require(len(set(names)) == len(names), "the columns")
        self.check_totals()
        for item in self.card(columns).items:
            bands = item.variable.size or len(item.cuts) + 1
            if len(item.points) != bands or (np.diff(item.cuts) <= 0).any():
                raise ValueError(f'the bands of "{item.variable.name}" are damaged.')
        if (self.intercept is None) != (self.scale is None) or (
            self.by_total and self.scale is not None
        ):
            raise ValueError("the card's intercept and scale are damaged.")
        if self.by_total:
            totals, risks = zip(*self.by_total, strict=True)
            whole = list(totals) == self.card(columns).possible_totals()
            if not whole or min(risks) < 0 or max(risks) > 1:
                raise ValueError("the risks of the card's totals are damaged.")

    def check_totals(self) -> None:
        if sum(max(item.choices) - min(item.choices) for item in self.items) > MOST_TOTAL:
            raise InputError(
                f"the card's totals run over more than {MOST_TOTAL:,} points. Check its points."
            )

    def scores_blank(self, name: str) -> bool:
        return any(item.column == name and item.blank is not None for item in self.items)

    def scored_as(self, column: Column) -> str:
        points = next(item.blank for item in self.items if item.column == column.name)
        return f"scored as such ({points} point{'s' * (points != 1)})"

    def risks(
        self, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None = None
    ) -> Risks:
        card, totals = self.card(columns), np.zeros((3, len(values)))
        for v, item in enumerate(card.items):
            instead = np.array([[item.typical], [min(item.points)], [max(item.points)]])
            points = np.where(unknown[:, v], instead, item.score(values[:, v]))
            if span and (own := span.take(np.s_[:, v])).wide.any():
                points[1:, own.wide] = self.items[v].reach(own.take(own.wide))
            totals += points
        filled, one, other = card.risk(totals)
        low, high = np.minimum(one, other), np.maximum(one, other)
        for total, risk in self.by_total:  # a published table's risks can dip
            within = (totals[1] <= total) & (total <= totals[2])
            low[within], high[within] = low[within].clip(max=risk), high[within].clip(min=risk)
        return Risks(filled, low, high, totals[0], spread=totals[1] < totals[2])
