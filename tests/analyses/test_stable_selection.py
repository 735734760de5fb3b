import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise import load_model
from graftwise.models.stable import StableLogistic
from graftwise.report import phrases, plotting
from graftwise.report.document import Figure, Text, TextTable
from graftwise.report.sections.stable import section


def run(quick, frame, columns=None, **options):
    models = {"run": ["stable"], "stable": {"splits": 20, **options}}
    settings = {"models": models, "analyses": {"stable": True}, "columns": columns or {}}
    return quick(frame, settings=settings).findings


def blocks(findings, kind):
    found = section(findings, findings.analyses["stable"]).blocks
    return [block for block in found if isinstance(block, kind)]


@pytest.fixture(scope="module")
def frame(patients):
    return patients(500).drop(columns="crp").assign(rare=np.arange(500) < 15)


@pytest.fixture(scope="module")
def findings(quick, frame):
    return run(quick, frame, {"age": {"label": "Age", "unit": "years"}}, min_weight=0.3)


def test_the_printed_equation_gives_the_models_risk(findings, frame):
    result = findings.analyses["stable"]
    (formula,) = (text.text for text in blocks(findings, Text) if text.style == "formula")
    first, *lines, _ = formula.replace("−", "-").splitlines()
    inputs = {"Age (years)": frame.age, "creatinine": frame.creatinine}
    inputs["[ward = ICU]"] = (frame.ward == "ICU") * 1
    z = float(first.removeprefix("z = "))
    for line, term in zip(lines, result.terms, strict=True):
        sign, size, name = re.fullmatch(r"  (.) (\S+) × (.*)", line).groups()
        z += float(sign + size) * inputs.pop(name).clip(*term.limits)
    assert not inputs
    X, y = frame.drop(columns="died"), frame.died == "yes"
    risk = StableLogistic(20, min_weight=0.3).fit(X, y).predict_proba(X)[:, 1]
    assert expit(z).to_numpy() == pytest.approx(risk, abs=1e-4)
    assert result.apparent == pytest.approx(roc_auc_score(y, risk))


def test_odds_ratios_per_unit_cover_the_truth_and_agree_with_those_per_sd(findings, frame):
    (age,) = (term for term in findings.analyses["stable"].terms if term.column == "age")
    assert age.per_unit.low < np.exp(0.05) < age.per_unit.high
    assert age.sd == pytest.approx(frame.age.std(), rel=0.02)
    assert age.per_sd.low == pytest.approx(age.per_unit.low**age.sd)
    assert "ignore the selection" in blocks(findings, TextTable)[2].note


def test_the_papers_coefficients_stand_beside_the_shrunk_ones(findings, frame):
    table, X = blocks(findings, TextTable)[1], frame.drop(columns="died")
    for column, shrink in ((1, True), (2, False)):
        model = StableLogistic(20, min_weight=0.3, shrink=shrink).fit(X, frame.died)
        stored = model.stored_parameters()
        printed = [float(row[column].replace("−", "-")) for row in table.rows]
        assert printed[0] == pytest.approx(stored.intercept, rel=1e-4)
        assert sorted(printed[1:]) == pytest.approx(sorted(stored.coefficients), rel=1e-4)
    assert table.rows[0][1] != table.rows[0][2]


def test_a_variable_that_goes_against_its_declared_direction_is_left_out(quick, frame):
    ways = {"age": {"direction": "down"}, "creatinine": {"direction": "up"}}
    findings = run(quick, frame, ways, min_weight=0.3)
    assert {term.column for term in findings.analyses["stable"].terms} == {"creatinine", "ward"}
    assert "declared direction: age." in blocks(findings, Text)[0].text


def test_the_headline_is_the_outer_validation(findings):
    result, rows = findings.analyses["stable"], blocks(findings, TextTable)[0].rows
    assert rows[0][2] == phrases.interval(findings.models["stable"].auc, phrases.fine)
    figures = result.validation.mean, result.test.mean, result.apparent
    assert [row[2][:5] for row in rows[1:]] == [f"{value:.3f}" for value in figures]
    assert len(result.validation.values) == 20
    assert [step.size for step in result.path] == list(range(result.features, 0, -1))
    assert result.validation.mean >= max(step.validation for step in result.path)
    assert result.screened == ["rare"]


def test_with_nothing_stable_the_section_says_so(quick):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=[*"abcd"])
    findings = run(quick, frame.assign(died=np.arange(400) < 100))
    first = blocks(findings, Text)[0]
    assert first.style == "warning"
    assert "every patient the cohort's rate, 25.0%" in first.text
    assert findings.analyses["stable"].apparent == pytest.approx(0.5)
    assert [table.name for table in blocks(findings, TextTable)] == ["stable-figures"]


def test_every_figure_is_drawn_with_its_labels(findings):
    chart, path, spread = (plotting.render(f, False)["svg"] for f in blocks(findings, Figure))
    assert b"ward = ICU" in chart
    assert b"Variables left" in path
    assert b"Validation (optimistic)" in spread


def test_it_is_skipped_without_its_model(quick, frame):
    findings = quick(frame, settings={"analyses": {"stable": True}}).findings
    assert 'Add "stable" to run' in findings.skipped["stable"]


@pytest.mark.parametrize(("least", "columns"), [(0.3, ["age", "creatinine", "ward"]), (9, [])])
def test_the_model_file_asks_only_for_what_was_selected(least, columns, quick, frame, tmp_path):
    options = {"splits": 20, "min_weight": least}
    models = {"run": ["stable"], "deliver": "stable", "stable": options}
    quick(frame, settings={"models": models}).save(tmp_path / "run")
    model = load_model(tmp_path / "run/model.json")
    assert [column.name for column in model.columns] == columns
    X = frame.drop(columns="died")
    risk = StableLogistic(**options).fit(X, frame.died).predict_proba(X)[:, 1]
    assert model.predict(X[columns or ["noise"]])["risk"].to_numpy() == pytest.approx(risk)
