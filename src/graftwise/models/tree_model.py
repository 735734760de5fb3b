"""What forests and boosted trees share: they split only at round cut-points."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from graftwise._types import Bools, Codes, Floats
from graftwise.modelfile.parameters.features import stored_design
from graftwise.modelfile.parameters.trees import Tree, TreeParameters, leaves_to_risk
from graftwise.models.base import Training
from graftwise.models.binned_tree import GAP, BinnedTree, descend, filled_columns
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.prepare.bins import bin_numbers
from graftwise.prepare.cuts import round_cuts
from graftwise.prepare.matrix import Design
from graftwise.prepare.variables import RARE

FEWEST_BINS, MOST_BINS, BIN_ROWS = 24, 48, 20


class TreeModel(DesignMatrixModel):
    """Trees learn from bin numbers, so that no split point gives away a patient's value."""

    why_not_stored: ClassVar[str | None] = None
    cuts_: list[Floats]  # for each of `design_.features`
    trees_: list[BinnedTree]
    leaf_rows_: int  # no leaf was allowed fewer training rows
    base_odds_: float | None = None  # what boosted trees start from; None for a forest
    floor_: float = 0.0  # how far the risks are kept from 0 and 1
    is_joint = False  # whether the trees' values are mean risks over several targets

    @property
    def used_(self) -> Bools:
        split_on = np.concatenate([tree.feature[tree.left >= 0] for tree in self.trees_])
        return np.isin(np.arange(len(self.cuts_)), split_on)

    def stored_trees(self) -> list[Tree]:
        """The trees with their cut-points in own units. They number only the `used_` features."""
        trees, used = [], np.flatnonzero(self.used_)
        for tree in self.trees_:
            value, inner = tree.value.astype(float), tree.left >= 0
            splits = zip(tree.feature[inner], tree.first_right[inner].tolist(), strict=True)
            value[inner] = [self.cuts_[j][first - 1] for j, first in splits]
            stored = Tree(
                feature=np.where(inner, used.searchsorted(tree.feature), -1).tolist(),
                value=value.tolist(),
                left=tree.left.tolist(),
                right=(tree.left + inner).tolist(),
            )
            trees.append(stored)
        return trees

    def _parameters(self) -> TreeParameters:
        return TreeParameters(
            intercept=self.base_odds_,
            floor=self.floor_,
            leaf_rows=self.leaf_rows_,
            trees=self.stored_trees(),
            **stored_design(self.design_, self.used_),
        )

    def _learn_bins(self, data: Training) -> Codes:
        """Set `design_` and `cuts_`, and give the training rows' codes: see `binned_tree`."""
        self.design_ = _with_commonest_levels(Design.learn(data, scale=None))
        matrix = self.design_.apply(data.values)
        bins = int(np.clip(len(matrix) // BIN_ROWS, FEWEST_BINS, MOST_BINS))
        shares = (np.arange(1, bins) / bins).tolist()
        known = np.where(np.isnan(self.design_.expand(data.values)), np.nan, matrix)
        self.cuts_ = [
            round_cuts(column, shares, RARE) if feature.kind == "number" else np.array([0.5])
            for feature, column in zip(self.design_.features, known.T, strict=True)
        ]
        codes = self._binned(matrix)
        codes[:, : len(self.cuts_)] += GAP * self.design_.gaps(data).astype(np.uint8)
        return codes

    def _binned(self, matrix: Floats) -> Codes:
        return (
            bin_numbers(matrix, self.cuts_) if self.cuts_ else np.zeros((len(matrix), 1), np.uint8)
        )

    def _matrix_risk(self, matrix: Floats) -> Floats:
        columns = filled_columns(self._binned(matrix))
        total = sum((t.value[descend(t, columns)] for t in self.trees_), np.zeros(len(matrix)))
        return leaves_to_risk(total, len(self.trees_), self.base_odds_, self.floor_)


def _with_commonest_levels(design: Design) -> Design:
    """Filled with its levels' shares, a blank category would read to a tree as none of them."""
    fill = design.fill.copy()
    is_level = np.array([f.kind == "level" for f in design.features], bool)
    for v in np.unique(design.owners[is_level]):
        flags = np.flatnonzero(is_level & (design.owners == v))
        if len(flags) > 1 and not design.variables[v].blanks:
            fill[flags] = flags == flags[fill[flags].argmax()]
    return replace(design, fill=fill)
