"""R's external validation and recalibration, through a typed equation and a validation."""

import json

import numpy as np
import pandas as pd
import pytest

TERMS = {
    "age": "age",
    "meno": "meno",
    "size_20_50": "20 < size <= 50",
    "size_over_50": "size > 50",
    "grade3": "grade == 3",
    "log_nodes": "log(nodes)",
    "log1p_pgr": "log(1 + pgr)",
    "hormon": "hormon",
}
FOLLOWED = {"time": "rfstime", "event": "status == 1", "horizon": 1096}


@pytest.fixture
def r(shared):
    return json.loads((shared / "reference/r/expected.json").read_text())["external"]


@pytest.fixture
def equation(typed, r):
    terms = r["development"]["terms"]
    lines = [f'"{formula}" = {terms[name]["coef"]!r}' for name, formula in TERMS.items()]
    return typed("\n".join([f"intercept = {terms['(Intercept)']['coef']!r}", "[terms]", *lines]))


@pytest.fixture
def gbsg(shared):
    return shared / "data/breast_pair/gbsg.csv"


def test_the_censored_figures_match_r(validate, equation, gbsg, r):
    found = validate(equation, gbsg, mapping={"outcome": FOLLOWED}, update="slope")
    own, external = found.models["logistic"], found.findings.external
    assert (found.rows, found.events, found.findings.censored) == (686, 224, 131)
    ours = [own.auc, own.brier, own.observed_expected, own.in_the_large, own.slope]
    assert [v.estimate for v in ours] == pytest.approx(list(r["ipcw"].values()), abs=1e-6)
    assert external.observed.estimate == pytest.approx(r["risk"]["kaplan_meier"], abs=1e-6)
    assert external.predicted == pytest.approx(r["risk"]["mean_predicted"], abs=1e-6)
    assert external.update.slope == pytest.approx(r["ipcw"]["slope"], abs=1e-6)
    # Widened as for cross-validation, it would be at least 20% more.
    error = (own.auc.high - own.auc.low) / 3.92
    assert error == pytest.approx(r["risk_regression"]["auc_se"], rel=0.03)


@pytest.mark.parametrize(
    ("how", "name"), [(None, "none"), ("intercept", "intercept"), ("slope", "intercept_and_slope")]
)
def test_recalibration_matches_r(validate, equation, gbsg, r, how, name):
    mapping = {
        "filters": {"Known": "status == 1 or rfstime >= 1096"},
        "outcome": {"expression": "status == 1 and rfstime <= 1096"},
    }
    found, theirs = validate(equation, gbsg, mapping=mapping, update=how), r["recalibration"][name]
    known = pd.read_csv(gbsg).query("status == 1 or rfstime >= 1096")
    risk, y = found.model.predict(known).risk, (known.status == 1) & (known.rfstime <= 1096)
    assert found.rows == r["validation"]["used"]
    np.testing.assert_allclose(risk[:5], theirs["first_5"], atol=1e-6)
    assert np.mean((y - risk) ** 2) == pytest.approx(theirs["brier"], abs=1e-6)
    if how:  # cross-validation takes away the advantage of scoring the rows that were fitted
        assert found.models["updated"].brier.estimate > theirs["brier"]
    else:
        assert found.models["logistic"].ici.estimate == pytest.approx(theirs["ici"], abs=1e-6)
