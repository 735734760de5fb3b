"""Cox, Fine-Gray and proportional-odds models in a study: file, calculator and paper."""

import docx
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from graftwise import InputError, load_model
from graftwise.modelfile.risks import Recalibration
from graftwise.models.joint_equations import RidgeCox, RidgeProportionalOdds
from graftwise.report import equation
from graftwise.report.manuscript import contents
from graftwise.report.pages import calculator_page
from graftwise.report.report import Report
from graftwise.settings.study import Settings

HORIZONS = [90, 365, 2000]
DEATH = {"time": "days", "event": "status == 1", "horizon": HORIZONS, "label": "death"}
STUDIES = {
    "fine-gray": ("cox", DEATH | {"competing": "status == 2"}, ["stage"]),
    "cox": ("cox", DEATH | {"main": 2000}, ["stage"]),
    "one horizon": ("cox", DEATH | {"horizon": 365}, ["stage"]),
    "grades": (
        "proportional-odds",
        {"column": "stage", "grades": [0, 1, 2, 3]},
        ["days", "status"],
    ),
}
NEW = pd.DataFrame({"age": [30, 85, None, 60, 85], "meld": ["8", "39", "20", ">15", ">37"]})


@pytest.fixture(scope="module")
def cohort(followed):
    return followed(per_year=0.06, others=6000, no_age=30)


@pytest.fixture(scope="module")
def runs(quick, cohort):
    """Each study's results, and the estimator that was fitted to everyone."""
    found = {}
    for name, (key, outcome, unused) in STUDIES.items():
        kind, fits = RidgeCox if key == "cox" else RidgeProportionalOdds, []
        others = ["survival-forest"] if name == "fine-gray" else []
        settings = {"outcome": outcome, "models": {"deliver": key, "run": others}}
        settings["prepare"] = {"impute": "chained", "imputations": 3} if name == "grades" else {}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(kind, "_settle", lambda self, data, fits=fits: fits.append(self))
            found[name] = quick(cohort.drop(columns=unused), None, settings=settings), fits[0]
    return found


def places(model):
    return model.targets.places if model.targets else [365]


@pytest.mark.parametrize("name", STUDIES)
def test_the_file_gives_the_estimator_s_risks(runs, name, tmp_path, cohort):
    (results, estimator), frame = runs[name], cohort[["age", "meld"]]
    (tmp_path / "model.json").write_text(results.model.to_json())
    model = load_model(tmp_path)
    risks = model.predict(frame).filter(regex=r"^risk(_\d+(_or_worse)?)?$").dropna()
    assert len(risks) == (500 if name == "grades" else 470)
    expected = estimator.predict_risk(frame.loc[risks.index], places(model))
    np.testing.assert_allclose(risks, expected, atol=1e-9)


def test_a_late_risk_that_rounds_to_1_still_gives_the_early_ones_and_their_range(runs):
    results, estimator = runs["cox"]
    found = results.model.predict(pd.DataFrame({"age": [85, None], "meld": 39}))
    ends = estimator.predict_risk(pd.DataFrame({"age": [85, 0, 120], "meld": 39}), [90])[:, 0]
    assert found.risk_2000[0] == 1 and found.risk_90[0] == pytest.approx(ends[0])
    assert [found.risk_90_low[1], found.risk_90_high[1]] == pytest.approx(ends[1:])


@pytest.mark.parametrize("name", ["cox", "grades"])
def test_the_calculator_agrees(runs, name, agrees_at_targets):
    agrees_at_targets(runs[name][0].model, NEW)


def test_the_calculator_gives_hazard_ratios(runs, open_page):
    model = runs["one horizon"][0].model
    page = open_page(calculator_page(model))
    for n, cell in enumerate(["70", "10"]):
        page.fill(f"#value-{n}", cell)
    pair = pd.DataFrame({"age": [70, model.parameters.features[0].fill], "meld": 10})
    own, usual = np.log1p(-model.predict(pair).risk)
    assert f"hazard × {own / usual:.2f}" in page.inner_text("#parts")
    assert "multiplies the hazard" in page.inner_text("#method")
    assert float(page.get_attribute("#result", "data-risk")) == pytest.approx(-np.expm1(own))


def manuscript(results, model, folder):
    contents.write_paper(
        folder, results.findings, model, Report(results.findings, model).sections, {}
    )
    document = docx.Document(folder / "manuscript.docx")
    tables = [[[cell.text for cell in row.cells] for row in t.rows] for t in document.tables]
    (terms,) = (rows for rows in tables if rows[0][:2] == ["Term", "Coefficient"])
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    return text, [float(row[1].replace("−", "-")) for row in terms[1:]]


def by_hand(text, lp, **more):
    (line,) = (own for own in text.splitlines() if own.startswith("Risk = "))
    formula = line.removeprefix("Risk = ").partition(", where")[0]
    names = {"exp": np.exp, "log": np.log, "LP": lp} | more
    return eval(formula.replace("−", "-").replace("×", "*"), names)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("fine-gray", "We developed a ridge-penalised Fine-Gray model (Fine and Gray, 1999)"),
        ("one horizon", "We developed a ridge-penalised Cox model (Cox, 1972)"),
        ("grades", "McCullagh P. Regression models for ordinal data"),
    ],
)
def test_a_reader_can_work_out_every_risk_from_the_paper(runs, name, words, tmp_path):
    results, estimator = runs[name]
    text, (*intercepts, age, meld) = manuscript(results, results.model, tmp_path)
    expected = estimator.predict_risk(
        pd.DataFrame({"age": [60], "meld": 20}), places(results.model)
    )
    risks = by_hand(text, np.array(intercepts) + 60 * age + 20 * meld)
    assert risks == pytest.approx(expected[0], abs=1e-3) and words in text


def test_a_logistic_update_of_a_cox_model_follows_its_equation(runs, tmp_path):
    (results, _), patient = runs["one horizon"], pd.DataFrame({"age": [60], "meld": 20})
    old, line = results.model, Recalibration(intercept=-0.4, slope=0.8)
    new = old.model_copy(update={"parameters": old.parameters.recalibrated(line)})
    expected = expit(-0.4 + 0.8 * logit(old.predict(patient).risk[0]))
    assert new.predict(patient).risk[0] == pytest.approx(expected)
    text, (intercept, age, meld) = manuscript(results, new, tmp_path)
    assert by_hand(text, intercept + 60 * age + 20 * meld) == pytest.approx(expected, abs=1e-3)
    assert "1−exp(−exp(sum)). Its log-odds are then multiplied by 0.8" in equation.description(new)


def test_the_label_says_which_model_it_is(runs):
    labels = [[own.label for own in runs[name][0].findings.models.values()] for name in STUDIES]
    assert labels[:2] == [
        ["Penalised Fine-Gray regression", "Survival forest"],
        ["Penalised Cox regression"],
    ]


def test_the_usual_comparators_follow_the_outcome_unless_some_are_named():
    several = Settings.checked({"outcome": DEATH, "models": {"deliver": "cox"}}, "test")
    assert several.models.keys == ("cox", "score", "survival-forest")
    one = several.updated({"outcome": {"horizon": 365}})
    assert one.models.keys == ("cox", "score", "logistic", "forest", "boosting")
    assert several.updated({"models": {"run": ["lasso"]}}).models.keys == ("cox", "lasso")
    graded = Settings.checked({"outcome": STUDIES["grades"][1]}, "test")
    assert graded.models.keys == ("score", "proportional-odds", "ordinal-forest")


@pytest.mark.parametrize(
    ("outcome", "models", "message"),
    [
        ({"expression": "stage > 1"}, {"run": ["cox"]}, "needs an outcome with a follow-up time"),
        (DEATH, {"run": ["ordinal-forest"]}, "needs an outcome with grades"),
        (DEATH, {"deliver": "survival-forest"}, "cannot be saved"),
        (DEATH, {"deliver": "logistic"}, r'Set deliver = "score" under \[models\]'),
        (DEATH, {"save": ["logistic"]}, r"Take it out of save = \[...\] under"),
    ],
)
def test_a_model_that_does_not_suit_is_refused(quick, outcome, models, message, cohort):
    settings = {"outcome": outcome, "models": models, "data": {"predictors": ["age", "meld"]}}
    with pytest.raises(InputError, match=message):
        quick(cohort, None, settings=settings)


def test_a_score_to_beat_may_be_called_cox_unless_that_model_runs(quick, cohort):
    settings = {"outcome": DEATH | {"horizon": 365}, "beat": {"cox": "meld"}}
    table = cohort.drop(columns="stage")
    assert quick(table, None, settings=settings).findings.existing == ["cox"]
    with pytest.raises(InputError, match="has the name of a model"):
        quick(table, None, settings=settings, models="cox")
