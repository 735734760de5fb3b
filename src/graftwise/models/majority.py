"""The model that knows nothing but the event rate."""

import numpy as np
from sklearn.utils import Tags

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.variables import Variable


class Majority(RiskModel):
    """Gives everyone the prevalence, so that its likelier class is always the commoner one."""

    @property
    def inputs_(self) -> list[Variable]:
        return []

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        self.prevalence_ = data.prevalence
        return self._risk(data.values)

    def _risk(self, values: Floats) -> Floats:
        return np.full(len(values), self.prevalence_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
