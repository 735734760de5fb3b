"""SHAP values for each original variable of any fitted `RiskModel`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.explain import explainers
from graftwise.modelfile.card import LogisticMap
from graftwise.models.base import RiskModel
from graftwise.models.cards import CardModel
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.models.linear import LinearModel
from graftwise.models.tree_model import TreeModel
from graftwise.stats.odds import log_odds

BUDGET = 800_000  # predictions that a sampled explanation may ask for
BACKGROUND = 100  # the most background rows for a model that is not additive

Method = Literal["additive", "trees", "sampled"]
Scale = Literal["log-odds", "risk"]


@dataclass(frozen=True, eq=False)
class Attribution:
    """`base` plus a row of `values` is the model's output for that row, on `scale`."""

    names: list[str]
    values: Floats  # rows x names
    base: float
    scale: Scale
    method: Method

    @property
    def importance(self) -> Floats:
        """The mean absolute value for each of `names`."""
        return np.abs(self.values).mean(axis=0)


def shap_values(
    model: RiskModel,
    frame: pd.DataFrame,
    background: pd.DataFrame | None = None,
    *,
    budget: int = BUDGET,
    seed: int = 0,
) -> Attribution:
    """How far each variable moves each row from the typical row of `background`, or of `frame`.

    A sampled explanation covers only the first rows if `budget` is too small for all, so shuffle
    them. A blank that the model fills is credited with the effect of its filled value.
    """
    names, rows = [variable.name for variable in model.variables_], model.encode(frame)
    typical = rows if background is None else model.encode(background)
    if not len(rows) or not len(typical):
        raise InputError("There is no row to explain, or none in the background.", "Give some.")

    if isinstance(model, CardModel) and isinstance(line := model.card_.risk_map, LogisticMap):
        own, usual = model.card_.points(rows), model.card_.points(typical).mean(axis=0)
        base = line.intercept + line.scale * usual.sum()
        return Attribution(names, line.scale * (own - usual), float(base), "log-odds", "additive")

    owners = np.arange(len(names))
    risk: Callable[[Floats], Floats] = model._risk
    drawn = np.random.default_rng(seed).permutation(len(typical))[:BACKGROUND]
    # Risks pooled over several imputations are neither additive nor one set of trees.
    if isinstance(model, DesignMatrixModel) and len(draws := model.design_.draws()) == 1:
        owners, risk = model.design_.owners, model._matrix_risk
        rows, typical = (model.design_.apply(values, draws[0]) for values in (rows, typical))
        gather = owners[:, None] == np.arange(len(names))
        if isinstance(model, LinearModel):
            usual, weights = typical.mean(axis=0), model.coefficients_
            base = float(model.intercept_ + usual @ weights)
            return Attribution(
                names, ((rows - usual) * weights) @ gather, base, "log-odds", "additive"
            )
        if isinstance(model, TreeModel):
            values, base = explainers.of_trees(model, rows, typical[drawn])
            scale: Scale = "risk" if model.base_odds_ is None else "log-odds"
            return Attribution(names, values @ gather[model.used_], base, scale, "trees")

    def output(matrix: Floats) -> Floats:
        return log_odds(risk(matrix))

    read, players = np.unique(owners, return_inverse=True)
    found, base = explainers.sampled(output, players, rows, typical[drawn], budget, seed)
    values = np.zeros((len(found), len(names)))
    values[:, read] = found
    return Attribution(names, values, base, "log-odds", "sampled")
