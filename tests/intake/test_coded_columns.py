"""Numbers that are codes for categories, and the column that names the centre."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Study
from graftwise.intake.decisions import Kind
from graftwise.questions import Answer

ROWS = 400


def table(name, levels, risks=0.3, seed=0):
    rng = np.random.default_rng(seed)
    which = rng.integers(len(levels), size=ROWS)
    died = rng.random(ROWS) < np.resize(risks, len(levels))[which]
    other = rng.normal(size=ROWS).round(3)
    return pd.DataFrame({name: np.array(levels)[which], "z": other, "died": 1 * died})


def is_category(check, name):
    return isinstance(check.cohort.sample.frame[name].dtype, pd.CategoricalDtype)


def test_levels_that_defy_their_order_are_asked_about_and_each_answer_settles_it():
    frame = table("x", range(1, 7), [0.15, 0.6, 0.2])
    (question,) = Study(frame, "died").check().questions
    for answer, category in zip(question.answers, (True, False, None), strict=True):
        study = Study(frame, "died")
        study.answer(answer)
        check = study.check()
        used = "x" in check.cohort.sample.frame
        assert not check.questions and (is_category(check, "x") if used else None) == category


@pytest.mark.parametrize("risks", [0.3, [0.1, 0.1, 0.15, 0.5, 0.55]])
def test_a_grade_is_seldom_asked_about_and_never_made_a_category_by_its_outcome(risks):
    checks = [Study(table("x", range(5), risks, seed), "died").check() for seed in range(15)]
    passed = [check for check in checks if not check.questions]
    assert len(passed) >= 14 and not any(is_category(check, "x") for check in passed)


@pytest.mark.parametrize("name", ["aetiology", "Ätiologie", "blood_group", "donorType", "unit_id"])
def test_a_heading_shows_codes_until_overruled(name):
    study = Study(table(name, range(1, 5)), "died")
    check = study.check()
    (decision,) = (own for own in check.decisions if own.kind is Kind.CODES)
    assert is_category(check, name)
    study.answer(Answer("", (decision.setting,)))
    assert not is_category(study.check(), name)


@pytest.mark.parametrize("name", ["n_causes", "nodes_at_diagnosis", "days_on_ward", "ASA"])
def test_a_heading_shows_a_count_or_grade(name):
    check = Study(table(name, range(1, 5)), "died").check()
    assert not check.questions and not is_category(check, name)


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("centre", range(1, 9)),
        ("SITEID", [101, 102, 205]),
        ("Hôpital", ["Lille", "Lyon"]),
        ("Zentrum Nr.", range(1, 5)),
        ("병원", list("ABC")),
        ("x", ["Site 01", "Site 02", "Site 03"]),
    ],
)
def test_the_centre_is_no_predictor_until_overruled(name, levels):
    study = Study(table(name, levels), "died")
    check = study.check()
    assert not check.questions and check.cohort.rows.settings.data.centre == name
    assert list(check.cohort.sample.frame) == ["z"]
    study.answer(Answer("", (check.cohort.left_out[name].setting,)))
    assert is_category(study.check(), name)


def numbered_by_centre():
    frame = table("x", list("ABC"))
    running = frame.groupby("x").cumcount().map("{:03}".format)
    return frame.assign(patient_id=frame.x.map({"A": "11-", "B": "12-", "C": "30-"}) + running)


def with_a_test_that_one_omits():
    frame = table("x", range(1, 6))
    return frame.assign(z=frame.z.mask(frame.x == 2))


@pytest.mark.parametrize(
    "frame",
    [
        table("site", range(1, 5)),
        table("x", ["CHU Lille", "Klinikum Essen", "St Mary's Hospital"]),
        numbered_by_centre(),
        with_a_test_that_one_omits(),
    ],
)
def test_a_likely_centre_is_asked_about_and_each_answer_settles_it(frame):
    (question,) = Study(frame, "died").check().questions
    for answer, used in zip(question.answers, (False, True), strict=True):
        study = Study(frame, "died")
        study.answer(answer)
        check = study.check()
        assert not check.questions and (question.column in check.cohort.sample.frame) == used


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("site", ["lung", "abdomen", "urine"]),
        ("hospital_days", range(1, 9)),
        ("hospital", ["no", "yes"]),
        ("x", ["Home", "Other hospital", "Clinic"]),
    ],
)
def test_what_only_resembles_a_centre_stays(name, levels):
    check = Study(table(name, levels), "died").check()
    assert not check.questions and name in check.cohort.sample.frame


def test_an_export_with_codes_and_a_centre(shared):
    check = Study(shared / "faults/codes.csv", "died").check()
    assert is_category(check, "aetiology") and check.cohort.rows.settings.data.centre == "centre"
    assert "centre" not in check.cohort.sample.frame


def test_tables_that_were_pasted_together_are_asked_about(patients):
    frame = patients().assign(v=np.repeat(list("ABCDEF"), 50))
    (question,) = Study(frame, "died").check().questions
    assert question.column == "v" and question.answers[0].settings[0].key == "data.centre"
    assert not Study(frame.sample(frac=1, random_state=0), "died").check().questions
