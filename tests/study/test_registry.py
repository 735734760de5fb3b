import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise.errors import InputError
from graftwise.matching.history import records as r
from graftwise.matching.reading.candidates import read_candidates, role_columns
from graftwise.matching.reading.people_file import PeopleFile
from graftwise.matching.reading.published_scores import score_columns
from graftwise.matching.settings import MatchSettings
from graftwise.study import simulated
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulated.registry_grafts import graft_end, graft_hazards
from graftwise.study.simulated.registry_offers import RULES, World
from graftwise.study.simulated.registry_people import YEAR, rows_of
from graftwise.tables.limits import RowLimit


@pytest.fixture(scope="module")
def registry():
    return invented_registry(2_000, seed=1)


def test_it_is_seeded_and_labelled():
    one, same, other = (invented_registry(100, seed) for seed in (4, 4, 5))
    for name, table in one.tables.items():
        pd.testing.assert_frame_equal(table, same.tables[name])
        assert not table.equals(other.tables[name])
        assert table.iloc[:, 0].str.startswith("SIM-").all()
    assert one.history().simulated
    with pytest.raises(InputError, match="50 to 50,000"):
        invented_registry(3)


def test_it_is_shaped_like_eurotransplants_list(registry):
    history = registry.history()
    listings, updates = history.listings, history.updates
    assert len(listings) == pytest.approx(2_000, rel=0.08)
    assert len(history.offered) / len(listings) == pytest.approx(6_400 / 9_000, abs=0.06)
    assert (listings.listed < 0).mean() == pytest.approx(1_831 / 9_000, abs=0.06)
    assert np.percentile(listings.age, [25, 50, 75]) == pytest.approx([49, 56, 62], abs=1.5)
    first = updates.meld[history.first_update[:-1]][(listings.listed >= 0) & ~listings.retransplant]
    assert np.percentile(first, [25, 50, 75]) == pytest.approx([11, 16, 21], abs=1.5)
    assert listings.female.mean() == pytest.approx(0.32, abs=0.03)
    assert set(listings.reason) == set(range(7)) - {r.LIVING_DONOR}
    assert set(updates.status) == {r.ACTIVE, r.INACTIVE, r.URGENT}
    assert updates.exception.any() and updates.dialysis.any() and (history.previous >= 0).any()
    assert 0.8 < len(history.transplants) / len(history.offered) < 0.95


def test_what_happened_can_be_counted_from_the_tables(registry):
    history, happened = registry.history(), registry.happened([5, 1])
    listings, grafts = history.listings, history.transplants
    fatal = np.isin(listings.reason, (r.DIED, r.TOO_SICK))
    assert (happened.deaths_waiting, happened.transplants) == (fatal.sum(), len(grafts))
    assert happened.deaths_relisted == (fatal & (history.previous >= 0)).sum()
    ends = np.where(fatal, listings.exit, listings.death)
    ends[grafts.listing] = grafts.death
    ends = pd.Series(ends).groupby(listings.patient).min().to_numpy()
    lived = (ends - listings.listed[history.previous < 0].clip(0)) / YEAR
    # The tables cannot show the deaths, after the last day, of those who were then still waiting.
    seen = np.minimum(lived, 1).sum()
    assert seen * 0.985 < happened.life_years[0, 1] <= seen


def test_the_truth_of_the_rule_in_force_is_near_what_happened(registry):
    truth, happened = registry.truth("meld", repeats=6), registry.happened()
    for again, real in zip(truth, happened, strict=True):
        assert (abs(again.mean(0) - real[0]) < 4 * again.std(0, ddof=1) + 3).all()
    same = registry.truth(lambda known: 2 * RULES["meld"](known), repeats=2)
    np.testing.assert_array_equal(same.life_years, truth.life_years[:2])
    fittest = registry.truth(lambda known: -known["meld"], repeats=2)
    assert (fittest.life_years < same.life_years).all()
    assert (fittest.deaths_waiting > same.deaths_waiting).all()


@pytest.mark.parametrize("hidden", ["severity", "frailty", "donor_cold", "donor_risk"])
def test_a_rule_sees_nothing_hidden(registry, hidden):
    with pytest.raises(KeyError):
        registry.truth(lambda known: known[hidden], repeats=1)


def test_the_expected_years_are_the_means_of_drawn_lives(registry):
    known, random = registry._known(None, 0), np.random.default_rng(0)
    years, people = registry.expected_years(5), rows_of(registry.world.people, known.listings)
    visits = rows_of(registry.world.courses.visits, known.visits)
    state = {name: visits[name] for name in ("severity", "inactive")}
    copies = np.tile(np.arange(len(years)), 40)
    world = World(rows_of(people | state, copies), 0, random)
    n, ends = world.entrants, world.courses.ends / YEAR
    death, loss = (own[copies] for own in graft_hazards(known.donor, known.recipients()))
    days, how = np.array(list(map(graft_end, death, loss, world.spent, world.chance))).T
    lived = days / YEAR + ends[np.arange(n) + how * n] * (how > 0)
    ill = (visits["severity"] > 12)[copies]
    for name, drawn in (("without", ends[:n]), ("graft_lasts", days / YEAR), ("with_graft", lived)):
        for group in (ill, ~ill):
            error = (np.minimum(drawn, 5) - years[name].to_numpy()[copies])[group]
            assert abs(error.mean()) < 3.5 * error.std() / np.sqrt(len(error))


def test_todays_list_is_those_still_waiting(registry):
    listings, waiting = registry.tables["listings"], registry.waiting_list()
    assert set(waiting["id"]) == set(listings["listing_id"][listings["exit_date"].isna()])
    assert waiting["id"].equals(registry.expected_years(1)["id"])
    assert len(registry.donor()) == 1 and not registry.donor().equals(registry.donor(1))


def test_match_reads_todays_list_without_a_doubt(registry):
    settings = MatchSettings()
    file = PeopleFile(registry.waiting_list(), False, settings, RowLimit())
    file.read(dict([*role_columns(file), *score_columns(file)]))
    candidates, known = read_candidates(file, settings), registry._known(None, 0)
    np.testing.assert_array_equal(candidates.queue.score, RULES["meld"](known))
    np.testing.assert_array_equal(candidates.status.barred != "", known["inactive"])
    np.testing.assert_array_equal(candidates.queue.urgent, known["urgent"])
    assert not candidates.status.alarms and not any(candidates.flags)


def test_its_world_shares_no_code_with_the_simulator():
    files = list(Path(simulated.__file__).parent.glob("registry_*.py"))
    assert len(files) > 3
    for file in files:
        nodes = ast.walk(ast.parse(file.read_text("utf-8")))
        ours = {
            n.module for n in nodes if isinstance(n, ast.ImportFrom) and "graftwise" in n.module
        }
        assert all(
            m.startswith(("graftwise._", "graftwise.study.simulated.registry")) for m in ours
        )
