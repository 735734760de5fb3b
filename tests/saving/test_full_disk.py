"""A limit on the size of files stands in for a full disk."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from graftwise import InputError

resource = pytest.importorskip("resource")

COHORT = '[cultures]\nfile = "c.csv"\npatient = "id"\ntime = "time"\norganism = "organism"\n'


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def inputs(cli, results, patients):
    Path("model.json").write_text(results.model.to_json(), "utf-8")
    patients().assign(bilirubin=2.0, inr=1.4).to_csv("new.csv", index=False)
    Path("c.csv").write_text("id,time,organism\nA1,2024-03-10 12:00,E. coli\n")
    Path("cohort.toml").write_text(COHORT)
    Path("donor.csv").write_text("blood_group\nO\n")
    Path("list.csv").write_text("blood_group,meld\n" + "O,20\n" * 40)
    Path("exports").mkdir()
    for earlier in ("risks.csv", "t.csv", "t-summary.html"):
        Path(earlier).write_text("earlier")


@pytest.mark.parametrize(
    ("command", "room"),
    [
        ("predict model.json new.csv --out risks.csv", 2000),
        ("predict model.json new.csv --out risks.csv.gz", 200),
        ("scores new.csv --column bilirubin_mg_dl=bilirubin --column creatinine_mg_dl=creatinine"
         " --value dialysis=no --score meld --out risks.csv", 2000),
        ("match model.json --donor donor.csv --waitlist list.csv", 2000),
        ("validate model.json new.csv --out checked", 200),
        ("calculator model.json --out page.html", 2000),
        ("init new.csv --outcome died", 200),
        ("cohort cohort.toml --out t.csv", 2000),
        ("cohort cohort.toml --out t.parquet", 200),
        ("cohort --draft . --out draft.toml", 50),
        ("cohort --simulate exports", 2000),
    ],
)  # fmt: skip
def test_a_command_says_so_and_changes_nothing(cli, inputs, command, room):
    before = contents(".")
    with room_for(room):
        status, _, said = cli(*command.split())
    assert status == 2 and "the disk is full" in said and contents(".") == before
    assert "unfinished" not in said


def test_a_run_that_does_not_fit_leaves_the_earlier_one(results, tmp_path):
    (results.save(tmp_path / "run") / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with room_for(20_000), pytest.raises(InputError, match="the disk is full"):
        results.save(tmp_path / "run")
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_standard_output_on_a_full_disk():
    command = [sys.executable, "-m", "graftwise", "--version"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "is full" in done.stderr
