"""What the models share that learn from a design matrix: filled-in numbers, and flags."""

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.errors import FileWords, InputError
from graftwise.models.base import RiskModel, Training
from graftwise.prepare.matrix import Design
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable


class DesignMatrixModel(RiskModel):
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

    def check_storable(self, name: str) -> None:
        super().check_storable(name)
        if Preparation.checked(self.preparation or {}, "preparation").impute == "neighbours":
            raise InputError(
                FileWords(
                    f'{name} cannot be saved with impute = "neighbours", which needs the training '
                    'patients\' rows to predict. Under [prepare], set impute = "chained", which '
                    'stores coefficients only; or deliver "score", and keep this model under run = '
                    "[...].",
                    f"{name} cannot be saved if blanks are filled from similar patients, whose "
                    f"rows it would need. Fill them by chained equations, or deliver the points "
                    f"card.",
                )
            )

    def _settle(self, data: Training) -> None:
        if self.design_.chain:
            self.design_ = self.design_.relying_on(self.used_, data)

    def _risk(self, values: Floats) -> Floats:
        return self.design_.pooled(values, self._matrix_risk)


def padded(matrix: Floats) -> Floats:
    """With a column of zeros if it has no other, as scikit-learn takes no empty matrix."""
    return matrix if matrix.shape[1] else np.zeros((len(matrix), 1))
