"""Cards that start from an existing score, against simulated truths and arithmetic by hand."""

import math
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise import InputError, PointScore
from graftwise.modelfile.rounded_score import RoundedScore

simulate = runpy.run_path(Path(__file__).parents[2] / "benchmarks/existing_score.py")["simulate"]


def card(frame, died, start="meld", **options):
    return PointScore(start_from=start, **options).fit(frame, died).card_


def added(found):
    return {item.variable.name: item for item in found.items[1:]}


@pytest.fixture(scope="module")
def cohort():
    return simulate(4000, "three rules", 0)


def test_three_known_rules_are_recovered_in_the_scores_own_points(cohort):
    found = card(*cohort, max_terms=3)
    assert found.start.score(np.array([5, 6, 23, 40, 55.0])).tolist() == [6, 6, 23, 40, 40]
    items = added(found)
    assert {name: item.cuts for name, item in items.items()} == {
        "sodium": (130,),
        "sepsis": (),
        "age": (60,),
    }
    for name, truth in {"sodium": (6, 0), "sepsis": (0, 5), "age": (0, 4)}.items():
        np.testing.assert_allclose(items[name].points, truth, atol=1.1)
    assert found.risk_map.scale == pytest.approx(0.17, abs=0.02)


def test_with_nothing_to_add_the_card_is_mostly_the_score_alone():
    found = [added(card(*simulate(600, "nothing", seed))) for seed in range(20)]
    assert sum(not items for items in found) >= 16
    assert sum(len(items.keys() & {"bilirubin", "inr", "creatinine"}) for items in found) <= 1


def test_an_input_never_scores_against_its_own_trend():
    frame, _ = simulate(3000, "nothing", 1)
    # Given MELD a high INR protects, though on its own it goes with death.
    odds = -1.5 + 0.25 * (frame.meld - 18) - 1.0 * (frame.inr >= 1.5)
    died = np.random.default_rng(0).random(3000) < expit(odds)
    assert died[frame.inr >= 1.5].mean() > died[frame.inr < 1.5].mean()
    for name, item in added(card(frame, died)).items():
        assert name not in ("bilirubin", "inr", "creatinine") or (np.diff(item.points) > 0).all()


def test_limits_count_only_what_is_added(cohort):
    assert len(card(*cohort, max_variables=1).items) == 2
    assert max(item.most for item in added(card(*cohort, max_terms=3, max_points=2)).values()) == 2
    found = card(*cohort, max_terms=1, required=["meld", "x3"])
    assert [item.variable.name for item in found.items] == ["meld", "x3"]
    assert len(card(cohort[0][["meld"]], cohort[1]).items) == 1


@pytest.mark.parametrize(("factor", "shift"), [(0.043, -3), (57.3, 0), (1e-5, 0), (0.01, 7000)])
def test_a_measured_score_loses_next_to_nothing_in_any_unit(cohort, factor, shift):
    frame, died = cohort
    exact = frame.meld + np.random.default_rng(0).uniform(-0.5, 0.5, len(frame))
    frame = frame.assign(meld=exact * factor + shift)
    found = card(frame, died, max_terms=3)
    points = found.start.score(frame.meld.to_numpy())
    assert roc_auc_score(died, points) == pytest.approx(roc_auc_score(died, exact), abs=0.002)
    assert found.start.rule and min(found.start.points) >= 0 and found.most < 120
    assert added(found).keys() == {"sodium", "sepsis", "age"}


@pytest.mark.parametrize(
    ("rounded", "by_hand", "words"),
    [
        (RoundedScore(5, -15, 5, 15), lambda x: math.floor(5 * x + 0.5) + 15, "by 5, round it"),
        (RoundedScore(0.02, 0, 20), lambda x: math.floor(x / 50 + 0.5), "Divide it by 50"),
        (RoundedScore(-1, 3, 15, 15), lambda x: 15 - math.floor(x + 0.5), "subtract it from 15"),
    ],
)
def test_the_sentence_and_the_bands_agree(rounded, by_hand, words):
    assert words in str(rounded)
    for x in (-9, -2.5, -0.1, 0.3, 3, 7.5, 14, 25, 75, 620, 5000):
        expected = np.clip(by_hand(x), min(rounded.points), max(rounded.points))
        assert rounded.points[np.searchsorted(rounded.cuts, x, "right")] == expected


def test_bands_that_were_changed_are_printed_as_bands(cohort):
    start = card(*cohort, max_terms=1).start
    assert len(start.lines()) == 1
    assert len(replace(start, points=(*start.points[:-1], 50)).lines()) == 35


def test_a_class_gets_even_steps(cohort):
    frame, died = cohort
    classes = pd.cut(frame.meld, [0, 14, 22, 40], labels=["A", "B", "C"])
    frame = frame[["sodium", "sepsis", "age"]].assign(grade=classes)
    found = card(frame, died, "grade")
    step = found.start.per_unit
    assert found.start.points == (0, step, 2 * step) and step > 1 and "sepsis" in added(found)
    with pytest.raises(InputError, match="no order"):
        card(
            frame.assign(grade=classes.map({"A": "x", "B": "k", "C": "p"}).astype(str)),
            died,
            "grade",
        )


def test_a_score_that_falls_with_risk_needs_its_direction(cohort):
    frame, died = cohort
    frame = frame.assign(meld=46 - frame.meld)
    with pytest.raises(InputError, match='direction "down"'):
        card(frame, died)
    found = card(frame, died, max_terms=3, directions={"meld": "down"})
    assert found.start.score(np.array([6, 40.0])).tolist() == [34, 0]
    assert added(found).keys() == {"sodium", "sepsis", "age"}


def test_a_score_without_signal_leaves_a_card_that_can_be_added_up(cohort):
    frame, died = cohort
    model = PointScore(4, start_from="x3").fit(frame.assign(x3=(20 + 6 * frame.x3).round()), died)
    assert model.card_.start.rule and model.card_.most < 150
    assert roc_auc_score(died, model.training_risk_) > 0.7


def test_a_blank_score_tells_nothing(cohort):
    frame, died = cohort
    blank = died & (frame.x3 > 0.5)
    found = card(frame.assign(meld=frame.meld.mask(frame.x5 > 0.5)), died, max_terms=3)
    assert added(found).keys() == {"sodium", "sepsis", "age"}
    found = card(frame.assign(x7=frame.x7.mask(blank)).drop(columns="x3"), died)
    assert "x7" not in added(found)


def test_the_limits_are_no_one_patients_values(cohort):
    frame, died = cohort
    frame = frame.assign(meld=frame.meld.clip(upper=27).mask(frame.index == 0, 73))
    assert max(card(frame, died, max_terms=1).start.points) == 30
