"""The analyses `pareto` and `classification`, and the delivery of a network."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import load_model
from graftwise.errors import InputError

SMALL = {"population": 16, "generations": 8}


def settings(run=("pareto",), deliver="pareto", **more):
    return {
        "models": {"run": list(run), "deliver": deliver, "pareto": SMALL},
        "analyses": {"pareto": True, "classification": True},
    } | more


@pytest.fixture(scope="module")
def study(quick, patients, tmp_path_factory):
    frame, folder = patients(500).rename(columns={"age": "age <b>"}), tmp_path_factory.mktemp("run")
    frame["died"] = frame.died.where(np.arange(500) % 3 > 0, "no")
    asked = settings(("pareto", "multiple", "majority"), beat={"Creatinine": "creatinine"})
    asked["columns"] = {"crp": {"blank": "scored"}}
    results = quick(frame, settings=asked)
    results.save(folder / "run")
    return frame, results.findings, folder / "run"


def test_classification_counts_the_held_out_rows(study):
    frame, findings, folder = study
    held, result = (
        pd.read_csv(folder / "private/held-out-risks.csv"),
        findings.analyses["classification"],
    )
    rows = {m.key: m for m in result.models}
    assert list(rows) == ["pareto", "pareto-loss", "multiple", "majority", "Creatinine"]
    assert result.majority == pytest.approx((frame.died == "no").mean())
    for key in findings.models:
        right = (held[key] > 0.5) == held.event
        own = rows[key].likelier
        assert own.ccr.estimate == pytest.approx(right.mean())
        assert own.ms.estimate == pytest.approx(right.groupby(held.event).mean().min())
        assert own.ms.low <= own.ms.estimate < own.ms.high
        assert rows[key].auc == findings.models[key].auc
    assert rows["majority"].likelier.ms.estimate == 0
    assert rows["pareto-loss"].likelier.ms.estimate > rows["pareto"].likelier.ms.high
    assert rows["multiple"].at_threshold.ms.estimate > rows["multiple"].likelier.ms.high


def test_the_printed_formula_and_scaling_give_the_saved_models_risks(study):
    frame, findings, folder = study
    result, known = findings.analyses["pareto"], {"sigmoid": expit}
    for own in result.inputs:
        column = frame[own.column]
        if own.kind == "number":
            x = 2 * (column.clip(own.low, own.high) - own.low) / (own.high - own.low) - 1
            known[own.symbol] = x.fillna(own.blank) if column.isna().any() else x
        else:
            known[own.symbol] = 2 * (column == own.levels[0] if own.levels else column.isna()) - 1
    exec("\n".join(result.survival.formula.splitlines()[::-1]), known)
    saved = load_model(folder / "model.json").predict(frame)["risk"].to_numpy(float)
    assert saved.std() > 0.05
    assert known["output"].to_numpy() == pytest.approx(saved, abs=0.002)


def test_the_report_shows_both_sections(study, open_page):
    page = open_page((study[2] / "report.html").read_text(encoding="utf-8"))
    text = page.text_content("body")
    for words in ("risk of the event = sigmoid(", "index = sigmoid(", "loss (MS) end", "age <b>"):
        assert words in text
    for name in ("pareto-front", "minimum-sensitivity"):
        assert (study[2] / f"figures/{name}.svg").exists()


def test_a_network_that_found_nothing_is_still_delivered(quick, tmp_path):
    rng = np.random.default_rng(0)
    # Every value is as common with the event as without.
    frame = pd.DataFrame(np.tile(rng.normal(size=(100, 3)).round(2), (3, 1))).add_prefix("v")
    frame["died"] = np.arange(300) < 100
    results = quick(frame, settings=settings())
    results.save(tmp_path / "run")
    risk = load_model(tmp_path / "run/model.json").predict(frame)["risk"].to_numpy(float)
    assert risk == pytest.approx(1 / 3, abs=0.005)
    assert not results.findings.signal


def test_without_the_network_one_is_skipped_and_the_other_runs(quick, patients):
    findings = quick(patients(), settings=settings(["logitboost"], "logitboost")).findings
    assert 'the model "pareto"' in findings.skipped["pareto"]
    assert [m.key for m in findings.analyses["classification"].models] == ["logitboost"]


def test_a_comparator_that_cannot_be_saved_says_so(quick, patients):
    with pytest.raises(InputError, match="cannot be saved"):
        quick(patients(), settings=settings(["bayes"], "bayes"))
