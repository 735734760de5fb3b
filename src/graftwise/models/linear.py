"""What every logistic or Cox equation shares."""

from typing import NamedTuple

from scipy.special import expit

from graftwise._types import Bools, Floats
from graftwise.modelfile.lines import Link, unlinked
from graftwise.modelfile.parameters.features import stored_design
from graftwise.modelfile.parameters.linear import LinearParameters
from graftwise.models.design_matrix import DesignMatrixModel


class LogisticEquation(NamedTuple):
    intercept: float
    coefficients: Floats

    def risk(self, X: Floats) -> Floats:
        return expit(self.intercept + X @ self.coefficients)


class LinearModel(DesignMatrixModel):
    """link(risk) = intercept_ + design_.apply(values) @ coefficients_

    A subclass's `_fit` sets these three, with a zero for each feature that it drops, and learns
    from `design_.centred(data)`. Prediction, the model file, the calculator and the report's
    equation then need nothing more.
    """

    why_not_stored = None
    link: Link = "logit"
    coefficients_: Floats
    intercept_: float

    @property
    def used_(self) -> Bools:
        return self.coefficients_ != 0

    def shift_log_odds(self, offset: float) -> None:
        if self.link == "logit":
            self.intercept_ += offset
        else:
            super().shift_log_odds(offset)

    def _parameters(self) -> LinearParameters:
        weights, intercept = self.design_.in_own_units(self.coefficients_, self.intercept_)
        features = stored_design(self.design_, self.used_)
        used = weights[self.used_].tolist()
        return LinearParameters(link=self.link, intercept=intercept, coefficients=used, **features)

    def _matrix_risk(self, matrix: Floats) -> Floats:
        return unlinked(self.intercept_ + matrix @ self.coefficients_, self.link)
