"""The candidaemia paper's analyses: thresholds, permutation importance and markers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score

from graftwise import PointScore
from graftwise.analyses import importance, markers
from graftwise.analyses.importance import skill_lost
from graftwise.prepare.variables import Variable
from graftwise.settings.threshold import YOUDEN
from graftwise.splits import Split
from graftwise.validation.fitting import Fitted
from graftwise.validation.sample import Sample

SMALL = {"model": "score", "folds": 4, "shuffles": 2, "top": 2}


def marked(effect, n=900):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 4)).round(2), columns=["a", "b", "c", "marker"])
    frame["died"] = rng.random(n) < expit(1.6 * frame.b + effect * frame.marker - 0.5)
    return frame.assign(marker=frame.marker.where(rng.random(n) < 0.6))


def test_the_threshold_table_is_that_of_the_held_out_risks(patients, quick):
    found = quick(patients(), settings={"analyses": {"thresholds": {"at": [0, 0.2, 1]}}})
    result, held = found.findings.analyses["thresholds"], found.held_out
    zero, line, one = result.held_out["score"]
    y, positive = held.event.astype(int), held.score >= 0.2
    assert line.sensitivity == pytest.approx(recall_score(y, positive))
    assert line.ppv == pytest.approx(precision_score(y, positive))
    assert line.class_weighted_precision == pytest.approx(
        precision_score(y, positive, average="weighted")
    )
    assert (zero.sensitivity, zero.npv, one.ppv) == (1, None, None)
    assert result.shift.positive == pytest.approx(found.models["score"].at_threshold.ppv.estimate)
    assert "Fagan" in found.to_html()


def test_shuffling_the_only_variable_used_loses_all_the_skill():
    x = np.random.default_rng(0).normal(size=4000)
    sample = Sample(pd.DataFrame({"idle": x[::-1], "x": x}), (x > 1).astype(float), np.arange(4000))
    model = SimpleNamespace(
        variables_=[Variable("x")], predict_proba=lambda frame: np.c_[frame.x, expit(frame.x - 1)]
    )
    rows = np.arange(4000)
    fitted, rng = Fitted(model, 0.5, True, None), np.random.default_rng(1)
    lost = np.mean([skill_lost(fitted, sample, rows, rows, rng) for _ in range(50)], axis=0)
    assert lost == pytest.approx([0, 1], abs=0.01)


def test_a_wide_table_is_shuffled_in_batches_with_the_same_answer(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 9)), columns=[*"ihgfedcba"])
    rows, sizes = np.arange(1000), []
    sample = Sample(frame, (frame.a + frame.h > 0).to_numpy(float), rows)

    def predict_proba(copies):
        sizes.append(copies.size)
        return np.c_[copies.a, expit(copies.a + copies.h)]

    model = SimpleNamespace(variables_=[*map(Variable, "abcdefgh")], predict_proba=predict_proba)
    whole = skill_lost(Fitted(model, 0.5, True, None), sample, rows, rows, np.random.default_rng(1))
    monkeypatch.setattr(importance, "MOST_CELLS", 20_000)
    parts = skill_lost(Fitted(model, 0.5, True, None), sample, rows, rows, np.random.default_rng(1))
    assert sizes == [81_000, *[18_000] * 4, 9000] and parts == pytest.approx(whole)
    assert list(frame.columns[parts > 0.3]) == ["h", "a"]


def test_importance_finds_the_planted_variable(quick):
    found = quick(marked(0).drop(columns="marker"), settings={"analyses": {"importance": SMALL}})
    first, *rest = found.findings.analyses["importance"].variables
    assert (first.name, first.in_top) == ("b", 8) and max(v.lost for v in rest) < first.lost / 5
    assert "Permutation importance" in found.to_html()


@pytest.mark.parametrize(("effect", "verdict"), [(2.5, "helped"), (0, "was not shown to help")])
def test_a_marker_is_credited_only_if_it_adds(quick, effect, verdict):
    frame = marked(effect)
    found = quick(frame, settings={"data": {"markers": "marker"}, "analyses": {"markers": SMALL}})
    assert found.findings.analyses["markers"].rows == frame.marker.count()
    assert "marker" not in [column.name for column in found.model.columns]
    assert f"adding the markers to the best routine variables {verdict}" in found.to_html()


def test_a_marker_outside_its_plausible_range_counts_as_not_tested(quick):
    frame = marked(2, 200)
    frame.loc[frame.marker.dropna().index[:15], "marker"] = 999
    settings = {
        "data": {"markers": "marker"},
        "columns": {"marker": {"plausible": [-10, 10]}},
        "analyses": {"markers": SMALL | {"folds": 3, "shuffles": 1, "top": 1}},
    }
    found = quick(frame, settings=settings)
    assert found.findings.analyses["markers"].rows == frame.marker.count() - 15


def test_neither_ranking_nor_n_sees_the_rows_that_score_it():
    frame = marked(1, 400)
    y, rows = frame.pop("died").to_numpy(float), np.arange(400)
    tested, split = frame.marker.notna().to_numpy(), Split(rows[:300], rows[300:])

    def fold(outcome):
        samples = (Sample(f, outcome, rows) for f in (frame.drop(columns="marker"), frame))
        plan = markers._Setup(*samples, tested, ["marker"], PointScore(), YOUDEN, 3, 0)
        return markers._fold(plan, (0, split))

    (sets, path, n), (flipped, flipped_path, same) = fold(y), fold(np.where(rows < 300, y, 1 - y))
    # The same fits, judged against opposite outcomes, have exactly opposite skill.
    assert n == same and flipped_path == pytest.approx(-path)
    assert flipped[:, 0] == pytest.approx(-sets[:, 0])


def test_unbound_markers_are_skipped_and_listed(patients, quick):
    found = quick(patients(), settings={"analyses": {"markers": True}})
    assert "names no markers" in found.findings.skipped["markers"] and "skipped" in found.to_html()
