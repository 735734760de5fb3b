"""What the estimators whose model is a points card share."""

from functools import cache

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from graftwise._types import Floats, Ints
from graftwise.modelfile.card import Card, Item, Points
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.risks import Recalibration
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.bins import Bins
from graftwise.prepare.typed_columns import TypedColumns
from graftwise.prepare.variables import encode


class CardModel(RiskModel):
    """A subclass's `_fit` sets `card_`, from which the model predicts."""

    why_not_stored = None
    card_: Card
    sizes_: tuple[Points, ...] = ()  # of the cards of at most 0, 1, 2 and more items, if kept

    @property
    def shifted_card_(self) -> Card:
        """`card_` with `offset_` folded in: the card that is delivered."""
        return self.card_.recalibrated(Recalibration(intercept=self.offset_))

    def totals_by_size(self, frame: pd.DataFrame | TypedColumns) -> Floats:
        """Sizes x rows: the totals under each of `sizes_`."""
        variables = list({own: None for points in self.sizes_ for own in points.variables})
        values = encode(variables, frame)
        places = ([variables.index(own) for own in points.variables] for points in self.sizes_)
        return np.array(
            [p.totals(values[:, own]) for p, own in zip(self.sizes_, places, strict=True)]
        )

    def _settle(self, data: Training) -> None:
        self.variables_ = self.card_.variables

    def _risk(self, values: Floats) -> Floats:
        return self.card_.risk(self.card_.totals(values))

    def _parameters(self) -> CardParameters:
        return CardParameters.of(self.card_)


@cache
def card_json() -> TypeAdapter[Card]:
    """Writes a card as JSON, and reads it back exactly, without the columns of a model file."""
    return TypeAdapter(Card)


def item_of(bins: Bins, by_bin: Ints, data: Training) -> Item:
    """From each bin's points. A number's neighbouring bins that tie become one band."""
    variable, known = bins.variable, by_bin[: bins.known]
    codes = bins.codes(data.values[:, data.variables.index(variable)])
    mass = np.bincount(codes, data.weight, bins.size)
    typical = float(np.average(by_bin, weights=mass[: len(by_bin)]))
    blank = int(by_bin[-1]) if variable.blanks else None
    if variable.levels:
        return Item(variable, (), tuple(known.tolist()), blank, typical)
    steps = np.flatnonzero(np.diff(known))
    cuts, bands = bins.cuts[steps], known[[0, *(steps + 1)]]
    return Item(variable, tuple(cuts.tolist()), tuple(bands.tolist()), blank, typical)


def training_totals(points: Points, data: Training) -> Floats:
    """Each training row's total."""
    return points.totals(data.values[:, [data.variables.index(v) for v in points.variables]])
