import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from graftwise import PointScore


def test_results_have_the_public_shape(results):
    content = results.to_dict()
    assert (content["format"], content["rows"], content["signal"]) == (2, 600, True)
    auc = content["models"]["score"]["auc"]
    assert 0.5 < auc["low"] < auc["estimate"] < auc["high"] < 1


def test_the_figures_are_those_of_the_held_out_risks(results):
    held = results.held_out
    for key, own in results.models.items():
        assert own.brier.estimate == pytest.approx(brier_score_loss(held.event, held[key]))
        assert own.auc.estimate == pytest.approx(roc_auc_score(held.event, held[key]), abs=0.02)


def test_the_validated_auc_holds_on_new_patients(results, patients):
    new = patients(20_000, seed=1)
    true = roc_auc_score(new.died == "yes", results.model.predict_proba(new)[:, 1])
    assert results.models["score"].auc.low < true < results.models["score"].auc.high


def test_the_order_of_rows_and_columns_changes_nothing(patients, quick):
    frame = patients()
    first, second = quick(frame), quick(frame.sample(frac=1, random_state=1).iloc[:, ::-1])
    assert first.model == second.model and first.models == second.models


def test_the_model_file_gives_the_estimators_risks(patients, quick):
    frame, new = patients(), patients(200, seed=2)
    predictors = frame[sorted(frame.columns.drop("died"))]
    score = PointScore().fit(predictors, frame.died)
    np.testing.assert_allclose(quick(frame).model.predict_proba(new), score.predict_proba(new))
