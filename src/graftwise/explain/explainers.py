"""The two explainers of the shap library that are used. Each gives its values and their base."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.parameters.trees import Tree
from graftwise.models.tree_model import TreeModel

FEWEST_ROWS, FEWEST_BACKGROUND, MOST_ORDERS = 30, 20, 100
TREE_WORK = 10**9  # rows x background rows x nodes, beyond which the background is cut down
CHUNK = 50  # rows; in one long call the library would print a progress bar of its own


def of_trees(model: TreeModel, rows: Floats, background: Floats) -> tuple[Floats, float]:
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


def sampled(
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
