import numpy as np
import pytest
from numpy.testing import assert_allclose

from graftwise import stats
from graftwise.errors import InputError


def close(actual, expected, tolerance=1e-10):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def tied_follow_up(seed, n=60):
    random = np.random.default_rng(seed)
    return np.append(random.integers(0, 12, n), 12), np.append(random.integers(0, 3, n), 0)


@pytest.mark.parametrize("key", ["log_log", "log", "log_log_male", "log_log_female"])
def test_kaplan_meier_matches_r(r, lung, key):
    rows = lung[lung.female == key.endswith("female")] if key.endswith("male") else lung
    curve = stats.kaplan_meier(rows.time, rows.event, interval="log" if key == "log" else "log-log")
    want = r["kaplan_meier"][key]
    got = curve.at(want["time"])
    close(
        [got.estimate, got.se, got.low, got.high],
        [want[k] for k in ("survival", "se", "lower", "upper")],
    )
    assert curve.at_risk_at(want["time"]).tolist() == want["at_risk"]
    assert curve.median == stats.Estimate(*want["median"].values())


@pytest.mark.parametrize(("cause", "key"), [(1, "transplant"), (2, "death"), (3, "withdrawal")])
def test_cumulative_incidence_matches_r(r, waitlist, cause, key):
    want = r["competing_risks"][key]
    curve = stats.cumulative_incidence(waitlist.time, waitlist.status, cause)
    got = curve.at(r["competing_risks"]["time"])
    close([got.estimate, got.se], [want["incidence"], want["se"]])
    # R gives no limits before the first event.
    close([got.low, got.high], [[v or 0 for v in want[k]] for k in ("lower", "upper")])


def test_a_curve_is_unknown_after_follow_up_ends():
    open_ended = stats.kaplan_meier([1, 2, 3], [1, 0, 0])
    assert_allclose(open_ended.at([0, 3, 4]).estimate, [1, 2 / 3, np.nan])
    assert open_ended.at_risk_at([0, 1, 1.5, 3, 4]).tolist() == [3, 3, 2, 1, 0]
    assert np.isnan(open_ended.median.estimate)
    assert stats.kaplan_meier([1, 2, 3], [1, 0, 1]).at(4).estimate == 0
    assert stats.cumulative_incidence([1, 2, 3], [1, 0, 1]).at(4).estimate == 1


def test_weighted_measures_match_r(r, gbsg):
    weight = stats.censoring_weights(gbsg.time, gbsg.event, 1096)
    assert ((weight == 0) == gbsg.y.isna()).all()
    y = (gbsg.event == 1) & (gbsg.time <= 1096)
    fit = stats.calibration(y, gbsg.p, sample_weight=weight)
    got = {
        "auc": stats.auc(y, gbsg.p, sample_weight=weight),
        "brier": stats.brier(y, gbsg.p, sample_weight=weight),
        "in_the_large": fit.in_the_large,
        "slope": fit.slope,
    }
    for name, value in got.items():
        close(value.estimate, r["external"]["ipcw"][name], 1e-6)
    ratio = stats.observed_expected_at_horizon(gbsg.time, gbsg.event, gbsg.p, 1096)
    close(ratio.estimate, r["external"]["ipcw"]["oe"])


def test_observed_expected_without_censoring_is_the_binary_one(simulate):
    y, risk, _ = simulate(200)
    groups = np.arange(200) // 2
    got = stats.observed_expected_at_horizon(9 - 8 * y, y, risk, 5, groups=groups)
    want = stats.calibration(y, risk, groups=groups).observed_expected
    close([got.estimate, got.low, got.high], [want.estimate, want.low, want.high])


@pytest.mark.parametrize("seed", range(10))
def test_weighted_event_rate_is_aalen_johansen(seed):
    time, status = tied_follow_up(seed)
    for horizon in (1, 6, 6.5, 12):
        weight = stats.censoring_weights(time, status, horizon)
        close(weight.mean(), 1)
        for cause in (1, 2):
            rate = np.average((status == cause) & (time <= horizon), weights=weight)
            close(rate, stats.cumulative_incidence(time, status, cause).at(horizon).estimate[0])


def test_weights_learn_from_the_given_rows_only():
    time, status = tied_follow_up(0)
    train = np.arange(20, 61)
    weight = stats.censoring_weights(time, status, 8, learn_from=train)
    close(weight[train], stats.censoring_weights(time[train], status[train], 8))
    status[:10] = 0
    close(stats.censoring_weights(time, status, 8, learn_from=train)[10:], weight[10:])


def test_weights_stay_finite_when_every_learning_row_is_censored_early():
    weight = stats.censoring_weights([1, 2, 3, 9], [0, 0, 1, 0], 5, learn_from=[0, 1])
    assert weight.tolist() == [0, 0, 2, 2]


def test_net_benefit_matches_r(r, gbsg):
    want = r["net_benefit"]["p_censored"]
    got = stats.net_benefit_at_horizon(gbsg.time, gbsg.event, gbsg.p, 1096, want["threshold"])
    close([got.model, got.treat_all], [want["model"], want["treat_all"]])


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_net_benefit_without_censoring_is_the_binary_one(groups):
    random = np.random.default_rng(0)
    time, status, risk = random.integers(0, 9, 200), random.integers(1, 3, 200), random.random(200)
    cuts = [0, 0.2, 0.6, 1]
    got = stats.net_benefit_at_horizon(time, status, risk, 5, cuts, groups=groups)
    want = stats.net_benefit((status == 1) & (time <= 5), risk, cuts, groups=groups)
    for field in ("model", "low", "high", "treat_all"):
        assert_allclose(getattr(got, field), getattr(want, field), atol=1e-10)


def test_net_benefit_at_threshold_0_has_the_standard_error_of_the_incidence(r, waitlist):
    got = stats.net_benefit_at_horizon(waitlist.time, waitlist.status, np.ones(815), 365, [0])
    close((got.high - got.model) / 1.959963984540054, r["competing_risks"]["transplant"]["se"][3])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.kaplan_meier([], []), "time is empty"),
        (lambda: stats.kaplan_meier([1, -2], [1, 0]), "cannot be negative"),
        (lambda: stats.kaplan_meier([1, 2], [1, 2]), "event is 2.0 at position 1"),
        (lambda: stats.kaplan_meier([1, 2], [1, 0], interval="loglog"), "log-log"),
        (lambda: stats.cumulative_incidence([1, np.nan], [1, 0]), "time is nan"),
        (lambda: stats.cumulative_incidence([1, 2], [1, 0.5]), "status is 0.5"),
        (lambda: stats.cumulative_incidence([1, 2], [1, 0], cause=0), "cause is 0"),
        (lambda: stats.censoring_weights([1, 2], [1, 0], 90), "Nobody was followed"),
        (lambda: stats.censoring_weights([1, 2], [1, 0], 0), "horizon is 0"),
        (lambda: stats.censoring_weights([1, 2], [1, 0], 2, [True, False]), "positions"),
        (lambda: stats.censoring_weights([1, 2], [1, 0], 2, [2]), "positions"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
