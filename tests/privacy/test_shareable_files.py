"""Nothing of a few patients can be read from a run folder, or worked out from it."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from graftwise import InputError, Study, Validation
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.cohort import run_cohort
from graftwise.intake import cohort as intake
from graftwise.report import plotting
from graftwise.settings.study import merged

DESCRIBED = ["age", "sex", "ward", "diagnosis", "hiv", "tips", "troponin", "creatinine", "glucan"]
STUDY = {
    "data": {
        "patient": "patient",
        "centre": "centre",
        "markers": ["glucan"],
        "drop": ["organisms", "year", "days", "troponin"],
    },
    "filters": {"Consented": 'consent == "yes"'},
    "follow_up": {"time": "days", "event": 'died == "yes"'},
    "beat": {"Age": "age"},
    "columns": {"creatinine": {"required": True, "analyte": False}, "sex": {"required": True}},
    "analyses": {
        "table_one": {"columns": DESCRIBED},
        "subgroups": {"by": DESCRIBED, "bands": {"age": [40, 89]}},
        "survival": {"by": ["diagnosis", "hiv", "tips", "creatinine"], "terms": ["age", "tips"]},
        "regression": {"terms": ["age", "creatinine", "tips", "diagnosis"]},
        "correlations": {"amount": "days"},
        "pathogens": True,
        "risk_groups": True,
    },
}
REFITTING = {
    "models": {
        "run": ["score", "multiple", "boosting", "symbolic", "stable", "pareto"],
        "save": ["multiple", "boosting", "stable", "pareto"],
        "symbolic": {"population": 20, "generations": 3, "tuning_rounds": 0},
        "stable": {"splits": 2},
        "pareto": {"population": 10, "generations": 4},
    },
    "validation": {"folds": 2},
    "analyses": {
        "stability": {"refits": 20, "model": "multiple"},
        "optimism": {"resamples": 20},
        "holdout": {"folds": 0},
        "temporal": {"date": "year"},
        "end_points": {"horizons": [200, 205], "models": ["multiple"]},
        "allocation": {"donor": ["donor_ast"], "refits": 10},
        "attribution": {"models": ["score", "multiple"]},
        "importance": {"model": "multiple", "folds": 2, "shuffles": 1},
        "markers": {"model": "multiple", "folds": 3, "shuffles": 1, "top": 1},
    },
}


@pytest.fixture(autouse=True)
def few_pictures(monkeypatch):
    """Drawing is slow, and a figure has only what `results.json` has. So most are left empty."""
    render, drawn = (
        plotting.render,
        ("subgroups-auc", "flow", "shap-score", "follow-up-by-column-1"),
    )

    def some(figure, simulated, *_, narrow=False, **__):
        if figure.name in drawn and not narrow:
            return render(figure, simulated) | {"png": b""}
        return {"svg": b'<svg width="1pt" height="1pt" viewBox="0 0 1 1"></svg>', "png": b""}

    monkeypatch.setattr(plotting, "render", some)


def workbook(own, folder):
    path = folder / own.file / f"{own.file}.xlsx"
    path.parent.mkdir()
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("notes")
        sheet, cells = book.add_worksheet(own.sheet), own.frame.astype(object).fillna("")
        for place, line in enumerate([cells.columns, *cells.to_numpy()]):
            sheet.write_row(place, 0, line)
    return path


def test_a_study_with_every_analysis(quick, planted, search, subtract, tmp_path):
    own = planted(0)
    settings = merged(STUDY, REFITTING) | {"data": STUDY["data"] | {"sheet": own.sheet}}
    settings["analyses"] = dict.fromkeys(ANALYSES, True) | settings["analyses"]
    found = quick(workbook(own, tmp_path), settings=settings)
    of_other_studies = {"grades", "moments"}  # this one has neither
    assert set(found.findings.analyses) == set(ANALYSES) - of_other_studies
    assert of_other_studies <= set(found.findings.skipped)
    folder = found.save(tmp_path / "run")
    assert search(folder, own.words) == set()
    assert subtract(json.loads((folder / "results.json").read_text("utf-8"))) == set()
    exact = pd.read_csv(folder / "private/table-one.csv").set_index(["variable", "figure"])
    assert exact["all"]["hiv", "yes"] == (own.frame.query("consent == 'yes'").hiv == "yes").sum()


@pytest.mark.parametrize("seed", range(1, 5))
def test_other_cohorts(quick, planted, search, subtract, tmp_path, seed):
    own = planted(seed, rows=100 + 60 * seed)
    found = quick(own.frame, settings=STUDY)
    (tmp_path / "results.json").write_text(json.dumps(found.to_dict(), indent=1))
    (tmp_path / "model.json").write_text(found.model.to_json(), "utf-8")
    assert search(tmp_path, own.words) == subtract(found.to_dict()) == set()


def test_the_checks_find_it_all_without_the_rules(
    quick, planted, search, subtract, tmp_path, monkeypatch
):
    sample, own = intake.Sample, planted(1)
    monkeypatch.setattr(intake, "Sample", lambda *given: replace(sample(*given), suppress_below=0))
    found = quick(own.frame, settings=STUDY)
    hits = search(found.save(tmp_path / "run"), own.words)
    for file in ("results.json", "report.html", "manuscript.docx", "tables/tables.xlsx"):
        assert {(file, "word"), (file, "value")} <= hits
    assert {("model.json", "value"), ("figures/subgroups-auc.svg", "word")} <= hits
    tables = {"table 1", "subgroups", "regression", "totals"}
    assert subtract(found.to_dict()) >= {
        *(f"{name}, by outcome" for name in tables),
        *("flow", "blanks", "notes", "scored rows", "table 1", "subgroups", "correlations"),
        *("organisms", "risks", "survival"),
    }


def test_the_results_do_not_depend_on_who_the_few_are(quick, patients):
    """So no attack on them, however clever, can tell whether those few died."""
    frame, found = patients(), []
    described = {"columns": ["hiv", "cause", "smoker"]}
    analyses = {"table_one": described, "subgroups": {"by": described["columns"]}}
    for side in ("yes", "no"):
        who = frame.index[(frame.died == side) & (frame.index % 3 > 0)]
        marked = frame.assign(
            hiv=np.where(frame.index == who[0], "yes", "no"),
            cause=np.where(frame.index % 3 > 0, "HCV", "PBC").astype(object),
            smoker=np.where(frame.index % 3 > 0, "no", "yes").astype(object),
        )
        marked.loc[who[1:4], "cause"], marked.loc[who[4:6], "smoker"] = "Wolman", None
        settings = {"analyses": analyses, "data": {"drop": described["columns"]}}
        found.append(quick(marked, settings=settings).to_dict() | {"provenance": None})
    assert found[0] == found[1]
    assert found[0]["analyses"]["subgroups"]["unshown"] == ["hiv"]


@pytest.mark.parametrize(("seed", "update"), [(2, None), (3, "slope")])
def test_a_validation(results, planted, search, subtract, tmp_path, seed, update):
    own = planted(seed)
    mapping = {
        "data": {"sheet": own.sheet, "patient": "patient", "centre": "centre"},
        "filters": STUDY["filters"],
        "validation": {"folds": 2, "repeats": 1},
        "analyses": {"subgroups": {"by": [*DESCRIBED, "centre"]}},
    }
    asked = Validation(
        results.model, workbook(own, tmp_path), "died", mapping=mapping, update=update
    )
    found = asked.run()
    assert search(found.save(tmp_path / "run"), own.words) == subtract(found.to_dict()) == set()
    if not update:  # the exact curve does give small counts away
        exact, content = pd.read_csv(tmp_path / "run/private/net-benefit.csv"), found.to_dict()
        content["models"]["score"]["decision"] = exact.to_dict("list")
        assert subtract(content) == {"net benefit"}


def test_a_column_that_few_patients_have_does_not_reach_a_saved_equation(quick, patients):
    frame = patients().assign(lactate=pd.Series([3e8, 4e8, 5e8, 6e8, 7e8, 8e8, 9e8]))
    model = quick(frame, models="multiple", deliver="multiple").model
    assert not any(column.seen for column in model.columns if column.name == "lactate")
    risks = (model.predict(frame.assign(lactate=value)).risk for value in (3e8, 9e8))
    pd.testing.assert_series_equal(*risks)


def test_the_summary_of_a_cohort(tmp_path, search):
    grown = ["E. coli"] * 30 + ["Candida albicans"] * 12 + ["Candida auris"] * 2
    grown += ["Klebsiella pneumoniae"] * 6 + ["Zzyzx bacillus"] + ["No growth"] * 40
    cultures = pd.DataFrame({"id": [f"Qwxv{k}" for k in range(len(grown))], "organism": grown})
    cultures.assign(time="2024-03-10 12:00", age=[9, *[50] * (len(grown) - 1)]).to_csv(
        tmp_path / "Jkvpw.csv", index=False
    )
    names = {"file": "Jkvpw.csv", "patient": "id"} | {k: k for k in ("time", "organism", "age")}
    lines = (f'{key} = "{value}"' for key, value in names.items())
    (tmp_path / "cohort.toml").write_text("\n".join(["[cultures]", *lines]))
    written = run_cohort(tmp_path / "cohort.toml", tmp_path / "out/Mrtzk.csv")
    words = ["Qwxv", "Jkvpw", "Mrtzk", "Zzyzx", "auris"]
    assert {"Mrtzk-pathogens.csv", "Mrtzk-names.csv"} <= dict(
        search(tmp_path / "out", words)
    ).keys()
    assert "Mrtzk-summary.html" not in dict(search(tmp_path / "out", words))
    page = written.files["summary"].read_text("utf-8")
    assert not re.search(r"<(dd|td|b)[^>]*>[1-4]<|: [1-4]\. ", page)
    for step in re.findall(r'<li class="panel">.*?</li>', page, re.DOTALL):
        total, *parts = re.findall(r"<(?:b|dd)>(\w+)<", step)
        if total != "hidden" and "hidden" in parts:
            assert int(total) - sum(int(part) for part in parts if part != "hidden") >= 5
    assert f"<b>{len(written.extract.table)}</b>" in page and "Escherichia coli" in page
    assert 1 in pd.read_csv(written.files["counts"]).number.to_numpy()


def test_the_study_file_repeats_the_run_only_with_the_private_folder(quick, planted, tmp_path):
    own = planted(4)
    first = quick(workbook(own, tmp_path), settings={"data": {"sheet": own.sheet}}, id="patient")
    folder = shutil.move(first.save(tmp_path / "run"), tmp_path / "moved")
    assert Study(Path(folder, "study.toml")).run(jobs=1).to_dict() == first.to_dict()
    shutil.rmtree(Path(folder, "private"))
    with pytest.raises(InputError, match="Put the run's private folder back"):
        Study(Path(folder, "study.toml"))
