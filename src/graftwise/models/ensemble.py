"""What forests and boosted trees share: they split only at round cut-points."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints, Singles
from graftwise.models.base import Training
from graftwise.models.designed import DesignedModel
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


class TreeModel(DesignedModel):
    """Trees learn from bin numbers, so that no split point gives away a patient's value."""

    cuts_: list[Floats]  # for each of `design_.features`

    def ensemble(self) -> Ensemble:
        """The trees as plain arrays, in the features' own units."""
        raise NotImplementedError

    @property
    def used_(self) -> Bools:
        split_on = np.concatenate([tree.feature for tree in self.ensemble().trees])
        return np.isin(np.arange(len(self.cuts_)), split_on)

    def _learn_bins(self, data: Training) -> Singles:
        """Set `design_` and `cuts_`, and give the training rows' bin numbers."""
        self.design_ = Design.learn(data, scale=None)
        matrix = self.design_.apply(data.values)
        bins = int(np.clip(len(matrix) // BIN_ROWS, FEWEST_BINS, MOST_BINS))
        shares = (np.arange(1, bins) / bins).tolist()
        known = np.where(np.isnan(self.design_.expand(data.values)), np.nan, matrix)
        self.cuts_ = [
            round_cuts(column, shares, RARE) if feature.kind == "number" else np.array([0.5])
            for feature, column in zip(self.design_.features, known.T, strict=True)
        ]
        return self._binned(matrix)

    def _binned(self, matrix: Floats) -> Singles:
        codes = np.zeros((len(matrix), len(self.cuts_) or 1), np.float32)
        for j, cuts in enumerate(self.cuts_):
            codes[:, j] = cuts.searchsorted(matrix[:, j], "right")
        return codes

    def _matrix(self, values: Floats) -> Singles:
        """What the trees read, from encoded values."""
        return self._binned(self.design_.apply(values))

    def _nodes(
        self, feature: Ints, first_right: Floats | Ints, leaf: Floats, left: Ints, right: Ints
    ) -> Nodes:
        """`first_right` is the lowest bin that goes right. A leaf's `left` is negative."""
        value, inner = leaf.astype(float), left >= 0
        splits = zip(feature[inner].tolist(), first_right[inner].astype(int).tolist(), strict=True)
        value[inner] = [self.cuts_[j][first - 1] for j, first in splits]
        return Nodes(np.where(inner, feature, -1), value, left, right)
