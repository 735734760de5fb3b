"""From a simulated hospital's exports to a fitted score, and what is written on the way."""

import re
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from graftwise import read_table
from graftwise.api import cohort as api
from graftwise.cohort import CohortFile, extract
from graftwise.errors import InputError
from graftwise.intake.cohort import assemble
from graftwise.intake.reading import read_data

SMALL = '[cultures]\nfile = "c.csv"\npatient = "id"\ntime = "time"\norganism = "organism"\n'
CULTURES = "id,time,organism\n=A1,2024-03-10 12:00,E. coli\nB22,2024-03-11 12:00,<i>Smith</i>\n"


@pytest.fixture(scope="module")
def written(hospital, tmp_path_factory):
    return api.run_cohort(hospital[0] / "cohort.toml", tmp_path_factory.mktemp("out") / "t.csv")


@pytest.fixture
def small(cli):
    Path("c.csv").write_text(CULTURES)
    Path("cohort.toml").write_text(SMALL)
    return cli


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def intake(*arguments, **options):
    from graftwise import Study

    study = Study(*arguments, **options)
    return assemble(read_data(study.data, study.settings), study.settings)


def test_every_planted_episode_is_recovered(hospital, written):
    planted = hospital[1]
    table = pd.read_csv(written.files["table"], parse_dates=["origin"])
    pd.testing.assert_frame_equal(table[list(planted)], planted, check_dtype=False, rtol=1e-5)
    assert set(planted.kind) == {"bacteremia", "candidemia", "mixed"}
    assert ((table.candidemia == "yes") == (planted.kind != "bacteremia")).all()
    assert set(table.data) == {"simulated"}


def test_a_draft_runs_as_it_stands(cli, hospital, written):
    assert cli("cohort", "--draft", hospital[0])[0] == 0
    assert '# Not used: "Vitamin D"' in Path("cohort.toml").read_text("utf-8")
    assert cli("cohort", "--draft", hospital[0])[0] == 2
    assert cli("cohort", "cohort.toml", "--out", "t.parquet")[0] == 0
    table = pd.read_parquet("t.parquet")
    pd.testing.assert_frame_equal(table, written.extract.written[list(table)], check_dtype=False)
    assert "<5" in table.crp.tolist()
    assert read_table("t.parquet").crp.equals(written.extract.table.crp)
    assert table.shape[1] == written.extract.table.shape[1] - 1  # all but the label "simulated"


def test_the_starter_is_fitted_with_no_editing(written, quick):
    results = quick(written.files["study"], None, recipe="candidemia", deliver="score")
    assert results.models["score"].auc.low > 0.6 and results.models["score"].auc.estimate < 0.95


def test_nothing_that_is_known_later_predicts(written):
    starter, bare = intake(written.files["study"]), intake(written.files["table"], "candidemia")
    for cohort in (starter, bare):
        assert {"kind", "organisms", "origin", "patient"} <= set(cohort.left_out)
        assert cohort.grouping.column == "patient"
    assert starter.rows.settings.data.markers == ("procalcitonin", "beta_d_glucan")
    assert (starter.label("crp"), starter.unit("crp")) == ("C-reactive protein", "mg/L")


@pytest.mark.parametrize(
    ("rows", "horizon"), [("draws", ""), ("index", ""), ("index", "horizon = 30")]
)
def test_the_other_starters(hospital, tmp_path, rows, horizon):
    file = shutil.copytree(hospital[0], tmp_path / "exports") / "cohort.toml"
    text = file.read_text().replace('rows = "episodes"', f'rows = "{rows}"')
    file.write_text(
        text.replace("horizon = 30", horizon).replace('rules = "auto-cand"', 'rules = "pusan"')
    )
    done = api.run_cohort(file, tmp_path / "t.csv")
    cohort = intake(done.files["study"])
    assert {"age", "crp"} <= set(cohort.sample.frame) <= {f.name for f in done.extract.features}
    assert bool(cohort.sample.follow_up) == bool(horizon)


def test_the_summary_adds_up_and_names_nobody(written, open_page):
    html = written.files["summary"].read_text("utf-8")
    assert not re.search(r"SIM\d|S\d{6}|haemolysed|YEAST|\d{4}-\d\d-\d\d|\.csv", html)
    page = open_page(html, width=375)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert "Simulated data" in page.inner_text("header")
    steps = page.locator("#flow li").all()
    for step in steps:
        total, *parts = (text.replace(",", "") for text in step.locator("b, dd").all_inner_texts())
        rest = (
            int(total) - sum(int(part) for part in parts if part != "hidden")
            if total != "hidden"
            else 5
        )
        assert rest >= 5 if "hidden" in parts else rest == 0
    assert int(total) == len(written.extract.table)


def test_unknown_names_are_told_and_text_stays_text(small):
    status, out, _ = small("cohort", "cohort.toml")
    assert status == 0 and "'<i>Smith</i>' × 1 (unknown)" in out
    assert "\n'=A1," in Path("cohort.csv").read_text()
    html = Path("cohort-summary.html").read_text("utf-8")
    assert "Smith" not in html and "Escherichia" not in html


def test_an_edited_study_file_is_kept(small):
    small("cohort", "cohort.toml")
    small("cohort", "cohort.toml", "--out", "second.csv")
    study = Path("study.toml")
    assert "second.csv" in study.read_text()
    study.write_text(edited := study.read_text() + "# mine\n")
    assert "Left study.toml as it is" in small("cohort", "cohort.toml")[1]
    assert study.read_text() == edited and "cohort.csv" in Path("cohort-study.toml").read_text()


@pytest.mark.parametrize("out", [["--out", "c.csv"], ["--out", "cohort.toml"], []])
def test_no_other_file_is_overwritten(small, out):
    Path("cohort.csv").write_text("the user's own table")
    before = contents()
    assert small("cohort", "cohort.toml", *out)[0] == 2 and contents() == before


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (PermissionError, InputError)]
)
def test_an_interrupted_run_leaves_earlier_outputs_whole(small, monkeypatch, fault, raised):
    small("cohort", "cohort.toml")
    Path("c.csv").write_text(CULTURES + "C3,2024-03-12 12:00,cal\n")
    before, replace = contents(), Path.replace

    def failing(self, target):
        if self.parent.name == "new" and self.suffix == ".html":
            raise fault
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(raised):
        api.run_cohort("cohort.toml")
    assert contents() == before


def test_a_file_of_organisms(small):
    Path("mine.toml").write_text('[organisms]\n"Candida auris" = { names = ["<i>Smith</i>"] }')
    Path("cohort.toml").write_text(f'organisms = "mine.toml"\n{SMALL}')
    assert api.run_cohort("cohort.toml").extract.table.kind.tolist() == ["bacteremia", "candidemia"]
    settings = CohortFile.load(tomllib.loads(Path("cohort.toml").read_text()))
    assert extract(settings, Path()).table.kind.tolist() == ["bacteremia", "candidemia"]


def test_the_simulated_hospital_needs_an_empty_folder(small):
    assert small("cohort", "--simulate", ".")[0] == small("cohort")[0] == 2
