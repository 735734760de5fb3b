"""Questions on the command line: in a script, at a terminal, and in a first study file."""

import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import Study
from graftwise.cli import asking

QUICK = """\
[models]
run = ["score"]
[validation]
folds = 2
repeats = 1
[analyses]
stability = false
"""


@pytest.fixture
def unclear(cli, patients):
    frame = patients()
    frame["state"] = 1 + (frame.pop("died") == "yes")
    frame.to_csv("t.csv", index=False)
    return frame


def test_a_script_stops_with_status_2_until_it_answers(cli, unclear):
    status, out, _ = cli("check", "t.csv", "--outcome", "state")
    assert status == 2 and "--event 1" in out and "--event 2" in out
    status, _, error = cli("fit", "t.csv", "--outcome", "state")
    assert status == 2 and "--event 2" in error and not Path("run").exists()
    status, out, _ = cli("check", "t.csv", "--outcome", "state", "--event", "2")
    assert status == 0 and f"{(unclear.state == 2).sum()} with the event" in out


def test_a_terminal_asks_and_the_study_file_keeps_the_answer(cli, unclear, monkeypatch):
    text = '# Mine\n[data]\nfile = "t.csv"\n[outcome]\ncolumn = "state"  # as coded\n' + QUICK
    Path("study.toml").write_text(text, "utf-8")
    monkeypatch.setattr(asking, "is_attended", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("0\n"))
    assert cli("fit", "study.toml", "--jobs", "1")[0] == 2
    assert Path("study.toml").read_text("utf-8") == text
    monkeypatch.setattr("sys.stdin", io.StringIO("7\n1\n"))
    status, out, _ = cli("fit", "study.toml", "--jobs", "1")
    assert status == 0 and "Give a number from 0 to 2" in out
    assert Path("study.toml").read_text("utf-8").replace('event = "2"\n', "") == text
    assert "What was decided about the table?" in Path("run/report.html").read_text("utf-8")


def test_init_lists_the_questions_and_answers_none(cli, unclear):
    assert cli("init", "t.csv", "--outcome", "state")[0] == 0
    assert 'Which value of "state" is the event?' in Path("study.toml").read_text("utf-8")
    assert [question.topic for question in Study("study.toml").check().questions] == ["event"]


@pytest.fixture
def doubtful(cli, patients):
    """Four columns that are filled in almost only with the event."""
    frame, rng = patients(), np.random.default_rng(0)
    for name in "abcd":
        filled = rng.random(len(frame)) < np.where(frame.died == "yes", 0.7, 0)
        filled[rng.choice(np.flatnonzero(frame.died == "no"), 2, replace=False)] = True
        frame[name] = np.where(filled, rng.normal(size=len(frame)).round(2), np.nan)
    frame.to_csv("t.csv", index=False)


def test_the_flags_of_an_answer_can_be_pasted(cli, doubtful):
    command = ("check", "t.csv", "--outcome", "died")
    status, out, _ = cli(*command)
    assert status == 2
    flags = out.partition("Yes, use them all: ")[2].splitlines()[0].split()
    assert len(flags) == 8 and cli(*command, *flags)[0] == 0


def test_a_terminal_asks_about_each_of_several_columns(doubtful, monkeypatch):
    study = Study("t.csv", "died")
    monkeypatch.setattr("sys.stdin", io.StringIO("3\n1\n2\n1\n1\n"))
    asking.settle(study)
    assert set("abcd") & set(study.check().cohort.sample.frame) == {"b"}


def test_a_later_test_is_not_called_blank_until_the_rows_are_chosen(cli, patients):
    first = patients().assign(day=0).rename_axis("patient_id").reset_index()
    draws = np.random.default_rng(0).lognormal(5, 1, (2, len(first))).round(1)
    later = [first.assign(day=day, ferritin=own) for day, own in enumerate(draws, 1)]
    pd.concat([first, *later]).to_csv("t.csv", index=False)
    status, out, _ = cli("check", "t.csv", "--outcome", "died")
    assert status == 2 and "When will the score be used?" in out and "ferritin" not in out


@pytest.mark.parametrize("name", ["censura", "censuré", "sobrevida", "overleving", "выживание"])
def test_an_outcome_named_for_the_good_end_is_asked_about(patients, name):
    frame = patients()
    frame[name] = (frame.pop("died") == "yes").astype(int)
    assert [question.topic for question in Study(frame, name).check().questions] == ["event"]


@pytest.mark.parametrize("name", ["cPRA", "stenosis (%)"])
def test_a_percentage_of_99_is_not_made_blank_unasked(patients, name):
    frame = patients()
    frame[name] = np.random.default_rng(0).choice([0] * 30 + [*range(1, 16)] + [99] * 5, len(frame))
    study = Study(frame, "died")
    (question,) = study.check().questions
    assert (question.topic, question.column) == ("missing code", name)
    study.answer(question.answers[1])
    assert sorted(study.check().cohort.sample.frame[name]) == sorted(frame[name])
    assert not Study(frame.rename(columns={name: "x"}), "died").check().questions


def test_a_graded_outcome_says_what_the_other_questions_rest_on(patients):
    frame = patients().drop(columns="died")
    frame["triage"] = np.resize([1, 2, 2, 3, 3, 3], len(frame))
    assert 'takes "1" as the event' in Study(frame, "triage").check().questions[0].evidence


def test_a_terminal_still_asks_about_the_rest_once_the_leaks_are_dropped(doubtful, monkeypatch):
    frame = pd.read_csv("t.csv")
    frame["crp2"] = np.random.default_rng(1).lognormal(3, 1, len(frame)).round(1)
    study = Study(frame, "died")
    assert [question.topic for question in study.check().questions] == ["leak", "later columns"]
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n1\n"))
    asking.settle(study)
    assert "crp2" not in study.check().cohort.sample.frame


def test_the_flags_of_an_answer_about_several_columns_can_be_pasted(cli, patients):
    frame = patients(600)
    dead, stray = frame.died == "yes", frame.index % 60 == 0
    for place, name in enumerate(["a", "b c", "d,e", "f"]):
        frame[name] = frame.noise.where((dead & (frame.index % 5 != place)) | stray) + place
    frame.to_csv("t.csv", index=False)
    status, out, _ = cli("check", "t.csv", "--outcome", "died")
    flags = shlex.split(re.search(r"leave these out: (.*)", out)[1])
    assert status == 2 and flags[1::2] == ["a", "b c", "d,e", "f"]
    assert cli("check", "t.csv", "--outcome", "died", *flags)[0] == 0
