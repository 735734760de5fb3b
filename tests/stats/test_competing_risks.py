"""Fine-Gray, Gray's test, risks from regressions and the length of follow-up."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graftwise import stats
from graftwise.errors import InputError
from graftwise.stats import competing_risks
from graftwise.stats.newton import maximise
from graftwise.stats.partial_likelihood import PartialLikelihood, RiskSets


@pytest.fixture(scope="module")
def want(shared):
    return json.loads((shared / "reference/r/time-to-event.json").read_text())


@pytest.fixture(scope="module")
def trial(shared):
    rows = pd.read_csv(shared / "data/pbc/pbc.csv").dropna(subset="trt")
    return rows.assign(log_bili=np.log(rows.bili), cause=rows.status.map({0: 0, 1: 2, 2: 1}))


def cohort(n=60, seed=0, whole=True):
    random = np.random.default_rng(seed)
    x = np.c_[random.normal(size=n), random.integers(0, 2, n)]
    clocks = random.exponential(
        np.c_[np.full(n, 14), 8 * np.exp(-x @ [0.5, -0.7]), 9 + 9 * x[:, 1]]
    )
    return (np.floor if whole else np.abs)(clocks.min(axis=1)), clocks.argmin(axis=1), x


def test_cox_risks_match_r(want, trial):
    fit = stats.cox(trial.time, trial.cause == 1, trial[want["terms"]])
    assert [own.coefficient for own in fit.terms] == approx(want["cox"]["coef"], abs=1e-7)
    risks = fit.risk(trial.head(5), want["horizons"])
    assert risks == approx(np.array(want["cox"]["risk_first_5"]), abs=1e-7)
    assert np.isnan(fit.risk(trial.head(1), [5000])).all()


def test_fine_gray_matches_r(want, trial):
    fit, own = stats.fine_gray(trial.time, trial.cause, trial[want["terms"]]), want["fine_gray"]
    assert [term.coefficient for term in fit.terms] == approx(own["coef"], abs=1e-4)
    assert [term.se for term in fit.terms] == approx(own["se"], abs=1e-4)
    assert fit.risk(trial.head(5), want["horizons"]) == approx(
        np.array(own["risk_first_5"]), abs=1e-4
    )


def test_cause_specific_risks_match_r(want, trial, shared):
    fits = [
        stats.cox(trial.time, trial.cause == cause, trial[want["terms"]], min_events_per_term=1)
        for cause in (1, 2)
    ]
    risks = stats.cause_specific_risk(fits, trial, want["horizons"])
    assert risks[:5] == approx(np.array(want["cause_specific"]["risk_first_5"]), abs=1e-3)
    every = pd.read_csv(shared / "reference/r/data/pbc_risks.csv").filter(like="risk").to_numpy()
    assert risks == approx(every, abs=1e-3)
    assert (
        risks + stats.cause_specific_risk(fits[::-1], trial, want["horizons"])
    ).max() < 1 + 1e-12


def test_batches_of_event_times_change_the_risks_little(monkeypatch):
    time, status, x = cohort(3000, whole=False)
    fits = [stats.cox(time, status == cause, x) for cause in (1, 2)]
    quick = stats.cause_specific_risk(fits, x[:50], [9, 0, 2])
    monkeypatch.setattr(competing_risks, "MOST_STEPS", 10_000)
    assert quick == approx(stats.cause_specific_risk(fits, x[:50], [9, 0, 2]), abs=3e-4)
    assert not quick[:, 1].any()


def test_gray_test_matches_r(want, trial):
    tests = [stats.gray_test(trial.time, trial.cause, trial.edema, cause) for cause in (1, 2)]
    assert [own.statistic for own in tests] == approx(want["gray_by_edema"]["statistic"], abs=1e-8)
    assert [own.p for own in tests] == approx(want["gray_by_edema"]["p"], rel=1e-7, abs=1e-15)


@pytest.mark.parametrize(("name", "cause"), [("transplant", 1), ("death", 2), ("withdrawal", 3)])
def test_gray_test_matches_r_with_many_ties(r, waitlist, name, cause):
    own = r["competing_risks"][name]["gray_test_abo"]
    got = stats.gray_test(waitlist.time, waitlist.status, waitlist.abo, cause)
    assert (got.statistic, got.df) == approx((own["stat"], own["df"]), abs=1e-8)


def test_gray_test_holds_its_level_with_ties_and_unequal_censoring():
    random, found = np.random.default_rng(0), []
    for _ in range(400):
        by, cause = random.integers(0, 3, 200), random.integers(1, 3, 200)
        # The groups share the first cause's incidence, and differ in the second's and in censoring.
        time = np.ceil(random.exponential(np.where(cause == 1, 10, 3 + 8 * by)))
        lost = np.ceil(random.exponential(15 + 10 * by))
        found.append(stats.gray_test(np.minimum(time, lost), cause * (time <= lost), by).p)
    assert 0.025 < np.mean(np.array(found) < 0.05) < 0.075


def test_gray_test_without_anything_to_compare():
    assert np.isnan(stats.gray_test([1, 2, 3, 4], [2, 0, 2, 0], list("abab")).p)
    assert np.isnan(stats.gray_test([1, 2, 3, 4], [0, 0, 0, 0], list("abab")).p)
    time, status, by = [2, 3, 4, 5, 6], [1, 2, 1, 0, 1], list("aabab")
    got = stats.gray_test([1, *time], [0, *status], ["c", *by])
    assert (got.df, got.p) == (1, approx(stats.gray_test(time, status, by).p))


def test_length_of_follow_up_matches_r(want, trial):
    assert stats.reverse_kaplan_meier(trial.time, trial.cause).median.estimate == 2609
    assert want["median_follow_up"] == 2609
    mean, own = (
        stats.restricted_mean(trial.time, trial.cause == 1, 1826),
        want["restricted_mean_1826"],
    )
    assert mean.estimate == approx(own["estimate"], abs=1e-8)
    assert (mean.high - mean.estimate) / 1.959963984540054 == approx(own["se"], abs=1e-8)


def test_quantiles_without_censoring_are_the_plain_ones():
    curve = stats.kaplan_meier(time := np.arange(1, 42), np.ones(41))
    assert [curve.quantile(q).estimate for q in (0.25, 0.75)] == approx(
        np.quantile(time, [0.25, 0.75])
    )
    assert stats.restricted_mean(time, np.ones(41), 99).estimate == approx(time.mean())


def test_scores_at_each_horizon_match_r(want, shared):
    rows, own = pd.read_csv(shared / "reference/r/data/pbc_risks.csv"), want["score"]
    for k, horizon in enumerate(want["horizons"]):
        weight = stats.censoring_weights(rows.time, rows.cause, horizon)
        y, risk = (rows.cause == 1) & (rows.time <= horizon), rows[f"risk.{k + 1}"]
        auc, brier = (f(y, risk, sample_weight=weight) for f in (stats.auc, stats.brier))
        assert (auc.estimate, brier.estimate) == approx((own["auc"][k], own["brier"][k]), abs=1e-6)
        assert auc.variance**0.5 == approx(own["auc_se"][k], rel=0.1)
        rate = np.average(y, weights=weight)
        assert 1 - brier.estimate / (rate * (1 - rate)) == approx(own["ipa"][k], abs=1e-6)


def by_definition(time, status, eta, weight, ties):
    def uncensored(before):
        lost = [(time == u) & (status == 0) for u in np.unique(time[time < before])]
        later = [time > u for u in np.unique(time[time < before])]
        return np.prod(
            [1 - weight[a].sum() / weight[a | b].sum() for a, b in zip(lost, later, strict=True)]
        )

    own, value = np.array([uncensored(t) for t in time]), 0.0
    for t in np.unique(time[status == 1]):
        at_risk = np.where(time >= t, 1, (status == 2) * uncensored(t) / own)
        failed, hazard = (time == t) & (status == 1), weight * np.exp(eta)
        gone = np.arange(failed.sum()) / failed.sum() * (ties == "efron") * hazard[failed].sum()
        value += (
            weight[failed] @ eta[failed]
            - weight[failed].mean() * np.log(at_risk @ hazard - gone).sum()
        )
    return value


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_the_weighted_likelihood_and_its_derivatives(ties):
    time, status, x = cohort()
    weight, beta = np.random.default_rng(1).uniform(0.2, 3, len(time)), np.array([0.3, -0.2])
    sets = RiskSets(time, status, weight, ties)
    assert sets.value(x @ beta) == approx(by_definition(time, status, x @ beta, weight, ties))
    model = PartialLikelihood(sets, x, np.array([2.0, 0.5]))
    score, information = model.derivatives(beta)
    for j, step in enumerate(1e-5 * np.eye(2)):
        assert (model.value(beta + step) - model.value(beta - step)) / 2e-5 == approx(score[j])
        change = model.derivatives(beta - step)[0] - model.derivatives(beta + step)[0]
        assert change / 2e-5 == approx(information[j])
    plain = score + model.precision * beta
    assert (weight * (status == 1) - sets.expected(x @ beta)) @ x == approx(plain)
    assert model.residuals(beta).sum(axis=0) == approx(plain)


def test_without_terms_the_baseline_gives_the_cumulative_incidence():
    time, status, _ = cohort(200)
    times, hazard = RiskSets(time, status, ties="breslow").baseline(np.zeros(200))
    incidence = 1 - np.cumprod(1 - np.diff(hazard, prepend=0))
    assert incidence == approx(stats.cumulative_incidence(time, status).at(times).estimate)


def test_clustered_variance_is_the_effect_of_reweighting_each_patient():
    time, status, x = cohort(240, whole=False)
    groups = np.arange(240) // 8

    def refit(weight):
        return maximise(
            PartialLikelihood(RiskSets(time, status, weight, "breslow"), x), np.zeros(2)
        )

    effects = np.array([refit(1 + 1e-5 * (groups == g)) - refit(None) for g in range(30)]) / 1e-5
    fit = stats.fine_gray(time, status, x, groups=groups)
    assert fit.covariance == approx(effects.T @ effects, rel=2e-3)


def test_with_nothing_competing_it_is_cox():
    time, status, x = cohort(200)
    ours = stats.fine_gray(time, 3 * (status == 1), x, cause=3, ties="efron")
    cox = stats.cox(time, status == 1, x, groups=np.arange(200))
    assert ours.covariance == approx(cox.covariance)
    assert ours.proportional_global.p == approx(cox.proportional_global.p)


def test_a_level_with_only_competing_events_has_no_ratio_and_no_risks():
    time, status, x = cohort(200)
    fit = stats.fine_gray(time, status, {"a": x[:, 0], "early": (status == 2) & (time < 2)})
    assert [term.problem for term in fit.terms] == [None, "separation"]
    with pytest.raises(InputError, match="no estimate to predict"):
        fit.risk({"a": [0], "early": [0]}, [1])


def test_bad_input():
    time, status, x = cohort()
    with pytest.raises(InputError, match="cause is 0"):
        stats.fine_gray(time, status, x, cause=0)
    with pytest.raises(InputError, match="predictors has no x2"):
        stats.fine_gray(time, status, x).risk(x[:, :1], [1])
    with pytest.raises(InputError, match="Nobody was followed"):
        stats.restricted_mean([1, 2], [1, 0], 3)
    with pytest.raises(InputError, match="1 distinct"):
        stats.gray_test(time, status, np.ones(len(time)))
