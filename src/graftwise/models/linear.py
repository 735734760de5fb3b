"""What every logistic equation shares."""

import numpy as np
from scipy.special import expit

from graftwise._types import Floats
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Design
from graftwise.prepare.variables import Variable


class LinearModel(RiskModel):
    """log-odds = intercept_ + design_.apply(values) @ coefficients_

    A subclass's `_fit` sets these three, with a zero for each feature that it drops. Prediction,
    the model file, the calculator and the report's equation then need nothing more.
    """

    design_: Design
    coefficients_: Floats
    intercept_: float

    @property
    def inputs_(self) -> list[Variable]:
        used = np.unique(self.design_.owners[self.coefficients_ != 0])
        return [self.design_.variables[v] for v in used]

    def _settle(self, data: Training) -> None:
        self.design_ = self.design_.relying_on(self.coefficients_ != 0, data)

    def _risk(self, values: Floats) -> Floats:
        return self.design_.pooled(
            values, lambda matrix: expit(self.intercept_ + matrix @ self.coefficients_)
        )
