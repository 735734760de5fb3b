import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from graftwise.models.binned_tree import grow_tree


@pytest.mark.parametrize("seed", range(5))
def test_with_every_feature_tried_it_is_scikit_learns_tree(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, [2, 5, 24, 48], (1500, 4)).astype(np.uint8)
    y = (rng.random(1500) < (codes[:, 2] + 10 * codes[:, 0] + 8) / 50).astype(float)
    weight = rng.random(1500) * (rng.random(1500) < 0.7)
    tree = grow_tree(np.ascontiguousarray(codes.T), y, weight, 4, 40, seed)
    theirs = DecisionTreeRegressor(min_samples_leaf=40, random_state=0).fit(codes, y, weight)
    assert tree.rate[tree.leaves(codes)] == pytest.approx(theirs.predict(codes))
    assert len(tree.rate) > 20


def test_one_try_picks_each_varying_feature_alike():
    codes = np.random.default_rng(0).integers(0, [9, 1, 9, 9], (200, 4)).astype(np.uint8)
    columns, y = np.ascontiguousarray(codes.T), (codes.sum(axis=1) > 12).astype(float)
    seeds = np.random.default_rng(1).integers(2**31, size=900).tolist()
    roots = [grow_tree(columns, y, np.ones(200), 1, 10, seed).feature[0] for seed in seeds]
    assert np.bincount(roots) == pytest.approx([300, 0, 300, 300], abs=45)
