"""The judges, against closed forms and the invented registry's exact expectations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation.graft_judge import GraftDesign
from graftwise.study.simulation.terms import Terms
from graftwise.study.simulation.waiting_judge import WaitingDesign

YEAR = 365.25


@pytest.fixture(scope="module")
def registry():
    return invented_registry(4000, seed=1)


@pytest.fixture(scope="module")
def history(registry):
    return registry.history()


def judges(history):
    weights, half = np.ones((1, history.patients)), np.zeros(len(history.listings), int)
    grafts = GraftDesign(history, Terms.of(history)).fit(weights, half)
    return grafts, WaitingDesign(history, 5).fit(weights, half, grafts.late_rate)


def test_the_years_of_those_left_waiting_are_right_for_the_fit_and_the_sick(registry, history):
    truth = registry.expected_years(5, day=700)
    own = pd.Index(history.listings.id).get_indexer(truth.id)
    rows = history.update_at(own, np.full(len(own), 700.0))
    years = judges(history)[1].years(own, rows, np.full(len(own), 5 * YEAR))
    errors = (years - truth.without).groupby(np.digitize(history.updates.meld[rows], [12, 18]))
    assert errors.mean().tolist() == pytest.approx([0, 0, 0], abs=0.3)


def test_a_constant_hazard_gives_its_area_despite_censoring(history):
    grafts, random = history.transplants, np.random.default_rng(0)
    lasts, seen = (
        random.exponential(YEAR / 0.2, len(grafts)),
        random.uniform(0, 6 * YEAR, len(grafts)),
    )
    death = np.where(lasts < seen, grafts.time + lasts, np.inf)
    last_seen = grafts.time + np.minimum(lasts, seen)
    alike = replace(grafts, death=death, last_seen=last_seen, graft_loss=death + np.inf)
    judge = judges(replace(history, transplants=alike))[0]
    pairs = grafts.listing, history.update_at(grafts.listing, grafts.time), grafts.donor
    years = judge.years(*pairs, np.full(len(grafts), 5 * YEAR))
    assert years.mean() == pytest.approx((1 - np.exp(-1)) / 0.2, abs=0.1)
    assert judge.lost(*pairs).mean() == pytest.approx(1 - np.exp(-0.2), abs=0.02)


def test_the_replay_is_given_the_score_that_was_fitted(history):
    terms, random = Terms.of(history), np.random.default_rng(0)
    betas, fold = random.normal(size=(2, len(terms.spread))), np.arange(len(history.listings)) % 2
    own, rows, donors = (random.integers(1000, size=50) for _ in range(3))
    score, half = terms.score(betas, fold), fold[own]
    found = score.own[own] + (score.candidate[half, rows] * score.donor[half, donors]).sum(axis=1)
    found += score.mismatch[half] * abs(score.size[own] - score.donor_size[donors])
    assert found == pytest.approx((terms.matrix(own, rows, donors) * betas[half]).sum(axis=1))
