"""A simulated waiting list whose sickest patients are transplanted first, through a whole study."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graftwise import SurvivalScore, Validation
from graftwise.errors import InputError
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.stats import censoring, cumulative_incidence
from graftwise.validation.sample import Sample


def waiting_list(n, seed):
    rng = np.random.default_rng(seed)
    meld = rng.integers(6, 41, n)
    hazard = 0.17 * np.exp(0.09 * (meld - 20))
    death = rng.exponential(1 / hazard)
    lost = np.minimum(rng.exponential(2 * np.exp(-0.09 * (meld - 20))), 3)
    table = {"meld": meld, "age": rng.integers(20, 75, n), "died": 1 * (death < lost)}
    table["days"] = np.ceil(365 * np.minimum(death, lost))
    return pd.DataFrame(table), 1 - np.exp(-hazard)


def sample_of(table):
    outcome = TimeToEvent(table.days.to_numpy(), table.died.to_numpy(), (365.0, 90.0))
    return Sample(table[["meld", "age"]], outcome, np.arange(len(table)))


def test_a_training_set_is_learned_from_once_for_every_copy_of_the_sample(monkeypatch):
    sample, calls, find = sample_of(waiting_list(400, 7)[0]), [], censoring.find_dependence
    monkeypatch.setattr(censoring, "find_dependence", lambda *a: calls.append(1) or find(*a))
    before, train = pickle.dumps(sample.baseline), np.arange(300)
    weight = sample.weights(train)
    sample.at(1).weights(train)
    for copy in (sample.with_frame(pd.DataFrame()), pickle.loads(pickle.dumps(sample))):
        assert copy.weights(train).tolist() == weight.tolist()
    assert len(calls) == 1
    assert len(pickle.dumps(sample.baseline)) == len(before)
    assert sample.censored_by().weights(train).tolist() != weight.tolist()


def test_the_survival_score_alone_has_true_risks_at_each_total():
    table, truth = waiting_list(8000, 0)
    y, errors = table[["died", "days"]].set_axis(["event", "time"], axis=1), {}
    for method in ("predictors", "kaplan-meier"):
        model = SurvivalScore(censoring=method).fit(table[["meld"]], y)
        risk = model.predict_risk(table, [365])[:, 0]
        errors[method] = pd.Series(risk - truth).groupby(risk).mean().abs().max()
    assert errors["predictors"] < 0.04 and errors["kaplan-meier"] > 0.08
    with pytest.raises(InputError, match="kaplan-meier"):
        SurvivalScore(censoring="kaplan").fit(table[["meld"]], y)


OUTCOME = {"time": "days", "event": "died == 1", "horizon": 365, "time_unit": "days"}
PLAIN = {"validation": {"censoring": "kaplan-meier"}}


@pytest.fixture(scope="module")
def study(quick):
    def run(table, more=None):
        asked = {"outcome": OUTCOME, "analyses": {"survival": True, "risk_groups": True}}
        return quick(
            table, None, settings=asked | {"columns": {"meld": {"label": "MELD"}}} | (more or {})
        )

    return run


@pytest.fixture(scope="module")
def run(study):
    return study(waiting_list(3000, 0)[0])


def test_a_study_gives_true_risks_and_says_what_censoring_depended_on(run):
    (table, truth), found = waiting_list(3000, 0), run.findings
    assert cumulative_incidence(table.days, table.died).at([365]).estimate < truth.mean() - 0.03
    assert found.rate == approx(truth.mean(), abs=0.015)
    sickest = table.meld >= 30
    assert run.model.predict(table).risk[sickest].mean() == approx(truth[sickest].mean(), abs=0.04)
    assert found.censoring.depends_on == ["MELD"]
    assert any('depended on "MELD"' in note for note in found.notes)
    weight = np.sort(sample_of(table).weights())
    assert found.censoring.heaviest == np.ceil(weight[-5]) < weight[-1]


def test_the_figures_of_one_run_agree(run):
    found, course = run.findings, run.findings.analyses["survival"].outcome
    at, decision = course.times.index(365), found.performance.decision
    assert course.weighted and 1 - course.everyone.estimate[at] == approx(found.rate, abs=1e-5)
    groups = run.model.groups.figures
    for own, curve in zip(groups, course.comparisons[0].curves, strict=True):
        assert own.observed.estimate == approx(1 - curve.estimate[at], abs=1e-5)
    assert sum(own.share * own.observed.estimate for own in groups) == approx(found.rate, abs=0.01)
    assert decision.treat_all[0] == approx((found.rate - 0.01) / 0.99, abs=0.01)


def test_a_setting_restores_kaplan_meier(study):
    table = waiting_list(600, 1)[0]
    found = study(table, PLAIN).findings
    assert found.rate == approx(cumulative_incidence(table.days, table.died).at([365]).estimate[0])
    assert (found.censoring.method, found.censoring.depends_on) == ("kaplan-meier", [])
    assert any("unrelated to risk" in note for note in found.notes)


def test_censoring_may_depend_on_a_score_to_beat_that_is_no_predictor(study):
    more = {"data": {"drop": ["meld"]}, "beat": {"Their score": "meld"}}
    assert study(waiting_list(600, 1)[0], more).findings.censoring.depends_on == ["Their score"]


def test_a_validation_does_not_share_the_bias(run):
    table, truth = waiting_list(3000, 2)
    ours, plain = (
        Validation(run.model, table, mapping={"analyses": {"subgroups": False}} | more)
        .run()
        .findings
        for more in ({}, PLAIN)
    )
    true_ratio = truth.mean() / run.model.predict(table).risk.mean()
    assert ours.censoring.depends_on[0] == "MELD"
    assert (
        ours.performance.observed_expected.low
        < true_ratio
        < ours.performance.observed_expected.high
    )
    assert plain.performance.observed_expected.high < true_ratio
    assert ours.performance.observed_expected.estimate == approx(
        ours.rate / ours.external.predicted
    )
