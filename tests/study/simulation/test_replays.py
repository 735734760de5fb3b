"""The whole of `simulate`, against exact queues, a real list and the invented registry's truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from graftwise.matching.history.read import read_history
from graftwise.matching.history.settings import TABLES, SimulationSettings
from graftwise.matching.preparation.definitions import define
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation.fates import DIED
from graftwise.study.simulation.intervals import interval
from graftwise.study.simulation.refits import Designs
from graftwise.study.simulation.replays import simulate
from graftwise.study.simulation.summary.check import check_history
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.study.simulation.summary.tally import tally_for
from graftwise.validation import checkpoints
from graftwise.validation.cluster import Cluster
from graftwise.validation.workers import Workers

YEAR = 365.25


def settings_of(policies, **more):
    return SimulationSettings(**{name: name for name in TABLES}, policies=policies, **more)


def run(history, policies, workers=None, tally=None, **more):
    tally = tally or tally_for(history, candidates_of(history, 5))
    defined = define(policies, history, Path())
    return simulate(history, settings_of(policies, **more), workers or Workers(), tally, defined)


def checked(history, found, tolerance):
    baseline = {name: own[:, 0] for name, own in found.tallies.items()}
    return check_history(candidates_of(history, 5), baseline, tolerance)


def queue(years, accepts, seed=0):
    """Twelve candidates and twelve organs a year, first come first served. The waiting die at a
    rate of 1, and no recipient ever does."""
    random, end = np.random.default_rng(seed), years * YEAR
    listed, organs = (np.sort(random.uniform(0, end, 12 * years)).round() for _ in range(2))
    left = listed + random.exponential(YEAR, len(listed)).round()
    donor = np.full(len(listed), -1)
    for number, day in enumerate(organs):
        waiting = np.flatnonzero((listed <= day) & (left >= day) & (donor < 0))
        for first in waiting[random.random(len(waiting)) < accepts][:1]:
            donor[first], left[first] = number, day

    def dates(days):
        return pd.Timestamp("1902-01-01") + pd.to_timedelta(days, unit="D")

    had, reason = donor >= 0, np.where(left > organs[-1], "still waiting", "died")
    frames = {
        "listings": {
            "listing_id": np.arange(len(listed)),
            "patient_id": np.arange(len(listed)),
            "listed": dates(listed),
            "age": 50,
            "exit_date": dates(np.minimum(left, np.maximum(organs[-1], listed))),
            "exit_reason": np.where(had, "transplanted", reason),
        },
        "donors": {"donor_id": np.arange(len(organs)), "date": dates(organs)},
        "transplants": {
            "listing_id": np.flatnonzero(had),
            "donor_id": donor[had],
            "last_seen": dates(np.minimum(left[had] + 1000, end)),
            "death_date": None,
        },
    }
    settings = SimulationSettings(**dict.fromkeys(frames, "table"))
    return read_history(settings, frames={name: pd.DataFrame(own) for name, own in frames.items()})


@pytest.fixture(scope="module")
def registry():
    return invented_registry(1000, seed=3)


@pytest.fixture(scope="module")
def history(registry):
    return registry.history()


@pytest.mark.parametrize(
    ("real", "given", "share"), [(1, 1, 0.21242), (1, 0.2, 0.39725), (0.2, None, 0.39725)]
)
def test_an_exact_queue_with_acceptance_given_or_learned(real, given, share):
    history, orders = queue(120, real), {"First": "waiting_time", "Last": "-waiting_days"}
    found = run(history, orders, replays=6, acceptance=given)
    each = {name: own.mean(axis=0) / 1440 for name, own in found.tallies.items()}
    assert each["deaths_waiting"] == pytest.approx([share] * 2, abs=0.03)
    assert each["discards"] == pytest.approx([share] * 2, abs=0.03)
    assert found.acceptance == pytest.approx(given or real, abs=0.02)
    # A recipient has all five years, and the others their wait, whose mean is below a year.
    survivors = 5 * (1 - each["deaths_waiting"])
    assert (abs(each["life_years"] - survivors - share / 2) < share / 2).all()
    assert not each["graft_losses"].any()


def test_stanfords_list_is_reproduced_by_waiting_time(jasa):
    history = read_history(settings_of({"Waiting": "waiting_time"}), frames=jasa)
    found = run(history, {"Waiting": "waiting_time", "Youngest": "-age"}, replays=20)
    check = checked(history, found, 0.1)
    assert check.passed and check.transplants.real == 69
    assert check.transplants.replayed == pytest.approx(69, abs=7)
    assert check.deaths_waiting.replayed == pytest.approx(check.deaths_waiting.real, abs=6)
    assert np.isfinite(found.tallies["life_years"]).all()


def test_the_baseline_reproduces_a_registry(registry, history):
    policies = {"MELD": "meld", "Same": "meld"}
    found = run(history, policies, replays=10)
    check, years = checked(history, found, 0.02), found.tallies["life_years"]
    assert check.passed and not any(group.missed for group in check.groups)
    assert years[:, 0].mean() == pytest.approx(registry.happened().life_years[0, 0], rel=0.03)
    assert all((own[:, 0] == own[:, 1]).all() for own in found.tallies.values())


def test_a_change_of_policy_is_near_the_registrys_own_truth():
    policies, estimates, truths = {"MELD": "meld", "Waiting": "waiting_time"}, [], []
    for seed in range(4):
        registry = invented_registry(500, seed)
        found = run(registry.history(), policies, replays=6, refits=3)
        estimates.append(np.diff(found.tallies["life_years"]).mean())
        before, after = (registry.truth(rule, repeats=2) for rule in policies.values())
        truths.append((after.life_years - before.life_years)[:, 0].mean())
    assert np.mean(estimates) == pytest.approx(np.mean(truths), rel=0.25)


def test_more_replays_do_not_shrink_an_interval_to_nothing():
    """Refits differ by an SD of 3, and replays by 10. The effect is 20 patients' five years."""
    random, refit = np.random.default_rng(0), np.arange(100_000) // 100
    values = 100 + random.normal(0, 3, 1000)[refit] + random.normal(0, 10, len(refit))
    found = interval(values, refit, 5)
    assert found.high - found.estimate == pytest.approx(1.96 * (9 + 100 / 5 + 500) ** 0.5, rel=0.01)
    net = interval(values - values.mean(), refit, 5)
    assert net.high == pytest.approx(1.96 * (9 + 100 / 5) ** 0.5, rel=0.03)


def test_acceptance_does_not_absorb_a_wrong_baseline(history):
    right, wrong = (run(history, {"Base": own}, replays=2) for own in ("meld", "waiting_time"))
    assert wrong.acceptance == right.acceptance
    assert checked(history, wrong, 0.1).deaths_waiting.missed


def test_the_judge_is_blind_to_a_useless_models_ranking():
    """Grafts last alike whoever has them, so whatever a model finds among recipients is noise."""
    policies, real = {"Benefit": "benefit"}, invented_registry(600).history()
    settings, grafts, gains = settings_of(policies, acceptance=1), real.transplants, []
    for seed in range(8):
        random = np.random.default_rng(seed)
        death = grafts.time + random.exponential(5 * YEAR, len(grafts))
        alike = replace(grafts, death=death, last_seen=death, graft_loss=np.inf + death)
        history = replace(real, transplants=alike)
        refit = Designs(history, settings, define(policies, history, Path())).refit(seed)
        judge, model = refit.judges.grafts, refit.policies[0].rule.outlooks.benefit
        own = np.flatnonzero(refit.half == 0)
        rows = history.first_update[own]
        years = judge.years(own, rows, 0 * own, np.full(len(own), 5 * YEAR))
        # The first model ranks this half. The second was fitted to it, as its judge was.
        best = np.argsort(model.candidate[rows], axis=0)[: len(own) // 5]
        gains.append(years[best].mean(axis=0) - years.mean())
    ranking, flattered = np.mean(gains, axis=0)
    assert abs(ranking) < 0.1 and flattered > ranking + 0.1


def test_no_policy_learns_from_those_who_judge_it(history):
    """Shuffling one half's livers moves its judge, and the other half's policy, and no more."""
    policies = {"Paper": "unguarded", "Benefit": "benefit"}
    settings, defined = settings_of(policies, acceptance=1), define(policies, history, Path())
    first = Designs(history, settings, defined).refit(0)
    grafts = history.transplants
    own, donor = first.half[grafts.listing] == 0, grafts.donor.copy()
    donor[own] = np.roll(donor[own], 1)
    changed = replace(grafts, donor=donor)
    second = Designs(replace(history, transplants=changed), settings, defined).refit(0)

    def moved(part):
        return [not np.allclose(a, b) for a, b in zip(part(first), part(second), strict=True)]

    assert moved(lambda own: own.judges.grafts.betas) == [True, False]
    assert moved(lambda own: own.policies[0].rule.outlooks.graft.coefficients) == [False, True]
    assert moved(lambda own: own.policies[1].rule.outlooks.benefit.years) == [False, True]


def test_everyone_has_one_fate_and_no_more_years_than_the_horizon(history):
    def tally(fates):
        years = np.array([np.bincount(history.listings.patient, own) for own in fates.life_years])
        entry = np.maximum(history.listings.listed, 0)
        died = fates.replayed & (fates.fate == DIED) & (history.previous < 0)
        assert fates.life_years[0, died] == pytest.approx((fates.left - entry)[died] / YEAR)
        assert (np.diff(years[[1, 0, 2]], axis=0) >= -1e-9).all()
        return {
            "most": fates.life_years[:, fates.donor < 0].max(axis=1),
            "patients": np.array(fates.replayed.sum()),
        }

    found = run(history, {"MELD": "meld", "Lots": "lottery"}, tally=tally, replays=3)
    assert (found.tallies["most"] <= np.array([5, 1, 10]) + 1e-9).all()
    assert (found.tallies["patients"] == history.patients).all()


def test_jobs_a_cluster_and_resuming_change_nothing(tmp_path, monkeypatch):
    history, policies = invented_registry(300).history(), {"MELD": "meld", "Benefit": "benefit"}
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)
    kept, steps = checkpoints.Checkpoints(tmp_path), []
    alone = run(history, policies, Workers(checkpoints=kept), replays=3, refits=2)
    others = [
        run(history, policies, workers, replays=3, refits=2)
        for workers in (Workers(2), Workers(1, lambda *step: steps.append(step), kept))
    ]
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as own:
        cluster = Cluster(own.scheduler_address)
        others.append(run(history, policies, Workers(cluster=cluster), replays=3, refits=2))
        cluster.close()
    assert [step[1:] for step in steps if step[0] == "Refitting and replaying"] == [(2, 2)]
    for other in others:
        assert all(np.array_equal(own, other.tallies[name]) for name, own in alone.tallies.items())
