import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from graftwise.models.binned_tree import (
    GAP,
    SUBTRACTED_FROM,
    BinnedRows,
    Growth,
    descend,
    filled_columns,
    first_state,
    grow_rate_tree,
)
from graftwise.models.forest import forest_growth


def grow_tree(codes, y, weight, tries, leaf, seed):
    growth = forest_growth(tries, leaf)
    return grow_rate_tree(BinnedRows.of(codes), y, weight, growth, first_state(seed))


@pytest.mark.parametrize("seed", range(5))
def test_with_every_feature_tried_it_is_scikit_learns_tree(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, [2, 5, 24, 48], (1500, 4)).astype(np.uint8)
    y = (rng.random(1500) < (codes[:, 2] + 10 * codes[:, 0] + 8) / 50).astype(float)
    weight = rng.random(1500) * (rng.random(1500) < 0.7)
    tree = grow_tree(codes, y, weight, 4, 40, seed)
    theirs = DecisionTreeRegressor(min_samples_leaf=40, random_state=0).fit(codes, y, weight)
    leaves = descend(tree, filled_columns(codes))
    assert tree.value[leaves] == pytest.approx(theirs.predict(codes))
    assert len(tree.value) > 20


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_by_subtraction_is_the_top_of_one_grown_from_the_rows(seed):
    rng, rows = np.random.default_rng(seed), 2 * SUBTRACTED_FROM
    codes = rng.integers(0, [2, 5, 24, 48], (rows, 4)).astype(np.uint8)
    y = (rng.random(rows) < (codes[:, 2] + 10 * codes[:, 0] + 8) / 50).astype(float)
    codes += GAP * (rng.random(codes.shape) < 0.15).astype(np.uint8)
    binned, weight = BinnedRows.of(codes), rng.random(rows)
    short, deep = (
        grow_rate_tree(binned, y, weight, Growth(4, least_rows=30, depth=depth), 1)
        for depth in (5, 99)
    )

    def top(tree, node=0, depth=0):
        if tree.left[node] < 0 or depth == 5:
            return [round(tree.value[node], 9)]
        left, right = (top(tree, tree.left[node] + side, depth + 1) for side in (0, 1))
        return [tree.feature[node], tree.first_right[node], *left, *right]

    assert top(short) == top(deep)
    assert len(short.left) > 25


def test_one_try_picks_each_varying_feature_alike():
    codes = np.random.default_rng(0).integers(0, [9, 1, 9, 9], (200, 4)).astype(np.uint8)
    y = (codes.sum(axis=1) > 12).astype(float)
    seeds = np.random.default_rng(1).integers(2**31, size=900).tolist()
    roots = [grow_tree(codes, y, np.ones(200), 1, 10, seed).feature[0] for seed in seeds]
    assert np.bincount(roots) == pytest.approx([300, 0, 300, 300], abs=45)


def test_blanks_choose_no_split_but_count_in_the_rates():
    codes = np.repeat([0, 1, GAP + 1], 40).astype(np.uint8)[:, None]
    y = np.concatenate([np.arange(40) < events for events in (10, 30, 40)]).astype(float)
    tree = grow_tree(codes, y, np.ones(120), 1, 10, 0)
    # Odds of 1/3 and 3, doubled because the blanks lift everyone's odds from 1 to 2.
    assert tree.value == pytest.approx([2 / 3, 2 / 5, 6 / 7])
    rows = np.array([80, 0, 40])
    assert descend(tree, codes.T.copy())[rows].tolist() == [0, 1, 2]
    assert descend(tree, filled_columns(codes))[rows].tolist() == [2, 1, 2]
