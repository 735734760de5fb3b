"""What forests and boosted trees share: they split only at round cut-points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.modelfile.parameters.features import stored_design
from graftwise.modelfile.parameters.trees import Tree, TreeParameters
from graftwise.models.base import Training
from graftwise.models.binned_tree import GAP, BinnedTree
from graftwise.models.design_matrix import DesignMatrixModel
from graftwise.prepare.cuts import round_cuts
from graftwise.prepare.matrix import Design
from graftwise.prepare.variables import RARE

FEWEST_BINS, MOST_BINS, BIN_ROWS = 24, 48, 20


class Nodes(NamedTuple):
    """One tree. A row goes right where its feature is at least `value`."""

    feature: Ints  # -1 at a leaf
    value: Floats  # the cut-point, or what a leaf gives
    left: Ints
    right: Ints


class Ensemble(NamedTuple):
    """The risk is the leaves' mean, kept `floor` from 0 and 1; or, where there is an
    `intercept`, the logistic function of it and their sum."""

    trees: list[Nodes]
    intercept: float | None = None
    floor: float = 0.0


class TreeModel(DesignMatrixModel):
    """Trees learn from bin numbers, so that no split point gives away a patient's value."""

    why_not_stored = None
    cuts_: list[Floats]  # for each of `design_.features`
    trees_: list[BinnedTree]
    leaf_rows_: int  # no leaf was allowed fewer training rows

    def ensemble(self) -> Ensemble:
        """The trees as plain arrays, in the features' own units."""
        raise NotImplementedError

    @property
    def used_(self) -> Bools:
        split_on = np.concatenate([tree.feature for tree in self.ensemble().trees])
        return np.isin(np.arange(len(self.cuts_)), split_on)

    def _parameters(self) -> TreeParameters:
        ensemble, used = self.ensemble(), self.used_
        place = np.append(np.cumsum(used) - 1, -1)  # among the used features; a leaf stays -1
        renumbered = (tree._replace(feature=place[tree.feature]) for tree in ensemble.trees)
        trees = [Tree(**{k: v.tolist() for k, v in t._asdict().items()}) for t in renumbered]
        stored = stored_design(self.design_, used) | {"leaf_rows": self.leaf_rows_}
        return TreeParameters(
            intercept=ensemble.intercept, floor=ensemble.floor, trees=trees, **stored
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
        codes = np.zeros((len(matrix), len(self.cuts_) or 1), np.uint8)
        for j, cuts in enumerate(self.cuts_):
            codes[:, j] = cuts.searchsorted(matrix[:, j], "right")
        return codes

    def _total(self, matrix: Floats) -> Floats:
        """The sum of each row's leaves."""
        codes, rows = self._binned(matrix), np.arange(len(matrix))
        return sum((t.rate[t.leaves(codes, rows)] for t in self.trees_), np.zeros(len(rows)))

    def _nodes(self, tree: BinnedTree) -> Nodes:
        value, inner = tree.rate.astype(float), tree.left >= 0
        splits = zip(tree.feature[inner].tolist(), tree.first_right[inner].tolist(), strict=True)
        value[inner] = [self.cuts_[j][first - 1] for j, first in splits]
        return Nodes(np.where(inner, tree.feature, -1), value, tree.left, tree.left + inner)


def _with_commonest_levels(design: Design) -> Design:
    """Filled with its levels' shares, a blank category would read to a tree as none of them."""
    fill, is_level = (
        design.fill.copy(),
        np.array([f.kind == "level" for f in design.features], bool),
    )
    for v in np.unique(design.owners[is_level]):
        flags = np.flatnonzero(is_level & (design.owners == v))
        if len(flags) > 1 and not design.variables[v].blanks:
            fill[flags] = flags == flags[fill[flags].argmax()]
    return replace(design, fill=fill)
