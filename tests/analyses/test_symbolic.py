"""The risk equation in a study: its results, its section and its delivery."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import load_model
from graftwise.report import plotting
from graftwise.report.document import Figure, Text, TextTable
from graftwise.report.sections.symbolic import section
from graftwise.report.verdict import judge
from graftwise.study.results import Findings

SEARCH = {"population": 100, "generations": 10, "tuning_rounds": 2, "hoist_rate": 0.01}
LABEL = "Creatinine <b>$x$</b>"


def study(quick, frame, deliver="symbolic", **options):
    settings = {
        "analyses": {"symbolic": True},
        "models": {"run": [deliver], "deliver": deliver, "symbolic": SEARCH | options},
        "columns": {"creatinine": {"label": LABEL, "reference": [0.7, 1.2]}}
        if "creatinine" in frame
        else {},
    }
    if deliver != "symbolic":
        del settings["models"]["symbolic"]
    return quick(frame, settings=settings)


def words(findings):
    blocks = section(findings, findings.analyses["symbolic"]).blocks
    return " ".join(block.text for block in blocks if isinstance(block, Text))


@pytest.fixture(scope="module")
def folder(quick, patients, tmp_path_factory):
    folder = tmp_path_factory.mktemp("symbolic") / "run"
    study(quick, patients(500)).save(folder)
    return folder


def test_the_reported_table_gives_the_model_files_risks(folder, patients):
    table, frame = pd.read_csv(folder / "tables/symbolic-ranges.csv"), patients(200, seed=1)
    full = json.loads((folder / "results.json").read_text("utf-8"))["analyses"]["symbolic"]["full"]
    total = np.zeros(200)
    for label, band, _, score in table.itertuples(index=False):
        column = frame[label.split()[0].lower()]
        if band == "blank":
            total += score * column.isna()
        elif column.dtype.kind == "f":
            low, _, high = band.replace("≥", "").replace("to", "").partition("<")
            inside = column.between(float(low.strip() or "-inf"), float(high or "inf"), "left")
            total += score * inside
        else:
            total += score * column.isin(band.split(", "))
    risk = load_model(folder).predict_proba(frame)[:, 1]
    assert risk == pytest.approx(expit(full["intercept"] + full["scale"] * total))
    assert np.ptp(risk) > 0.5


def test_the_section_has_every_part_and_states_the_search(folder):
    findings = Findings.model_validate_json((folder / "results.json").read_text("utf-8"))
    drawn = {file.stem for file in (folder / "figures").glob("symbolic-*")}
    assert drawn == {"symbolic-scores", "symbolic-cut-points", "symbolic-reduction"}
    assert f"[{LABEL} ≥ 1.2]" in words(findings)
    assert "<b>$x$" not in (folder / "report.html").read_text("utf-8")
    for phrase in ("population of 100 for up to 10", "smaller than the paper", "2 rounds"):
        assert phrase in words(findings)
    assert "did not clearly beat chance" not in words(findings)
    rates = pd.read_csv(folder / "tables/symbolic-rates.csv")
    assert rates["How set"].tolist() == ["tuned", "fixed", "tuned"]


def test_the_short_equation_can_be_delivered(quick, patients):
    results = study(quick, patients(300), equation="short", parsimony=0.0)
    found = results.findings.analyses["symbolic"]
    assert results.model.card.terms == len(found.short.terms) < len(found.full.terms)
    assert "the search and the shortening repeated" in words(results.findings)
    assert judge(results.findings).headline.startswith("The risk equation tells")
    blocks = section(results.findings, found).blocks
    formulas = [b.text for b in blocks if isinstance(b, Text) and b.style == "formula"]
    assert formulas == [found.short.text]
    tables = {b.name: b for b in blocks if isinstance(b, TextTable)}
    assert len(tables["symbolic-ranges"].rows) <= len(found.short.terms)
    assert "not validated" in tables["symbolic-full-ranges"].title


def test_terms_found_in_noise_come_with_a_warning(quick, patients):
    frame = patients(200)
    findings = study(quick, frame.assign(died=patients(200, seed=9).died)).findings
    assert "did not clearly beat chance" in words(findings)
    blocks = section(findings, findings.analyses["symbolic"]).blocks
    assert all(plotting.render(b, False) for b in blocks if isinstance(b, Figure))


def test_an_empty_equation_is_reported(quick):
    frame = pd.DataFrame({"sex": ["F", "M"] * 50, "died": ["yes"] * 30 + ["no"] * 70})
    assert "gives everyone the average risk" in words(study(quick, frame).findings)


def test_it_is_skipped_without_the_model(quick, patients):
    skipped = study(quick, patients(100), deliver="score").findings.skipped
    assert 'Add "symbolic"' in skipped["symbolic"]
