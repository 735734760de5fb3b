"""Files stored by a release must open, whole, in every later one. Never regenerate the fixtures."""

import json
from pathlib import Path

import pandas as pd
import pytest

from graftwise import Study, load_model
from graftwise.matching.evidence.stored import load_run
from graftwise.report.pages import card_page
from graftwise.report.report import Report
from graftwise.study.results import load_results

RUN = Path(__file__).parent / "fixtures/format-1"  # simulated patients
EVERY = RUN / "every-analysis"
MODELS = [RUN / "model.json", *sorted((RUN / "models").glob("*.json"))]


def holds(loaded, stored):
    """Whether all that was stored is still there. A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], part) for key, part in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


@pytest.mark.parametrize("file", MODELS, ids=lambda file: file.stem)
def test_a_model_gives_the_risks_that_it_gave(file):
    model, expected = load_model(file), pd.read_csv(RUN / "risks.csv").query("file == @file.stem")
    assert holds(json.loads(model.to_json()), json.loads(file.read_text("utf-8")))
    risks = model.predict(RUN / "patients.csv").head(len(expected))
    for name in ("risk", "risk_low", "risk_high"):
        assert risks[name].tolist() == pytest.approx(expected[name].tolist(), nan_ok=True, rel=1e-9)


@pytest.mark.parametrize("run", [RUN, EVERY, RUN / "validation"], ids=lambda run: run.name)
def test_results_open_whole_and_give_a_report(run):
    findings, model = load_results(run), load_model(run)
    stored = json.loads((run / "results.json").read_text("utf-8"))
    assert holds(findings.model_dump(mode="json"), stored)
    assert holds(json.loads(model.to_json()), json.loads((run / "model.json").read_text("utf-8")))
    assert len(Report(findings, model).sections) > len(stored["analyses"])


def test_the_evidence_for_allocation_still_belongs_to_its_model():
    _, evidence = load_run(EVERY)
    stored = json.loads((EVERY / "allocation.json").read_text("utf-8"))
    assert stored["refits"]
    assert holds(evidence.model_dump(mode="json"), stored)


def test_a_study_file_runs(quick):
    stored = json.loads((RUN / "results.json").read_text("utf-8"))
    assert Study(RUN / "study.toml").settings.threshold.at == 0.8
    found = quick(RUN / "study.toml", None, settings={"models": {"save": []}})
    assert (found.rows, found.events) == (stored["rows"], stored["events"])


def test_an_old_card_does_not_show_the_sensitivity_of_other_thresholds():
    for run in (RUN, RUN / "validation"):
        page = card_page(load_model(run))
        assert "<dt>AUC" in page and "<dt>Sensitivity" not in page
        assert "until it is refitted" in page
