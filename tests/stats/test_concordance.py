"""Harrell's, Uno's and Wolbers's C, and the Brier skill, against R and brute force."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graftwise.stats import censoring_weights, influence
from graftwise.stats.censoring import Censoring, Covariates
from graftwise.stats.concordance import PairWeights, concordance, ordinal_concordance


@pytest.fixture(scope="module")
def want(shared):
    return json.loads((shared / "reference/r/time-to-event.json").read_text())


def by_pairs(weight, score):
    """`weight` is that of each pair: the row that fared worse, by the other."""
    return (weight * (np.sign(score[:, None] - score) + 1) / 2).sum() / weight.sum()


def test_harrell_and_uno_match_r(shared, want):
    pbc = pd.read_csv(shared / "data/pbc/pbc.csv").dropna(subset="trt")
    score = pbc.assign(log_bili=np.log(pbc.bili))[want["terms"]].to_numpy() @ want["cox"]["coef"]
    time, died = pbc.time.to_numpy(float), (pbc.status == 2).to_numpy(int)
    assert concordance(time, died, score).value == approx(want["cox"]["harrell"])
    weights = PairWeights.of(Censoring(time, died, np.arange(len(time))), 3652)
    assert concordance(time, died, score, weights).value == approx(want["cox"]["uno_3652"])


def test_brier_skill_is_rs_index_of_prediction_accuracy(shared, want):
    table = pd.read_csv(shared / "reference/r/data/pbc_risks.csv")
    for place, horizon in enumerate(want["horizons"]):
        y = ((table.cause == 1) & (table.time <= horizon)).to_numpy(float)
        weight = censoring_weights(table.time, table.cause, horizon)
        found = influence.brier_skill(y, table.iloc[:, 2 + place].to_numpy(), weight)
        assert found.value == approx(want["score"]["ipa"][place])


@pytest.mark.parametrize("seed", range(3))
def test_with_ties_and_a_competing_event_it_counts_wolberss_pairs(seed):
    rng = np.random.default_rng(seed)
    time, status, score = (rng.integers(0, top, 80) for top in (15, 3, 9))
    time = time + 1.0
    case, before = (status == 1)[:, None], time[:, None]
    later = (before < time) | ((before == time) & (status != 1))
    gone = ~later & (status == 2)
    assert concordance(time, status, score).value == approx(by_pairs(case * (later | gone), score))
    censoring = Censoring(time, status, np.arange(80))
    w = censoring.at(time)
    weight = case * (before <= 10) * w[:, None] * (later * w[:, None] + gone * w)
    found = concordance(time, status, score, PairWeights.of(censoring, 10))
    assert found.value == approx(by_pairs(weight, score))


def test_the_ordinal_c_and_its_error_are_those_of_the_pairs_and_the_jackknife():
    rng = np.random.default_rng(0)
    grade = rng.integers(0, 4, 150).astype(float)
    score = (grade + rng.normal(0, 2, 150)).round()
    found = ordinal_concordance(grade, score)
    assert found.value == approx(by_pairs(grade[:, None] > grade, score))
    left = [(np.delete(grade, k), np.delete(score, k)) for k in range(150)]
    jackknife = 149 * np.var([by_pairs(g[:, None] > g, s) for g, s in left])
    assert found.variance() == approx(jackknife, rel=0.04)


def test_uno_allows_for_censoring_that_depends_on_the_patient():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1000)
    death, lost = rng.exponential(np.exp(-x)), rng.exponential(np.exp(-1.5 * x))
    time, died = np.minimum(death, lost), 1 * (death < lost)
    even = Censoring(time, died, np.arange(len(x)))
    tilted = even.given(Covariates(("x",), x[:, None], np.array([False])))
    both = tilted.at(time)[:, None] * np.array([tilted.at(own) for own in time])
    gerds = by_pairs(both * (died * (time <= 1))[:, None] * (time[:, None] < time), x)
    naive, found = (concordance(time, died, x, PairWeights.of(c, 1)) for c in (even, tilted))
    assert found.value == approx(gerds, abs=0.002)
    assert abs(naive.value - gerds) > 0.01
