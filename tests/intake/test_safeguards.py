"""Slips that would give a wrong result, or name a patient, without a word."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study
from graftwise.api.study_draft import write_study_draft
from graftwise.intake.cohort import assemble
from graftwise.intake.decisions import Kind
from graftwise.intake.reading import read_data
from graftwise.report.intake_summary import intake_summary
from graftwise.settings.study_file import study_texts

N = np.arange(300)


def cohort(data, outcome="died", **options):
    study = Study(data, outcome, **options)
    return assemble(read_data(study.data, study.settings), study.settings)


def started(frame, folder, outcome="died", **options):
    frame.to_csv(folder / "t.csv", index=False)
    write_study_draft(folder / "t.csv", outcome, folder / "study.toml", **options)
    return folder / "study.toml"


@pytest.mark.parametrize("name", ["1_survives_0_dies", "Survived", "alive_at_90", "censored"])
def test_one_is_not_taken_for_the_event_where_the_name_says_survival(patients, name):
    frame = patients()
    frame[name] = (frame.pop("died") == "no").astype(int)
    with pytest.raises(InputError, match=r"Which value of .* is the event"):
        cohort(frame, name)
    assert cohort(frame, name, event=0).sample.y.sum() == (frame[name] == 0).sum()


def test_a_cause_of_death_is_a_leak_at_any_horizon(patients):
    frame = patients()
    dead = frame.died == "yes"
    frame = frame.assign(days=N + 1, cause=np.where(dead, np.resize(["a", "b"], 300), "alive"))
    found = cohort(frame, settings={"outcome": {"time": "days", "horizon": 100}})
    assert found.left_out["cause"].kind is Kind.LEAK and "creatinine" in found.sample.frame


def test_the_length_of_follow_up_is_no_predictor(patients):
    later, known = ["time", "death.time", "Follow-up (days)"], ["Prothrombin time", "wait_days"]
    frame = patients().assign(**dict.fromkeys(later + known, N * 1.5))
    found = cohort(frame)
    assert set(found.left_out) == {*later, "died"} and "follow-up" in found.warnings[0]
    assert "time" in cohort(frame, keep="time").sample.frame


def test_a_patients_many_rows_do_not_make_a_leak_of_a_category(patients):
    frame = patients(100).assign(mrn=[f"P{i:04}" for i in range(100)])
    frame["diagnosis"] = [chr(97 + i % 26) + chr(97 + i // 26) for i in range(100)]
    frame.loc[:11, "diagnosis"] = ["cirrhosis", "cancer"] * 6
    found = cohort(pd.concat([frame] * 6))
    assert not found.warnings and "diagnosis" in found.sample.frame
    assert f"{(frame.died == 'yes').sum()} of 100" in intake_summary(found)[-1]


def test_rows_that_share_only_blanks_are_not_copies(patients):
    frame = patients()
    frame.loc[:39, ["age", "creatinine", "crp", "noise"]] = np.nan
    assert cohort(frame).grouping.patients is None
    assert cohort(pd.concat([frame, frame[-10:]])).sample.patients.max() + 1 == 300


def test_an_identifier_in_the_index_groups_the_rows(patients):
    frame = patients().set_index(pd.Index(N // 3, name="patient_id"))
    assert cohort(frame).sample.patients.max() + 1 == 100


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"outcome": {"time": "age", "event": 1, "horizon": 50}}, "names no column"),
        ({"filters": {"Not ICU": '"ward" != "ICU"'}}, "names no column"),
        ({"filters": {"Young": "age == 20 or 1"}}, "must be a condition"),
        ({"derived": {"fixed": '1.2 if mrn == "ZQX0007" else crp'}}, 'people by "mrn"'),
        ({"outcome": {"expression": 'age > 60 or mrn in ["ZQX0007"]'}}, 'people by "mrn"'),
        ({"beat": {"Mine": 'age * (mrn != "ZQX0007")'}}, 'people by "mrn"'),
    ],
)
def test_formulas_that_would_mislead_or_name_a_patient(patients, settings, message):
    frame = patients().assign(mrn=[f"ZQX{i:04}" for i in N])
    with pytest.raises(InputError, match=message):
        cohort(frame, None if "outcome" in settings else "died", settings=settings)


def test_an_implausible_value_is_blank_in_every_formula(patients):
    frame = patients()
    frame.loc[7, "age"] = 450
    columns = {"age": {"plausible": [0, 110]}}
    settings = {"columns": columns, "derived": {"decade": "age / 10"}, "beat": {"Age": "age"}}
    found = cohort(frame, settings=settings)
    assert (found.sample.frame.decade.count(), found.existing.Age.count()) == (299, 299)
    settings = {"columns": columns, "outcome": {"expression": "age > 60"}}
    found = cohort(frame.drop(columns="died"), None, settings=settings)
    assert 7 not in found.positions and len(found.positions) == 299


def test_unreadable_cells_are_shown_when_they_empty_their_column(patients):
    found = cohort(patients(), settings={"columns": {"ward": {"levels": ["a", "b"]}}})
    assert any("300 cells could not be read" in line for line in intake_summary(found))


def test_keep_overrules_the_study_files_drop(patients):
    found = cohort(patients(), keep="age", settings={"data": {"drop": ["age"]}})
    assert "age" in found.sample.frame


def test_a_resolved_study_keeps_a_default_that_may_overrule_a_recipe(patients):
    settings = Study(patients(), "died", settings={"effort": "default"}).settings
    assert (
        tomllib.loads(study_texts(settings, [], None, Path())["study.toml"])["effort"] == "default"
    )


def test_a_file_named_like_a_spreadsheets_lock_file():
    with pytest.raises(InputError, match="no file"):
        cohort("~$cohort.xlsx")


def test_init_leaves_a_shared_donor_to_group_the_rows(patients, tmp_path):
    frame = patients().assign(patient=N + 1, donor=N // 2 + 1)
    assert cohort(started(frame, tmp_path), None).grouping.column == "donor"


def test_init_takes_the_event_among_several_and_offers_the_true_time(patients, tmp_path):
    frame = patients().drop(columns="died").assign(status=N % 3, pt_time=N / 7, futime=N * 1.5)
    file = started(frame.assign(donor_age=frame.age[::-1].values), tmp_path, "status", event=2)
    assert cohort(file, None).sample.y.sum() == 100
    text = file.read_text("utf-8")
    assert '# time = "futime"' in text and text.count('label = "Age"') < 2


def test_an_identifier_that_the_study_rules_out_still_groups_the_rows(patients):
    settings = {"columns": {"mrn": {"known_at_prediction": False}}}
    found = cohort(patients().assign(mrn=N // 3 + 1), settings=settings)
    assert found.grouping.column == "mrn"


@pytest.mark.parametrize(("alive", "dead"), [([1, 3, 5], [2, 4]), ([0], [1, 2, 3, 4] * 4 + [0])])
def test_a_leak_in_numeric_codes_is_left_out(patients, alive, dead):
    frame = patients()
    code = np.where(frame.died == "yes", np.resize(dead, 300), np.resize(alive, 300))
    assert cohort(frame.assign(cause=code)).left_out["cause"].kind is Kind.LEAK
