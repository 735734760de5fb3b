"""What is particular to the files of release 0.1.1."""

import pandas as pd
import pytest

from graftwise import Study, Validation, load_model
from graftwise.report.pages import card_page

from .stored import FIXTURES, content

RUN = FIXTURES / "format-1"
MODELS = [RUN / "model.json", *sorted((RUN / "models").glob("*.json"))]


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model_gives_the_risks_that_it_gave(file):
    model, expected = load_model(file), pd.read_csv(RUN / "risks.csv").query("file == @file.stem")
    risks = model.predict(RUN / "patients.csv").head(len(expected))
    for name in ("risk", "risk_low", "risk_high"):
        assert risks[name].tolist() == pytest.approx(expected[name].tolist(), nan_ok=True, rel=1e-9)


def test_a_study_file_runs(quick):
    stored = content(RUN / "results.json")
    assert Study(RUN / "study.toml").settings.threshold.at == 0.8
    found = quick(RUN / "study.toml", None, settings={"models": {"save": []}})
    assert (found.rows, found.events) == (stored["rows"], stored["events"])


def test_a_mapping_validates_as_it_did():
    stored, table = content(RUN / "expected.json")["validation"], RUN / "tables/other-hospital.csv"
    found = Validation(RUN, table, mapping=RUN / "mappings/table.toml").run()
    assert (found.rows, found.events) == (stored["rows"], stored["events"])
    assert found.models["score"].auc.estimate == pytest.approx(stored["auc"], rel=1e-9)


def test_a_moved_run_finds_its_table_where_it_is_told(tmp_path):
    run = RUN / "runs/plain"
    (tmp_path / "private").mkdir()
    (tmp_path / "study.toml").write_bytes((run / "study.toml").read_bytes())
    private = (run / "private/study.toml").read_text("utf-8").replace("/moved", RUN.as_posix())
    (tmp_path / "private/study.toml").write_text(private, "utf-8")
    assert Study(tmp_path / "study.toml").data == RUN / "patients.csv"


def test_an_old_card_does_not_show_the_sensitivity_of_other_thresholds():
    for run in (RUN, RUN / "validation"):
        page = card_page(load_model(run))
        assert "<dt>AUC" in page and "<dt>Sensitivity" not in page
        assert "until it is refitted" in page
