from itertools import product

import numpy as np
import pytest
from pytest import approx

from graftwise import stats
from graftwise.errors import InputError


@pytest.mark.parametrize("name", ["age", "bili", "albumin", "chol"])
def test_group_comparisons_match_r(r, pbc, agrees, name):
    want, rows = r["table1"]["continuous"][name], pbc.dropna(subset=name)
    a, b = rows[name][rows.y == 1], rows[name][rows.y == 0]
    agrees(welch := stats.welch(a, b), want["welch"])
    assert [welch.effect.low, welch.effect.high] == approx(want["welch"]["ci"], abs=1e-8)
    agrees(stats.mann_whitney(a, b), want["mann_whitney"])
    agrees(
        stats.kruskal_wallis(*(v for _, v in rows.groupby("stage")[name])), want["kruskal_by_stage"]
    )
    agrees(stats.shapiro_wilk(rows[name]), want["shapiro"], 1e-6)
    assert stats.standardised_difference(a, b) == approx(want["smd"], abs=1e-8)


def test_mann_whitney_is_exact_where_r_is(r, pbc, agrees):
    got = stats.mann_whitney(pbc.age[pbc.y == 1][:15], pbc.age[pbc.y == 0][:15])
    agrees(got, r["table1"]["mann_whitney_exact_age_first_15"])
    assert got.test == "Mann-Whitney test, exact"


@pytest.mark.parametrize("name", ["albumin", "stage"])
def test_spearman_matches_r(r, pbc, agrees, name):
    want, got = r["table1"][f"spearman_bili_{name}"], stats.spearman(pbc.bili, pbc[name])
    agrees(got, {"statistic": want["estimate"], "p": want["p"]})


def test_spearman_interval_covers_the_truth():
    random, truth = np.random.default_rng(0), 6 / np.pi * np.arcsin(0.3)
    draws = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (600, 40))
    effects = [stats.spearman(*draw.T).effect for draw in draws]
    assert 0.93 < np.mean([e.low < truth < e.high for e in effects]) < 0.98


def test_the_pusan_papers_41_comparisons_of_means(printed, prints_as):
    rows = printed[printed.quantity == "p_means"]
    assert len(rows) == 41
    rounding = np.array(list(product(*[(-0.005, 0.005), (-0.005, 0.005), (0,)] * 2)))
    for row in rows.itertuples():
        given = np.array(row.inputs.replace(";", " ").split(), dtype=float)
        assert stats.welch_from_summary(*given).p == approx(row.recomputed, rel=1e-8)
        corners = np.maximum([given, *(given + rounding)], [-np.inf, 0, 0] * 2)
        assert prints_as([stats.welch_from_summary(*c).p for c in corners], row.printed), row.item


def test_values_that_cannot_be_tested_give_nan():
    same, more = [0.1] * 3, [0.1] * 7
    for result in [
        stats.welch(same, more),
        stats.welch([1], [1, 2, 3]),
        stats.mann_whitney(same, more),
        stats.kruskal_wallis(same, more),
        stats.shapiro_wilk(same),
        stats.shapiro_wilk([1, 2]),
        stats.spearman(same, [1, 2, 3]),
    ]:
        assert np.isnan(result.p) and result.test
    assert np.isnan(stats.standardised_difference(same, more))


def test_shapiro_wilk_samples_a_large_cohort_whatever_its_order():
    values = np.random.default_rng(0).normal(size=6000)
    got = stats.shapiro_wilk(values)
    assert "sample of 5,000" in got.test
    assert got.p == stats.shapiro_wilk(values[::-1]).p > 0.01 > stats.shapiro_wilk(values**2).p


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.welch([], [1, 2]), "a is empty"),
        (lambda: stats.mann_whitney([1, 2], [1, np.nan]), "b is nan"),
        (lambda: stats.welch_from_summary(1, -1, 5, 1, 1, 5), "SDs of 0 or more"),
        (lambda: stats.kruskal_wallis([1, 2]), "its own argument"),
        (lambda: stats.spearman([1, 2, 3], [1, 2]), "2 values for 3 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
