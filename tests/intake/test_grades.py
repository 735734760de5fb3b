"""Outcomes with grades or several horizons: how they are read, and what is refused."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study

CLAVIEN = ["0", "I", "II", "IIIa", "IIIb", "IV", "V"]


def graded(values=CLAVIEN, sizes=(150, 40, 50, 20, 15, 12, 3)):
    rng = np.random.default_rng(0)
    column = rng.permutation(np.repeat(values, sizes[: len(values)]))
    return pd.DataFrame({"age": rng.integers(20, 90, len(column)), "cd": column})


def followed(n=300):
    rng = np.random.default_rng(0)
    death, lost = rng.exponential(1500, n), rng.uniform(0, 3000, n)
    days = np.minimum(death, lost).round() + 1
    return pd.DataFrame({"age": rng.integers(20, 90, n), "days": days, "died": 1 * (death < lost)})


def over_time(frame, **outcome):
    return Study(frame, "died", settings={"outcome": {"time": "days", **outcome}})


def sizes_of(study):
    return np.bincount(study.check().cohort.sample.outcome.place.astype(int)).tolist()


def refused(study):
    with pytest.raises(InputError) as caught:
        study().check()
    return caught.value


@pytest.mark.parametrize(
    "grades",
    [
        ["0", "I", "II", ["IIIa", "IIIb"], ["IV", "V"]],
        "0, I, II, III, IV+V",
        [0, 1, 2, ["3a", "3B"], [4, 5]],
    ],
)
def test_clavien_dindo_is_read_however_the_study_writes_it(grades):
    frame = graded()
    frame.loc[frame.index[frame.cd == "IIIa"][:5], "cd"] = "Grade 3a"
    assert sizes_of(Study(frame, "cd", grades=grades)) == [150, 40, 50, 35, 15]


def test_a_rare_letter_among_numbers_is_a_grade_and_a_blank_is_not():
    frame = graded(["0", "1", "2", "3", "3b", ""], (150, 90, 50, 20, 1, 6))
    assert sizes_of(Study(frame, "cd", grades=[0, 1, 2, 3])) == [150, 90, 50, 21]


def test_none_is_never_taken_for_a_blank_unasked():
    frame = graded(["None", "1", "2", ">2"])
    assert sizes_of(Study(frame, "cd", grades=["none", 1, 2, ">2"])) == [150, 40, 50, 20]
    assert '"cd" has "None"' in str(refused(lambda: Study(frame, "cd", grades=[1, 2, ">2"])))
    blank = {"columns": {"cd": {"missing": "None"}}}
    assert sizes_of(Study(frame, "cd", grades=[1, 2, ">2"], settings=blank)) == [40, 50, 20]


def test_labelled_codes_name_the_targets_and_may_be_in_any_order():
    columns = {"cd": {"levels": {1: "home", 2: "intensive care", 3: "ward", 4: "death"}}}
    study = Study(graded([1, 2, 3, 4]), "cd", grades=[1, 3, 2, 4], settings={"columns": columns})
    assert sizes_of(study) == [150, 50, 40, 20]
    names = [(own.key, own.label) for own in study.check().cohort.targets]
    assert names == [("2", "intensive care or worse"), ("3", "ward or worse"), ("4", "death")]


@pytest.mark.parametrize(
    ("values", "grades"),
    [
        (CLAVIEN, ["0", "I", "II", "IIIa", "IIIb", ["IV", "V"]]),
        (["none", "severe", "mild"], ["none", "mild", "severe"]),
        ([5, 4, 3, 2], ["5", "4", "3", "2"]),
    ],
)
def test_the_question_offers_grades_that_then_run(values, grades):
    study = Study(graded(values), "cd")
    (question,) = study.check().questions
    (answer,) = (a for a in question.answers if a.settings and a.settings[0].value == grades)
    study.answer(answer)
    assert not study.check().questions
    assert len(study.check().cohort.targets) == len(grades) - 1


def test_a_rare_grade_is_refused_with_a_merging_that_works():
    error = refused(lambda: Study(graded(), "cd", grades=CLAVIEN))
    assert 'needs 7 patients, but only 3 have grade "V"' in str(error)
    assert sizes_of(Study(graded(), "cd", grades=error.mend.settings[0].value))[-1] == 15


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"grades": "0,I,II,III,IV"}, '"cd" has "V" (first in row'),
        ({"grades": "0,II,I,III,IV+V"}, "neither rise nor fall"),
        ({"grades": True}, "their order must be stated"),
        ({"grades": {"0", "I", "II"}}, "these have no order"),
        ({"grades": "0,I"}, "list at least 3"),
        ({"grades": "0,I,II,I"}, '"I" is listed twice'),
        ({"grades": "0,I,II", "main": "0"}, 'not a grade above the mildest. Choose from "I", "II"'),
        ({"grades": "0,I,II", "event": "II"}, "event cannot go with grades"),
        ({"main": "II"}, "main picks one of several"),
        ({"grades": "0,I,II", "settings": {"outcome": {"prevalence": 0.1}}}, "prevalence cannot"),
        ({"grades": "0,I,II", "settings": {"outcome": {"time": "age"}}}, "time cannot go"),
        ({"grades": "0,I,II", "settings": {"columns": {"cd": {"ordered": False}}}}, "no order"),
    ],
)
def test_bad_grades_are_refused(options, words):
    assert words in str(refused(lambda: Study(graded(), "cd", **options)))


def test_only_the_main_target_needs_the_full_number():
    frame = graded([0, 1, 2], (200, 60, 8))
    assert sizes_of(Study(frame, "cd", grades=[0, 1, 2])) == [200, 60, 8]
    error = refused(lambda: Study(frame, "cd", grades=[0, 1, 2], main=2))
    assert (error.setting.key, error.setting.choices) == ("outcome.main", ("1",))


def test_each_bad_horizon_is_named():
    error = refused(lambda: over_time(followed(), horizon=[3, 365, 2900, 9000], main=365))
    early, late, beyond = str(error).splitlines()
    assert "had the event by the horizon of 3 days, and each horizon needs 7" in early
    assert "horizon of 2900 days" in late
    assert "No patient is still at risk at the horizon of 9000 days" in beyond
    assert error.setting.key == "outcome.horizon"


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        ({"horizon": [365, 365.0]}, "365 is listed twice"),
        ({"horizon": [-365, 730]}, "times above 0"),
        ({"horizon": []}, "list from 1 to 12"),
        ({"horizon": [365, 730], "main": 700}, "700 is not one of the horizons"),
        ({"horizon": [365, 730], "main": "a year"}, "Choose from 365, 730"),
        ({"horizon": [365, 730], "time": "days - 30"}, "rows are below 0"),
    ],
)
def test_bad_horizons_are_refused(outcome, words):
    assert words in str(refused(lambda: over_time(followed(), **outcome)))


def test_a_column_that_gives_away_only_another_target_is_asked_about():
    frame = graded([0, 1, 2, 3], (60, 150, 60, 40))
    assert not Study(frame, "cd", grades=[0, 1, 2, 3]).check().questions
    frame["x"] = np.where(frame.cd > 0, np.arange(len(frame)) % 3 + 1, 0) + (frame.index < 9)
    (question,) = Study(frame, "cd", grades=[0, 1, 2, 3], main=3).check().questions
    assert (question.column, question.evidence[:21]) == ("x", "With grade 1 or worse")


def test_flags_give_grades_and_init_writes_them(cli, tmp_path):
    graded().to_csv("cd.csv", index=False)
    status, out, _ = cli("check", "cd.csv", "--outcome", "cd")
    assert status == 2
    assert "--grades 0,I,II,IIIa,IIIb,IV+V" in out
    flags = ("--outcome", "cd", "--grades", "0,I,II,III,IV+V", "--main", "III")
    assert cli("init", "cd.csv", *flags)[0] == 0
    assert Study(tmp_path / "study.toml").check().cohort.targets[0].label == "grade III or worse"
