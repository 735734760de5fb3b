"""What the models that read a `Design` matrix share."""

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Design
from graftwise.prepare.variables import Variable


class DesignedModel(RiskModel):
    """A subclass's `_fit` sets `design_`, and its `_matrix_risk` reads that matrix."""

    design_: Design

    def _matrix_risk(self, matrix: Floats) -> Floats:
        raise NotImplementedError

    @property
    def used_(self) -> Bools:
        """Which of `design_.features` the risk depends on."""
        return np.ones(len(self.design_.features), bool)

    @property
    def inputs_(self) -> list[Variable]:
        return [self.design_.variables[v] for v in np.unique(self.design_.owners[self.used_])]

    def _settle(self, data: Training) -> None:
        if self.design_.chain:
            self.design_ = self.design_.relying_on(self.used_, data)

    def _risk(self, values: Floats) -> Floats:
        return self.design_.pooled(values, self._matrix_risk)
