import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, load_model
from graftwise.report import phrases

USUAL = {"age": 50, "creatinine": 1.0, "crp": 20.0, "ward": "medical", "sex": "male", "noise": 0}


def predict(results, **changes):
    return results.model.predict(pd.DataFrame([USUAL | changes])).iloc[0]


def test_a_saved_model_gives_the_same_risks(results, patients, tmp_path):
    (tmp_path / "model.json").write_text(results.model.to_json())
    new = patients(seed=3)
    pd.testing.assert_frame_equal(load_model(tmp_path).predict(new), results.model.predict(new))


def test_the_risk_is_the_formula_of_the_points(results, patients):
    risks, card = results.model.predict(patients(seed=3)), results.model.parameters
    expected = 1 / (1 + np.exp(-card.intercept - card.scale * risks.points.to_numpy(float)))
    np.testing.assert_allclose(risks.risk, expected)


def test_a_blank_that_training_never_saw_gives_the_range(results):
    row = predict(results, age=None)
    assert np.isnan(row.risk) and "age is blank" in row.note
    assert (row.risk_low, row.risk_high) == (
        predict(results, age=20).risk,
        predict(results, age=89).risk,
    )


def test_a_common_blank_gives_a_range_too(results):
    row = predict(results, crp=None)
    assert np.isnan(row.risk) and row.risk_low <= predict(results).risk <= row.risk_high


@pytest.mark.parametrize(
    ("file", "words"),
    [("model.json", "scored as such (5 points)"), ("models/logistic.json", "scored as such")],
)
def test_a_scored_blank_keeps_its_risk_and_says_what_a_value_could_make(file, words, request):
    model = load_model(request.config.rootpath / "tests/fixtures/format-1" / file)
    new = pd.DataFrame([USUAL | {"crp": crp} for crp in (None, 0.1, 900)])
    blank, least, most = model.predict(new).itertuples()
    assert blank.risk == blank.risk_low == blank.risk_high
    assert blank.note == (
        f"crp is blank, and {words}; with nothing blank, the risk could be "
        f"{phrases.risk(least.risk)} to {phrases.risk(most.risk)}"
    )


def test_an_empty_row_has_no_risk(results):
    row = predict(results, **dict.fromkeys(USUAL))
    assert row[["risk", "risk_low", "risk_high"]].isna().all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"age": 450}, 'age "450" is not plausible'),
        ({"creatinine": 88}, "mg/dL): check it and its unit"),
        ({"ward": "Q"}, 'ward "Q" is not a level'),
        ({"crp": "haemolysed"}, 'crp "haemolysed" cannot be read'),
    ],
)
def test_a_wrong_entry_is_flagged_and_gives_no_bare_risk(results, change, words):
    row = predict(results, **change)
    assert np.isnan(row.risk) and row.risk_low < row.risk_high and words in row.note


def test_a_value_past_the_training_range_is_scored_and_flagged(results):
    row = predict(results, age=99)
    assert row.risk == predict(results, age=89).risk and "outside the training range" in row.note


def test_an_absent_column_is_an_error(results, patients):
    with pytest.raises(InputError, match=r'needs a column "age".*Did you mean "ages"'):
        results.model.predict(patients().rename(columns={"age": "ages"}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: "{not json", "not a model file"),
        (lambda model: json.dumps(model | {"format": 99}), "Upgrade it"),
        (lambda model: json.dumps(model | {"columns": model["columns"][1:]}), "damaged"),
        (lambda model: json.dumps({"format": 1, "models": {}}), "not a model file"),
    ],
)
def test_a_damaged_file_is_refused(results, tmp_path, damage, message):
    (tmp_path / "model.json").write_text(damage(json.loads(results.model.to_json())))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.json")


def test_a_column_in_another_unit_stops_until_it_is_named(results, patients):
    new = patients(50, seed=4)
    converted = new.assign(creatinine=new.creatinine * 88.4)
    with pytest.raises(
        InputError, match=r'(?s)"creatinine" looks like µmol/L.*units={"creatinine": "µmol/L"}'
    ):
        results.model.predict(converted)
    with pytest.raises(InputError, match="is given in"):
        results.model.predict(pd.DataFrame([USUAL | {"creatinine": "9 umol/L"}]))
    given = results.model.predict(converted, units={"creatinine": "umol/l"})
    pd.testing.assert_frame_equal(given.iloc[:, :4], results.model.predict(new).iloc[:, :4])


def test_a_derived_predictor_is_worked_out_from_its_inputs(patients, quick):
    settings = {
        "derived": {"load": "creatinine * years", "years": "age"},
        "data": {"drop": ["age", "creatinine"]},
        "columns": {"load": {"required": True}, "creatinine": {"missing": [99]}},
    }
    with pytest.raises(InputError, match='no column "years"'):
        quick(patients(), settings=settings)
    model = quick(
        patients(), settings=settings | {"derived": {"years": "age", "load": "creatinine * years"}}
    ).model
    new = patients(40, seed=1)
    given = new.assign(load=(new.creatinine * new.age).round(6), years=new.age).drop(
        columns=["age", "creatinine"]
    )
    pd.testing.assert_series_equal(model.predict(new).risk, model.predict(given).risk)
    new.loc[0, "creatinine"], new.loc[1, "age"] = 99, 4500
    risks = model.predict(new)
    assert (
        risks.risk[:2].isna().all() and "load is blank" in risks.note[0] and "4500" in risks.note[1]
    )


def test_giving_risks_loads_nothing_that_fitting_needs():
    check = (
        "import sys, graftwise.api.predict;"
        "print([m for m in ('numba', 'sklearn', 'xgboost', 'matplotlib') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
