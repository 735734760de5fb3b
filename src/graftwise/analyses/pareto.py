"""The Pareto front, and the formulas of its two ends. It runs unasked if the study fits the model
`pareto`.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped

if TYPE_CHECKING:
    from graftwise.models.pareto import ParetoNetwork
    from graftwise.prepare.matrix import Design


class FrontPoint(Record):
    """A network of the front, on its own training rows."""

    objective: float  # cross-entropy plus weight decay
    ms: float
    ccr: float


class End(Record):
    formula: str  # in the inputs' symbols
    units: int
    links: int


class NetworkInput(Record):
    """It is −1 at `low` or where its condition is false, and 1 at `high` or where it is true."""

    symbol: str
    column: str
    kind: Literal["number", "level", "blank"]
    levels: list[str]  # the level that is flagged, or an ordered category's levels from 0
    low: float
    high: float
    blank: float | Literal["imputed", "not scored"]  # the input where the column is blank


class Result(Record):
    front: list[FrontPoint]  # from the survival end to the loss end
    survival: End
    loss: End
    inputs: list[NetworkInput]
    population: int
    generations: int
    decay: tuple[float, float] | None  # on absolute and on squared weights
    shrinkage: float


def wanted(context: Context) -> bool:
    return "pareto" in context.models


def analyse(context: Context, options: NoOptions) -> Result:
    if not wanted(context):
        raise Skipped('It describes the model "pareto". Add that to run = [...] under [models].')
    model: ParetoNetwork = context.fits["pareto"].model
    used = np.flatnonzero(model.survival_model_.used_ | model.loss_model_.used_).tolist()
    return Result(
        front=[FrontPoint(objective=m.objective, ms=m.ms, ccr=m.ccr) for m in model.front_],
        survival=_end(model.survival_model_),
        loss=_end(model.loss_model_),
        inputs=[_input(model.design_, j) for j in used],
        population=model.population,
        generations=model.generations,
        decay=model.decay_,
        shrinkage=model.shrinkage_,
    )


def _end(model: "ParetoNetwork") -> End:
    units, links = len(model.hidden_bias_), np.count_nonzero(model.hidden_weights_)
    return End(formula=model.network_.formula(), units=units, links=links)


def _input(design: "Design", j: int) -> NetworkInput:
    feature = design.features[j]
    variable = design.variables[feature.variable]
    levels = list(variable.labels)
    if feature.kind != "number":
        levels = [] if feature.level is None else [levels[feature.level]]
    blank: float | Literal["imputed", "not scored"] = "imputed"
    if feature.kind == "blank":
        blank = 1.0
    elif variable.name not in design.imputed:
        blank = "not scored"
    elif not design.chain:
        blank = float(np.clip((design.fill[j] - design.centre[j]) / design.spread[j], -1, 1))
    return NetworkInput(
        symbol=f"x{j + 1}",
        column=variable.name,
        kind=feature.kind,
        levels=levels,
        low=design.low[j],
        high=design.high[j],
        blank=blank,
    )


ANALYSIS = Analysis("Pareto networks", analyse, NoOptions, Result, wanted)
