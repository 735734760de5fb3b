"""Stored files do what they did in the release that stored them."""

import shutil

import pandas as pd
import pytest

from graftwise import (
    Edit,
    Simulation,
    Study,
    Validation,
    load_model,
    load_results,
    load_simulation,
    predict_exports,
)
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api import earlier_run
from graftwise.api.cohort import run_cohort
from graftwise.api.cohort_starter import is_untouched
from graftwise.api.match import match
from graftwise.api.sendable import changed_files
from graftwise.matching.evidence.stored import load_run
from graftwise.report.report import Report
from graftwise.report.simulation.page import SimulationReport

from .stored import FORMATS, SINCE_2, assert_gives, content, every, expected, holds, root_of, short

LIST = "workspace/simulated-registry"
MODELS = [root / name for root in FORMATS for name in content(root / "expected.json")["risks"]]
RESULTS = every("results.json", "*/results.json", "runs/*/results.json")
COHORTS = {  # the cohort file of each table under built/
    "episodes": "hospital/cohort.toml",
    "draws": "hospital/draws.toml",
    "transplants": "hospital/transplants.toml",
    "admissions": "cohorts/admissions.toml",
}


def as_numbers(texts):
    numbers = pd.to_numeric(texts, errors="coerce")
    return numbers if numbers.count() == texts.count() else texts


@pytest.mark.parametrize("file", MODELS, ids=short)
def test_a_model_gives_the_risks_that_it_gave(file):
    stored = expected(file, "risks")
    assert_gives(load_model(file).predict(root_of(file) / stored["table"]), stored["gives"])


@pytest.mark.parametrize("file", RESULTS, ids=short)
def test_results_open_whole_and_give_a_report(file):
    findings, stored = load_results(file.parent), content(file)
    assert holds(findings.model_dump(mode="json"), stored)
    assert len(Report(findings, load_model(file.parent)).sections) > len(stored["analyses"])
    assert not changed_files(file.parent)


def test_every_analysis_has_stored_results():
    latest = every("runs/*/results.json", roots=FORMATS[-1:])
    assert {key for file in latest for key in content(file)["analyses"]} == ANALYSES.keys()


@pytest.mark.parametrize("file", every("**/allocation.json"), ids=short)
def test_the_evidence_for_allocation_still_belongs_to_its_model(file):
    assert holds(load_run(file.parent)[1].model_dump(mode="json"), content(file))


def test_some_stored_evidence_has_refits_that_may_reorder_an_offer():
    evidence = load_run(FORMATS[-1] / "runs/matching")[1]
    assert evidence.refits and evidence.loss and evidence.may_reorder


@pytest.mark.parametrize("file", every("runs/*/private/folds.json"), ids=short)
def test_a_run_is_edited_from_its_own_folds(file, monkeypatch):
    for name in ("search", "run_study"):  # a later release may search in another way
        monkeypatch.delattr(earlier_run, name)
    run = file.parents[1]
    edit, card = Edit(run), load_model(run).card
    assert edit.card().items == card.items
    stored = load_results(run).models["score"].auc.estimate
    assert edit.cost().rounds[-1].auc.estimate == pytest.approx(stored, abs=1e-6)
    if len(card.items) > 1:
        name = card.items[-1].variable.name
        assert len(edit.drop(name).groups([]).card().items) == len(card.items) - 1


@pytest.mark.parametrize("file", every("offers/*.toml"), ids=short)
def test_an_offer_is_ranked_as_it_was(file):
    root, stored = root_of(file), expected(file, "offers")
    tables = root / "tables/donors.csv", root / "tables/candidates.csv"
    assert_gives(match(root / stored["run"], *tables, file).table, stored["gives"])


@pytest.mark.parametrize("file", every("studies/*.toml"), ids=short)
def test_a_study_file_takes_the_patients_that_it_took(file):
    check, model = Study(file).check(), load_model(root_of(file) / "runs" / file.stem)
    assert not check.questions
    assert len(check.cohort.sample.frame) == model.performance.rows


@pytest.mark.parametrize("root", SINCE_2, ids=short)
def test_a_validation_is_repeated_from_its_own_mapping(root):
    run, table = root / "runs/updated", root / "tables/other-hospital.csv"
    found = Validation(root / "runs/edited", table, mapping=run / "private/mapping.toml").run()
    assert (found.rows, found.events) == (load_results(run).rows, load_results(run).events)


@pytest.mark.parametrize("table", every("built/*/cohort.csv"), ids=short)
def test_a_cohort_file_builds_the_table_that_it_built(table, tmp_path):
    run_cohort(root_of(table) / COHORTS[table.parent.name], tmp_path / "cohort.csv")
    stored, found = (pd.read_csv(own, dtype=str) for own in (table, tmp_path / "cohort.csv"))
    for name, then in stored.items():
        now = found[name]
        if root_of(table).name == "format-1":  # which wrote <5 as a number, as the changelog says
            is_bound = now.str.match("[<>]", na=False)
            now, then = now.mask(is_bound), then.mask(is_bound)
        pd.testing.assert_series_equal(*map(as_numbers, (now, then)), rtol=1e-9)
    assert is_untouched(table.with_name("study.toml"))
    assert Study(table.with_name("study.toml")).data == table


@pytest.mark.parametrize("root", SINCE_2, ids=short)
def test_a_built_table_hands_its_definition_to_a_new_model(root, quick):
    model = quick(root / "built/admissions/study.toml", None).model
    assert model.origin.definition.cohort["index"]["moment"] == {"after": ["24 hours"]}


@pytest.mark.parametrize("root", SINCE_2, ids=short)
def test_a_model_reads_other_exports_as_it_did(root):
    model, mapping = root / "runs/from-exports", root / "mappings/exports.toml"
    found = predict_exports(model, root / "other-exports", mapping=mapping)
    assert_gives(found, content(root / "expected.json")["exports"])


@pytest.mark.parametrize("root", SINCE_2, ids=short)
def test_a_simulation_is_read_and_reported(root, tmp_path):
    folder = shutil.copytree(root / LIST, tmp_path / "moved")
    listings = pd.read_csv(folder / "simulated_listings.csv")
    for file in ("simulation.toml", "run-1/private/simulation.toml"):
        assert len(Simulation(folder / file).check().listings) == len(listings)
    assert "Benefit" in SimulationReport(load_simulation(folder / "run-1")).page()
