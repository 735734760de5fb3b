"""Equations, trees and networks, from the fitted estimator to the file and the report."""

import json
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import InputError, load_model
from graftwise.models.logistic import RidgeLogistic
from graftwise.report import equation
from graftwise.study import run


def saved(content, folder):
    (folder / "model.json").write_text(content if isinstance(content, str) else json.dumps(content))
    return load_model(folder)


def test_the_file_gives_the_estimators_risks(any_kind, tmp_path):
    model, rng = saved(any_kind.model.to_json(), tmp_path), np.random.default_rng(0)
    new = any_kind.frame.apply(lambda column: rng.permutation(column.to_numpy()))
    new = new.mask(rng.random(new.shape) < 0.15).assign(age=lambda f: f.age + 0.5 * (f.index % 2))
    np.testing.assert_allclose(
        model.predict_proba(new),
        any_kind.estimator.predict_proba(new),
        atol=1e-12,
        rtol=0,
    )
    assert model == any_kind.model and "points" not in model.predict(new)
    assert [c.name for c in model.columns] == [v.name for v in any_kind.estimator.inputs_]


def test_the_range_holds_every_risk_that_the_lacking_values_could_give(any_kind, usual):
    model = any_kind.model
    seen = {c.name: np.linspace(*c.seen, 9) for c in model.columns if c.seen}
    levels = ["ICU", "medical", "surgical"], ["low", "mid", "high"]
    grid = pd.DataFrame(
        product(seen["age"], seen["creatinine"], *levels),
        columns=["age", "creatinine", "ward", "grade"],
    )
    for crp in (20.0, None):
        patient = usual | {"crp": crp}
        lacking = {"age": None, "creatinine": None, "ward": "Q", "grade": None}
        row = model.predict(pd.DataFrame([patient | lacking])).iloc[0]
        full = grid.assign(**{name: patient[name] for name in ("crp", "noise", "sex")})
        risks = model.predict(full, units=dict.fromkeys(seen, "same")).risk
        assert np.isnan(row.risk) and risks.notna().all()
        assert row.risk_low - 1e-12 <= risks.min() < risks.max() <= row.risk_high + 1e-12
        if model.kind == "linear" and crp:
            assert (row.risk_low, row.risk_high) == pytest.approx((risks.min(), risks.max()))


def test_only_a_common_blank_is_scored_and_an_empty_row_has_no_risk(any_kind, usual):
    changes = [{"ward": None}, {"creatinine": None}, {"age": 450}, dict.fromkeys(usual)]
    risks = any_kind.model.predict(pd.DataFrame([usual | change for change in changes]))
    assert risks.risk.notna().tolist() == [True, False, False, False]
    assert (risks.risk_low < risks.risk_high).tolist() == [False, True, True, False]
    assert risks.risk_low.isna().tolist() == [False, False, False, True]


def test_no_stored_number_is_one_patients_value(patients, quick):
    frame, rng = patients(), np.random.default_rng(0)
    for name in ("age", "creatinine", "crp", "noise"):
        frame[name] += rng.random(300) / 100  # every value is now one patient's own
    results = quick(frame, settings={"models": {"deliver": "boosting", "save": ["logistic"]}})
    for model in (results.model, results.other_models["logistic"]):
        own = model.parameters
        trees = getattr(own, "trees", ())
        numbers = [v for t in trees for j, v in zip(t.feature, t.value, strict=True) if j >= 0]
        numbers += [v for f in own.features if f.kind == "number" for v in (f.fill, *f.limits)]
        assert len(numbers) >= 9 and all(round(v, 3) == v for v in numbers)
        assert not np.isin(numbers, frame.select_dtypes("number")).any()


def test_a_dropped_variable_is_not_asked_for_even_to_impute(patients, quick):
    frame = patients(250).join(pd.DataFrame(np.random.default_rng(2).normal(size=(250, 20))))
    settings = {"models": {"deliver": "lasso", "run": []}, "prepare": {"impute": "chained"}}
    model = quick(frame.rename(columns=str), settings=settings).model
    assert 3 <= len(model.columns) < 20 and all(model.parameters.coefficients)


def test_the_printed_equation_gives_the_risk_by_hand(delivered, usual):
    model = delivered("ridge").model
    rows = {row[0].split(" (")[0]: row for row in equation.table(model).rows}
    terms = {"Intercept": 1, "age": 50, "creatinine": 1, "crp": float(rows["crp"][3])}
    terms |= {"crp is blank": 1, "sex is male": 1, "ward is medical": 1, "grade": 1}
    total = sum(float(rows[name][1].replace("−", "-")) * x for name, x in terms.items())
    risk = model.predict(pd.DataFrame([usual | {"crp": None}])).risk[0]
    assert expit(total) == pytest.approx(risk, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lasso", "Intercept"),
        ("forest", "random forest of 30 trees"),
        ("network", "3 hidden units"),
    ],
)
def test_the_report_shows_the_model_and_no_card(name, words, delivered, tmp_path):
    results = delivered(name).results
    page = (results.save(tmp_path / "run") / "report.html").read_text("utf-8")
    for text in (page, repr(results)):
        assert words in text and "The model tells" in text and "points card" not in text
    assert len(list((tmp_path / "run" / "tables").glob("model-*.csv"))) == 1


def test_loading_needs_no_learning_library(delivered, tmp_path):
    for name in ("lasso", "boosting", "network"):
        (tmp_path / f"{name}.json").write_text(delivered(name).model.to_json())
    delivered("lasso").frame.to_csv(tmp_path / "new.csv", index=False)
    script = (
        "import sys, glob; sys.modules.update(sklearn=None, xgboost=None, numba=None)\n"
        "from graftwise import load_model\n"
        "print([int(load_model(f).predict('new.csv').risk.count()) for f in glob.glob('*.json')])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[492, 492, 492]", done.stderr


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("forest", ("trees", 0, "left", 0), 0),  # a loop
        ("forest", ("trees", 0, "right", 0), 1),  # a node with two parents
        ("forest", ("trees", 0, "right", 0), 10**30),
        ("forest", ("trees", 0, "feature", 0), 99),
        ("forest", ("trees", 0, "value", -1), 7.0),
        ("forest", ("trees", 0, "value"), []),
        ("forest", ("trees",), []),
        ("boosting", ("trees", 0, "value", 0), float("nan")),
        ("ridge", ("coefficients",), [1.0]),
        ("ridge", ("features", 0, "column"), "other"),
        ("ridge", ("features", 0, "limits"), [2, 1]),
        ("ridge", ("features", -2, "level"), 9),
        ("ridge", ("kind",), "pickle"),
        ("lasso", ("chain", "weights", 0), [1.0]),
        ("network", ("hidden_weights", 0), [1.0]),
        ("network", ("hidden_bias",), []),
    ],
)
def test_a_damaged_file_is_refused(name, path, value, delivered, tmp_path):
    content = json.loads(delivered(name).model.to_json())
    part = content["parameters"]
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    with pytest.raises(InputError, match=r"^model\.json: "):
        saved(content, tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": {"deliver": "svm"}}, "needs the training patients' rows"),
        ({"models": {"save": ["forest"]}, "prepare": {"impute": "neighbours"}}, '"chained"'),
    ],
)
def test_what_holds_patients_is_refused_before_fitting(
    settings, message, quick, patients, monkeypatch
):
    monkeypatch.setattr(run, "fit_everyone", None)
    with pytest.raises(InputError, match=message):
        quick(patients(), settings=settings)


def test_a_model_whose_file_would_differ_is_refused(quick, patients, monkeypatch):
    risk = RidgeLogistic._risk
    monkeypatch.setattr(RidgeLogistic, "_risk", lambda *given: risk(*given) / 2)
    with pytest.raises(InputError, match="would not give the risks"):
        quick(patients(), settings={"models": {"deliver": "logistic", "run": []}})


@pytest.mark.parametrize("key", ["lasso", "boosting"])
def test_a_model_of_no_variable_can_be_delivered(key, quick):
    frame = pd.DataFrame({"x": ["a"] * 97 + ["b"] * 23, "died": [0, 0, 1] * 40})
    settings = {"models": {"deliver": key, "run": []}, "prepare": {"min_prevalence": 0.3}}
    results = quick(frame, settings=settings)
    assert results.model.predict(frame).risk.to_numpy() == pytest.approx(1 / 3, abs=0.03)
    assert "every patient gets the same risk" in results.to_html()
