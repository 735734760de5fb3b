"""The examples on public data, and what a folder may hold once `private/` is removed."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from graftwise import Edit, InputError, Study
from graftwise.api.validate import Validation
from graftwise.report.report import Report


def test_rotterdam_is_validated_and_updated_on_gbsg(quick, examples, shared):
    model = quick(examples / "breast-rotterdam.toml", None).model
    gbsg, mapping = shared / "data/breast_pair/gbsg.csv", examples / "breast-gbsg-map.toml"
    found = Validation(model, gbsg, mapping=mapping, update="refit").run()
    assert (found.rows, found.events, found.findings.censored) == (686, 285, 278)
    assert found.signal and found.findings.external.ranged == 0
    assert found.models["score"].auc.low > 0.6 and found.model.parent.how == "refit"
    assert found.models["updated"].observed_expected.estimate == pytest.approx(1, abs=0.05)
    assert found.model.use.population.endswith("breast cancer, like the 686 it was updated on")
    size = next(c for c in found.findings.external.case_mix if c.label.startswith("Tumour"))
    bands = pd.cut(pd.read_csv(gbsg)["size"], [0, 20, 50, 999]).value_counts(True, False)
    assert size.here.shares == pytest.approx(bands.tolist(), abs=0.005)
    with pytest.raises(InputError, match='"size" is not as the model had it'):
        Validation(model, gbsg, mapping={"outcome": {"time": "rfstime", "column": "status"}}).run()


def test_pbc_goes_from_the_trial_to_the_patients_outside_it(quick, examples, shared):
    model = quick(examples / "pbc-trial.toml", None).model
    pbc, mapping = shared / "data/pbc/pbc.csv", examples / "pbc-outside-map.toml"
    found = Validation(model, pbc, mapping=mapping, update="intercept").run()
    assert (found.rows, found.events) == (106, 30) and found.models["score"].auc.low > 0.7
    assert not found.findings.external.same_patients and found.model.parent.how == "intercept"
    assert found.findings.external.overlap == "none" and found.findings.existing == ["Mayo"]
    assert not found.findings.external.scores["Mayo"].fitted_here
    assert found.models["Mayo"].auc.low > 0.7 and found.models["Mayo"].difference.auc.low < 0
    inside = {"filters": {"Trial": "trt > 0"}}
    again = Validation(model, pbc, mapping=inside).run()
    assert again.findings.external.same_patients
    assert "sensitivity" in repr(found) and "sensitivity" not in repr(again)


def test_pbc_over_time_is_edited_and_then_validated(quick, examples, shared, tmp_path, monkeypatch):
    monkeypatch.setattr(Report, "write", lambda *args: None)  # drawing takes most of a save
    trial = quick(examples / "pbc-over-time.toml", None).save(tmp_path / "trial")
    edited = Edit(trial).drop("edema").run(1)
    assert [own.name.key for own in edited.findings.editing.targets] == [
        "365",
        "1096",
        "1826",
        "3652",
    ]
    pbc, mapping = shared / "data/pbc/pbc.csv", examples / "pbc-outside-map.toml"
    found = Validation(edited.model, pbc, mapping=mapping).run().findings
    outside = pd.read_csv(pbc).query("trt.isna() and status == 2").time
    assert [own.events for own in found.targets] == [sum(outside <= 1096), sum(outside <= 1826)]
    assert [own.name.label for own in found.external.left_out] == ["1 year", "10 years"]
    assert found.external.overlap == "none" and not found.external.scores["Mayo"].fitted_here
    for own in found.targets:
        assert own.models["score"].auc.low > 0.7 and own.models["Mayo"].difference.auc.low < 0
    assert found.overall["score"].harrell.c.low > 0.7
    outcome = {"expression": "status == 2 and time <= 1096", "time": "", "horizon": 1096}
    mapping = {"outcome": outcome, "filters": {"Outside": "missing(trt)"}}
    once = Validation(edited.model, pbc, mapping=mapping).run().findings
    assert (once.events, once.censored, once.use.horizon) == (sum(outside <= 1096), 0, "3 years")


def test_kidneys_are_validated_centre_by_centre(quick, examples, shared):
    found = quick(examples / "kidney-centres.toml", None, settings={"analyses": {"centres": True}})
    centres = found.findings.analyses["centres"]
    assert len(centres.centres) == 8 and sum(part.rows for part in centres.centres) == 1439
    assert centres.summaries["auc"].centres >= 5


def hospital(patients, seed):
    """Simulated patients, each of whose identifiers and measurements is theirs alone."""
    frame, rng = patients(160, seed), np.random.default_rng(seed)
    for name in ("age", "creatinine", "crp", "noise"):
        frame[name] = (frame[name] + rng.integers(1000, 9999, 160) / 1e6).round(6) + 1e-7
    frame.loc[0, "ward"] = "Zqward"
    frame["crp"] = frame.crp.astype(object).mask(frame.index == 1, "Zqcell")
    return frame.assign(
        mrn=[f"ZQ{seed}{n:05d}" for n in range(160)],
        patient_name=[f"Zqname {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(160)],
        born=pd.date_range("1931-03-07", periods=160, freq="37D").strftime("%Y-%m-%d"),
    )


def sendable(folder):
    for file in folder.rglob("*"):
        if file.suffix in (".docx", ".xlsx"):
            with zipfile.ZipFile(file) as parts:
                yield file.name, "".join(parts.read(n).decode("latin-1") for n in parts.namelist())
        elif file.is_file() and file.suffix != ".png" and "private" not in file.parts[-2:]:
            yield file.name, file.read_text("utf-8")


def traces(text, frame):
    cells = frame[["age", "creatinine", "crp", "noise"]].apply(pd.to_numeric, errors="coerce")
    values = {f"{abs(v):.7f}" for v in cells.stack().dropna()}
    numbers = {f"{float(n):.7f}" for n in re.findall(r"\d+\.\d{6,}", text)}
    words = [*re.findall("(?i)zq(?:[0-9]{6}|name|ward|cell)", text)]
    exact = [n for n in numbers & values if re.search(rf"(?<!\d){n}(?:0{{5}}|(?!\d))", text)]
    return [*words, *exact, *(day for day in frame.born if day in text)]


def test_nothing_sent_on_holds_an_identifier_or_a_patients_values(patients, tmp_path):
    first, second = hospital(patients, 1), hospital(patients, 2)
    for name, frame in (("first", first), ("second", second)):
        frame.to_csv(tmp_path / f"{name}.csv", index=False, float_format="%.7f")
    assert len(traces((tmp_path / "first.csv").read_text(), first)) > 5 * 160
    settings = {"validation": {"folds": 2, "repeats": 1}, "analyses": {"stability": {"refits": 20}}}
    settings["filters"] = {"Consented": 'mrn != "ZQ100005"'}
    study = Study(tmp_path / "first.csv", "died", models="score,logistic", settings=settings)
    run = study.run(jobs=1).save(tmp_path / "run")
    mapping = {"filters": {"Consented": 'mrn != "ZQ200005"'}}
    validation = Validation(run, tmp_path / "second.csv", mapping=mapping, update="refit")
    for folder in (run, validation.run().save(tmp_path / "validation")):
        files = dict(sendable(folder))
        needed = {"report.html", "calculator.html", "model.json", "results.json"}
        assert needed | {"manuscript.docx", "supplement.docx", "tables.xlsx"} <= files.keys()
        for name, text in files.items():
            assert not traces(text, pd.concat([first, second])), name
            assert str(tmp_path) not in text, name
