"""What a study does with blanks, from its file to its model and report. Patients are simulated."""

import numpy as np
import pytest

from graftwise.errors import InputError
from graftwise.report import equation
from graftwise.report.sections.method import method


@pytest.fixture(scope="module")
def frame(patients):
    table = patients(500)
    return table.assign(cultured=np.where(table.crp.isna(), "yes", None))


def methods(results):
    return " ".join(block.text for block in method(results.findings, results.model).blocks)


def fate(results, name):
    return next(column for column in results.findings.columns if column.name == name)


@pytest.mark.parametrize("deliver", ["score", "logistic", "boosting"])
def test_by_default_a_blank_gives_a_range(quick, frame, deliver):
    settings = {"models": {"run": [deliver], "deliver": deliver}}
    results = quick(frame, settings=settings | {"columns": {"crp": {"required": True}}})
    given = results.model.predict(frame.dropna(subset="crp")[:1].assign(crp=np.nan)).iloc[0]
    assert np.isnan(given.risk) and given.risk_low < given.risk_high
    assert "varies only in being blank" in fate(results, "cultured").left_out
    assert "Missingness was not used as a predictor." in methods(results)
    assert "Blanks are not scored" in " ".join(fate(results, "crp").notes)


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": {"crp": {"blank": "scored"}}},
        {"prepare": {"scored_blanks": ["crp"]}},
        {"prepare": {"scored_blanks": True}, "columns": {"cultured": {"blank": "range"}}},
    ],
)
def test_a_columns_blanks_can_be_scored(quick, frame, settings):
    results = quick(frame, settings=settings)
    patient = frame.dropna(subset="crp")[:1]
    known, blank = (
        results.model.predict(p).risk.iloc[0] for p in (patient, patient.assign(crp=np.nan))
    )
    assert blank > known
    assert fate(results, "cultured").left_out
    assert "crp" in methods(results).partition("only for ")[2].partition(". ")[0]
    assert "Blanks are scored." in fate(results, "crp").notes


def test_a_column_of_ticks_and_blanks_can_be_scored(quick, frame):
    results = quick(frame, settings={"columns": {"cultured": {"blank": "scored"}}})
    assert fate(results, "cultured").in_model


def test_a_chosen_imputation_gives_one_risk_with_no_term_for_being_blank(quick, frame):
    models = {"run": ["logistic"], "deliver": "logistic"}
    model = quick(frame, settings={"models": models, "prepare": {"impute": "shapiro"}}).model
    assert model.predict(frame[frame.crp.isna()]).risk.notna().all()
    assert "blank" not in {feature.kind for feature in model.parameters.features}


def test_a_misspelt_column_of_scored_blanks_is_named(quick, frame):
    with pytest.raises(InputError, match='Did you mean "crp"'):
        quick(frame, settings={"prepare": {"scored_blanks": ["crpp"]}})


def test_the_size_of_a_leaf_is_the_fitted_forests(quick, frame, monkeypatch):
    monkeypatch.setattr("graftwise.models.forest.LEAVES", {"default": (5,)})
    results = quick(frame, settings={"models": {"run": ["forest"], "deliver": "forest"}})
    assert "least rows in a leaf = 50" in methods(results)
    assert "at least 50 training rows in each leaf" in equation.description(results.model)
