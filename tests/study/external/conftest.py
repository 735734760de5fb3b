from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.api.validate import Validation
from graftwise.models import forest
from graftwise.report.pages import calculator_page
from graftwise.settings.study import merged
from graftwise.validation import curves


@pytest.fixture(autouse=True)
def few_bootstraps(monkeypatch):
    monkeypatch.setattr(curves, "BOOTSTRAPS", 5)


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parents[3] / "examples"


@pytest.fixture(scope="session")
def validate():
    """A validation with the least cross-validation, and no subgroups unless they are asked for."""

    def run(model, data, *outcome, mapping=None, **options):
        least = {"validation": {"folds": 3, "repeats": 1}, "analyses": {"subgroups": False}}
        return Validation(
            model, data, *outcome, mapping=merged(least, mapping or {}), **options
        ).run()

    return run


@pytest.fixture(scope="session")
def built(quick, patients, results):
    """`built(name)`: a model of that kind, from simulated patients."""

    @cache
    def model(name):
        if name == "score":
            return results.model
        key = "logistic" if name == "pooled" else name
        settings = {"models": {"run": [], "deliver": key}, "validation": {"folds": 2}}
        if name == "pooled":
            settings["prepare"] = {"impute": "chained", "imputations": 3}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(forest, "TUNING_TREES", 5)
            patch.setattr(forest, "TREES", 20)
            return quick(patients(400), settings=settings).model

    return model


@pytest.fixture
def typed(tmp_path):
    """Load a published model from its text, given a title and an outcome."""

    def load(text):
        file = tmp_path / "published.toml"
        start = 'title = "Typed"\noutcome = { label = "death", column = "died" }\n'
        file.write_text(start + text, "utf-8")
        return load_model(file)

    return load


@pytest.fixture
def agrees(open_page):
    """Check that a model's calculator gives the library's risks and ranges for these rows."""
    script = """(rows) => rows.map((row) => {
        row.forEach((text, n) => { document.getElementById(`value-${n}`).value = text; });
        document.getElementById("patient").dispatchEvent(new Event("input"));
        const { risk, low, high } = document.getElementById("result").dataset;
        return [risk, low, high].map((text) => (text === "" ? null : Number(text)));
    })"""

    def check(model, frame):
        def text(column, value):
            if pd.isna(value):
                return ""
            return str(column.levels.index(str(value)) if column.levels else value)

        rows = [[text(c, row[c.name]) for c in model.columns] for row in frame.to_dict("records")]
        page = open_page(calculator_page(model))
        ours = model.predict(frame)[["risk", "risk_low", "risk_high"]]
        np.testing.assert_allclose(np.array(page.evaluate(script, rows), float), ours, atol=1e-9)
        return page

    return check
