"""The policies and the allocation, on arrays alone."""

import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from graftwise.errors import InputError
from graftwise.matching import Margins, choose
from graftwise.matching.offer.reasons import verdict
from graftwise.matching.policies.allocation import Queue, allocate
from graftwise.matching.policies.ordering import POLICIES, Cause, guarded, sickest_first, unguarded
from graftwise.matching.policies.shortlist import Criteria, Forecast, Shortlist


def point(survival, loss=None, usual=None):
    """By default everyone fares alike with a usual liver, so any gap is this liver's doing."""
    with_usual = np.zeros(len(survival)) if usual is None else logit(1 - np.array(usual))
    index = None if loss is None else np.array([loss] * 2)
    return Forecast(np.array([survival] * 2), index, (np.array([with_usual] * 2),) * 2)


def shortlist(model, refits, sound=None, urgent=None, **criteria):
    n = model.survival.shape[1]
    sound = np.ones(n, bool) if sound is None else np.array(sound, bool)
    urgent = np.zeros(n, bool) if urgent is None else np.array(urgent, bool)
    criteria = Criteria(**{"trust": (1, 1), "interaction": 1.1} | criteria)
    return Shortlist(urgent, sound, model, refits, criteria)


def ranked(found, policy=guarded):
    return policy(found).ranked.tolist()


def verdicts(found, policy=guarded):
    """Each candidate's decision and sentence, in the usual order."""
    order = policy(found)
    ranks = order.ranked.argsort()
    return [verdict(found, order, rank, "ABCDEFG", ["MELD 20"] * 7) for rank in ranks]


def test_all_twenty_decisions_of_table_3(shared):
    cases = pd.read_csv(shared / "reference" / "allocation-cases.csv").groupby("donor")
    assert len(cases) == 20
    for _, rows in cases:
        survival, loss = rows.survival_pct.to_numpy() / 100, rows.loss_pct.to_numpy() / 100
        wanted = rows.recipient.tolist().index(rows.chosen_recipient.iloc[0])
        assert choose(survival, loss, 30 - rows.meld_rank) == wanted
        assert choose(survival[::-1], loss[::-1], 30 - rows.meld_rank[::-1]) == 4 - wanted
        model = point(survival, loss)  # where every refit agrees, the guard changes nothing here
        assert ranked(shortlist(model, [model] * 10))[0] == wanted


@pytest.mark.parametrize(
    ("survival", "loss", "wanted"),
    [
        ([92, 60], [80, 8], 0),
        ([50, 92, 60], [80, 80, 8], 1),
        ([88, 90, 92], [10, 10, 10], 1),
        ([89, 92], [10, 10], 1),
        ([89.01, 92], [10, 10], 0),
        ([92, 92], [15, 10], 1),
        ([92, 92], [14.99, 10], 0),
    ],
)
def test_the_order_of_the_steps_and_the_margins(survival, loss, wanted):
    meld = -np.arange(len(loss))
    assert choose(np.divide(survival, 100), np.divide(loss, 100), meld) == wanted


def test_ties_go_to_waiting_time_then_identifier():
    alike = [0.9] * 3, None, [20, 25, 25]
    assert choose(*alike) == 1
    assert choose(*alike, waiting=[99, 1, 2], identifiers=["a", "b", "c"]) == 2
    assert choose(*alike, waiting=[99, 2, 2], identifiers=["a", "c", "b"]) == 2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([92, 60], [0.1, 0.1], [1, 2]), {}, "Divide percentages"),
        (([0.9, np.nan], None, [1, 2]), {}, "no blank"),
        (([0.9, 0.8], None, [1]), {}, "one number for each"),
        (([], None, []), {}, "no candidate"),
        (([0.9], None, [1]), {"margins": Margins(3, 5)}, "as 0.03"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(InputError, match=message):
        choose(*arguments, **options)


@pytest.mark.parametrize(("agreeing", "order"), [(9, [1, 0]), (8, [0, 1])])
def test_a_gap_must_hold_in_nine_refits_of_ten(agreeing, order):
    wide, narrow = point([0.8, 0.9]), point([0.88, 0.9])
    found = shortlist(wide, [wide] * agreeing + [narrow] * (10 - agreeing))
    assert (ranked(found), ranked(found, unguarded)) == (order, [1, 0])
    assert f"10.0 points higher, and {agreeing} of 10 refits" in verdicts(found)[0][1]


def test_a_refit_that_gives_a_range_counts_at_its_worst():
    model = point([0.8, 0.9])
    assert ranked(shortlist(model, [model] * 10)) == [1, 0]
    for unsure in (
        model._replace(survival=np.array([[0.7, 0.9], [0.89, 0.9]])),
        model._replace(usual=(np.array([[0, -1], [0, 0]]), None)),
    ):
        assert ranked(shortlist(model, [unsure] * 10)) == [0, 1]


def test_a_fitter_candidate_who_would_do_as_much_better_with_any_liver_stays_behind():
    usual = np.array([0.6, 0.9])
    for shift in (-2, 0, 2):  # a bad liver widens the gap in points, but not in log-odds
        model = point(expit(logit(usual) + shift), usual=usual)
        found = shortlist(model, [model] * 10)
        assert (ranked(found), ranked(found, unguarded)) == ([0, 1], [1, 0])
        assert "being fitter is no reason" in verdicts(found)[0][1]


@pytest.mark.parametrize(
    ("ratio", "trust", "order"), [(1.5, 1, [1, 0]), (1.49, 1, [0, 1]), (2.2, 0.5, [0, 1])]
)
def test_the_interaction_must_be_of_a_size_that_matters(ratio, trust, order):
    model = point([expit(logit(0.6) - np.log(ratio)), 0.9], usual=[0.6, 0.9])
    assert ranked(shortlist(model, [model] * 10, interaction=1.5, trust=(trust, 0))) == order


@pytest.mark.parametrize(("ratio", "order"), [(1.23, [1, 0]), (1.22, [0, 1])])
def test_a_refit_must_find_half_of_that_size(ratio, order):
    model, refit = (
        point([expit(logit(0.6) - np.log(own)), 0.9], usual=[0.6, 0.9]) for own in (2, ratio)
    )
    assert ranked(shortlist(model, [refit] * 10, interaction=1.5)) == order


def test_only_an_output_that_was_validated_may_decide():
    by_survival, by_loss = point([0.7, 0.9], [0.3, 0.3]), point([0.9, 0.9], [0.8, 0.2])
    for model, own, other in ((by_survival, (1, 0), (0, 1)), (by_loss, (0, 1), (1, 0))):
        assert ranked(shortlist(model, [model] * 10, trust=own)) == [1, 0]
        assert ranked(shortlist(model, [model] * 10, trust=other)) == [0, 1]


def test_whoever_goes_ahead_has_a_firm_gap_over_each_candidate_passed():
    def prefers(fit, j, i):
        return choose(fit.survival[0, [i, j]], fit.loss[0, [i, j]], [2, 1]) == 1

    rng, moves = np.random.default_rng(0), 0
    for _ in range(150):
        truth = rng.uniform(0.6, 0.9, (2, 6))
        model, *refits = (point(*truth + rng.normal(0, 0.015, (2, 6))) for _ in range(11))
        sound, urgent = rng.random(6) < 0.85, np.arange(6) < rng.integers(-1, 3)
        found = shortlist(model, refits, sound, urgent)
        ours, paper = ranked(found), ranked(found, unguarded)
        assert sorted(ours) == sorted(paper) == list(range(6))
        for fixed in np.flatnonzero(urgent | ~sound):
            assert ours[fixed] == paper[fixed] == fixed
        for rank, j in enumerate(ours):
            for i in (i for i in ours[rank:] if i < j):
                moves += 1
                assert prefers(model, j, i)
                assert sum(prefers(refit, j, i) for refit in refits) >= 9
        assert ranked(shortlist(model, refits, sound, urgent, trust=(0, 0))) == list(range(6))
        for policy, order in ((guarded, ours), (unguarded, paper)):
            decisions, sentences = zip(*verdicts(found, policy), strict=True)
            assert np.flatnonzero(np.array(decisions) == "passed over").tolist() == [
                *range(order[0])
            ]
            assert not any(" is -" in sentence for sentence in sentences)
    assert moves > 100


def random_shortlist(rng, n):
    truth = rng.uniform([[0.7], [0.2], [0.7]], [[0.85], [0.4], [0.85]], (3, n))
    model, *refits = (point(*truth + rng.normal(0, 0.01, (3, n))) for _ in range(6))
    sound, urgent = rng.random(n) < 0.9, np.arange(n) < rng.integers(-3, 2)
    return shortlist(model, refits, sound, urgent, interaction=1.3, agreement=0.8, trust=(1, 0.7))


def has_grounds(fit, j, i, odds_ratio):
    """The guard as the manual states it, for one fit and two candidates."""
    survival, loss, usual = fit.survival[0], fit.loss[0], fit.usual[0][0]
    gain = survival[j] - survival[i]
    better = gain >= 0.03, gain > -0.03 and loss[i] - loss[j] >= 0.05
    suits = usual - logit(1 - survival), 0.7 * (usual - logit(loss))
    return any(b and s[j] - s[i] >= np.log(odds_ratio) for b, s in zip(better, suits, strict=True))


def may_pass(found, j, i):
    votes = sum(has_grounds(refit, j, i, 1.3**0.5) for refit in found.refits)
    free = all(found.sound[k] and not found.urgent[k] for k in range(i, j + 1))
    return free and has_grounds(found.model, j, i, 1.3) and votes >= 4


def passes(order):
    return [(j, i) for rank, j in enumerate(order) for i in order[rank:] if i < j]


def test_of_all_orders_that_the_guard_allows_it_takes_the_one_that_promotes_most():
    rng, causes = np.random.default_rng(1), set()
    for _ in range(200):
        found = random_shortlist(rng, 4)
        allowed = {(j, i) for j in range(4) for i in range(j) if may_pass(found, j, i)}
        best = max(order for order in permutations(range(4)) if set(passes(order)) <= allowed)
        order = guarded(found)
        assert tuple(order.ranked) == best
        down = {i for _, i in passes(best)}
        up = {j for j, _ in passes(best)} - down
        assert set(np.flatnonzero(order.cause == Cause.DOWN_BY_INTERACTION)) == down
        assert set(np.flatnonzero(order.cause == Cause.UP_BY_INTERACTION)) == up
        assert all((order.rival[i], i) in passes(best) for i in down)
        assert all((j, order.rival[j]) in passes(best) for j in up)
        rival = order.rival[0]
        match order.cause[0]:
            case Cause.RIVAL_ONLY_FITTER:
                assert not has_grounds(found.model, rival, 0, 1.3)
            case Cause.RIVAL_UNCERTAIN:
                assert has_grounds(found.model, rival, 0, 1.3) and (rival, 0) not in allowed
        causes.add(order.cause[0])
    assert causes >= {Cause.RIVAL_ONLY_FITTER, Cause.RIVAL_UNCERTAIN, Cause.RIVAL_BLOCKED}


def test_the_unguarded_order_is_the_papers_choice_among_those_left():
    rng = np.random.default_rng(2)
    for _ in range(100):
        survival, loss = rng.uniform(0.8, 0.9, 5), rng.uniform(0.2, 0.35, 5)
        left = list(range(5))
        for row in ranked(shortlist(point(survival, loss), []), unguarded):
            kept = [k for k in left if max(survival[left]) - survival[k] < 0.03]
            assert row == min(k for k in kept if loss[k] - min(loss[kept]) < 0.05)
            left.remove(row)
        assert not left


@pytest.mark.parametrize("policy", POLICIES.values())
def test_every_policy_ranks_everyone_and_leaves_the_urgent_and_the_doubtful(policy):
    rng = np.random.default_rng(3)
    for n in [*range(7)] * 10:
        found = random_shortlist(rng, n)
        order = policy(found)
        assert sorted(order.ranked) == list(range(n))
        assert not (order.movable & (found.urgent | ~found.sound)).any()
        assert all(order.movable[i : j + 1].all() for j, i in passes(order.ranked))
        assert ((order.cause == Cause.URGENT) == found.urgent).all()
        assert len(verdicts(found, policy)) == n


def test_sickest_first_gives_each_organ_to_the_best_claim_that_is_left():
    rng, n = np.random.default_rng(4), 12
    for _ in range(50):
        urgent, waiting = rng.random(n) < 0.15, rng.integers(0, 2, n).astype(float)
        score = np.where(~urgent & (rng.random(n) < 0.1), np.nan, rng.integers(20, 24, n))
        queue = Queue(urgent, score, waiting, rng.permutation(n), np.full(n, np.inf))
        barred, unknown = rng.random((2, 10, n)) < [[[0.4]], [[0.1]]]

        def describe(donor, rows, urgent=urgent):
            return shortlist(point(rng.uniform(0.5, 0.9, len(rows))), [], urgent=urgent[rows])

        claims = list(zip(~urgent, -score, -waiting, queue.tie_break, strict=True))
        left = {row for row in range(n) if not np.isnan(score[row])}
        for donor, offer in enumerate(allocate(queue, barred, unknown, describe, sickest_first, 3)):
            eligible = [row for row in left if not (barred[donor, row] or unknown[donor, row])]
            eligible.sort(key=claims.__getitem__)
            assert offer.ranked.tolist() == eligible[: max(3, urgent[eligible].sum())]
            left -= set(eligible[:1])


def test_the_policies_load_no_library_of_tables_or_models():
    heavy = {"pandas", "pydantic", "sklearn", "numba"}
    code = "import sys, graftwise.matching.policies.allocation; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert heavy.isdisjoint(loaded.stdout.split())
