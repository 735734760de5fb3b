from dataclasses import astuple
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.stats import contingency, random_table

from graftwise import stats
from graftwise.errors import InputError


@pytest.mark.parametrize("name", ["female", "hepato", "edema", "stage"])
def test_tests_of_counts_match_r(r, agrees, name):
    want = r["table1"]["categorical"][name]
    counts = want["counts"]
    agrees(stats.chi_square(counts), want["pearson"])
    agrees(stats.chi_square(counts, yates=True), want["chisq_default"])
    agrees(exact := stats.fisher(counts), want["fisher"], 1e-6)
    assert exact.test == "Fisher's exact test"
    if len(counts) == 2:
        odds = (want["fisher"]["estimate"], *want["fisher"]["ci"])
        assert astuple(exact.effect) == approx(odds, rel=1e-3)
    assert stats.standardised_difference_of_counts(counts) == approx(want["abs_smd"], abs=1e-8)


def test_the_papers_26_comparisons_of_counts(printed, prints_as):
    rows = printed[printed.quantity == "p_counts"]
    assert (len(rows), rows.paper.str.startswith("000").sum()) == (26, 24)
    for row in rows.itertuples():
        counts = [[int(cell) for cell in line.split()] for line in row.inputs.split(";")]
        p = {
            "fisher": stats.fisher(counts).p,
            "pearson": stats.chi_square(counts).p,
            "yates": stats.chi_square(counts, yates=True).p,
        }
        assert prints_as([p[row.method]], row.printed), row.item
        assert p["fisher"] == approx(row.fisher, rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", [(3, 2), (2, 5), (3, 3), (6, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_fisher_equals_a_list_of_every_table(shape, seed):
    table = np.random.default_rng(seed).integers(0, 3, shape) + np.eye(*shape, dtype=int)
    table[-1] += 1
    table[:, -1] += 1
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    ranges = [range(min(a, b) + 1) for a in rows[:-1] for b in columns[:-1]]
    inner = np.array(list(product(*ranges))).reshape(-1, shape[0] - 1, shape[1] - 1)
    top = np.concatenate([inner, (rows[:-1] - inner.sum(axis=2))[..., None]], axis=2)
    every = np.concatenate([top, (columns - top.sum(axis=1))[:, None]], axis=1)
    law = random_table(rows, columns)
    chance = law.pmf(every[(every >= 0).all(axis=(1, 2))])
    assert stats.fisher(table).p == approx(chance[chance <= law.pmf(table) * (1 + 1e-7)].sum())


def test_past_its_bound_fisher_simulates_and_says_so():
    table = [[12, 5], [7, 9], [3, 8], [4, 4]]
    rough = stats.fisher(table, max_work=10)
    assert "simulated" in rough.test
    assert rough.p == approx(stats.fisher(table).p, abs=0.004)
    large = [[30000, 3050], [40000, 3900], [35000, 3500], [31000, 3200]]
    assert stats.fisher(large).p == approx(stats.chi_square(large).p, abs=0.01)


@pytest.mark.parametrize("table", [[[0, 5], [4, 3]], [[6, 0], [2, 7]], [[9, 2], [3, 11]]])
def test_odds_ratio_equals_scipys(table):
    want = contingency.odds_ratio(table)
    assert astuple(stats.fisher(table).effect) == approx(
        (want.statistic, *want.confidence_interval())
    )


def test_the_choice_of_test_follows_the_expected_counts():
    assert stats.compare_counts([[50, 60], [70, 40]]).test == "Fisher's exact test"
    assert stats.compare_counts([[50, 60], [70, 40], [3, 1]]).test == "Fisher's exact test"
    assert stats.compare_counts([[50, 60], [70, 40], [30, 10]]).test == "Chi-square test"


def test_empty_levels_are_left_out():
    assert stats.chi_square([[5, 9], [0, 0], [8, 2]]).p == stats.chi_square([[5, 9], [8, 2]]).p
    for test in (stats.chi_square, stats.fisher, stats.compare_counts):
        assert np.isnan([test([[5, 9], [0, 0]]).p, test([[0, 0], [0, 0]]).p]).all()
    assert stats.standardised_difference_of_counts([[5, 9], [0, 0]]) == 0
    assert stats.standardised_difference_of_counts([[5, 0], [0, 3]]) == np.inf


@pytest.mark.parametrize(
    ("counts", "message"),
    [([[0.5, 1], [1, 1]], "whole numbers"), ([1, 2], "list of rows"), ([[1, 2], [1]], "equal")],
)
def test_bad_counts_are_named(counts, message):
    with pytest.raises(InputError, match=message):
        stats.fisher(counts)
