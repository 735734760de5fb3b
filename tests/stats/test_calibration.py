from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import expit, logit

from graftwise import stats
from graftwise.stats.calibration import ici_and_curve


@pytest.mark.parametrize("column", ["p", "p_rounded"])
def test_equals_r(r, gbsg, column):
    expected, known = r["calibration"][column], gbsg.dropna()
    result = stats.calibration(known.y, known[column])
    for name, term in {"in_the_large": expected["in_the_large"], **expected["joint"]}.items():
        limits = term["coef"], term["lower"], term["upper"]
        assert astuple(getattr(result, name)) == approx(limits, abs=1e-6)
    oe = expected["oe"]
    assert astuple(result.observed_expected) == approx((oe["ratio"], *oe["ci_binomial"]), abs=1e-10)
    distances = [expected["val_prob"][key] for key in ("Eavg", "E90", "Emax")]
    assert [result.ici, result.e90, result.emax] == approx(distances, abs=1e-8)
    curve = expected["lowess_curve"]
    smoothed = stats.calibration_curve(known.y, known[column], curve["x"])
    assert smoothed == approx(curve["y"], abs=1e-8)


def test_censoring_weights_equal_r(r, gbsg):
    time, horizon = gbsg.time.to_numpy(), r["external"]["horizon_days"]
    censored, weight = gbsg.event.to_numpy() == 0, gbsg.y.notna().to_numpy().astype(float)
    for day in np.unique(time[censored & (time < horizon)]):
        lost, later = (censored & (time == day)).sum(), time > day
        weight[later] *= 1 + lost / later.sum()
    y, expected = gbsg.y.fillna(0), r["external"]["ipcw"]
    fit = stats.calibration(y, gbsg.p, sample_weight=weight)
    results = {
        "auc": stats.auc(y, gbsg.p, sample_weight=weight),
        "brier": stats.brier(y, gbsg.p, sample_weight=weight),
        "in_the_large": fit.in_the_large,
        "slope": fit.slope,
    }
    for key, result in results.items():
        assert result.estimate == approx(expected[key], abs=1e-6)


def test_clustered_limits_equal_statsmodels(simulate):
    y, p, _ = simulate(300)
    groups = np.arange(300) // 3
    fit = sm.Logit(y, sm.add_constant(logit(p))).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False}
    )
    result = stats.calibration(y, p, groups=groups)
    limits = [astuple(result.intercept)[1:], astuple(result.slope)[1:]]
    assert np.array(limits) == approx(fit.conf_int())


def test_the_two_intercepts_are_told_apart(simulate):
    y, p, _ = simulate(40_000)
    stretched = expit((logit(p) - 0.5) / 0.6)
    result = stats.calibration(y, stretched)
    assert (result.slope.estimate, result.intercept.estimate) == approx((0.6, 0.5), abs=0.04)
    assert expit(result.in_the_large.estimate + logit(stretched)).mean() == approx(y.mean())
    assert result.in_the_large.low > result.intercept.high


def test_risks_of_zero_and_one_are_used(simulate):
    y, p, _ = simulate(200)
    p[:10], p[10:15] = 0, 1
    x = logit(np.clip(p, stats.CLIP, 1 - stats.CLIP))
    result = stats.calibration(y, p)
    expected = sm.Logit(y, sm.add_constant(x)).fit(disp=0).params
    assert [result.intercept.estimate, result.slope.estimate] == approx(expected)
    assert result.observed_expected.estimate == approx(y.sum() / p.sum())


@pytest.mark.parametrize(
    "risk",
    [
        [0.3] * 6,
        [0.3, 0.1 + 0.2] * 3,
        [0.1, 0.2, 0.3, 0.6, 0.7, 0.8],
        [0.1, 0.2, 0.5, 0.5, 0.7, 0.8],
        [0.8, 0.7, 0.6, 0.3, 0.2, 0.1],
        [0, 0, 0, 1, 1, 1],
        [0] * 6,
        [1] * 6,
    ],
)
def test_constant_or_separating_risk_has_no_slope(risk):
    result = stats.calibration([0, 0, 0, 1, 1, 1], risk)
    assert np.isnan([astuple(result.slope), astuple(result.intercept)]).all()
    shifted = result.in_the_large.estimate + logit(np.clip(risk, stats.CLIP, 1 - stats.CLIP))
    assert expit(shifted).mean() == approx(0.5)


@pytest.mark.parametrize("seed", range(40))
def test_wild_risks_still_solve_the_likelihood_equations(seed):
    random = np.random.default_rng(seed)
    p = expit(random.normal(random.normal(0, 4), random.choice([0.01, 1, 30]), 40))
    y, w = np.arange(40) < 12, random.exponential(size=40)
    result = stats.calibration(y, p, sample_weight=w)
    x = logit(np.clip(p, stats.CLIP, 1 - stats.CLIP))
    assert w @ (y - expit(result.in_the_large.estimate + x)) == approx(0, abs=1e-7)
    residual = w * (y - expit(result.intercept.estimate + result.slope.estimate * x))
    assert (residual.sum(), residual @ x) == approx((0, 0), abs=1e-7)


def plain_lowess(x, y, at):
    """One local line, from the definition."""
    distance = np.abs(x - at)
    h = np.sort(distance)[max(2, 2 * len(x) // 3) - 1]
    kernel = (1 - np.minimum(distance / (h or 1), 1) ** 3) ** 3
    kernel = np.where(distance <= 0.001 * h, 1, kernel) * (distance <= 0.999 * h)
    if np.sqrt(np.cov(x, aweights=kernel, ddof=0)) <= 0.001 * np.ptp(x):
        return np.average(y, weights=kernel)
    return np.polyfit(x - at, y, 1, w=np.sqrt(kernel))[1]


def plain_curve(x, y):
    values = np.unique(x)
    anchors = [values[0]]
    while (later := values[values > anchors[-1]]).size:
        anchors.append(later[later <= anchors[-1] + 0.01 * np.ptp(x)].max(initial=later[0]))
    return np.interp(x, anchors, [plain_lowess(x, y, at) for at in anchors])


RISKS = {
    "smooth": lambda u: u,
    "skewed": lambda u: u**12,
    "crowded": lambda u: np.where(u < 0.9, 0.5 + 1e-5 * u, u),
    "points": lambda u: expit((u * 20).round() / 4 - 3),
    "grid": lambda u: u.round(4),
    "mostly zero": lambda u: np.where(u < 0.68, 0, u),
}


@pytest.mark.parametrize("n", [7, 200, 20_000])
@pytest.mark.parametrize("shape", RISKS)
def test_curve_equals_the_definition(shape, n):
    random = np.random.default_rng(n)
    p = RISKS[shape](random.random(n))
    y = np.r_[0, 1, random.random(n - 2) < p[2:]]
    expected = plain_curve(p, y)
    np.testing.assert_allclose(stats.calibration_curve(y, p, p), expected, atol=1e-8, rtol=0)
    for rows in (np.arange(n), np.argsort(p)):
        index, _ = ici_and_curve(y[rows], p[rows], np.ones(n))
        assert index == approx(np.abs(expected - p).mean(), abs=1e-9)


@pytest.mark.parametrize("n", [300, 9000])
def test_whole_weights_act_as_repeated_rows(simulate, n):
    y, p, _ = simulate(n)
    counts = np.arange(n) % 3 * 3
    repeated = np.repeat(y, counts), np.repeat(p, counts)
    at = np.linspace(0.1, 0.8, 15)
    expected = stats.calibration_curve(*repeated, at)
    assert stats.calibration_curve(y, p, at, counts) == approx(expected, abs=1e-3)
    assert ici_and_curve(y, p, counts * 1.0)[0] == approx(
        stats.calibration(*repeated).ici, abs=1e-4
    )
    weighted = stats.calibration(y, p, sample_weight=counts)
    assert weighted.e90 == approx(stats.calibration(*repeated).e90, abs=2e-3)


def test_one_or_two_risks_give_their_observed_rates():
    y, w = [0, 0, 1, 0, 1], [1, 1, 2, 1, 3]
    one = stats.calibration_curve(y, [0.3] * 5, [0.2, 0.3, 0.4], w)
    assert one == approx([np.nan, 5 / 8, np.nan], nan_ok=True)
    two = stats.calibration_curve(y, [0.2, 0.2, 0.2, 0.6, 0.6], [0.2, 0.6], w)
    assert two == approx([0.5, 0.75])
