"""From another hospital's table to the model's columns and outcome."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import InputError, load_model
from graftwise.api.validate import Validation


@pytest.fixture(scope="module")
def theirs(patients):
    return patients(300, seed=7)


@pytest.fixture(scope="module")
def plain(validate, results, theirs):
    return validate(results.model, theirs)


def same(first, second):
    a, b = (found.models["score"] for found in (first, second))
    return (a.auc, a.brier, a.observed_expected) == (b.auc, b.brier, b.observed_expected)


def test_the_same_names_need_no_option(plain, results, theirs):
    risk, y = results.model.predict_proba(theirs)[:, 1], theirs.died == "yes"
    own = plain.models["score"]
    assert own.auc.estimate == pytest.approx(roc_auc_score(y, risk))
    assert own.observed_expected.estimate == pytest.approx(y.mean() / risk.mean())
    assert own.at_threshold.sensitivity.estimate == pytest.approx(
        np.mean(risk[y] >= results.model.threshold)
    )
    assert plain.model.parameters == results.model.parameters and plain.model.parent is None
    assert plain.model.performance.external and plain.model.earlier == (results.model.performance,)


def test_other_names_levels_units_and_order_change_nothing(validate, results, theirs, plain):
    other = theirs.assign(
        months=12 * theirs.age,
        crea=theirs.creatinine * 88.4,
        CRP=theirs.crp.fillna(-9),
        unit=theirs.ward.map({"ICU": 1, "medical": 2, "surgical": 3}),
        status=theirs.died.map({"yes": 2, "no": 1}),
    ).drop(columns=["age", "creatinine", "crp", "ward", "died"])
    factor = next(c for c in results.model.columns if c.name == "creatinine").other_units[0].factor
    columns = {
        "age": {"from": "months / 12"},
        "creatinine": {"from": "crea"},
        "crp": {"from": "CRP", "missing": [-9]},
        "ward": {"from": "unit", "levels": {"1": "ICU", "2": "medical", "3": "surgical"}},
    }
    found = validate(
        results.model,
        other.assign(crea=theirs.creatinine * factor)[::-1],
        "status",
        event=2,
        mapping={"columns": columns},
        units={"crea": "µmol/L"},
    )
    assert same(found, plain)


@pytest.mark.parametrize(
    ("change", "mapping", "message"),
    [
        (lambda f: f.drop(columns="age"), {}, 'needs a column "age"'),
        (lambda f: f.assign(crp=np.nan), {}, '"crp" is blank in every row'),
        (lambda f: f.assign(crp="n/a"), {}, '"crp" is blank in every row'),
        (lambda f: f.assign(creatinine=f.creatinine * 88.4), {}, "looks like µmol/L"),
        (lambda f: f.assign(ward=f.ward.str.len()), {}, '"ward" is not as the model had it'),
        (lambda f: f.rename(columns={"died": "dead"}), {}, 'outcome needs a column "died"'),
        (lambda f: f[:15], {}, "Too few patients"),
        (None, {"colums": {}}, 'Did you mean "columns"'),
        (None, {"columns": {"age": {"form": "x"}}}, 'Did you mean "from"'),
        (None, {"columns": {"agee": {"unit": "years"}}}, 'Did you mean "age"'),
        (None, {"columns": {"age": {"from": "50"}}}, "names no column"),
        (None, {"columns": {"age": {"from": "years"}}}, 'no column "years"'),
        (None, {"columns": {"ward": {"levels": {"ICU": "ITU"}}}}, 'no level "ITU"'),
        (None, {"data": {"drop": ["age"]}}, "takes no file, predictors, drop"),
        (None, {"threshold": {"policy": "youden"}}, "would flatter"),
        (
            lambda f: f.assign(mrn=f.index + 700_001),
            {"columns": {"age": {"from": "50 if mrn == 700002 else age"}}},
            "picks out people",
        ),
    ],
)
def test_a_fault_is_named(validate, results, theirs, change, mapping, message):
    with pytest.raises(InputError, match=message):
        validate(results.model, change(theirs) if change else theirs, mapping=mapping)


def test_the_part_of_an_outcome_that_lacks_its_column_is_named(validate, quick, theirs):
    rng = np.random.default_rng(0)
    status = np.where(theirs.died == "yes", 1, rng.choice([0, 2], 300, p=[0.8, 0.2]))
    frame = theirs.drop(columns="died").assign(status=status, days=rng.integers(1, 700, 300))
    outcome = {"time": "days", "event": "status == 1", "competing": "grafted", "horizon": 365}
    settings = {"outcome": outcome, "derived": {"grafted": "status == 2"}}
    model = quick(frame, None, settings=settings | {"data": {"predictors": ["age"]}}).model
    away = frame.rename(columns={"status": "fate", "days": "followed"})

    def validated(**outcome):
        return validate(model, away, mapping={"outcome": outcome})

    with pytest.raises(InputError, match='The outcome needs a column "status"'):
        validated()
    with pytest.raises(InputError, match='model\'s follow-up time needs a column "days"'):
        validated(event="fate == 1")
    given = {"event": "fate == 1", "time": "followed"}
    with pytest.raises(InputError, match='model\'s competing event needs a column "status"') as e:
        validated(**given)
    assert e.value.setting.key == "outcome.competing" and 'competing = ""' in e.value.mend
    # Both mends work, and the estimate is higher if nothing competes.
    rates = [validated(**given, competing=own).findings.rate for own in ("fate == 2", "")]
    assert rates[0] < rates[1]


def test_codes_one_and_two_are_not_read_as_zero_and_one(validate, typed, theirs):
    model = typed("[columns.icu]\npoints = { 0 = 0, 1 = 2 }")
    with pytest.raises(InputError, match='"icu" coded in another way'):
        validate(model, theirs.assign(icu=1 + (theirs.ward == "ICU")))


def test_rows_with_only_a_range_are_counted(validate, results, theirs):
    theirs = theirs.fillna({"crp": 20.0})
    theirs = theirs.fillna({"crp": 20.0})
    frame = theirs.assign(lab=theirs.crp.astype(object))
    frame.loc[:19, "age"], frame.loc[20:24, "lab"] = 450, "haemolysed"
    frame.loc[25, ["age", "creatinine", "lab", "ward", "sex", "noise"]] = None
    columns = {"crp": {"from": "lab * 1", "type": "number"}}
    found = validate(results.model, frame, mapping={"columns": columns})
    assert (found.rows, found.findings.external.ranged) == (299, 25)
    assert found.findings.flow[-1].label == "Every predictor blank"
    assert "25 of 299 rows had only a range" in found.findings.warnings[0]
    rest = theirs[26:]
    area = roc_auc_score(rest.died == "yes", results.model.predict(rest).risk)
    assert found.findings.external.auc_in_full.estimate == pytest.approx(area)


def test_a_timed_outcome_travels_and_filters_do_not(quick, validate, patients):
    def followed(seed):
        frame, rng = patients(300, seed), np.random.default_rng(seed)
        state = np.where(frame.died == "yes", "dead", rng.choice(["alive", "moved on"], 300))
        weeks = np.where(state == "dead", rng.integers(1, 20, 300), rng.integers(5, 40, 300))
        return frame.assign(state=state, weeks=np.where(frame.index < 3, 999, weeks)).drop(
            columns="died"
        )

    settings = {
        "derived": {"days": "7 * weeks"},
        "outcome": {"time": "days", "event": 'state == "dead"', "horizon": 90},
        "columns": {"weeks": {"missing": [999]}},
        "filters": {"Over thirty": "age > 30"},
    }
    model, frame = quick(followed(0), None, settings=settings).model, followed(1)
    found = validate(model, frame)
    assert found.rows == 297 and "Over thirty" in " ".join(found.findings.notes)
    assert found.events == ((frame.state == "dead") & (frame.weeks <= 12)).sum()
    assert found.findings.censored == ((frame.state != "dead") & (frame.weeks <= 12)).sum()
    renamed = frame.assign(dead=frame.state == "dead").drop(columns="state")
    assert validate(model, renamed, "dead").findings.censored == found.findings.censored
    untimed = validate(model, renamed.drop(columns="weeks"), "dead")
    assert "had no follow-up time" in untimed.findings.warnings[0]
    later = validate(model, frame, mapping={"outcome": {"horizon": 120}})
    assert "validated at 120 days" in later.findings.warnings[0]
    with pytest.raises(InputError, match="horizon is in days"):
        validate(model, frame, mapping={"outcome": {"time": "weeks", "time_unit": "weeks"}})


def test_its_own_patients_are_not_called_external(validate, results, patients):
    found = validate(results.model, patients(600)[::-1].assign(added=1))
    assert found.findings.warnings[0].startswith("This is not an external validation")
    assert found.model == results.model


def test_copies_of_a_patient_do_not_narrow_the_interval(validate, results, theirs, plain):
    thrice = theirs.assign(mrn=theirs.index + 500_001).loc[theirs.index.repeat(3)]
    found = validate(results.model, thrice)
    assert found.findings.patients == 300
    assert found.models["score"].auc.low == pytest.approx(plain.models["score"].auc.low, abs=0.002)


def test_later_rows_of_a_stay_are_asked_about(validate, results, theirs, plain):
    first = theirs.assign(who=theirs.index + 1, day=0)
    stays = first.loc[first.index.repeat(2)].reset_index(drop=True)
    stays.loc[1::2, ["who", "day", "creatinine"]] = np.nan, 5, 2.5
    with pytest.raises(InputError, match="When will the score be used"):
        validate(results.model, stays)
    assert same(validate(results.model, stays, mapping={"data": {"rows": "first"}}), plain)


def test_case_mix_is_compared(validate, results, theirs, patients):
    older = theirs[theirs.age >= 50]
    mix = {c.label: c for c in validate(results.model, older).findings.external.case_mix}
    old = patients(600).age
    gap = (older.age.mean() - old.mean()) / np.sqrt((older.age.var() + old.var()) / 2)
    assert mix["age"].difference == pytest.approx(gap, abs=0.02)
    assert mix["age"].there.quartiles[1] == pytest.approx(old.median(), abs=1)
    assert mix["ward"].here.shares[0] == pytest.approx(np.mean(older.ward == "ICU"), abs=0.005)
    assert mix["crp"].here.blank == pytest.approx(older.crp.isna().mean(), abs=0.001)


def test_the_command_writes_a_folder_and_spares_the_models_own(cli, results, theirs, tmp_path):
    (run := tmp_path / "run").mkdir()
    (run / "model.json").write_text(results.model.to_json(), "utf-8")
    (run / "results.json").write_text(results.findings.model_dump_json(), "utf-8")
    theirs.to_csv(tmp_path / "ours.csv", index=False, sep=";", decimal=",")
    status, _, error = cli("validate", "run", "ours.csv", "--out", "run")
    assert status == 2 and "holds the model being validated" in error
    assert cli("validate", "run", "ours.csv", "--update", "slop")[2].count('mean "slope"') == 1
    status, said, _ = cli("validate", "run/model.json", "ours.csv", "--update", "intercept")
    out = tmp_path / "validation"
    saved = json.loads((out / "results.json").read_text("utf-8"))
    assert status == 0 and "If these patients are new to it" in said
    assert (saved["format"], saved["rows"], saved["signal"]) == (2, 300, True)
    assert list(saved["models"]) == ["score", "updated"]
    report = (out / "report.html").read_text("utf-8")
    assert all(f'id="{key}"' in report for key in ("updating", "case-mix", "subgroups", "method"))
    assert "held out while the model was built" not in report and "No model was" not in report
    again = Validation(
        run, tmp_path / "ours.csv", mapping=out / "private/mapping.toml", update="intercept"
    )
    assert again.run().model == load_model(out)
