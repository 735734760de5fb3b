"""A simulated waiting list whose sickest patients are transplanted first, through a whole study."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import graftwise
from graftwise import Study, SurvivalScore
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
