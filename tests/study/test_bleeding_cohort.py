import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from graftwise.study.simulated.bleeding import bleeding_cohort


def test_the_outcome_follows_the_true_risk_at_the_papers_rate():
    frame, risk, _ = bleeding_cohort(20_000)
    massive = (frame.blood_loss / frame.weight >= 80).to_numpy()
    assert massive.mean() == pytest.approx(0.486, abs=0.015)
    for fifth in np.array_split(np.argsort(risk), 5):
        assert massive[fifth].mean() == pytest.approx(risk[fifth].mean(), abs=0.025)
    assert 0.8 < roc_auc_score(massive, risk) < 0.85
    assert (frame.age < 18).mean() > 0.85
    lost = (frame.graft_lost == "yes").to_numpy()
    assert lost[massive].mean() > 2 * lost[~massive].mean()


def test_a_study_finds_73_predictors_and_nothing_amiss(quick):
    frame, _, settings = bleeding_cohort()
    findings = quick(frame, None, settings=settings).findings
    left_out = {column.name for column in findings.columns if column.left_out}
    assert left_out == {"patient_id", "blood_loss", "graft_years", "graft_lost"}
    assert len(findings.columns) - len(left_out) == 73
    assert findings.simulated
    assert findings.warnings == []
