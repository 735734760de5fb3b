"""Completed courses against the truth that transplants hide."""

import numpy as np
import pytest

from graftwise.matching.policies.rule import by_row
from graftwise.matching.replay.courses import as_recorded, complete
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.loop import play
from graftwise.matching.replay.records import Exit

from .worlds import YEAR, bare_world, censored_course, one_row_each, tangled_world


def without_donors(records, scores, end, replay=0, weight=None):
    lenders = find_lenders(records, np.array(scores, float)[:, None], weight)
    courses = complete(records, lenders, end, 0, replay)
    return play(bare_world(records, [], end), courses, by_row(scores), 0, replay)


def test_with_no_donors_the_risk_is_the_true_one():
    seen, completed = [], []
    for seed in range(8):
        records, severe = censored_course(8_000, seed)
        fates, early = without_donors(records, 20 * severe, YEAR), records.left <= YEAR
        seen.append(((records.exit == Exit.DIED) & early).mean())
        completed.append((fates.exit == Exit.DIED).mean())
        assert not fates.unlike.any()
        assert ((fates.borrowed > 0) == ((records.exit == Exit.TRANSPLANTED) & early)).all()
    assert np.mean(seen) == pytest.approx(0.2139, abs=0.006)
    assert np.mean(completed) == pytest.approx(0.4242, abs=0.007)


def test_plain_dates_hide_no_deaths_among_those_who_wait_only_days():
    rng, n = np.random.default_rng(0), 30_000
    offered, dies = rng.geometric(0.4, n) - 1.0, rng.geometric(0.1, n) - 1.0
    reason = np.where(offered <= dies, Exit.TRANSPLANTED, Exit.DIED)
    fates = without_donors(one_row_each(np.zeros(n), np.minimum(offered, dies), reason), [0] * n, 6)
    assert (fates.exit == Exit.DIED).mean() == pytest.approx(1 - 0.9**7, abs=0.02)


def test_a_risk_that_falls_with_time_waited_is_not_taken_from_long_survivors():
    rng, n = np.random.default_rng(0), 20_000
    dies = rng.exponential(np.where(rng.random(n) < 0.5, 40, 2000))
    offered = rng.exponential(np.where(rng.random(n) < 0.7, 30, 1e5))
    reason = np.where(offered < dies, Exit.TRANSPLANTED, Exit.DIED)
    records = one_row_each(np.zeros(n), np.minimum(offered, dies), reason)
    fates = without_donors(records, [0] * n, 180)
    assert (fates.exit == Exit.DIED).mean() == pytest.approx((dies <= 180).mean(), abs=0.025)


def test_time_before_the_first_day_is_not_lent():
    records = one_row_each(np.full(40, -600.0), np.full(40, 5.0), Exit.DIED)
    records.exit[0], records.left[0] = Exit.TRANSPLANTED, 0
    assert all(without_donors(records, [0] * 40, 99, k).died[0] <= 5 for k in range(10))


def test_a_listing_with_no_weight_lends_nothing():
    reason = np.array([Exit.TRANSPLANTED, *[Exit.DIED, Exit.RECOVERED] * 20])
    records = one_row_each(np.zeros(41), np.full(41, 5.0), reason)
    weight = 1.0 * (reason == Exit.RECOVERED)
    assert {without_donors(records, [0] * 41, 99, k, weight).exit[0] for k in range(10)} == {
        Exit.RECOVERED
    }


def test_time_with_no_similar_candidate_is_counted():
    records = one_row_each(np.zeros(41), np.full(41, 10.0), Exit.DIED)
    records.exit[:2], records.left[:2] = Exit.TRANSPLANTED, 1
    fates = without_donors(records, [40, *[10] * 40], 99)
    assert fates.exit[0] == Exit.DIED
    assert fates.unlike[0] == fates.borrowed[0] == fates.left[0] - 1 > 0
    assert fates.unlike[1] == 0
    alone = without_donors(one_row_each(np.zeros(1), np.ones(1), Exit.TRANSPLANTED), [9], 99)
    assert (alone.exit[0], alone.unlike[0]) == (Exit.WAITING, 98)


def test_courses_keep_what_was_recorded_and_are_redrawn_for_each_replay():
    world, scores = tangled_world(0)
    records, lenders = world.records, find_lenders(world.records, scores[:, None])
    first, again, other = (complete(records, lenders, world.end, 0, k) for k in (0, 0, 1))
    np.testing.assert_equal(tuple(first), tuple(again))
    whole = np.isfinite(as_recorded(records).left)
    assert (first.left == records.left)[whole].all()
    assert (first.left >= records.left).all()
    assert (first.left != other.left)[~whole].mean() > 0.5
    for i, left in enumerate(records.left):
        steps = slice(*first.first_step[i : i + 2])
        assert (np.diff(first.time[steps]) > 0).all()
        own = first.row[steps][first.time[steps] <= left]
        assert own.tolist() == list(range(*records.first_row[i : i + 2]))
