"""What the estimators whose model is a points card share."""

from graftwise._types import Floats
from graftwise.modelfile.card import Card, Points
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.risks import Recalibration
from graftwise.models.base import RiskModel, Training


class CardModel(RiskModel):
    """A subclass's `_fit` sets `card_`, from which alone the model predicts."""

    why_not_stored = None
    card_: Card

    def shift_log_odds(self, offset: float) -> None:
        self.card_ = self.card_.recalibrated(Recalibration(intercept=offset))

    def _settle(self, data: Training) -> None:
        self.variables_ = self.card_.variables

    def _risk(self, values: Floats) -> Floats:
        return self.card_.risk(self.card_.totals(values))

    def _parameters(self) -> CardParameters:
        return CardParameters.of(self.card_)


def training_totals(points: Points, data: Training) -> Floats:
    """Each training row's total."""
    return points.totals(data.values[:, [data.variables.index(v) for v in points.variables]])
