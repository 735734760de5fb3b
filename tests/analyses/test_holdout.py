import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from graftwise import stats
from graftwise.analyses import base, holdout


def run(quick, frame, options=True, column="died", **settings):
    found = quick(frame, column, settings={"analyses": {"holdout": options}, **settings})
    return found, found.findings.analyses.get("holdout")


def rows_tested(found, frame):
    risks = found._run.private["holdout-risks"]
    return risks.assign(at=np.searchsorted(found.held_out.row, risks.row)).join(frame, on="at")


@pytest.mark.parametrize(
    ("rows", "events", "share", "expected"),
    [(245, 82, 0.2, (49, 16)), (12483, 1275, 0.3, (3745, 383))],
)
def test_the_split_has_the_papers_sizes(rows, events, share, expected):
    y = 1.0 * (np.arange(rows) < events)
    split = holdout.single_split(y, np.arange(rows), share, np.random.default_rng(0))
    assert (len(split.test), y[split.test].sum()) == expected
    assert sorted([*split.train, *split.test]) == list(range(rows))


def test_a_patient_is_on_one_side_and_the_seed_decides_which():
    rng = np.random.default_rng(0)
    patients, strata = np.arange(600) // 3, rng.integers(3, size=600)
    splits = [holdout.single_split(strata, patients, 0.2, rng) for _ in range(2)]
    assert not set(patients[splits[0].train]) & set(patients[splits[0].test])
    assert len(splits[0].test) == 120 and set(splits[0].test) != set(splits[1].test)


def test_the_table_is_what_the_test_risks_give(quick, patients, open_page):
    frame = patients(500)
    found, result = run(quick, frame, {"test": 0.3}, beat={"Age": "age"})
    test = rows_tested(found, frame)
    y = test.died == "yes"
    assert (result.test_rows, result.test_events, result.folds) == (150, y.sum(), 5)
    assert result.models["Age"].auc.estimate == pytest.approx(metrics.roc_auc_score(y, test.age))
    for key, own in result.models.items():
        risk = test[f"{key}_risk"]
        positive = risk >= own.threshold
        assert own.auc.low == pytest.approx(stats.auc(y, risk).low)
        for name in ("accuracy", "recall", "f1"):
            expected = getattr(metrics, f"{name}_score")(y, positive)
            assert getattr(own, name).estimate == pytest.approx(expected)
        error = np.sqrt(own.accuracy.estimate * (1 - own.accuracy.estimate) / 150)
        assert own.accuracy.high - own.accuracy.low == pytest.approx(3.92 * error, rel=0.12)
        benefit = np.mean((risk >= 0.3) * (y - ~y * 0.3 / 0.7))
        assert own.net_benefit[result.thresholds.index(0.3)] == pytest.approx(benefit, abs=1e-5)
    text = open_page(found.to_html()).text_content("#holdout")
    assert f"validated AUC of {found.models['score'].auc.estimate:.2f}" in text


@pytest.mark.parametrize("folds", [0, 3])
def test_the_test_rows_reach_neither_model_nor_threshold(quick, patients, monkeypatch, folds):
    seen, engine = [], base.resample

    def spy(models, sample, splits, **rest):
        seen.append(sample.y)
        if len(seen) > 1:  # the same split, with the test rows' outcomes turned round
            sample.y[splits[0].test] = 1 - sample.y[splits[0].test]
        return engine(models, sample, splits, **rest)

    monkeypatch.setattr(base, "resample", spy)
    first, second = (run(quick, patients(), {"folds": folds})[1].models["score"] for _ in range(2))
    assert (first.threshold, first.fold_auc) == (second.threshold, second.fold_auc)
    assert first.auc.estimate == pytest.approx(1 - second.auc.estimate)
    assert (first.fold_auc is None) == (folds == 0)


def test_censoring_is_weighted_for(quick):
    rng = np.random.default_rng(0)
    x = rng.normal(size=6000)
    death, lost = rng.exponential(250 * np.exp(-x)), rng.exponential(120, 6000)
    frame = pd.DataFrame({"x": x.round(2), "days": np.minimum(death, lost), "dead": death < lost})
    outcome = {"time": "days", "event": "dead", "horizon": 100}
    found, result = run(quick, frame, {"test": 0.5}, None, outcome=outcome)
    test, own = rows_tested(found, frame.assign(truth=death <= 100)), result.models["score"]
    right = (test.score_risk >= own.threshold) == test.truth
    assert own.accuracy.estimate == pytest.approx(right.mean(), abs=0.02)
    assert 1 - result.majority == pytest.approx(test.truth.mean(), abs=0.025)


def test_a_test_set_with_too_few_events_is_skipped(quick, patients):
    found, _ = run(quick, patients().assign(died=np.arange(300) < 15))
    assert "Raise test" in found.findings.skipped["holdout"]
