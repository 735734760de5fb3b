from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graftwise.matching.benefit.columns import opening
from graftwise.matching.benefit.courses import Courses
from graftwise.matching.benefit.curves import term_matrix
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.benefit.follow_up import Sections
from graftwise.matching.benefit.weights import TransplantDesign, heaviest, stabilised
from graftwise.matching.history.records import (
    DIED,
    INACTIVE,
    RECOVERED,
    TOO_SICK,
    TRANSPLANTED,
    WAITING,
    YEAR,
)
from graftwise.stats import kaplan_meier


def transplant_hazard(history):
    return TransplantDesign(history).fit()


def weights_alone(hazard):
    zeros = np.zeros(len(hazard.rate))
    return Courses(hazard, zeros, zeros.astype(np.int64), zeros, np.zeros((1, 2, 1)), 0.0, 0.0)


def survival_without_transplant(history, hazard, days, steps=200):
    """The weighted life table of everyone, from listing to each of these days. It has no model."""
    joined = history.listings.listed >= opening(history)
    people = Sections.at(
        history, history.first_update[:-1][joined], history.listings.listed[joined]
    )
    cuts = np.union1d(np.linspace(0, np.max(days), steps + 1), days)
    # One stabiliser must serve everyone here, since the table does not know how ill each was.
    people.severity[:] = 0
    waited, deaths = people.follow(weights_alone(hazard), cuts, np.ones(len(people.row)))
    totals = waited.sum(axis=1)[:-1]
    dying = deaths.sum(axis=1)[:-1]
    rates = np.divide(dying, totals, out=np.full(len(totals), np.nan), where=totals > 0)
    return np.exp(-np.r_[0, np.cumsum(rates * np.diff(cuts))])[np.searchsorted(cuts, days)]


def unweighted(hazard):
    return replace(hazard, rate=0 * hazard.rate)


def test_weights_recover_the_risk_that_kaplan_meier_understates(invent):
    history = invent.worsening(60_000, 1)
    hazard = transplant_hazard(history)
    risks = [
        1 - survival_without_transplant(history, own, [YEAR])[0]
        for own in (hazard, unweighted(hazard))
    ]
    assert risks == pytest.approx([0.4242, 0.2723], abs=0.012)
    assert hazard.rate[history.updates.meld == 30] * YEAR == pytest.approx(4, rel=0.03)


def test_the_model_of_waiting_recovers_it_too(invent):
    design = BenefitDesign(invent.worsening(20_000, 2))
    mild = design.history.updates.meld == 10
    # The area under the true curve: they leave "mild" at 1.05 a year, and "severe" at 2.
    area = lambda rate: -np.expm1(-rate) / rate  # noqa: E731
    years = design.tables(design.fit(), 1).without
    assert years[mild] == pytest.approx(area(1.05) + (area(1.05) - area(2)) / 0.95, abs=0.02)
    assert years[~mild] == pytest.approx(area(2), abs=0.02)


def test_the_risk_is_recovered_where_the_severe_never_wait_long(invent):
    """They have a liver within a week, so no weight can stand in for them."""
    design = BenefitDesign(history := invent.worsening(10_000, 2, transplanted=50))
    waiting, fit = design.waiting, design.fit()
    hazards = waiting.hazards(fit.waiting, term_matrix(waiting.terms, 1, {"meld": 10}, {}))
    assert 1 - waiting.survival(hazards, 1)[0, 0] == pytest.approx(0.4242, abs=0.025)
    assert 1 - survival_without_transplant(history, transplant_hazard(history), [YEAR])[0] < 0.25


def test_the_recovered_are_followed_after_they_leave(invent):
    """Each dies at 0.4 a year until they recover, which they do at 0.5."""
    history = invent.steady(6000, 8, graft=lambda *_: 0.1)
    recovers = np.arange(6000) >= 300
    reason = history.listings.reason.copy()
    reason[recovers & (reason == TRANSPLANTED)] = RECOVERED
    grafts = history.transplants.take(np.flatnonzero(history.transplants.listing < 300))
    design = BenefitDesign(
        replace(history, listings=replace(history.listings, reason=reason), transplants=grafts)
    )
    truth = 5 / 9 * 3 + 4 / 9 * -np.expm1(-2.7) / 0.9
    assert design.tables(design.fit(), 3).without.mean() == pytest.approx(truth, abs=0.06)


def test_nobody_is_transplanted_while_inactive(invent):
    history = invent.worsening(3000, 3)
    mild = history.updates.meld == 10
    updates = replace(history.updates, status=mild * INACTIVE, meld=np.full(len(mild), np.nan))
    history = replace(history, updates=updates)
    hazard = transplant_hazard(history)
    assert not hazard.rate[mild].any() and not hazard.before.round(9).any()
    assert hazard.rate[~mild] * YEAR == pytest.approx(4, rel=0.07)
    assert not mild[Sections.of(history).row].any()


def test_weighted_days_are_the_integral_of_the_capped_weight(invent):
    history = invent.worsening(60, 4)
    hazard = transplant_hazard(history)
    hazard = replace(hazard, rate=hazard.rate * 6, before=hazard.before * 6)
    people, cuts = Sections.of(history), np.array([0.0, 30, 200])
    people = replace(people, grafted=people.grafted & False)  # so nothing stabilises them
    days, deaths = people.follow(weights_alone(hazard), cuts, np.ones(len(people.row)))
    for own in range(0, len(people.row), 7):
        after = (np.arange(20_000) + 0.5) / 20_000 * people.days[own]
        listing = np.full(len(after), history.updates.listing[people.row[own]])
        times = people.time[own] + after
        waited = hazard.cumulative(history.update_at(listing, times), times)
        weight = np.minimum(
            np.exp(waited - hazard.cumulative(people.row[own], people.time[own])), 10
        )
        expected = np.bincount(np.digitize(after, cuts) - 1, weight, 3) * 2 * after[0]
        assert days[:, own] == pytest.approx(expected, rel=0.005, abs=0.05)
        assert deaths[:, own].sum() == pytest.approx(weight[-1] * people.died[own], rel=0.005)
    assert deaths.max() == pytest.approx(heaviest(60))


def test_stabilised_weights_keep_their_ratios_and_never_overflow():
    assert stabilised(np.log([1.0, 2, 3]) + 5000) == pytest.approx([0.5, 1, 1.5])


def test_too_sick_counts_as_death(invent):
    history = invent.worsening(1000, 5)
    reason = np.where(history.listings.reason == DIED, TOO_SICK, history.listings.reason)
    removed = replace(history, listings=replace(history.listings, reason=reason))
    assert BenefitDesign(removed).fit() == BenefitDesign(history).fit()


def test_values_at_the_moment_of_leaving_foretell_nothing(invent):
    history = invent.worsening(1000, 6)
    rows = np.sort(np.r_[np.arange(len(history.updates)), history.first_update[1:] - 1])
    updates = history.updates.take(rows)
    added = np.diff(rows, prepend=-1) == 0
    updates.time[added] = history.listings.exit
    updates.meld[added & (history.listings.reason[updates.listing] == DIED)] = 40
    plain, leaky = (BenefitDesign(own) for own in (history, replace(history, updates=updates)))
    assert leaky.tables(leaky.fit(), 1).without[~added] == pytest.approx(
        plain.tables(plain.fit(), 1).without, rel=1e-3
    )


def test_time_before_the_files_hold_everyone_is_not_used(invent):
    """Those listed long ago are in the files only because they lived."""
    history = invent.steady(20_000, 7, listed=0.0)
    survivors = history.take(np.flatnonzero(history.listings.exit > YEAR))
    moved = {
        "listings": {"listed": survivors.listings.listed, "exit": survivors.listings.exit},
        "updates": {"time": survivors.updates.time},
        "transplants": {
            n: getattr(survivors.transplants, n) for n in ("time", "last_seen", "death")
        },
    }
    tables = {
        name: replace(getattr(survivors, name), **{n: times - YEAR for n, times in own.items()})
        for name, own in moved.items()
    }
    design = BenefitDesign(replace(survivors, **tables))
    assert design.tables(design.fit(), 1).without.mean() == pytest.approx(0.824, abs=0.015)


def overlaid(invent, visits, seed):
    """The real courses, with transplants at a yearly rate that rises as prothrombin falls."""
    patient = pd.factorize(visits["id"])[0]
    time, end = visits["time"].to_numpy() * YEAR, visits["survival"].to_numpy() * YEAR
    last = np.diff(patient, append=-1) != 0
    held = np.where(last, end, np.roll(time, -1)) - time
    rate = 0.25 * np.exp((70 - visits["prothrombin"].clip(30, 100).to_numpy()) / 25)
    wait = np.random.default_rng(seed).exponential(YEAR / rate)
    exit = end[last].copy()
    np.minimum.at(exit, patient, np.where(wait < held, time + wait, np.inf))
    reason = np.where(exit < end[last], TRANSPLANTED, np.where(visits["cens"][last], DIED, WAITING))
    kept = time <= exit[patient]  # with the measurements at the very end of follow-up
    meld = np.interp(visits["prothrombin"], [30, 100], [40, 6])
    return invent.build(
        exit, reason, {"listing": patient[kept], "time": time[kept], "meld": meld[kept]}
    )


def test_weights_recover_real_survival_under_a_known_rule_of_transplant(invent, shared):
    visits = pd.read_csv(shared / "data/waiting_list/prothrombin.csv").sort_values(["id", "time"])
    ends, days, found = visits.groupby("id").last(), YEAR * np.array([1, 3, 5]), []
    real = kaplan_meier(ends["survival"] * YEAR, ends["cens"]).at(days).estimate
    for seed in range(40):
        hazard = transplant_hazard(history := overlaid(invent, visits, seed))
        found.append(
            [
                survival_without_transplant(history, own, days)
                for own in (hazard, unweighted(hazard))
            ]
        )
    weighted, plain = np.mean(found, axis=0)
    assert weighted == pytest.approx(real, abs=0.01)
    assert (plain - real > 0.015).all()


def test_the_whole_model_recovers_the_real_survival_of_its_cross_sections(invent, shared):
    visits = pd.read_csv(shared / "data/waiting_list/prothrombin.csv").sort_values(["id", "time"])
    ends, years, found = visits.groupby("id").last(), np.array([1, 3, 5]), []
    for seed in range(20):
        design = BenefitDesign(overlaid(invent, visits, seed), fewest_deaths=0)
        form, people = design.waiting, design.sections
        columns = {"meld": design.candidates["meld"][people.row]}
        matrix = term_matrix(form.terms, len(people.row), columns, {})
        ours = form.survival(form.hazards(design.fit().waiting, matrix), years).mean(axis=1)
        own = ends.iloc[people.patient]
        real = kaplan_meier(own["survival"] - people.time / YEAR, own["cens"])
        plain = kaplan_meier(people.days / YEAR, people.died)
        found.append([ours, real.at(years).estimate, plain.at(years).estimate])
    ours, real, plain = np.mean(found, axis=0)
    assert ours == pytest.approx(real, abs=0.025)
    assert (abs(ours - real) < plain - real).all()
