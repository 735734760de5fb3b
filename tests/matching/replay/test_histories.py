"""The replay on histories that were read from tables."""

from dataclasses import replace

import numpy as np
import pytest

from graftwise.matching.history.read import read_history
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.policies import kernels
from graftwise.matching.policies.rule import by_row
from graftwise.matching.preparation.definitions import define
from graftwise.matching.replay.courses import as_recorded, complete
from graftwise.matching.replay.from_history import (
    likeness_of,
    livers_of,
    records_of,
    rules_of,
)
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.loop import force, play
from graftwise.matching.replay.records import Exit
from graftwise.matching.replay.rules import COMPATIBLE, sharing_in_force
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation.refits import Designs

from .oracle import Oracle
from .worlds import bare_world


@pytest.fixture(scope="module")
def registry():
    return invented_registry(1500, seed=2)


@pytest.fixture(scope="module")
def history(registry):
    return registry.history()


def set_out(history, replay=0, **rules):
    records = records_of(history)
    world = bare_world(records, history.donors.time, history.end)
    world = world._replace(livers=livers_of(history), rules=rules_of(history, **rules))
    lenders = find_lenders(records, likeness_of(history))
    return world, complete(records, lenders, history.end, 0, replay)


def by_meld(history):
    return by_row(np.maximum(history.updates.meld, history.updates.exception))


def real_recipients(history):
    """For `force`: donors x most grafts."""
    transplants = history.transplants
    found = np.full((len(history.donors), history.donors.grafts.max(initial=1)), -1)
    order = np.argsort(transplants.donor, kind="stable")
    donor = transplants.donor[order]
    found[donor, np.arange(len(donor)) - np.searchsorted(donor, donor)] = transplants.listing[order]
    return found


def assert_reproduced(history, fates):
    listings, grafts = history.listings, history.transplants
    within = (listings.exit >= 0) & (listings.listed <= history.end)
    real = np.where(listings.exit <= history.end, listings.reason, Exit.WAITING)
    assert (fates.exit == np.where(within, real, Exit.ABSENT)).all()
    assert (fates.donor[grafts.listing] == grafts.donor).all()
    exited = within & (fates.exit != Exit.WAITING)
    assert (fates.left == listings.exit)[exited].all()
    assert (fates.row == history.first_update[1:] - 1)[exited].all()


def test_forcing_the_real_recipients_reproduces_history(history):
    world, courses = set_out(history)
    assert (history.previous >= 0).sum() > 20
    assert_reproduced(history, force(world, courses, real_recipients(history)))
    assert (force(world, courses, real_recipients(history)[::-1]).recipients < 0).mean() > 0.5


def test_forcing_reproduces_stanfords_history(jasa):
    history = read_history(SimulationSettings(**{name: name for name in jasa}), frames=jasa)
    world, courses = set_out(history)
    fates = force(world, as_recorded(world.records), real_recipients(history))
    assert_reproduced(history, fates)
    assert (fates.exit == Exit.TRANSPLANTED).sum() == 69
    by_wait = play(world, courses, by_row(np.zeros(len(history.updates))), 0, 0)
    assert ((by_wait.exit == Exit.ABSENT) == (fates.exit == Exit.ABSENT)).all()
    assert by_wait.borrowed.sum() > 0


def test_the_real_relistings_of_real_transplants_are_not_replayed(history):
    fates = play(*set_out(history), by_meld(history), 0, 0)
    assert ((fates.exit == Exit.ABSENT) == (history.previous >= 0)).all()


def test_completed_courses_give_the_registrys_untreated_deaths(registry, history):
    done, hidden = registry.done, registry.world.courses
    first = ((done.listed <= registry.end) & (done.left >= 0))[: registry.world.entrants]
    dies = (hidden.reason["counts"] & (done.listed + hidden.leaves <= registry.end))[: len(first)]
    own = ~history.listings.retransplant
    assert own.sum() == first.sum()
    courses = [set_out(history, replay)[1] for replay in range(4)]
    dead = [np.isin(c.exit, (Exit.DIED, Exit.TOO_SICK)) & (c.left <= history.end) for c in courses]
    assert np.mean(dead, axis=0)[own].mean() == pytest.approx(dies[first].mean(), abs=0.04)
    assert np.isfinite(history.listings.death[own]).mean() < dies[first].mean() - 0.2


def test_open_sharing_is_left_open(history):
    assert (rules_of(history).tier == np.where(COMPATIBLE, 0, -1)).all()
    assert sharing_in_force(history, "compatible", True) == "compatible"


def test_o_livers_that_history_kept_for_o_candidates_are_kept():
    history = invented_registry(1500, seed=2, abo="identical").history()
    assert sharing_in_force(history, "compatible", True) == "restricted"
    group, real = history.listings.blood_group, history.transplants.listing
    for learn, close in ((True, True), (False, False)):
        fates = play(*set_out(history, learn_abo=learn), by_meld(history), 0, 0)
        share = (group[fates.listing[fates.donor >= 0]] == 0).mean()
        assert (abs(share - (group[real] == 0).mean()) < 0.03) == close


def test_the_score_above_which_livers_crossed_groups_is_learned(history):
    world, _ = set_out(history)
    updates, second = history.updates, np.where(COMPATIBLE, 1 - np.eye(4, dtype=int), -1)
    crosses = (np.maximum(updates.meld, updates.exception) >= 30) | (updates.status == 2)
    rules = world.rules._replace(tier=second, crosses=crosses)
    fates = play(world._replace(rules=rules), as_recorded(world.records), by_meld(history), 0, 0)
    last = history.first_update[1:] - 1
    had = np.flatnonzero((fates.donor >= 0) & (fates.row == last))
    grafts = history.transplants.take(0 * had, listing=had, donor=fates.donor[had])
    learned = rules_of(replace(history, transplants=grafts))
    assert (learned.crosses == crosses).all()
    assert learned.tier[0, 1] != 0


def test_candidates_limits_on_donors_are_kept(registry):
    tables = dict(registry.tables)
    even = np.arange(len(tables["listings"])) % 2 == 0
    tables["listings"] = tables["listings"].assign(
        max_donor_age=np.where(even, 50, np.nan),
        min_donor_weight_kg=np.where(even, 70, np.nan),
        accepts_dcd=np.where(even, "no", "yes"),
    )
    history = read_history(SimulationSettings(**registry.settings()), frames=tables)
    fates, donors = play(*set_out(history), by_meld(history), 0, 0), history.donors
    strict = np.isin(history.listings.id, tables["listings"].listing_id[even])
    for limited in (True, False):
        had = fates.donor[(fates.donor >= 0) & (strict == limited)]
        assert len(had) > 50
        for broken in (donors.age > 50, donors.weight < 70, donors.dcd == 1):
            assert broken[had].any() != limited


def test_a_compiled_shortlist_is_offered_as_the_oracle_offers_it(tmp_path):
    registry, named = invented_registry(400, seed=1), {"m": "meld", "p": "unguarded"}
    history, settings = registry.history(), SimulationSettings(**registry.settings(policies=named))
    refit = Designs(history, settings, define(named, history, tmp_path)).refit(0)
    world, rule = refit.world, refit.policies[1].rule
    courses = complete(world.records, refit.lenders, world.end, 0, 0)
    scores = np.maximum(history.updates.meld, history.updates.exception)

    def reorder(donor, *shortlist):
        order = np.empty(len(shortlist[0]), np.int64)
        kernels.reorder(rule, donor, *map(np.array, shortlist), order)
        return order

    oracle = Oracle(
        world, courses, 0, 0, lambda d, i, row, w: scores[row], 0, rule.shortlist, reorder
    )
    usual, fates = (play(world, courses, policy, 0, 0) for policy in refit.policies)
    assert fates.donor.tolist() == [spell.donor for spell in oracle.run().spells]
    assert fates.donor.tolist() != usual.donor.tolist()
