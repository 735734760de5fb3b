"""Bootstrap refits of the delivered model, as parameters that can be sent on."""

from functools import partial
from typing import Any

from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe
from graftwise.matching.evidence.stored import StoredFit, StoredRefit, without_imputation
from graftwise.modelfile.columns import Column
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.trees import Tree, TreeParameters
from graftwise.prepare.variables import Variable
from graftwise.validation import bootstrap
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers

NODES = 200_000  # in all the refits' trees: about 3 MB


def outputs(fitted: Any) -> list[Any]:
    """The fitted model and, for a Pareto fit, the second network that gives the loss index."""
    from graftwise.models.pareto import ParetoNetwork  # it loads numba, so not at the top

    return [fitted, fitted.loss_model_] if isinstance(fitted, ParetoNetwork) else [fitted]


class ColumnStore:
    """The columns of all the stored fits. Each is described once, and a fit gives its places."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._places: dict[tuple[object, ...], int] = {}
        self.described: list[Column] = []

    def place(self, v: Variable) -> int:
        place = self._places.setdefault((v.name, v.levels, v.ordered, v.other), len(self._places))
        if place == len(self.described):
            self.described.append(describe(v, self._cohort))
        return place

    def stored(self, variables: list[Variable], parameters: Parameters) -> StoredFit:
        places = tuple(map(self.place, variables))
        return StoredFit(columns=places, parameters=without_imputation(parameters))


def refits(
    model: Any, sample: Sample, count: int, seed: int, workers: Workers, columns: ColumnStore
) -> list[StoredRefit]:
    work, found = partial(_refit, model, sample, seed, NODES // count), []
    tried = workers.map("Refitting for offers", work, range(count))
    for fits in bootstrap.succeeded(tried):
        risk, *loss = (columns.stored(*fit) for fit in fits)
        found.append(StoredRefit(risk=risk, loss=loss[0] if loss else None))
    return found


def _refit(
    model: Any, sample: Sample, seed: int, nodes: int, number: int
) -> list[tuple[list[Variable], Parameters]] | None:
    rows = bootstrap.draw(sample, seed, number)
    fitted = bootstrap.refit(model, sample, rows, (seed + number + 1) % 2**31)
    if fitted is None:
        return None
    return [(own.inputs_, _thinned(own.stored_parameters(), nodes)) for own in outputs(fitted)]


def _thinned(parameters: Parameters, nodes: int) -> Parameters:
    """The first trees that fit. A smaller forest is noisier, and shorter boosting is flatter."""
    if not isinstance(parameters, TreeParameters):
        return parameters
    trees: list[Tree] = []
    for tree in parameters.trees:
        if (nodes := nodes - len(tree.value)) < 0 and trees:
            break
        values = zip(tree.feature, tree.value, strict=True)
        rounded = tuple(value if feature >= 0 else round(value, 5) for feature, value in values)
        trees.append(tree.model_copy(update={"value": rounded}))
    return parameters.model_copy(update={"trees": trees})
