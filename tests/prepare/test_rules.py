import numpy as np
import pandas as pd
import pytest

from graftwise.prepare.rules import learn_rules
from graftwise.prepare.variables import encode, learn_variables

COUNT = np.arange(1.0, 101)


def learned(column, cuts=None, reference=None, direction=0, patients=None, scored=False):
    frame = pd.DataFrame({"x": column})
    patients = np.arange(len(frame)) if patients is None else patients
    variables = learn_variables(frame, patients, lambda name: scored)
    known = [{} if value is None else {"x": value} for value in (cuts, reference, direction)]
    return learn_rules(variables, encode(variables, frame), patients, *known)


def named(offer):
    return [(rule.relation, rule.at) for rule in offer.rules]


@pytest.mark.parametrize(
    ("cuts", "reference", "expected", "source"),
    [
        ([33, 12.5], (20, 80), [12.5, 33], "given"),
        ([3, 50], None, [50], "given"),  # two patients lie below 3
        (None, (20, 80), [20, 80], "reference"),
        (None, (None, 80), [80], "reference"),
        (None, (0, 80), [80], "reference"),
        (None, (0.1, 1.2), [10, 25, 50, 75, 90], "quantiles"),  # everyone is abnormal
        (None, None, [10, 25, 50, 75, 90], "quantiles"),
    ],
)
def test_where_a_number_is_cut(cuts, reference, expected, source):
    offer = learned(COUNT, cuts, reference)
    assert [r.at for r in offer.rules if r.relation == "≥"] == pytest.approx(expected, abs=5)
    assert offer.sources == [source]
    for rule, met in zip(offer.rules, offer.met(np.arange(100)), strict=True):
        assert (met == ((rule.at <= COUNT) == (rule.relation == "≥"))).all()
        assert source == "quantiles" or rule.at in expected


def test_an_ordered_category_has_thresholds_and_another_has_dummies():
    grades = ["alert", "drowsy", "stupor"]
    ordered = learned(pd.Categorical(grades * 10, grades, ordered=True))
    assert named(ordered) == [("≥", 1), ("<", 1), ("≥", 2), ("<", 2)]
    assert ordered.met(np.arange(3)).tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 1], [1, 1, 0]]
    dummies = learned(["HBV", "HCV", "NASH"] * 10)
    assert dummies.met(np.arange(3))[::2].tolist() == np.eye(3).tolist()
    assert dummies.met(np.arange(3))[1::2].tolist() == (1 - np.eye(3)).tolist()


def test_a_direction_keeps_one_side():
    assert named(learned(COUNT, [50], direction=1)) == [("≥", 50)]
    assert named(learned(COUNT, [50], direction=-1)) == [("<", 50)]
    assert named(learned(["no", "yes"] * 10, direction=1)) == [("=", 1)]


def test_blanks_have_rules_only_when_they_are_scored_and_common():
    assert named(learned([*COUNT, *[np.nan] * 20], [50])) == [("≥", 50), ("<", 50)]
    assert named(learned([*COUNT, *[np.nan] * 19], [50], scored=True)) == [("≥", 50), ("<", 50)]
    offer = learned([*COUNT, *[np.nan] * 20], [50], scored=True)
    low_high_blank = offer.met(np.array([0, 99, 100])).tolist()
    assert low_high_blank == [[0, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_a_side_needs_five_patients_and_not_five_rows():
    patients = np.where(COUNT >= 90, 89, np.arange(100))
    assert named(learned(COUNT, [50, 90], direction=1, patients=patients)) == [("≥", 50)]
