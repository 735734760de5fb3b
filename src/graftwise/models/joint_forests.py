"""Random forests that learn the whole follow-up, or every grade, with one set of trees.

The trees are those of any `Forest`, grown on the share of the rungs that each patient reached. Each
leaf then holds its patients' risk at every rung. So, unlike a card or an equation, a forest may
rank patients one way at one month and another way at five years. Its risks are calibrated out of
bag, and then kept in the rungs' order.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, logit

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.modelfile.lines import RiskLines
from graftwise.models.base import RiskModel, Training
from graftwise.models.binned_tree import ROWS_PER_TREE, BinnedTree, descend, filled_columns
from graftwise.models.calibration import intercept_for, trusted_slope
from graftwise.models.follow_up import Rungs, knot_times, reached_by
from graftwise.models.forest import TREES, GrowingForest, Nodes
from graftwise.models.joint import FollowUpModel, GradeModel, JointModel, with_shares
from graftwise.models.tree_model import TreeModel
from graftwise.stats.censoring import Method

MOST_KNOTS = 12  # each takes two numbers in every node
LEAST_KNOWN = 0.05  # of the weight that a patient's neighbours should have at a rung


@kernel
def _node_means(tree: BinnedTree, stops: Nodes, mass: Floats, amounts: Floats) -> Floats:
    """Nodes x amounts. A row with a gap stops at the split that it cannot take.

    Two children are moved together to suit all their parent's rows, gaps included. Else the leaves
    would speak only for patients with no blank.
    """
    sums, total = np.zeros((len(tree.left), amounts.shape[1])), np.zeros(len(tree.left))
    for row, node in enumerate(stops):
        total[node] += mass[row]
        for k in range(amounts.shape[1]):
            sums[node, k] += mass[row] * amounts[row, k]
    for parent in range(len(total) - 1, -1, -1):
        left = tree.left[parent]
        if left >= 0:
            total[parent] += total[left] + total[left + 1]
            for k in range(amounts.shape[1]):
                sums[parent, k] += sums[left, k] + sums[left + 1, k]
    means = np.zeros(sums.shape)
    for k in range(amounts.shape[1]):
        means[0, k] = sums[0, k] / total[0]
    for parent in range(len(total)):
        left, right = tree.left[parent], tree.left[parent] + 1
        for k in range(amounts.shape[1] if left >= 0 else 0):
            known = (sums[left, k] + sums[right, k]) / (total[left] + total[right])
            means[left, k] = means[parent, k] - known + sums[left, k] / total[left]
            means[right, k] = means[parent, k] - known + sums[right, k] / total[right]
    return means


@kernel
def _add_votes(votes: Floats, rows: Ints, means: Floats, leaves: Nodes) -> None:
    """`votes[rows] += means[leaves]`, without the copies that NumPy would make."""
    for i, row in enumerate(rows):
        for k in range(votes.shape[1]):
            votes[row, k] += means[leaves[i], k]


@dataclass(kw_only=True)
class _Growing(GrowingForest):
    """Each tree also averages the rows' `amounts` in its nodes, and votes with those."""

    amounts: Floats
    mass: Floats
    means: list[Floats] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sums = np.zeros(self.amounts.shape)

    def vote(self, tree: BinnedTree, times: Ints, rows: Ints, leaves: Nodes) -> None:
        super().vote(tree, times, rows, leaves)
        drawn = np.flatnonzero(times)
        stops = descend(tree, self.binned.columns.take(drawn, axis=1))
        mass = times[drawn] * self.mass[drawn]
        self.means.append(_node_means(tree, stops, mass, self.amounts[drawn]))
        _add_votes(self.sums, rows, self.means[-1], leaves)

    def held_out_means(self) -> Floats:
        usual = np.average(self.amounts, axis=0, weights=self.mass)
        voters = self.voters[:, None]
        return np.where(voters > 0, self.sums / np.maximum(voters, 1), usual)


class _JointForest(JointModel, TreeModel):
    """`lines_` calibrate each rung's own log-odds. The index is that of the mean over the rungs."""

    why_not_stored = "its trees hold a risk for every time or grade, and a model file's hold one"
    is_joint = True
    _in_order: np.ufunc  # of two neighbouring rungs' log-odds, the one that the later must have

    def _fit_ladder(
        self,
        data: Training,
        shares: Training,
        rng: np.random.Generator,
        knots: Floats,
        reached: Floats,
        known: Floats,
    ) -> Floats:
        """`reached` and the censoring weights, `known`, are rows x knots."""
        X, self.floor_ = self._learn_bins(shares), 0.5 / (data.weight.sum() + 1)
        tries, amounts = round(X.shape[1] ** 0.5), np.hstack([known * reached, known])
        # A whole curve needs more patients than one risk, and a large cohort can spare them.
        leaf = max(data.leaf_rows, round(min(len(X), ROWS_PER_TREE) ** 0.5 / 2))
        forest = _Growing(X, shares, tries, leaf, amounts=amounts, mass=data.weight)
        forest.grow(rng.integers(2**31, size=TREES).tolist())
        self.trees_, self.means_, self.leaf_rows_ = forest.trees, forest.means, forest.leaf
        index, raw = logit(forest.held_out(self.floor_)), self._log_odds(forest.held_out_means())
        slope = trusted_slope(index.round(2), shares.y, shares.weight)
        rungs = zip(raw.T, reached.clip(1e-6, 1 - 1e-6).T, known.T * data.weight, strict=True)
        intercepts = [intercept_for(slope * own, y, weight) for own, y, weight in rungs]
        slopes = [slope] * len(knots)
        self.lines_ = RiskLines(knots=knots.tolist(), intercepts=intercepts, slopes=slopes)
        self.out_of_bag_ = np.vstack([raw, np.full(len(knots), np.nan)])[data.source]
        return index

    def _log_odds(self, means: Floats) -> Floats:
        events, known = np.hsplit(means, 2)
        return logit((events / known.clip(LEAST_KNOWN)).clip(self.floor_, 1 - self.floor_))

    def _calibrated(self, raw: Floats, places: Floats) -> Floats:
        """Rows x places. Between knots and beyond them, the risks run as `RiskLines` do."""
        lines = self.lines_
        at_knots = self._in_order.accumulate(lines.intercepts + raw * lines.slopes, axis=1)
        with np.errstate(divide="ignore"):
            where, knots = np.log(places), np.log(lines.knots)
        weights = [np.interp(where, knots, own) for own in np.eye(len(knots))]
        return expit(at_knots @ weights + np.minimum(where - knots[0], 0))

    def _risks(self, values: Floats, places: Floats) -> Floats:
        def risks(matrix: Floats) -> Floats:
            columns, rows = filled_columns(self._binned(matrix)), np.arange(len(matrix))
            sums = np.zeros((len(matrix), self.means_[0].shape[1]))
            for tree, means in zip(self.trees_, self.means_, strict=True):
                _add_votes(sums, rows, means, descend(tree, columns))
            return self._calibrated(self._log_odds(sums / len(self.trees_)), places)

        return self.design_.pooled(values, risks)

    def _index(self, values: Floats) -> Floats:
        return logit(self._risk(values))

    def _one_target(self, at: float) -> RiskModel:
        model = TargetForest()
        model.forest_, model.place_ = self, np.array([at])
        model.design_, model.cuts_, model.trees_ = self.design_, self.cuts_, self.trees_
        return model

    def at(self, target: Any) -> RiskModel:
        """No line leads from one target's risk to the others', as there is no one index."""
        model = super().at(target)
        model.training_risk_ = self._calibrated(self.out_of_bag_, self._places([target]))[:, 0]
        model.other_targets_ = None
        return model


class TargetForest(TreeModel):
    """One horizon or grade of a joint forest, as its `at` gives it."""

    why_not_stored = _JointForest.why_not_stored
    is_joint = True
    forest_: _JointForest
    place_: Floats

    def _risk(self, values: Floats) -> Floats:
        return self.forest_._risks(values, self.place_)[:, 0]


@dataclass(kw_only=True, repr=False, eq=False)
class SurvivalForest(FollowUpModel, _JointForest):
    """A random forest of 200 trees, whose leaves hold the cumulative incidence at up to 12 times.

    A patient's risk never falls with time. It takes `y` as `SurvivalScore` does.

    Args:
        censoring: With `"predictors"`, the chance of being censored may depend on the predictors,
            as when the sickest are transplanted first. With `"kaplan-meier"` it is taken to be
            unrelated to them.
    """

    censoring: Method = "predictors"
    _in_order = np.maximum

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        assert data.outcome is not None
        _, time, status = data.outcome.T
        rungs, knots = Rungs.of(time, status), knot_times(time, status, 1)
        shares = with_shares(data, rungs.shares(np.zeros(len(time))), rungs.known)
        knots = knots[np.unique(np.linspace(0, len(knots) - 1, MOST_KNOTS).round().astype(int))]
        known = np.column_stack([*map(self._censoring(data).weights, knots)])
        return self._fit_ladder(data, shares, rng, knots, reached_by(time, status, knots, 1), known)


class OrdinalForest(GradeModel, _JointForest):
    """A random forest of 200 trees, whose leaves hold the share of patients at each grade or worse.

    It takes `y` as `OrdinalScore` does.
    """

    _in_order = np.minimum

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        assert data.outcome is not None
        knots = np.arange(1.0, len(self.classes_))
        reached = (data.outcome[:, -1:] >= knots).astype(float)
        shares = with_shares(data, reached.mean(axis=1))
        return self._fit_ladder(data, shares, rng, knots, reached, np.ones(reached.shape))
