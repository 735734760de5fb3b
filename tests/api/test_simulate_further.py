"""A simulation from end to end with what only some users have: a model, more columns, less MELD."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Simulation
from graftwise.api.match import match
from graftwise.study.simulated.registry import invented_registry
from graftwise.tables import write_csv


@pytest.fixture(scope="module")
def registry():
    return invented_registry(500, seed=2)


@pytest.fixture
def simulation(registry, tmp_path):
    """With a few further columns. Frailty is high in those who died waiting."""
    rng, listings = np.random.default_rng(0), registry.tables["listings"]
    died = listings.exit_reason.isin(["died", "too sick"])
    more = {
        "frailty": (rng.random(len(listings)) + died).round(2),
        "days_on_list": (listings.exit_date - listings.listed).dt.days,
        "cause_of_death": np.where(died, "liver", "none"),
        "last_urea": 5.0,
    }
    registry.write(tmp_path)
    write_csv(listings.assign(**more), tmp_path / "simulated_listings.csv")
    write_csv(registry.tables["donors"].assign(sodium=140), tmp_path / "simulated_donors.csv")
    return lambda **more: Simulation(registry.settings(replays=2, **more), folder=tmp_path)


def test_a_fitted_model_is_replayed_and_its_run_can_be_repeated(simulation, quick, tmp_path):
    rng = np.random.default_rng(0)
    theirs = pd.DataFrame(
        {"meld": rng.integers(6, 41, 400), "donor_age": rng.integers(18, 85, 400)}
    )
    theirs["lost"] = rng.random(400) < theirs.meld / 50
    model = quick(theirs, "lost", settings={"models": {"run": [], "deliver": "logistic"}}).model
    (tmp_path / "model.json").write_text(model.to_json(), "utf-8")
    policies = {"MELD": "meld", "Fittest": "model.json", "Paper": "paper: model.json"}
    results = simulation(policies=policies).run(1)
    deaths = {name: own.deaths_waiting.estimate for name, own in results.findings.policies.items()}
    assert deaths["MELD"] < deaths["Paper"] < deaths["Fittest"]
    Simulation(results.save(tmp_path / "run") / "private/simulation.toml").check()
    assert "model.json" not in (tmp_path / "run/results.json").read_text("utf-8")
    with pytest.raises(InputError, match='no folder "runs/theirs"'):
        simulation(policies={"Theirs": "runs/theirs"}).check()


def test_further_columns_reach_an_offer_by_benefit(simulation, registry, tmp_path):
    run = simulation(benefit_columns=["frailty", "diagnosis"]).run(1).save(tmp_path / "run")
    one = registry.waiting_list().query("status == 'active' and cancer == 'no'")[:1]
    twins = pd.concat([one] * 3).assign(id=list("abc"), frailty=[0.3, 1.7, None], blood_group="AB")
    years = match(run, registry.donor(), twins).table.set_index("candidate").years_without_5y
    assert years["a"] > years["b"] + 0.5 and np.isnan(years["c"])
    with pytest.raises(InputError, match='needs "frailty"'):
        match(run, registry.donor(), one)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cause_of_death", "known only after the offer"),
        ("last_urea", "known only after the offer"),
        ("days_on_list", "history's own columns"),
        ("sodium", "history's own columns"),
        ("frailtee", 'Did you mean "frailty"'),
    ],
)
def test_benefit_may_not_see_the_future_or_confuse_two_columns(simulation, name, said):
    with pytest.raises(InputError, match=said):
        simulation(benefit_columns=[name]).check()


def test_a_history_with_only_meld_na_is_replayed_as_if_that_were_its_meld(registry, tmp_path):
    history, found = registry.history(), []
    updates = registry.tables["updates"][["listing_id", "date", "status", "exception_score"]]
    listing = pd.Index(history.listings.id).get_indexer(updates.listing_id)
    days = (updates.date - pd.Timestamp(history.first_day)).dt.days.to_numpy(float)
    score = history.updates.meld_na[history.update_at(listing, days)]
    for name in ("meld", "meld_na"):
        registry.write(tmp_path)
        write_csv(updates.assign(**{name: score}), tmp_path / "simulated_updates.csv")
        policies = {"Now": name, "Paper": "paper", "Benefit": "benefit"}
        settings = registry.settings(replays=2, policies=policies)
        found.append(Simulation(settings, folder=tmp_path).run(1))
    pd.testing.assert_frame_equal(found[0].replays, found[1].replays)
    assert found[0].findings.benefit == found[1].findings.benefit
