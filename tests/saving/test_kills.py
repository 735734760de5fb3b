"""What a killed process leaves, and what the next command does with it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from graftwise import InputError
from graftwise.api.destinations import check_destination, replacing
from graftwise.saving import clear_leftovers, scratch
from graftwise.study.simulated.hospital import write_hospital
from graftwise.tables import write_csv

# Writes its arguments, and stops before the rename that is asked for, to be killed.
WRITER = """
import os, sys
from pathlib import Path
from graftwise.saving import staged

renames, replace, names = int(sys.argv[1]), os.replace, sys.argv[2:]

def counted(*paths):
    global renames
    if (renames := renames - 1) == -1:
        print("stopped", flush=True)
        input()
    replace(*paths)

os.replace = counted
with staged(Path(names[0].split("/")[0])) as draft:
    for name in names:
        (draft.parent / name).parent.mkdir(exist_ok=True)
        (draft.parent / name).write_text("new")
"""
RESULTS = '{"format": 1, "graftwise": "0.1.1", "models": {}}'
RUN = {".graftwise-files": "results.json\n", "results.json": RESULTS, "notes.txt": "mine"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stopped(*arguments, script=WRITER):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "stopped\n"
    return process


def kill(process):
    process.kill()
    process.communicate()


def lay(folder, files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def contents(folder="."):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in found}


def listed():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("renames", [0, 1])
def test_the_next_run_clears_a_killed_one_and_restores_the_earlier(renames):
    lay("run", RUN)
    kill(stopped(renames, "run/risks.csv"))
    assert Path("run").exists() == (renames == 0) and "new" in contents().values()
    check_destination("run")
    assert listed() == ["run"] and contents("run") == RUN


@pytest.mark.parametrize("renames", range(5))
def test_several_files_are_all_put_back(renames):
    lay(".", before := {"a.csv": "old a", "c.csv": "old c"})
    kill(stopped(renames, "a.csv", "b.csv", "c.csv"))
    clear_leftovers(Path("other.csv"))
    assert contents() == before and listed() == [*before]


def test_what_the_user_has_done_since_the_kill_is_kept():
    lay(".", {"a.csv": "old a", "b.csv": "old b"})
    kill(stopped(3, "a.csv", "b.csv"))
    lay(".", {"a.csv": "edited", "b.csv": "made anew"})
    with pytest.warns(UserWarning, match="recovered-1.csv"):
        clear_leftovers(Path("a.csv"))
    earlier = {"a-recovered-1.csv": "old a", "b-recovered-1.csv": "old b"}
    assert contents() == {"a.csv": "edited", "b.csv": "made anew"} | earlier


def test_a_run_that_is_still_going_is_left_alone():
    lay("run", RUN)
    process = stopped(1, "run/risks.csv")
    for path in Path().rglob("*"):
        os.utime(path, (0, 0))
    write_csv(pd.DataFrame({"a": [1]}), "other.csv")
    check_destination("run")
    process.communicate("go on\n")
    assert process.returncode == 0 and contents("run") == {"risks.csv": "new"}
    assert listed() == ["other.csv", "run"]


def test_a_leftover_inside_a_run_is_not_carried_into_the_next():
    lay("run", RUN | {"mine/.unfinished-k3_x9abq/r.csv": "id,risk,risk_low,risk_high"})
    for path in Path("run/mine").rglob("*"):
        os.utime(path, (0, 0))
    kill(stopped("run/mine/risks.csv", script=ONE_FILE))
    with replacing(check_destination("run")) as new:
        (new / "results.json").write_text(RESULTS)
    assert contents("run") == RUN


ONE_FILE = """
import sys
from pathlib import Path
from graftwise.saving import scratch, staged

with staged(Path(sys.argv[1])) if sys.argv[1:] else scratch() as draft:
    (draft if sys.argv[1:] else draft / "labs").write_text("risks")
    print("stopped", flush=True)
    input()
"""


def test_a_killed_table_is_cleared_by_the_next_one():
    kill(stopped("risks.csv", script=ONE_FILE))
    assert "risks" in contents().values()
    write_csv(pd.DataFrame({"a": [1]}), "scores.csv")
    assert listed() == ["scores.csv"]


def test_killed_working_files_are_cleared_too(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    kill(stopped(script=ONE_FILE))
    assert "risks" in contents().values()
    with scratch():
        pass
    assert not listed()


NEW, OLD = ".run.new-0a1b2c3d", ".run.old-0a1b2c3d"


@pytest.mark.parametrize("whole", [["run"], [OLD], ["run", OLD]])
def test_leftovers_of_the_first_release(whole):
    for name in whole:
        lay(name, RUN)
    lay(NEW, {"private/held-out-risks.csv": "risks"})
    check_destination("run")
    assert listed() == ["run"] and contents("run") == RUN


def test_an_earlier_run_with_files_that_the_later_lacks_is_not_deleted():
    lay("run", RUN)
    lay(OLD, RUN | {"thesis.docx": "mine"})
    with pytest.warns(UserWarning, match="run-recovered-1"):
        check_destination("run")
    assert contents("run") == RUN and contents("run-recovered-1")["thesis.docx"] == "mine"


def test_the_first_releases_files_wait_an_hour_unless_they_are_written_again():
    lay(".unfinished-k3_x9abq", {"risks.csv": "id,age"})
    lay(".graftwise-k3_x9abq", {"new/t.csv": "new", "old/t.csv": "old"})
    lay(NEW, {"private/held-out-risks.csv": "risks"})
    write_csv(pd.DataFrame({"a": [1]}), "risks.csv")
    assert listed() == [".graftwise-k3_x9abq", NEW, "risks.csv"]
    for path in Path().rglob("*"):
        os.utime(path, (time.time() - 3700,) * 2)
    clear_leftovers(Path("risks.csv"))
    assert listed() == ["risks.csv", "t.csv"] and contents()["t.csv"] == "old"


def test_a_users_own_folder_is_never_cleared():
    alike = [NEW, OLD, ".run.new-ideas", ".unfinished-analysis", ".graftwise-settings"]
    for name in (*alike, ".graftwise-unfinished-0a1b2c3d", ".graftwise-unfinished-notes"):
        lay(name, {"notes.txt": "mine"})
    for path in Path().rglob("*"):
        os.utime(path, (0, 0))
    before = contents()
    check_destination("run")
    assert contents() == before


def test_what_a_file_manager_leaves_does_not_fill_a_folder():
    litter = dict.fromkeys((".DS_Store", "Thumbs.db", "Desktop.ini", "._private"), "")
    for folder in ("run", "run/private", "run/private/checkpoints", "exports"):
        lay(folder, litter)
    check_destination("run")
    write_hospital("exports", patients=5)
    assert Path("exports/cohort.toml").is_file()
    lay("run", {".my-notes": "mine"})
    with pytest.raises(InputError, match="not empty"):
        check_destination("run")


def test_no_output_comes_from_a_folder_made_for_its_owner_alone(monkeypatch):
    """Windows gives such a folder an access list that follows its files wherever they are moved."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: modes.append(mode) or mkdir(path))
    write_csv(pd.DataFrame({"a": [1]}), "risks.csv")
    with replacing(check_destination("run")) as new:
        write_csv(pd.DataFrame({"a": [1]}), new / "risks.csv")
    assert set(modes) == {0o777}
