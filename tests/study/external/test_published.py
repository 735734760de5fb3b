"""Points tables and equations that are typed in."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from graftwise import InputError, load_model
from graftwise.report.pages import card_page

POINTS = """
[columns.age]
cut_points = [50, 65]
points = [0, 1, 3]
[columns.ward]
points = { medical = 0, surgical = -1, ICU = 2 }
"""
RISKS = '[risks]\n"-1 to 0" = 0.05\n1 = 0.3\n2 = 0.02\n"3 or more" = 0.6'
EQUATION = """
intercept = -3
[terms]
"log(creatinine)" = 1.5
"max(age - 50, 0) ^ 2 / 100" = 0.3
'(ward in ["icu", "surgical"]) * sqrt(age)' = 0.2
'1 if sex == "F" and not 30 <= age < 60 else -noise' = 0.4
"round(noise) not in [0, 1] or abs(noise) > 2" = 0.1
[columns]
creatinine = { unit = "mg/dL", plausible = [0, 30] }
ward = { levels = ["ICU", "medical", "surgical"] }
sex = { levels = ["female", "male"] }
"""
FEW = pd.DataFrame({"age": [49.9, 50, 65, None], "ward": ["medical", "medical", "ICU", "medical"]})


def totals(frame):
    wards = frame.ward.map({"medical": 0, "surgical": -1, "ICU": 2})
    return (frame.age >= 50) + 2 * (frame.age >= 65) + wards


def test_a_table_with_a_scale(typed, agrees):
    model = typed("intercept = -2\nscale = 0.5" + POINTS)
    np.testing.assert_allclose(model.predict(FEW).risk, expit([-2, -1.5, 0.5, np.nan]))
    assert model.performance is None and all(c.seen is None for c in model.columns)
    assert "The risk lies between the two" in card_page(model)
    assert "has not been validated here" in agrees(model, FEW).inner_text("header")
    with pytest.raises(InputError, match="no typical patient"):
        model.predict_proba(FEW)


def test_a_table_of_risks_that_dips(typed, agrees, validate, patients):
    model = typed(POINTS + RISKS)
    risks = model.predict(FEW)
    assert risks.risk[:3].tolist() == [0.05, 0.3, 0.6]
    assert (risks.risk_low[3], risks.risk_high[3]) == (0.02, 0.6)
    agrees(model, FEW)
    frame = patients(300)
    new = validate(model, frame, update="intercept").model
    assert new.predict(frame).risk.mean() == pytest.approx(np.mean(frame.died == "yes"))
    assert "not been validated" not in agrees(new, FEW).inner_text("body")


def test_a_table_without_risks_only_ranks_until_it_is_updated(typed, agrees, validate, patients):
    model, frame = typed(POINTS), patients(400)
    y = frame.died == "yes"
    assert model.predict(FEW).points[:3].tolist() == [0, 1, 5]
    assert "The true total lies between the two" in card_page(model)
    assert agrees(model, FEW[:3]).inner_text("#total") == "Total: 5 points"
    found = validate(model, frame, mapping={"analyses": {"subgroups": True}})
    own = found.models["score"]
    assert own.auc.estimate == pytest.approx(roc_auc_score(y, totals(frame)))
    assert own.brier.estimate is own.at_threshold.threshold is None and not own.calibration.risk
    assert not found.model.gives_risk and "score" not in found.held_out
    assert "only its ranking was judged" in found.to_html() and "nan" not in str(found.model)
    with pytest.raises(InputError, match='Use update = "slope"'):
        validate(model, frame, update="intercept")
    new = validate(model, frame, update="slope").model.parameters
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(totals(frame).to_frame(), y)
    assert (new.intercept, new.scale) == pytest.approx((*fit.intercept_, *fit.coef_[0]), abs=1e-5)


def test_an_equation_of_formulas(typed, agrees, patients, validate):
    model, f = typed(EQUATION), patients(200)
    odd = (f.sex == "female") & ((f.age < 30) | (f.age >= 60))
    expected = expit(
        -3
        + 1.5 * np.log(f.creatinine)
        + 0.003 * (f.age - 50).clip(0) ** 2
        + 0.2 * (f.ward != "medical") * np.sqrt(f.age)
        + 0.4 * np.where(odd, 1, -f.noise)
        + 0.1 * (~np.floor(f.noise + 0.5).isin([0, 1]) | (f.noise.abs() > 2))
    )
    np.testing.assert_allclose(model.predict(f).risk, expected, atol=1e-9)
    f.loc[0, "creatinine"], f.loc[1, "age"], f.loc[2, "sex"] = 0, None, None
    risks = model.predict(f)
    assert risks.risk[:3].isna().all() and "not defined" in risks.note[0]
    agrees(model, f)
    found = validate(model, f, update="refit")
    assert found.rows == 197 and found.findings.flow[-1].label == "Only a range of risks"
    assert found.model.parameters.terms == model.parameters.terms
    assert "log(creatinine)" in found.to_html()


def test_a_published_unit_is_checked(typed, patients):
    model = typed('intercept = 0\n[terms]\nbilirubin = 0.1\n[columns.bilirubin]\nunit = "mg/dL"')
    molar = pd.DataFrame({"bilirubin": np.linspace(20, 400, 60)})
    with pytest.raises(InputError, match="looks like µmol/L"):
        model.predict(molar)
    risk = model.predict(molar, units={"bilirubin": "µmol/L"}).risk
    np.testing.assert_allclose(risk, expit(0.1 * molar.bilirubin / 17.1), atol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "give .terms. for an equation"),
        ("intercep = 1" + POINTS, 'Did you mean "intercept"'),
        ("scale = 1" + POINTS, "both intercept and scale"),
        ("threshold = 0.2" + POINTS, "gives none"),
        (POINTS.replace("[0, 1, 3]", "[0, 1]"), "points for each band"),
        (POINTS.replace("[0, 1, 3]", "[0, 0.5, 1]"), "whole numbers"),
        (POINTS.replace("[50, 65]", "[65, 50]"), "must rise"),
        (POINTS + RISKS.replace("1 = 0.3\n", ""), 'lacks the total "1"'),
        (POINTS + RISKS + "\n5 = 0.5", "total 5 twice"),
        (POINTS + RISKS.replace("0.6", "60"), "less than or equal to 1"),
        ("[terms]\nage = 1", "needs intercept"),
        ("intercept = 0\n[terms]\n'sex == \"f\"' = 1", "Give a category its levels"),
        ("intercept = 0\n[terms]\n'coalesce(age, 0)' = 1", "a term can hold"),
        (EQUATION.replace('"F"', '"G"'), 'no value "G"'),
        (EQUATION + "agee = { unit = 'years' }", 'Did you mean "age"'),
    ],
)
def test_a_slip_is_named(typed, text, message):
    with pytest.raises(InputError, match=message):
        typed(text)


def test_the_commands_take_a_typed_file(cli, examples, tmp_path):
    file = examples / "breast-equation.toml"
    status, _, said = cli("calculator", file)
    assert status == 0 and "not been validated" in said
    assert load_model(file).title in (tmp_path / "calculator.html").read_text("utf-8")
    assert cli("calculator", file)[0] == 2
    (tmp_path / "new.csv").write_text("age,meno,size,grade,nodes,pgr,hormon\n49,0,18,2,2,0,0\n")
    status, table, said = cli("predict", file, "new.csv")
    assert status == 0 and ",0.26" in table and "not been validated" in said
