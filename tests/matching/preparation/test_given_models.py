"""A model from a file as a policy of the replay, against `predict` and `match`."""

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.api.match import match
from graftwise.errors import InputError
from graftwise.matching.preparation.definitions import define
from graftwise.matching.preparation.rules import prepare
from graftwise.study.simulation.own_patients import UNCHECKED, with_new_patients


def table(history, listings, rows, donors):
    """Under other names than the history's, and with bilirubin in another unit."""
    return pd.DataFrame(
        {
            "donor_age": history.donors.age[donors],
            "recipient_age": history.listings.age[listings],
            "height_cm": history.listings.height[listings],
            "weight_kg": history.listings.weight[listings],
            "hcc": np.where(history.listings.cancer[listings], "yes", "no"),
            "meld": history.updates.meld[rows],
            "bilirubin_umol_l": (17.1 * history.updates.bilirubin[rows]).round(2),
        }
    )


@pytest.fixture(scope="module")
def theirs(invented):
    return invented(1800, seed=7, interaction=4)


@pytest.fixture(scope="module")
def run(theirs, fit):
    done = theirs.transplants
    frame = table(theirs, done.listing, 2 * done.listing + 1, done.donor)
    derived = {"derived": {"old_hcc": 'donor_age > 55 and hcc == "yes"'}}
    lost = np.where(done.death - done.time <= 90, "yes", "no")
    folder, results = fit(frame.assign(lost=lost), "logistic", derived)
    return folder, results.model


def ready(text, history, folder):
    policies = define({"P": text}, history, folder.parent)
    return prepare(policies, history, 0 * history.listings.patient, np.ones((1, 1)), 0)[0]


def test_a_model_of_the_graft_puts_the_lowest_risk_first(history, run):
    folder, people = run[0], np.arange(200)
    risk = load_model(folder).predict(table(history, people, 2 * people, 0 * people)).risk
    for text, sign in ((folder.name, -1), (f"highest risk: {folder.name}/model.json", 1)):
        found = ready(text, history, folder).score(0, people, 2 * people, np.zeros(200))
        np.testing.assert_allclose(found, sign * risk, 1e-3)


@pytest.mark.parametrize("policy", ["paper", "guarded"])
def test_the_published_rule_orders_as_match_does(history, run, policy):
    folder, rng, moved = run[0], np.random.default_rng(0), 0
    own = ready(f"{policy}: {folder.name}", history, folder)
    assert own.trusted is (True if policy == "guarded" else None)
    for donor in np.flatnonzero(history.donors.age > 60)[:8]:
        people = rng.choice(900, 5, replace=False)
        people = people[np.argsort(-history.updates.meld[2 * people], kind="stable")]
        pairs = table(history, people, 2 * people, np.full(5, donor)).assign(blood_group="O")
        waiting = pairs.drop(columns="donor_age").assign(id=list("01234"))
        found = match(folder, pairs[["donor_age", "blood_group"]][:1], waiting, policy=policy)
        ranked = own.reorder(donor, people, 2 * people, np.zeros(5), np.zeros(5, bool))
        assert ranked.tolist() == found.table.candidate.astype(int).tolist()
        moved += ranked[0] > 0
    assert moved


def test_a_model_that_learned_from_these_patients_is_refused(history, theirs, run):
    folder, fitted = run

    def checked(own, with_rows):
        (policy,) = define({"Ours": folder.name}, own, folder.parent)
        if with_rows:
            object.__setattr__(policy, "model", fitted)
        return with_new_patients([policy], own)[0].description

    for own, with_rows in ((theirs, False), (theirs.take(np.arange(600)), True)):
        with pytest.raises(InputError, match="fitted on patients of this history"):
            checked(own, with_rows)
    assert UNCHECKED in checked(history, False)
    assert UNCHECKED not in checked(history, True)


def test_a_model_whose_inputs_are_absent_is_refused(history, equation):
    with pytest.raises(InputError, match='"Ours" cannot be used: the history has no column'):
        define({"Ours": f"paper: {equation[0]}"}, history, equation[0])
