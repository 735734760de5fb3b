import numpy as np
import pandas as pd
import pytest

from graftwise.prepare.bins import Bins, learn_bins
from graftwise.prepare.variables import Variable


def test_a_bin_starts_at_its_cut_and_the_end_bins_are_open():
    bins = Bins(Variable("x", blanks=True), np.array([0.3, 2.0]))
    values = [-1e9, np.nextafter(0.3, 0), 0.3, np.nextafter(0.3, 1), 2, 1e9, np.nan]
    assert bins.codes(np.array(values)).tolist() == [0, 0, 1, 1, 2, 2, 3]


def test_stand_ins_for_blanks_follow_the_known_values_whatever_the_outcome():
    values = np.repeat([0, 1, 2, np.nan], [50, 30, 20, 100])[:, None]
    y, weight = 1.0 * (np.arange(200) >= 120), np.ones(200)
    binned = learn_bins([Variable("x", ("a", "b", "c"), False)], values, y, weight, {})
    codes = binned.completed(y, np.random.default_rng(0)).codes[:, 0]
    assert (binned.gaps == np.isnan(values)).all()
    assert (codes[:100] == values[:100, 0]).all()
    assert np.bincount(codes[100:120]).tolist() == [10, 6, 4]
    assert np.bincount(codes[120:]).tolist() == [40, 24, 16]


def test_given_cuts_are_the_only_ones_and_totals_match_pandas():
    rng = np.random.default_rng(0)
    values, weight = rng.normal(size=(200, 2)), rng.random(200)
    y = (values[:, 0] > 0.33).astype(float)
    binned = learn_bins([Variable("a"), Variable("b")], values, y, weight, {"a": [1, -1, 1]})
    assert binned.bins[0].cuts.tolist() == [-1, 1]
    for bins, column, totals in zip(binned.bins, values.T, binned.totals(weight), strict=True):
        bands = pd.cut(column, [-np.inf, *bins.cuts, np.inf], right=False)
        assert totals == pytest.approx(pd.Series(weight).groupby(bands, observed=False).sum())
