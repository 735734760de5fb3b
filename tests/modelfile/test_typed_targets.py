"""Typed models with several horizons or grades, and Cox models, against arithmetic by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from graftwise import InputError, load_model
from graftwise.modelfile.risks import Recalibration
from graftwise.report import risk_table
from graftwise.report.pages import calculator_page, card_page

POINTS = """
[columns]
age = { cut_points = [50, 65], points = [0, 1, 3] }
dialysis = { points = { no = 0, yes = 2 } }
"""
YEARS = '[outcome]\nlabel = "death"\nhorizon = [1, 3, 5]\ntime_unit = "years"\n'
GRADES = '[outcome]\nlabel = "injury"\ngrades = ["none", "1", "2", "3"]\n'
DEATH = '[outcome]\nlabel = "death"\n'
RISKS = """[risks]
"0 to 1" = [0, 0.04, 0.1]
2 = [0.1, 0.3, 0.5]
"3 or more" = [0.05, 0.4, 0.7]
"""
BASELINE = "[baseline_survival]\n365 = 0.97\n1096 = 0.883\n1826 = 0.774\n"
TERMS = '[terms]\nage = 0.039\n"log(bilirubin)" = 0.871\n'
COX = "baseline_score = 2.5\n" + DEATH + BASELINE + TERMS
FEW = pd.DataFrame(
    {"age": [40, 70, None, 55], "dialysis": ["yes", "yes", "yes", None]}
    | {"bilirubin": ["0.5", "20", "3", "<2"]}
)


@pytest.fixture
def typed(tmp_path):
    def load(text):
        (tmp_path / "typed.toml").write_text(f'title = "Typed"\n{text}', "utf-8")
        return load_model(tmp_path / "typed.toml")

    return load


def test_a_table_gives_its_own_numbers_and_a_range_over_its_dips(typed):
    model = typed(YEARS + 'competing_label = "transplant"\n' + POINTS + RISKS)
    found = model.predict(FEW)
    assert found[["risk_1", "risk_3", "risk_5"]][:2].to_numpy().tolist() == [
        [0.1, 0.3, 0.5],
        [0.05, 0.4, 0.7],
    ]
    assert found.loc[2, ["risk_1_low", "risk_1_high", "risk_5_low"]].tolist() == [0.05, 0.1, 0.5]
    np.testing.assert_allclose(model.predict_risk(FEW[:1], [0, 0.5, 4]), [[0, 0.05, 0.4]])
    assert model.at(1).predict(FEW).risk_high.equals(found.risk_1_high)
    assert (model.use.outcome, model.use.horizon) == (
        "death, before any transplant",
        "1, 3 and 5 years",
    )
    assert [line.totals for line in risk_table.lines(model)] == ["0 to 1", "2", "3 to 5"]
    assert "< 0.1%" in str(model) and "5 years" in card_page(model)


def test_survival_is_one_less_the_risk(typed):
    model = typed(YEARS + POINTS + '[survival]\n"0 or more" = [0.9, 0.8, 0.65]')
    assert model.predict_risk(FEW[:1]).tolist() == [[0.1, 0.2, 0.35]]


def test_a_cox_model_raises_its_baseline_to_the_hazard_ratio(typed):
    model, frame = typed(COX), pd.DataFrame({"age": [30, 60, 100], "bilirubin": [0.5, 5, 60]})
    ratio = np.exp(0.039 * frame.age + 0.871 * np.log(frame.bilirubin) - 2.5).to_numpy()
    expected = 1 - np.array([0.97, 0.883, 0.774]) ** ratio[:, None]
    assert expected[2, 1] > 1 - 1e-7 and expected[2, 0] < 0.99
    np.testing.assert_allclose(model.predict_risk(frame), expected, rtol=1e-9)
    np.testing.assert_allclose(model.at(365).predict(frame).risk, expected[:, 0], rtol=1e-9)
    assert model.predict(FEW).loc[2, ["risk_365_low", "risk_365_high"]].tolist() == [0, 1]
    assert "exp(−exp(sum))" in card_page(model)

    single = typed(COX.replace(DEATH, DEATH + "horizon = 1826\n"))
    assert single.targets is None and single.use.horizon == "5 years"
    np.testing.assert_allclose(single.predict_risk(frame, [1826])[:, 0], expected[:, 2])
    updated = single.parameters.recalibrated(Recalibration(intercept=0.3, slope=0.8))
    moved = single.model_copy(update={"parameters": updated}).predict(frame[:2]).risk
    np.testing.assert_allclose(moved, expit(0.3 + 0.8 * logit(expected[:2, 2])))


def test_a_cox_model_in_points(typed):
    text = "scale = 0.4\nbaseline_score = 2\n" + DEATH + "[baseline_risk]\n90 = 0.1\n365 = 0.2\n"
    expected = 1 - np.array([0.9, 0.8]) ** np.exp(0.4 * np.array([[0], [3]]))
    np.testing.assert_allclose(typed(text + POINTS).predict_risk(FEW[:2]), expected)


def test_grades_by_intercepts(typed):
    model = typed("intercept = [0, -1.5, -3]\nscale = 0.5\n" + GRADES + POINTS)
    found, worse = model.predict(FEW), expit(np.array([1, -0.5, -2]))
    assert list(found)[1:4] == ["risk_1_or_worse", "risk_1_or_worse_low", "risk_1_or_worse_high"]
    np.testing.assert_allclose(found.filter(regex="worse$").loc[0], worse)
    np.testing.assert_allclose(model.predict_proba(FEW[:1])[0], -np.diff([1, *worse, 0]))
    assert model.targets.grades == ["none", "grade 1", "grade 2", "grade 3"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (YEARS + POINTS + RISKS.replace("0.3,", "0.6,"), "60% for 3 years, but 50% for 5 years"),
        (YEARS + POINTS + RISKS.replace("risks", "survival"), r"put them under \[risks\]"),
        (YEARS + POINTS + RISKS.replace("[0.1, 0.3, 0.5]", "0.3"), "one for each of"),
        (YEARS.replace("1, 3, 5", "5, 1, 3") + POINTS + RISKS, "do not rise"),
        (YEARS.replace('time_unit = "years"', "") + POINTS + RISKS, "in days"),
        (DEATH + POINTS + RISKS, "horizon = "),
        (GRADES + POINTS + RISKS, "not of exactly that grade"),
        ("intercept = [-3, -2, -1]\nscale = [0.9, 0.5, 0.5]\n" + YEARS + POINTS, "the total 5"),
        ("intercept = [-1, -2, -3]\n" + YEARS + TERMS, "contradict"),
        (DEATH + BASELINE + TERMS, "baseline_score"),
        (COX.replace("0.774", "0.9"), "rises between the times 1096 and 1826"),
        (COX.replace("365 =", "year ="), "cannot have year"),
        (COX.replace(DEATH, DEATH + "horizon = [365, 730]\n"), 'lacks the horizon "730"'),
        ("intercept = 1\n" + COX, "Keep one"),
        ("baseline_score = 0\n" + GRADES + BASELINE + TERMS, "grades"),
    ],
)
def test_what_contradicts_or_is_unsaid_is_refused(typed, text, words):
    with pytest.raises(InputError, match=words):
        typed(text)


@pytest.mark.parametrize(
    "text", [YEARS + POINTS + RISKS, COX, "intercept = [0, -1, -3]\n" + GRADES + TERMS]
)
def test_the_calculator_agrees(typed, agrees_at_targets, text):
    model = typed(text)
    sickest = pd.DataFrame({"age": [120], "dialysis": "no", "bilirubin": ">60"})
    agrees_at_targets(model, pd.concat([FEW, sickest], ignore_index=True))
    assert "Only the marked times" in calculator_page(model) or model.targets.grades
