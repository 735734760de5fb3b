"""Outcomes and their targets, as small tables of input and result."""

import numpy as np
import pytest

from graftwise.outcomes.kinds import TimeToEvent, YesNo

#                   died  lost  transplanted  died  alive
TIME = np.array([1.0, 2.0, 3.0, 4.0, 9.0])
STATUS = np.array([1, 0, 2, 1, 0])


def test_each_horizon_is_a_target():
    early, late = TimeToEvent(TIME, STATUS, (1.5, 5.0)).targets()
    assert early.strata.tolist() == [1, 0, 0, 0, 0]
    assert late.strata.tolist() == [1, 2, 0, 1, 0]
    assert early.weights().tolist() == [1, 1, 1, 1, 1]
    # The three who were followed past day 2 share the weight of the one who was lost then.
    assert late.weights() == pytest.approx([1, 0, 4 / 3, 4 / 3, 4 / 3])


def test_a_stated_prevalence_is_the_weighted_rate_of_the_training_rows():
    (target,) = YesNo(np.array([1.0, 1, 0, 0, 0, 1]), prevalence=0.1).targets()
    train = np.arange(5)
    assert np.average(target.y[train], weights=target.weights(train)[train]) == pytest.approx(0.1)


def test_rows_without_an_outcome_can_be_left_out():
    timed = TimeToEvent(np.array([np.nan, 2.0, 7.0]), np.array([1, 1, 0]), (5.0,))
    for outcome in (timed, YesNo(np.array([np.nan, 1, 0]))):
        assert outcome.subset(outcome.recorded()).targets()[0].y.tolist() == [1, 0]
