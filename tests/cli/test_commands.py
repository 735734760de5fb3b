import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest


def test_fit_then_predict(cli, patients):
    patients().to_csv("cohort.csv", index=False)
    status, out, _ = cli("fit", "cohort.csv", "--outcome", "died", "--models", "score", "--jobs", 1)
    assert status == 0 and 'The event is "yes" in the column "died"' in out
    assert json.loads(Path("run/results.json").read_text())["rows"] == 300

    new = patients(20, seed=1).assign(mrn=[f"{i:03}" for i in range(20)]).astype(object)
    new.iloc[7] = None
    new.to_csv("new.csv", index=False)
    status, out, err = cli("predict", "run/model.json", "new.csv")
    table = pd.read_csv(io.StringIO(out), dtype={"mrn": str})
    assert status == 0 and "Research use only" in err
    assert table.mrn.fillna("").tolist() == new.mrn.fillna("").tolist()
    assert table.risk.isna().tolist() == [i == 7 for i in range(20)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv", "--outcome", "died"], "absent.csv"),
        (["fit", "cohort.csv"], "--outcome"),
        (["fit", "cohort.csv", "--outcome", "deid"], 'Did you mean "died"'),
        (["fit", "cohort.csv", "--outcome", "died", "--jobs", "0"], "jobs is 0"),
        (["fit", "cohort.csv", "--outcome", "died", "--out", "cohort.csv"], "is a file"),
        (["predict", "cohort.csv", "cohort.csv"], "not a model file"),
        (["predict", "model.json", "cohort.csv", "--out", "cohort.csv"], "would overwrite"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(cli, patients, results, arguments, message):
    patients().to_csv("cohort.csv", index=False)
    Path("model.json").write_text(results.model.to_json())
    status, _, err = cli(*arguments)
    assert status == 2 and message in err and "Traceback" not in err
    assert not Path("run").exists()


def test_help_loads_no_heavy_library():
    check = (
        "import sys, graftwise.cli;"
        "print([m for m in ('numpy', 'pandas', 'sklearn', 'numba') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_the_demo_is_labelled_as_simulated_everywhere(cli):
    status, out, _ = cli("demo", "--jobs", 1)
    assert status == 0 and "simulated" in out
    assert set(json.loads(Path("demo-run/results.json").read_text())["models"]) == {
        "score",
        "logistic",
        "forest",
        "boosting",
    }
    for pattern in ("*.html", "*.json", "*.toml", "figures/*.svg", "tables/*.csv"):
        files = list(Path("demo-run").glob(pattern))
        assert files and all("simulated" in file.read_text("utf-8").lower() for file in files)


def test_scores_keeps_every_row_and_says_why_one_is_missing(cli):
    Path("t.csv").write_text(
        "id;Bili;INR;creatinine_mg_dl\n007;40;5;4\n;;;\n8;0,5;0,9;0,7\n9;2;;1\n"
    )
    status, out, err = cli(
        "scores", "t.csv", "--column", "bilirubin_mg_dl=Bili", "--value", "dialysis=no"
    )
    table = pd.read_csv(io.StringIO(out), dtype={"id": str})
    assert status == 0 and "MELD" in err and table.id[0] == "007"
    assert table.meld.fillna(0).tolist() == [40, 0, 6, 0] and "inr" in table.meld_note[3]
    assert cli("scores", "t.csv")[0] == 2

    Path("u.csv").write_text("bilirubin_mg_dl,inr,creatinine_mg_dl\n20 µmol/L,1,1\n", "utf-8")
    status, _, err = cli("scores", "u.csv", "--value", "dialysis=no")
    assert status == 2 and "means mg/dL" in err


@pytest.mark.parametrize(
    "arguments", [("predict", "~$model.json", "new.csv"), ("cohort", "~$cohort.toml")]
)
def test_the_lock_file_of_an_open_document_is_an_ordinary_mistake(cli, arguments):
    status, _, err = cli(*arguments)
    assert (status, arguments[1] in err) == (2, True)


def test_help_gives_each_commands_summary_in_full(cli):
    _, out, _ = cli("--help")
    assert "sample-size" in out
    assert "..." not in out.partition("Commands:")[2]


def test_two_units_for_one_column_are_refused(cli, results):
    results.save("run")
    units = ("--unit", "creatinine=mg/dL", "--unit", "creatinine=µmol/L")
    status, out, errors = cli("predict", "run", "new.csv", *units)
    assert (status, out) == (2, "")
    assert '--unit gives "creatinine" two values' in errors
