"""The check, the verdict and the privacy rules, on replays whose fates are made here."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from graftwise.matching.history import records
from graftwise.matching.history.settings import SimulationSettings
from graftwise.report.simulation.embedded import first_screen
from graftwise.report.simulation.page import SimulationReport
from graftwise.report.simulation.verdict import summary_lines
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation import fates
from graftwise.study.simulation.replays import Replays
from graftwise.study.simulation.summary.check import check_history
from graftwise.study.simulation.summary.findings import summarise
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.study.simulation.summary.tally import tally_for

REPLAYS = 40


@cache
def registry(candidates=1500):
    return invented_registry(candidates, seed=3)


@cache
def history(candidates=1500):
    return registry(candidates).history()


def as_it_happened(past):
    own, none = past.listings, np.zeros(len(past.listings), int)
    replayed = (own.exit >= 0) & (own.listed <= past.end)
    ended = replayed & (own.exit <= past.end)
    died = ended & np.isin(own.reason, (records.DIED, records.TOO_SICK))
    grafted = ended & (own.reason == records.TRANSPLANTED)
    return fates.Fates(
        replayed=replayed,
        fate=np.select([died, grafted], [fates.DIED, fates.TRANSPLANTED], fates.WAITING),
        left=np.minimum(own.exit, past.end),
        donor=none - 1,
        life_years=np.outer([3.0, 0.9, 5.0], replayed),
        graft_loss=0.1 * grafted,
        unseen=none > 0,
        relistings=none,
        retransplants=none,
        died_relisted=none > 0,
        discarded=np.zeros(len(past.donors), bool),
    )


def adding(years, noise=0.5, only=True):
    """A policy that adds so many years to each person, at each horizon."""

    def policy(real, random):
        more = np.reshape(years, (-1, 1)) * only + noise * random.normal(size=len(real.fate))
        return replace(real, life_years=real.life_years + more * real.replayed)

    return policy


def saving(share, only=True):
    def policy(real, random):
        saved = (real.fate == fates.DIED) & only & (random.random(len(real.fate)) < share)
        return replace(real, fate=np.where(saved, fates.WAITING, real.fate))

    return policy


def same(real, random):
    return real


def found(policies, past=None, **more):
    past, random = past or history(), np.random.default_rng(0)
    settings = SimulationSettings(listings="a", donors="b", transplants="c", **more)
    candidates, real = candidates_of(past, settings.suppress_below), as_it_happened(past)
    tally = tally_for(past, candidates)
    sums = [[tally(own(real, random)) for own in policies.values()] for _ in range(REPLAYS)]
    tallies = {k: np.array([[own[k] for own in replay] for replay in sums]) for k in sums[0][0]}
    replays = Replays(tuple(policies), (5.0, 1.0, 10.0), np.arange(REPLAYS), tallies, 0.3)
    rules = dict.fromkeys(policies, ("meld", "The highest MELD goes first."))
    return summarise(past, settings, candidates, replays, rules)


def test_real_counts_are_those_of_the_files_and_of_their_own_replay():
    table, settings = registry().tables["listings"], registry().settings()
    check = found({"Old": same}).check
    left = table[pd.to_datetime(table.exit_date).between(settings["start"], settings["end"])]
    died = left[left.exit_reason.str.contains("died|sick")]
    assert check.deaths_waiting.real == len(died) == registry().happened().deaths_waiting[0]
    assert check.transplants.real == (left.exit_reason == "transplanted").sum()
    women = next(own for own in check.groups if own.group == "Women")
    assert women.deaths_waiting.real == died.sex.str.lower().str.startswith("f").sum()
    assert {"Sex", "Age", "Blood group", "Height", "Cancer", "MELD at entry"} <= {
        own.by for own in check.groups
    }
    for own in (check, *check.groups):
        assert own.deaths_waiting.replayed == own.deaths_waiting.real
        assert own.transplants.replayed == own.transplants.real


def test_the_verdict_names_gains_losses_and_only_a_clear_best():
    policies = {"Old": same, "Copy": same, "Noise": adding(0), "Good": adding(0.1)}
    result = found(policies | {"Bad": adding(-0.1), "Better": adding(0.3)})
    verdict = result.verdict
    assert (verdict.gains, verdict.losses, verdict.best) == (("Better", "Good"), ("Bad",), "Better")
    assert [result.contrasts[name].finding for name in ("Copy", "Noise")] == ["same", "unclear"]
    people = as_it_happened(history()).replayed.sum()
    assert result.contrasts["Good"].life_years.estimate == pytest.approx(0.1 * people, rel=0.1)
    assert found(policies | {"As good": adding(0.1)}).verdict.best is None


def test_a_narrow_gain_does_not_survive_trying_many_policies():
    def narrow():
        shifts = iter(np.tile([3.3, 1.3], REPLAYS // 2))  # 2.3 standard deviations
        return lambda real, _: replace(real, life_years=real.life_years + next(shifts))

    assert found({"Old": same, "New": narrow()}).verdict.gains == ("New",)
    many = found({"Old": same, "New": narrow()} | {f"Other {n}": same for n in range(10)})
    assert many.contrasts["New"].life_years.low > 0
    assert many.verdict.gains == ()


def test_who_loses_a_reversal_and_an_implausible_gain_are_said():
    female = history().listings.female == 1
    result = found(
        {
            "Old": same,
            "Unfair": adding(0.4, only=np.where(female, -0.5, 1)),
            "Myopic": adding([0.1, 0.1, -0.2]),
            "Miracle": saving(0.3),
            "Modest": saving(0.04),
        }
    )
    sexes = {own.group: own for own in result.contrasts["Unfair"].groups if own.by == "Sex"}
    assert (sexes["Women"].finding, sexes["Men"].finding) == ("loss", "gain")
    assert sexes["Women"].life_years.estimate == pytest.approx(-20, rel=0.15)
    assert [name for name, own in result.contrasts.items() if own.implausible] == ["Miracle"]
    text = "\n".join(summary_lines(result))
    for said in ("Under Unfair: women", "at 10 years, Myopic loses", "Miracle averts"):
        assert said in text


@pytest.mark.parametrize(
    ("baseline", "candidates", "reason"),
    [(saving(0.4), 1500, "missed_history"), (same, 60, "few_events")],
)
def test_without_a_verdict_nothing_names_a_winner(baseline, candidates, reason):
    result = found({"Old": baseline, "Shiny": adding(1.0)}, history(candidates))
    assert result.verdict.withheld == (reason,)
    assert "Shiny" not in result.verdict.model_dump_json()
    assert not result.contrasts
    assert "Shiny" not in first_screen(result) + "".join(summary_lines(result))
    page = SimulationReport(result).page()
    assert "No verdict" in page
    assert not re.search("Gains|▲|more life-years|Who gains", page)


def test_the_tolerance_is_the_users():
    assert not found({"Old": saving(0.3)}).check.passed
    assert found({"Old": saving(0.3)}, tolerance=0.3).check.passed


def test_a_subgroup_that_misses_is_flagged_and_the_verdict_stands():
    female = history().listings.female == 1
    result = found({"Old": saving(0.55, only=female), "New": adding(0.3)}, tolerance=0.12)
    assert [own.group for own in result.check.groups if own.missed] == ["Women"]
    assert result.verdict.gains == ("New",)
    assert "It misses for women" in first_screen(result)
    assert "more people die waiting" in first_screen(result)


def test_chance_alone_seldom_flags_anything_even_with_no_tolerance():
    candidates, random = candidates_of(history(), 5), np.random.default_rng(1)
    members = np.array([own.members for own in candidates.groups], float)

    def drawn(*shape):
        lot = random.random((*shape, len(candidates.present)))
        chosen = {"deaths": lot < 0.2, "transplants": lot > 0.4}
        return {name: 1.0 * own * candidates.present for name, own in chosen.items()}

    fates_of = dict(zip(("deaths_waiting", "transplants"), drawn(200).values(), strict=True))
    baseline = {name: own.sum(axis=1) for name, own in fates_of.items()}
    baseline |= {f"group_{name}": own @ members.T for name, own in fates_of.items()}
    checks = [check_history(replace(candidates, **drawn()), baseline, 0.0) for _ in range(200)]
    assert np.mean([any(own.missed for own in check.groups) for check in checks]) < 0.08
    assert 0.02 < np.mean([not check.passed for check in checks]) < 0.16


@pytest.mark.parametrize(("candidates", "fewest"), [(60, 5), (200, 5), (1500, 5), (1500, 11)])
def test_no_cell_is_small_and_replays_are_divided_no_further(candidates, fewest):
    result = found({"Old": same, "New": adding(0.2)}, history(candidates), suppress_below=fewest)
    check, shown = result.check, {}
    for own in check.groups:
        died, grafted = own.deaths_waiting.real, own.transplants.real
        assert min(died, grafted, own.candidates - died) >= fewest
        assert not 0 < own.candidates - died - grafted < fewest
        shown.setdefault(own.by, []).append([own.candidates, died, grafted])
    totals = [result.candidates, check.deaths_waiting.real, check.transplants.real]
    assert all(np.sum(rows, axis=0).tolist() == totals for rows in shown.values())
    assert len(shown) + len(check.undivided) == 7
    replayed = {(g.by, g.group) for own in result.contrasts.values() for g in own.groups}
    assert replayed <= {(own.by, own.group) for own in check.groups}


def test_the_fates_of_a_pooled_group_cannot_be_told_from_its_neighbours():
    past = history()
    own = past.listings
    died = np.flatnonzero((as_it_happened(past).fate == fates.DIED) & (own.blood_group == 2))
    died = died[np.bincount(own.patient)[own.patient[died]] == 1]
    texts = []
    for rare in (died[:1], died[1:4]):
        groups = np.minimum(own.blood_group, 2)
        groups[rare] = 3
        changed = replace(past, listings=replace(own, blood_group=groups))
        texts.append(found({"Old": same, "New": saving(0.5)}, changed).model_dump_json())
    assert '"B or AB"' in texts[0]
    assert texts[0] == texts[1]


def test_a_policys_name_stays_text(tmp_path):
    name = '=1+1<script>alert("$x$")</script>'
    result = found({"Old": same, name: adding(0.3)})
    SimulationReport(result).write(tmp_path)
    screen = first_screen(result)
    assert "<script>alert" not in (tmp_path / "report.html").read_text("utf-8") + screen
    assert "style=" not in screen
    assert not pd.read_csv(tmp_path / "tables/verdict.csv").Policy.str.startswith("=").any()


def test_a_group_in_which_more_die_is_named_though_its_years_are_unclear():
    female = history().listings.female == 1

    def unfair(real, random):
        dies = (real.fate == fates.TRANSPLANTED) & female & (random.random(len(female)) < 0.4)
        real = replace(real, fate=np.where(dies, fates.DIED, real.fate))
        return adding(0.4, only=~female)(real, random)

    result = found({"Old": same, "Unfair": unfair})
    sexes = {own.group: own for own in result.contrasts["Unfair"].groups if own.by == "Sex"}
    assert sexes["Women"].finding == "unclear" and not sexes["Men"].more_deaths
    assert "Under Unfair, deaths while waiting rise for women" in "\n".join(summary_lines(result))
