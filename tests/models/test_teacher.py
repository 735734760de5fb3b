import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise.models.point_score import additive
from graftwise.models.point_score.teacher import forest_risk, teach
from graftwise.prepare.bins import learn_bins
from graftwise.prepare.variables import encode, learn_variables


def binned_cohort(frame, y):
    variables, y, weight = learn_variables(frame), y.astype(float), np.ones(len(y))
    return learn_bins(variables, encode(variables, frame), y, weight, {}), y, weight


def additive_fit(binned, y, weight):
    return additive.fit_additive(binned, y, weight, np.zeros(binned.layout.exists.shape))


def test_solving_by_patient_and_by_bin_agree(cohort):
    binned, y, weight = binned_cohort(*cohort(200)[:2])
    priors = additive._priors(binned.layout, binned.table(weight))
    spread = np.random.default_rng(0).uniform(0.05, 0.25, 200)
    shared = priors[:, :, 0][binned.layout.exists]
    first, second = (
        solver(binned, priors, shared)(0.1, spread, y - 0.3)
        for solver in (additive._by_patient, additive._by_bin)
    )
    for one, other in zip(first, second, strict=True):
        assert one == pytest.approx(other, rel=1e-3, abs=1e-3)


def test_a_patients_copies_count_as_one_row_of_their_weight(cohort):
    binned, y, _ = binned_cohort(*cohort(200)[:2])
    patients = np.sort(np.random.default_rng(0).integers(200, size=200))
    copies, outcomes = binned.with_rows(binned.codes[patients]), y[patients]
    first, run = copies.distinct(outcomes, patients)
    assert patients[first].tolist() == sorted(set(patients))
    assert (patients[first][run] == patients).all()
    merged = copies.with_rows(copies.codes[first]), outcomes[first], 1.0 * np.bincount(run)
    whole = additive_fit(copies, outcomes, np.ones(200))
    assert additive_fit(*merged).effects == pytest.approx(whole.effects, abs=1e-3)
    # Other rows of one patient are no copies, and nor are two patients who look alike.
    assert len(binned.distinct(y, np.zeros(200, int))[0]) == 200
    assert len(copies.distinct(outcomes, np.arange(200))[0]) == 200


def test_the_additive_model_nears_the_true_risk_and_ignores_noise(cohort):
    frame, y, truth = cohort(3000)
    binned, y, weight = binned_cohort(frame, y)

    def fitted(outcome):
        return expit(additive_fit(binned, outcome, weight).log_odds(binned.codes))

    assert np.abs(fitted(y) - truth).mean() < 0.05
    assert fitted(np.random.default_rng(0).permutation(y)).std() < 0.025


def test_out_of_bag_risks_leave_out_all_of_a_patients_rows(cohort):
    frame = cohort(100)[0].loc[np.arange(800) // 8]
    rng, patients = np.random.default_rng(0), np.arange(800) // 8
    binned, y, weight = binned_cohort(frame, (rng.random(100) < 0.5)[patients])
    fitted, out_of_bag = forest_risk(binned, y, weight, patients, binned.codes[:5], rng)
    assert roc_auc_score(y, fitted[:800]) > 0.95
    assert roc_auc_score(y, out_of_bag) < 0.65
    assert (fitted[800:] == fitted[:5]).all()


def test_the_teacher_is_nearer_the_truth_than_the_outcomes_and_keeps_their_rate(cohort):
    frame, y, truth = cohort(245)
    binned, y, weight = binned_cohort(frame, y)
    smooth = additive_fit(binned, y, weight)
    lesson = teach(binned, smooth, y, weight, np.arange(245), np.random.default_rng(0))
    assert lesson.real_target.mean() == pytest.approx(y.mean())
    assert np.abs(lesson.real_target - truth).mean() < np.abs(y - truth).mean() / 3
    assert np.average(lesson.target, weights=lesson.weight) == pytest.approx(0.5)


def test_curvature_from_some_of_the_rows_finds_the_same_model(cohort, monkeypatch):
    frame, y, _ = cohort(12_000)
    frame["rare"] = np.isin(np.arange(len(y)), np.flatnonzero(y)[1:120:4])
    binned, y, weight = binned_cohort(frame, y)
    exact = expit(additive_fit(binned, y, weight).log_odds(binned.codes))
    monkeypatch.setattr(additive, "CURVATURE_ROWS", 3000)
    share = additive._stands_for(binned, y)
    assert np.mean(share > 0) < 0.7 and share.sum() == pytest.approx(len(y), abs=8)
    thinned = expit(additive_fit(binned, y, weight).log_odds(binned.codes))
    assert np.abs(thinned - exact).mean() < 0.003 and np.abs(thinned - exact).max() < 0.05
