from dataclasses import asdict, is_dataclass

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, stats

Y, RISK = [0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8]
PROBABILITY = {
    "brier": stats.brier,
    "log_loss": stats.log_loss,
    "calibration": stats.calibration,
    "calibration_curve": lambda y, p, **k: stats.calibration_curve(y, p, [0.4], **k),
    "net_benefit": lambda y, p, **k: stats.net_benefit(y, p, [0.4], **k),
}
ALL = PROBABILITY | {
    "auc": stats.auc,
    "roc_curve": stats.roc_curve,
    "youden_threshold": stats.youden_threshold,
    "delong_test": lambda y, p, **k: stats.delong_test(y, p, y, **k),
    "at_threshold": lambda y, p, **k: stats.at_threshold(y, p, 0.4, **k),
    "bootstrap": lambda y, p, **k: stats.bootstrap(stats.auc, y, p, resamples=9, **k),
    "bootstrap_auc": lambda y, p, **k: stats.bootstrap_auc(y, p, resamples=9, **k),
}
each_function = pytest.mark.parametrize("function", ALL.values(), ids=ALL)


@each_function
def test_bad_input_names_its_cause(function):
    for y, risk, weight, message in [
        (Y, RISK[:3], None, "has 3 values for 4 rows"),
        (Y, [0.1, np.nan, 0.5, 0.8], None, "nan at position 1"),
        (Y, [0.1, 0.2, np.inf, 0.8], None, "inf at position 2"),
        (Y, np.c_[RISK, RISK], None, "single column"),
        (pd.Series([0, 1, None, 1], dtype="boolean"), RISK, None, "missing"),
        ([1, 2, 1, 2], RISK, None, "Code events as 1"),
        (["no", "yes", "no", "yes"], RISK, None, "cannot be read as numbers"),
        ([1, 1, 1, 1], RISK, None, "both classes"),
        ([], [], None, "both classes"),
        (Y, RISK, [1, 0, 1, 0], "0 events and 2 non-events with a weight above 0"),
        (Y, RISK, [1, -1, 1, 1], "0 or more"),
        (Y, RISK, [1, 1], "sample_weight has 2 values"),
    ]:
        with pytest.raises(InputError, match=message):
            function(y, risk, sample_weight=weight)


@pytest.mark.parametrize("function", PROBABILITY.values(), ids=PROBABILITY)
def test_percentages_are_refused(function):
    with pytest.raises(InputError, match="not percentages"):
        function(Y, [10, 40, 50, 80])


@pytest.mark.parametrize(
    "groups",
    [["a", None, "b", "c"], [1, np.nan, 2, 3], pd.array([1, None, 2, 3]), [1, 2], [7] * 4],
)
def test_bad_groups_are_refused(groups):
    with pytest.raises(InputError, match="groups"):
        stats.auc(Y, RISK, groups=groups)


@pytest.mark.parametrize(
    "call",
    [
        lambda: stats.net_benefit(Y, RISK, [5, 10]),
        lambda: stats.at_threshold(Y, RISK, np.nan),
        lambda: stats.at_threshold(Y, RISK, [0.1, 0.2]),
        lambda: stats.at_threshold(Y, RISK, 0.5, interval="wald"),
        lambda: stats.bootstrap_auc(Y, RISK, resamples=0),
        lambda: stats.bootstrap_auc(Y, RISK, seed=-1),
        lambda: stats.delong_test_unpaired(Y, RISK, Y, RISK, sample_weight=[1] * 4),
        lambda: stats.wilson(12, 40),
    ],
)
def test_bad_options_are_refused(call):
    with pytest.raises(InputError):
        call()


def flat(result):
    result = asdict(result) if is_dataclass(result) else result
    return np.hstack([flat(v) for v in result.values()]) if isinstance(result, dict) else result


@each_function
def test_container_weight_scale_and_zero_weight_rows_do_not_matter(function, simulate):
    y, p, w = simulate(80)
    w[:20] = 0
    expected = function(y[20:], p[20:], sample_weight=w[20:])
    series = pd.Series(p, index=np.arange(80)[::-1])
    result = function(y == 1, series, sample_weight=list(w * 1e-200))
    np.testing.assert_allclose(flat(result), flat(expected), atol=1e-12)


def test_groups_may_be_any_labels(simulate):
    y, p, _ = simulate(60)
    codes = np.arange(60) // 3
    names = pd.Series([f"patient {99 - code}" for code in codes], dtype="category")
    assert stats.auc(y, p, groups=names) == stats.auc(y, p, groups=codes) != stats.auc(y, p)
