import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import InputError, Study

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def fates(results):
    return {column.name: column.left_out for column in results.findings.columns}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[outcome]\ncolum = 'died'",
            'no setting "colum" under \\[outcome\\]. Did you mean "column"',
        ),
        ("[outcome]\ncolumn = 'died'\n[columns.age]\nunits = 'y'", 'Did you mean "unit"'),
        ("[outcome]\ncolumn = 'died'\n[models.scor]\nmax_terms = 3", 'Did you mean "score"'),
        ("[outcome]\ncolumn = 'died'\n[models.score]\nmax_term = 3", 'Did you mean "max_terms"'),
        ("[outcome]\ncolumn = 'died'\n[threshold]\npolicy = 'fixed'", "needs a share"),
        ("[outcome]\ncolumn = 'died'\ntime = 'age'", "needs both time"),
        ("[outcome]\ncolumn = 'died'\nexpression = 'age > 1'", "not both"),
        ("[outcome]\ncolumn = 'died'\n[derived]\nage = 'age + 1'", "already has a column"),
        ("[outcome]\ncolumn = 'died'\n[filters]\nold = 'age > 200'", "leaves no row"),
        ("[outcome]\ncolumn = 'died'\n[beat]\ncheat = 'died'", "It is the outcome"),
        (
            "[outcome]\ncolumn = 'died'\n[columns.creatinine]\nunit = 'µmol/L'",
            "impossible.*fit mg/dL",
        ),
        ("[outcome]\ncolumn = 'died'\n[columns.age]\nplausible = [0, 1]", "own unit"),
        ("[outcome]\ncolumn = died", "not valid TOML"),
        ("outcome = 'died'", "cannot be"),
    ],
)
def test_a_faulty_study_file_names_the_fault(tmp_path, patients, text, message):
    patients().to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "study.toml").write_text(f"data.file = 't.csv'\n{text}", "utf-8")
    with pytest.raises(InputError, match=message):
        Study(tmp_path / "study.toml").run(jobs=1)


def test_filters_and_a_computed_outcome_are_counted(patients, quick):
    frame = patients(500).drop(columns="died")
    settings = {
        "filters": {"Not ICU": 'ward != "icu"', "Adults over 30": "age > 30"},
        "derived": {"ratio": "crp / age", "half": "creatinine / 2", "echo": "ratio * 2"},
        "outcome": {"expression": "ratio >= 0.5"},
        "columns": {"age": {"known_at_prediction": True}, "noise": {"known_at_prediction": False}},
    }
    found = quick(frame, None, settings=settings)
    ward = frame[frame.ward != "ICU"]
    old = ward[ward.age > 30]
    assert [step.rows for step in found.findings.flow] == [
        500,
        len(ward),
        len(old),
        old.crp.count(),
    ]
    assert found.events == (old.crp / old.age >= 0.5).sum()
    assert {name for name, why in fates(found).items() if why} == {"crp", "ratio", "echo", "noise"}


def test_an_unreadable_input_of_the_outcome_stops_the_study(patients, quick):
    frame = patients().astype({"crp": object})
    frame.loc[4, "crp"] = "1.2.3"
    with pytest.raises(InputError, match=r'crp, row 5: cannot read "1\.2\.3"'):
        quick(frame, None, settings={"outcome": {"expression": "crp > 20"}})


def test_a_score_to_beat_is_judged_on_its_own_rows_and_never_flipped(patients, quick):
    frame = patients(600)
    found = quick(frame, settings={"beat": {"Age": "age + 0 * crp", "Reversed": "-creatinine"}})
    known = frame.dropna()
    assert found.models["Age"].rows == len(known) and found.models["Age"].difference.auc.low
    for key, rows, score in (("Age", known, known.age), ("Reversed", frame, -frame.creatinine)):
        expected = roc_auc_score(rows.died == "yes", score)
        assert found.models[key].auc.estimate == pytest.approx(expected, abs=0.015)
    assert '"Reversed" went with lower risk' in found.findings.warnings[0]
    assert found.models["Reversed"].difference is None


@pytest.mark.parametrize(
    ("policy", "holds"),
    [
        ({"policy": "fixed", "at": 0.2}, lambda at: at.threshold == 0.2),
        ({"policy": "sensitivity", "at": 0.95}, lambda at: at.sensitivity.estimate > 0.88),
        ({"policy": "true-skill"}, lambda at: at.qualified == 1),
        ({"policy": "true-skill", "at": 0.95}, lambda at: at.qualified == 0),
    ],
)
def test_threshold_policies(patients, quick, policy, holds):
    found = quick(patients(600), settings={"threshold": policy})
    at = found.models["score"].at_threshold
    assert holds(at)
    assert any("No threshold" in line for line in found.findings.warnings) == (not at.qualified)


def test_a_filter_that_names_a_patient_stays_in_private(patients, quick, tmp_path):
    frame = patients().assign(mrn=[f"ZQX{i:04}" for i in range(300)])
    folder = quick(frame, settings={"filters": {"Consented": 'mrn != "ZQX0007"'}}).save(
        tmp_path / "r"
    )
    assert not [p for p in folder.glob("*.*") if b"ZQX" in p.read_bytes()]
    assert Study(folder / "study.toml").run(jobs=1).rows == 299
    shutil.rmtree(folder / "private")
    with pytest.raises(InputError, match="names patients"):
        Study(folder / "study.toml")


# Typed as a category, the column is an identifier only because the study declares it.
@pytest.mark.parametrize(("declared", "typed"), [("who", "category"), (None, None)])
def test_a_filter_on_an_identifier_is_private_though_that_is_not_known_in_time(
    patients, quick, tmp_path, declared, typed
):
    frame = patients().assign(who=[f"ZQX{i:04}" for i in range(300)])
    settings = {
        "filters": {"Consented": 'who != "ZQX0007"'},
        "columns": {"who": {"known_at_prediction": False, "type": typed}},
    }
    folder = quick(frame, id=declared, settings=settings).save(tmp_path / "r")
    assert not [p for p in folder.glob("*.*") if b"ZQX" in p.read_bytes()]
    assert Study(folder / "study.toml").settings.filters == settings["filters"]


def test_the_closing_summary_names_flags_and_the_results_do_not(cli, patients):
    frame = patients()
    frame.assign(cause=frame.died).to_csv("t.csv", index=False)
    Path("s.toml").write_text('[data]\nfile = "t.csv"\n[validation]\nfolds = 2\nrepeats = 1\n')
    status, out, _ = cli("fit", "s.toml", "--outcome", "died", "--models", "score", "--jobs", "1")
    # Once before the fit, and once in the summary.
    assert status == 0 and out.count("run again with --keep cause.") == 2
    assert "known_at_prediction" not in out
    stored = Path("run/results.json").read_text("utf-8")
    assert "known_at_prediction = true under [columns.cause]" in stored and "--keep" not in stored


def test_init_writes_a_file_that_runs_and_assumes_no_unit(cli, patients, quick):
    odd = 'we"ird\n# name'
    frame = patients().assign(patient_id=[f"P{i:04}" for i in range(300)], copy=lambda f: f.died)
    frame.rename(columns={"noise": odd}).to_csv("cohort.csv", index=False)
    assert cli("init", "cohort.csv", "--outcome", "died")[0] == 0
    text = Path("study.toml").read_text("utf-8")
    settings = Study("study.toml").settings
    assert (settings.data.patient, settings.data.drop, settings.columns) == (
        "patient_id",
        ("copy",),
        {},
    )
    Path("study.toml").write_text(re.sub(r"(?m)^# (?=\w+ = \{)", "", text), "utf-8")
    assert quick("study.toml", None).findings.label("creatinine") == "Creatinine"
    assert Study("study.toml").settings.column("creatinine").unit == "mg/dL"
    assert cli("init", "cohort.csv", "--outcome", "died")[0] == 2


def test_mixed_units_and_impossible_values_are_named(patients, quick, tmp_path):
    frame = patients()
    frame.loc[:59, "creatinine"] *= 88.4
    frame.loc[7, "age"] = 450
    said, rule = [], {"above": 10, "unit": "µmol/L", "to": "mg/dL"}
    found = quick(
        frame, say=said.append, settings={"columns": {"creatinine": {"mixed_units": rule}}}
    )
    assert any('"creatinine", 60 values were converted' in line for line in said)
    assert any('"age", 1 value was read as blank (first: row 8)' in line for line in said)
    exact = pd.read_csv(found.save(tmp_path / "run") / "private/columns.csv", index_col="name")
    assert exact.missing["age"] == 1


def test_the_bleeding_example(shared, quick):
    found = quick(EXAMPLES / "vitaldb-bleeding.toml", None)
    assert (found.rows, found.events) == (106, 24)
    assert not [name for name, why in fates(found).items() if "intraop" in name and not why]
    assert fates(found)["weight"] is None


def test_the_leipzig_example(shared, quick):
    found = quick(EXAMPLES / "leipzig-mortality.toml", None)
    raw = pd.read_csv(shared / "data/leipzig_liver/eldd.csv")
    lost = (raw.DaysAtRisk < 90) & (raw.Deceased == 0) & (raw.LTx == 0)
    assert (found.rows, found.events, found.findings.censored) == (654, 81, lost.sum())
    assert found.held_out.MELD.count() == 651 and found.models["MELD"].rows is None
    assert found.models["MELD"].auc.estimate > 0.85
    assert np.isfinite(found.held_out.score).all() and "transplant" in found.findings.estimand
