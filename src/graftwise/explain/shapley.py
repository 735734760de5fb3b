"""SHAP values for each original variable of any fitted `RiskModel`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.modelfile.card import LogisticMap
from graftwise.modelfile.parameters.trees import Tree
from graftwise.models.base import RiskModel
from graftwise.models.cards import CardModel
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.models.linear import LinearModel
from graftwise.models.tree_model import TreeModel
from graftwise.stats.odds import log_odds

BUDGET = 800_000  # predictions that a sampled explanation may ask for
BACKGROUND = 100  # the most background rows for a model that is not additive

Method = Literal["additive", "trees", "sampled"]
Scale = Literal["log-odds", "log-hazard", "risk", "mean risk"]  # the last, over several targets
FEWEST_ROWS, FEWEST_BACKGROUND, MOST_ORDERS = 30, 20, 100
TREE_WORK = 10**9  # rows x background rows x nodes, beyond which the background is cut down
CHUNK = 50  # rows; in one long call the library would print a progress bar of its own


@dataclass(frozen=True, eq=False)
class Attribution:
    """SHAP values: `base` plus a row of `values` is the model's output for that row.

    The sum does not hold where a forest's vote is held back from 0 or 1.

    Attributes:
        names: The model's variables, with one for each original column.
        values: An array with a row for each row that was explained, and a column for each name.
        base: The model's mean output over the background.
        scale: The scale of that output. It is the log-hazard for `cox`, the risk for a forest, the
            mean risk over the times or grades for a forest of those, and otherwise the log-odds.
        method: `"additive"` for cards and linear models, which is exact. `"trees"` for forests
            and boosted trees, by the shap library's `TreeExplainer`. `"sampled"` for any other
            model, and any that pools several imputations, by its `PermutationExplainer`.
    """

    names: list[str]
    values: Floats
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
    """Measure how far each variable moves each patient's prediction from the typical patient's.

    The values show what a model relies on, and say nothing of cause. A blank that the model fills
    is credited with the effect of its filled value. In trees, a category gets the sum of its
    levels' values, which is near its own Shapley value but not equal to it.

    Args:
        model: Any fitted Graftwise estimator.
        frame: The patients to explain.
        background: The patients who stand for the typical one. By default they are `frame`. A
            model that is not additive uses at most 100 of them, and as few as 20 if it is slow.
        budget: The most predictions that a sampled explanation may ask for. If that is too few
            for every row, only the first rows are explained (at least 30), so shuffle them.
        seed: Fixes the draw of the background, and the sampling.

    Returns:
        The values, with their scale and method.

    Examples:
        >>> import numpy as np
        >>> import pandas as pd
        >>> from graftwise import PointScore
        >>> patients = pd.DataFrame({"age": np.arange(20, 80).repeat(3)})  # simulated
        >>> model = PointScore().fit(patients, patients.age >= 60)
        >>> found = shap_values(model, patients)
        >>> found.names, found.scale, found.values.shape
        (['age'], 'log-odds', (180, 1))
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
            scale: Scale = "log-odds" if model.link == "logit" else "log-hazard"
            return Attribution(names, ((rows - usual) * weights) @ gather, base, scale, "additive")
        if isinstance(model, TreeModel):
            values, base = _of_trees(model, rows, typical[drawn])
            scale = "risk" if model.base_odds_ is None else "log-odds"
            scale = "mean risk" if model.is_joint else scale
            return Attribution(names, values @ gather[model.used_], base, scale, "trees")

    def output(matrix: Floats) -> Floats:
        return log_odds(risk(matrix))

    read, players = np.unique(owners, return_inverse=True)
    found, base = _sampled(output, players, rows, typical[drawn], budget, seed)
    values = np.zeros((len(found), len(names)))
    values[:, read] = found
    return Attribution(names, values, base, "log-odds", "sampled")


def _of_trees(model: TreeModel, rows: Floats, background: Floats) -> tuple[Floats, float]:
    """Interventional Tree SHAP for each feature in `used_`: exact, given the background."""
    stored, used = model.stored_trees(), np.flatnonzero(model.used_).tolist()
    cuts = [model.cuts_[j] for j in used]
    share = 1 / len(stored) if model.base_odds_ is None else 1.0
    leaves = sum(tree.value[0] for tree in stored if tree.feature[0] < 0)
    base = float((model.base_odds_ or 0.0) + share * leaves)
    if not (trees := [_arrays(tree, cuts, share) for tree in stored if tree.feature[0] >= 0]):
        return np.zeros((len(rows), 0)), base
    import shap

    def binned(matrix: Floats) -> Floats:
        """The library compares in single precision, which could cross a cut-point."""
        bins = [model.cuts_[j].searchsorted(matrix[:, j], "right") for j in used]
        return np.column_stack(bins).astype(float)

    nodes = sum(len(tree.value) for tree in stored)
    background = background[: max(TREE_WORK // (len(rows) * nodes), FEWEST_BACKGROUND)]
    given = {"trees": trees, "base_offset": base, "tree_output": "raw_value"}
    explainer = shap.TreeExplainer(given, binned(background), feature_perturbation="interventional")
    parts = [
        explainer.shap_values(binned(rows[at : at + CHUNK])) for at in range(0, len(rows), CHUNK)
    ]
    return np.vstack(parts), float(explainer.expected_value)


def _arrays(tree: Tree, cuts: Sequence[Floats], share: float) -> dict[str, Any]:
    feature, value = np.array(tree.feature), np.array(tree.value)
    inner, thresholds = feature >= 0, np.zeros(len(value))
    splits = zip(feature[inner], value[inner], strict=True)
    thresholds[inner] = [cuts[j].searchsorted(cut) + 0.5 for j, cut in splits]
    return {
        "children_left": np.array(tree.left),
        "children_right": np.array(tree.right),
        "children_default": np.array(tree.left),
        "features": feature,
        "thresholds": thresholds,
        "values": np.where(inner, 0.0, share * value)[:, None],
        "node_sample_weight": np.ones(len(inner)),
    }


def _sampled(
    output: Callable[[Floats], Floats],
    players: Ints,
    rows: Floats,
    background: Floats,
    budget: int,
    seed: int,
) -> tuple[Floats, float]:
    """From random orders of the players, each walked forth and back. `players` owns each column.

    The budget goes first to rows, then to the background, then to more orders.
    """
    if not len(players):
        return np.zeros((len(rows), 0)), float(output(background).mean())
    import shap

    count = int(players.max()) + 1
    walks = budget // (steps := 2 * count + 1)
    rows = rows[: max(walks // FEWEST_BACKGROUND, FEWEST_ROWS)]
    background = background[: max(walks // len(rows), FEWEST_BACKGROUND)]
    orders = int(np.clip(walks // (len(rows) * len(background)), 1, MOST_ORDERS))

    # The library sees a row's number for each player that is present, and 0 for the others. That
    # keeps a variable's columns together, and spares the long compilation of its own masker.
    def mask(present: Bools, numbers: Floats) -> Floats:
        return (present * numbers)[None]

    def worth(coalitions: Floats) -> Floats:
        own = rows[coalitions.max(axis=1).astype(np.int64) - 1]
        mixed = np.where((coalitions > 0)[:, None, players], own[:, None], background)
        return output(mixed.reshape(-1, len(players))).reshape(len(own), -1).mean(axis=1)

    numbers = np.repeat(np.arange(1.0, len(rows) + 1)[:, None], count, axis=1)
    state = np.random.get_state()  # noqa: NPY002 - the library seeds and draws from the global one
    try:
        explainer = shap.PermutationExplainer(worth, mask, seed=seed)
        # A row at a time: given several, it also computes main effects that were not asked for.
        found = [
            explainer(row[None], max_evals=orders * steps, batch_size=steps, silent=True).values
            for row in numbers
        ]
    finally:
        np.random.set_state(state)  # noqa: NPY002
    return np.vstack(found), float(output(background).mean())
