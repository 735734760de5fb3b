"""A card is short, and has nothing that a clinician would query. All patients are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise import PointScore, Study
from graftwise._paths import data_file
from graftwise.clinical import analytes
from graftwise.clinical.expectations import Expectation, expectation
from graftwise.errors import InputError
from graftwise.prepare.cuts import figures, with_conventional


def normal(rows, columns, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, len(columns))), columns=columns), rng


def card_of(frame, log_odds, rng, **options):
    model = PointScore(**options).fit(frame, rng.random(len(frame)) < expit(log_odds))
    return {item.variable.name: item for item in model.card_.items}


def test_the_default_is_shorter_than_the_longest_card_and_as_good():
    names, effects = [f"x{v}" for v in range(30)], 1.2 / np.arange(1, 31) ** 1.5
    new, rng = normal(5000, names, 99)
    outcome, found = rng.random(5000) < expit(new @ effects), []
    for seed in range(6):
        frame, rng = normal(250, names, seed)
        y = rng.random(250) < expit(frame @ effects)
        models = [PointScore(max_variables=size).fit(frame, y) for size in (None, 10)]
        found.append([len(model.card_.items) for model in models])
        found[-1] += [roc_auc_score(outcome, model.predict_proba(new)[:, 1]) for model in models]
    short, long, short_auc, long_auc = np.mean(found, axis=0)
    assert short < long - 2
    assert short_auc > long_auc - 0.005


def test_a_strong_variable_has_more_bands_than_a_weak_one():
    frame, rng = normal(1500, ["strong", "weak"], 0)
    card = card_of(frame, 1.6 * frame.strong + 0.4 * frame.weak, rng, max_variables=2)
    assert len(card["strong"].points) == 5 > len(card["weak"].points)


@pytest.mark.parametrize("noise", [0.0, 0.4])
def test_only_one_of_two_near_duplicates_is_taken(noise):
    frame, rng = normal(1000, ["a", "b", "c"], 0)
    frame["b"] = np.exp(frame.a + noise * frame.b)
    odds = 0.8 * (frame.a + np.log(frame.b)) + frame.c
    assert len({"a", "b"} & set(card_of(frame, odds, rng, max_variables=3))) == 1
    assert {"a", "b"} <= set(card_of(frame, odds, rng, required=["a", "b"]))


def test_only_one_test_of_a_family_is_taken():
    frame, rng = normal(1000, ["albumin", "prealbumin", "total protein"], 0)
    assert len(card_of(frame, -frame.sum(axis=1), rng)) == 1
    assert len(card_of(frame, -frame.sum(axis=1), rng, expectations=False)) == 3


@pytest.mark.parametrize("seed", range(3))
def test_no_variable_scores_against_its_own_trend(seed):
    frame, rng = normal(3000, ["cause", "echo"], seed)
    frame["echo"] = 0.7 * frame.cause + 0.7 * frame.echo  # rises with risk, but corrects downwards
    card = card_of(frame, 2 * frame.cause - 0.5 * frame.echo, rng, max_variables=2)
    assert all(np.diff(item.points).min() > 0 for item in card.values())


def test_a_chance_trend_does_not_reward_a_disease_but_a_plain_one_does():
    def protects(name, effect, seed):
        frame, rng = normal(400, ["x", name], seed)
        frame[name] = (frame[name] > 0.5).astype(int)
        card = card_of(frame, 0.5 * frame.x + effect * frame[name], rng, max_variables=2)
        return name in card and card[name].points[0] > 0

    assert sum(protects("diabetes", -0.15, seed) for seed in range(10)) == 0
    assert sum(protects("marker", -0.15, seed) for seed in range(10)) >= 3
    assert protects("diabetes", -1.5, 0)


def test_expectations_turn_round_when_the_event_is_the_good_end():
    frame, rng = normal(600, ["bilirubin", "lactate", "albumin"], 0)
    odds = -frame.bilirubin - frame.lactate + 0.3 * frame.albumin
    card = card_of(frame, odds, rng, max_variables=3)
    assert np.diff(card["bilirubin"].points).max() < 0 < np.diff(card["albumin"].points).min()


def test_what_is_expected_helps_where_it_is_true():
    names = ["crp", "lactate", "inr", "ldh", "ferritin", "ggt", *(f"x{v}" for v in range(24))]
    truly, areas = np.repeat([0.35, 0.0], [6, 24]), []
    new, rng = normal(4000, names, 99)
    outcome = rng.random(4000) < expit(new @ truly)
    for seed in range(8):
        frame, rng = normal(200, names, seed)
        y = rng.random(200) < expit(frame @ truly)
        models = (PointScore(expectations=own).fit(frame, y) for own in (True, False))
        areas.append([roc_auc_score(outcome, model.predict_proba(new)[:, 1]) for model in models])
    with_them, without = np.mean(areas, axis=0)
    assert with_them > without + 0.02


@pytest.mark.parametrize(
    ("name", "worse"),
    [
        ("preop_alb", "low"),
        ("MELD", "high"),
        ("Na", "both"),
        ("history of diabetes", "more"),
        ("no_diabetes", None),
        ("diabetes_free", None),
        ("urine_albumin", None),
    ],
)
def test_a_name_in_any_doubt_brings_no_expectation(name, worse):
    assert expectation(name).worse == worse


def test_every_key_that_has_an_expectation_exists():
    known = {own.key for own in analytes()} | set(data_file("clinical/scales.toml")["scales"])
    content = data_file("clinical/expectations.toml")
    for part in ("worse", "families"):
        keys = [key for own in content[part].values() for key in own]
        assert set(keys) <= known and len(set(keys)) == len(keys)


def test_expectations_are_true_or_false():
    frame, rng = normal(50, ["x"], 0)
    with pytest.raises(InputError, match="Give true or false"):
        card_of(frame, frame.x, rng, expectations={"x": "up"})


def test_a_conventional_value_replaces_the_cuts_beside_it():
    values, cuts = np.arange(100.0), np.array([10.0, 30, 50, 70])
    assert with_conventional(cuts, values, [32, 98], 5).tolist() == [10, 32, 50, 70]
    assert [figures(cut) for cut in (2, 3.5, 1.2, 135, 133, 0)] == [1.5, 1.5, 2, 2.5, 3, 1.5]


def test_a_study_offers_the_limit_of_normal_as_a_cut_point():
    frame, rng = normal(600, ["creatinine"], 0)
    frame["creatinine"] = (100 * np.exp(0.4 * frame.creatinine)).round()
    frame["died"] = rng.random(600) < np.where(frame.creatinine >= 106, 0.55, 0.2)
    settings = {
        "columns": {"creatinine": {"unit": "µmol/L"}},
        "validation": {"folds": 2, "repeats": 1},
        "analyses": {"stability": False},
    }
    model = Study(frame, "died", models="score", settings=settings).run(jobs=1).model
    assert 106 in model.card.items[0].cuts
    limits = {"creatinine": Expectation(limits=(107.0,))}
    other = PointScore(expectations=limits).fit(frame[["creatinine"]], frame.died)
    assert 106 not in other.card_.items[0].cuts


def test_a_large_cohort_gives_its_one_strong_variable_more_than_five_bands():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"meld": rng.integers(6, 41, 20_000), "noise": rng.normal(size=20_000)})
    truth = expit(0.1 * (frame.meld - 32))
    model = PointScore().fit(frame, rng.random(20_000) < truth)
    assert 5 < len(model.card_.items[0].points) <= 10
    error = (model.predict_proba(frame)[:, 1] - truth).groupby(frame.meld // 5).mean()
    assert error.abs().max() < 0.035
