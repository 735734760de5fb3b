"""Questions on the command line: in a script, at a terminal, and in a first study file."""

import io
from pathlib import Path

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
