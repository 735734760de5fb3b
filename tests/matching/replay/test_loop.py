"""The compiled loop against its oracle, and what must hold in any replay."""

import numpy as np
import pytest

from graftwise.matching.policies.rule import LOTTERY, Prepared, by_row
from graftwise.matching.replay.courses import as_recorded, complete
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.loop import play, replayed
from graftwise.matching.replay.records import Aftermath, Exit, Graft

from .oracle import Oracle
from .worlds import YEAR, bare_world, constant_hazard, one_row_each, tangled_world


def drawn(seed):
    world, scores = tangled_world(seed)
    lenders = find_lenders(world.records, scores[:, None])
    return world, complete(world.records, lenders, world.end, seed, 3), scores


def assert_same_events(fates, oracle):
    present = fates.exit != Exit.ABSENT
    for name in ("listing", "exit", "donor", "graft", "next_spell", "ended_as"):
        assert getattr(fates, name).tolist() == [getattr(s, name) for s in oracle.spells], name
    for name in ("listed", "left", "died", "graft_ended"):
        expected = [getattr(spell, name) for spell in oracle.spells]
        np.testing.assert_allclose(getattr(fates, name), expected, 1e-9, 1e-9, err_msg=name)
    assert fates.row[present].tolist() == [s.row for s in oracle.spells if s.exit != Exit.ABSENT]
    assert [own[own >= 0].tolist() for own in fates.recipients] == oracle.recipients
    assert fates.refusals.tolist() == oracle.refusals


@pytest.mark.parametrize("seed", range(25))
def test_the_loop_and_the_oracle_agree_event_for_event(seed):
    world, courses, scores = drawn(seed)
    scores[::9] = -np.inf  # as a formula's blank
    oracle = Oracle(world, courses, seed, 3, lambda donor, listing, row, waited: scores[row])
    assert_same_events(play(world, courses, by_row(scores), seed, 3), oracle.run())
    lots = play(world, courses, by_row(scores, LOTTERY, stream=77), seed, 3)
    assert_same_events(lots, Oracle(world, courses, seed, 3, None, stream=77).run())


@pytest.mark.parametrize("seed", range(25, 35))
def test_a_python_policy_steps_the_same_loop(seed):
    world, courses, scores = drawn(seed)

    def score(donor, listing, row, waited):
        return scores[row] + (donor + listing) % 3 - (waited > 10)

    def reorder(donor, listings, rows, waited, urgent):
        return np.lexsort([np.add(listings, rows) % 7 + np.floor(waited), ~np.array(urgent)])

    policy = Prepared(by_row(scores)._replace(shortlist=3), score, reorder)
    oracle = Oracle(world, courses, seed, 3, score, shortlist=3, reorder=reorder)
    assert_same_events(play(world, courses, policy, seed, 3), oracle.run())


def test_a_long_line_of_refusals_is_offered_in_order():
    listed = -np.random.default_rng(0).integers(0, 40, 500).astype(float)
    world = bare_world(one_row_each(listed, listed + 99, Exit.DIED), np.arange(30), 30, 0.004)
    courses, scores = as_recorded(world.records), np.arange(500.0) % 4
    fates = play(world, courses, by_row(scores), 0, 0)
    assert fates.refusals.max() > 400
    assert_same_events(fates, Oracle(world, courses, 0, 0, lambda d, i, row, w: scores[row]).run())


def test_the_tangled_worlds_hold_every_kind_of_event():
    fates = [play(w, c, by_row(s), 0, 0) for w, c, s in map(drawn, range(25))]
    assert {int(reason) for own in fates for reason in own.exit} == set(Exit)
    assert {int(graft) for own in fates for graft in own.graft} == set(Graft)
    assert any((own.recipients >= 0).all(axis=1).any() for own in fates)
    assert any((own.next_spell[own.next_spell[own.next_spell >= 0]] >= 0).any() for own in fates)


@pytest.mark.parametrize("seed", range(10))
def test_everyone_ends_in_one_state_and_is_never_listed_twice(seed):
    world, courses, scores = drawn(seed)
    fates = play(world, courses, by_row(scores), seed, 0)
    given = fates.recipients[fates.recipients >= 0]
    assert sorted(given) == np.flatnonzero(fates.exit == Exit.TRANSPLANTED).tolist()
    assert ((fates.recipients >= 0).sum(axis=1) <= world.livers.grafts).all()
    present = np.flatnonzero(fates.exit != Exit.ABSENT)
    assert replayed(world.records, world.end)[fates.listing[present]].all()
    patient = world.records.patient[fates.listing[present]]
    for own in (present[patient == one] for one in set(patient)):
        assert (fates.listed[own[1:]] >= fates.left[own[:-1]]).all()
        assert np.isinf(fates.died[own[:-1]]).all()
        assert Exit.WAITING not in fates.exit[own[:-1]]
    waited = fates.left - fates.listed.clip(0)
    assert (fates.unlike <= fates.borrowed + 1e-9).all()
    assert (fates.borrowed[present] <= waited[present] + 1e-9).all()


def test_identical_policies_differ_by_exactly_zero_and_replays_differ():
    world, courses, scores = drawn(1)
    first = play(world, courses, by_row(scores), 5, 0)
    same = Prepared(by_row(scores), lambda donor, listings, rows, waited: 2 * scores[rows])
    np.testing.assert_equal(tuple(first), tuple(play(world, courses, same, 5, 0)))
    for seed, replay in ((5, 1), (6, 0)):
        assert (play(world, courses, same, seed, replay).recipients != first.recipients).any()


def test_on_one_day_a_listing_comes_before_an_offer_and_a_death_after_it():
    records = one_row_each(np.array([0.0, 3, 0]), np.array([2.0, 3, 9]), Exit.DIED)
    fates = play(bare_world(records, [3], 9), as_recorded(records), by_row([3, 2, 1]), 0, 0)
    assert fates.exit.tolist() == [Exit.DIED, Exit.TRANSPLANTED, Exit.DIED]


def test_grafts_end_at_the_judges_rates():
    n = 20_000
    records = one_row_each(np.arange(n) * 1.0, np.arange(n) + 0.5, Exit.DIED)
    causes = constant_hazard(0.1, records, n), constant_hazard(0.3, records, n)
    world = bare_world(records, np.arange(n), n)._replace(aftermath=Aftermath(*causes, 1.0))
    fates = play(world, as_recorded(records), by_row(np.zeros(n)), 0, 0)
    assert (fates.died - fates.left).mean() / YEAR == pytest.approx(2.5, abs=0.06)
    # With no real relisting to follow, a lost graft is a death.
    assert (fates.graft == Graft.LOST).mean() == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ({"score": lambda donor, listings, *_: listings * np.nan}, "no score"),
        ({"reorder": lambda donor, listings, *_: listings * 0 + 99}, "each place"),
    ],
)
def test_a_python_policy_that_gives_no_order_is_stopped(broken, words):
    world, courses, scores = drawn(0)
    with pytest.raises(ValueError, match=words):
        play(world, courses, Prepared(by_row(scores)._replace(shortlist=3), **broken), 0, 0)
