"""Bootstrap refits of the delivered model, as parameters that can be sent on."""

from typing import Any, NamedTuple

from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe
from graftwise.matching.evidence.stored import Refit, StoredFit, without_imputation
from graftwise.modelfile.columns import Column
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.trees import Tree, TreeParameters
from graftwise.prepare.variables import Variable
from graftwise.validation import bootstrap
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers

NODES = 200_000  # in all the refits' trees: about 3 MB


class Portable(NamedTuple):
    variables: list[Variable]
    parameters: Parameters


def portable(model: Any) -> Portable:
    return Portable(model.inputs_, without_imputation(model.stored_parameters()))


class Columns:
    """The refits' columns, each stored once."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._places: dict[tuple[object, ...], int] = {}
        self.described: list[Column] = []

    def place(self, v: Variable) -> int:
        place = self._places.setdefault((v.name, v.levels, v.ordered, v.other), len(self._places))
        if place == len(self.described):
            self.described.append(describe(v, self._cohort))
        return place

    def scorer(self, fit: Portable) -> StoredFit:
        return StoredFit(columns=tuple(map(self.place, fit.variables)), parameters=fit.parameters)


def refits(
    model: Any, sample: Sample, count: int, seed: int, workers: Workers, columns: Columns
) -> list[Refit]:
    shared = (model, sample, seed, NODES // count)
    tried = workers.map("Refitting for offers", _refit, shared, range(count))
    return [
        Refit(risk=columns.scorer(risk), loss=columns.scorer(loss) if loss else None)
        for risk, loss in bootstrap.succeeded(tried)
    ]


def _refit(
    shared: tuple[Any, Sample, int, int], number: int
) -> tuple[Portable, Portable | None] | None:
    model, sample, seed, nodes = shared
    rows = bootstrap.draw(sample, seed, number)
    fitted = bootstrap.refit(model, sample, rows, (seed + number + 1) % 2**31)
    if fitted is None:
        return None
    risk, loss = portable(fitted), getattr(fitted, "loss_model_", None)
    if isinstance(risk.parameters, TreeParameters):
        risk = risk._replace(parameters=_thinned(risk.parameters, nodes))
    return risk, None if loss is None else portable(loss)


def _thinned(parameters: TreeParameters, nodes: int) -> TreeParameters:
    """The first trees that fit. A smaller forest is noisier, and shorter boosting is flatter."""
    trees: list[Tree] = []
    for tree in parameters.trees:
        if (nodes := nodes - len(tree.value)) < 0 and trees:
            break
        values = zip(tree.feature, tree.value, strict=True)
        rounded = tuple(value if feature >= 0 else round(value, 5) for feature, value in values)
        trees.append(tree.model_copy(update={"value": rounded}))
    return parameters.model_copy(update={"trees": trees})
