"""One pass of the engine for several targets, against simulated times with known risks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from graftwise import InputError
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.splits import repeated_folds
from graftwise.validation.engine import fit_everyone, resample
from graftwise.validation.sample import Sample
from graftwise.validation.summary import summarise

ROWS, HORIZONS, HAZARDS = 3000, (1.0, 3.0), np.array([0.1, 0.5])


class Exponential(BaseEstimator):
    """A constant hazard in each group: its events over its time at risk."""

    def fit(self, X, y):
        self.hazards_ = np.bincount(X.sick, y["event"]) / np.bincount(X.sick, y["time"])
        return self

    def predict_risk(self, X, times):
        return 1 - np.exp(-np.outer(self.hazards_[X.sick], times))


def simulated(horizons=HORIZONS):
    rng = np.random.default_rng(0)
    sick = rng.integers(2, size=ROWS)
    death, lost = rng.exponential(1 / HAZARDS[sick]), rng.exponential(6, ROWS)
    outcome = TimeToEvent(np.minimum(death, lost), 1 * (death < lost), horizons)
    return Sample(pd.DataFrame({"sick": sick}), outcome, np.arange(ROWS))


@pytest.fixture(scope="module")
def found():
    sample, models = simulated(), {"time": Exponential(), "each": LogisticRegression()}
    splits = repeated_folds(sample.strata, sample.patients, 4, 1, 0)
    return resample(models, sample, splits).with_final(fit_everyone(models, sample))


@pytest.mark.parametrize("key", ["time", "each"])
def test_held_out_risks_are_rows_by_targets_and_near_the_truth(found, key):
    truth = 1 - np.exp(-np.outer(HAZARDS[found.sample.frame.sick], HORIZONS))
    assert found.risks[key].risk.shape == (1, ROWS, 2)
    assert found.risks[key].risk[0] == pytest.approx(truth, abs=0.045)


def test_a_later_target_is_judged_as_if_it_were_the_only_one(found):
    alone, models = simulated(HORIZONS[1:]), {"each": LogisticRegression()}
    expected = resample(models, alone, found.splits).with_final(fit_everyone(models, alone))
    labels = {"time": "Time", "each": "Each"}
    first, later = (summarise(found.at(target), labels, "each", 0) for target in (0, 1))
    assert later["each"] == summarise(expected, labels, "each", 0)["each"] != first["each"]
    assert later["time"].in_the_large.low < 0 < later["time"].in_the_large.high


def test_a_time_model_needs_times():
    sample = simulated()
    with pytest.raises(InputError, match="needs an outcome with a time"):
        fit_everyone({"time": Exponential()}, Sample(sample.frame, sample.y, sample.patients))
