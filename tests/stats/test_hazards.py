from dataclasses import astuple

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import root
from statsmodels.duration.hazard_regression import PHReg

from graftwise import stats
from graftwise.errors import InputError


def cohort(n=120, seed=0):
    random = np.random.default_rng(seed)
    x = np.c_[random.normal(size=n), random.integers(0, 2, n)]
    time = np.floor(random.exponential(6 * np.exp(-x @ [0.5, -0.7])))
    return time, random.random(n) < 0.7, x


def table(fit):
    return np.array([(t.coefficient, t.se) for t in fit.terms if not t.problem])


@pytest.mark.parametrize("by", ["female", "ecog"])
def test_log_rank_matches_r(r, lung, agrees, by):
    rows, want = lung.dropna(subset=by).sort_values(by), r["log_rank"][by]
    agrees(got := stats.log_rank(rows.time, rows.event, rows[by]), want, 1e-10)
    assert list(got.observed) == want["observed"]
    assert got.expected == approx(want["expected"], abs=1e-10)


def test_log_rank_ignores_a_level_that_was_never_at_risk():
    time, event, by = [2, 3, 4, 5, 6], [1, 1, 1, 0, 1], list("aabab")
    got = stats.log_rank([1, *time], [0, *event], ["c", *by])
    assert (got.df, got.p) == (1, approx(stats.log_rank(time, event, by).p))
    assert np.isnan(stats.log_rank(time, [0] * 5, by).p)


def test_cox_matches_r(r, lung, agrees):
    rows, want = lung.dropna(), r["cox"]["efron"]
    fit = stats.cox(rows.time, rows.event, rows[["age", "female", "ecog"]])
    for got in fit.terms:
        keys = ("coef", "se", "ratio", "ratio_lower", "ratio_upper", "p")
        expected = [want["terms"][got.name][key] for key in keys]
        assert (got.coefficient, got.se, *astuple(got.ratio), got.p) == approx(expected, rel=1e-6)
    for name, got in {**fit.proportional, "GLOBAL": fit.proportional_global}.items():
        test = want["zph"]["km"][name]
        agrees(got, {**test, "statistic": test["chisq"]}, 1e-5)
    assert (fit.n, fit.events, fit.notes, len(fit.proportional)) == (227, 164, (), 3)
    assert fit.log_likelihood == approx(want["loglik"][1])
    assert fit.concordance.estimate == approx(want["concordance"])
    half = fit.concordance.high - fit.concordance.estimate
    assert half / 1.959964 == approx(want["concordance_se"])


def test_robust_variance_is_the_effect_of_reweighting_each_patient():
    time, event, x = cohort(48)
    groups = np.arange(48) // 3

    def score(beta, weight):
        hazard, total = weight * np.exp(x @ beta), (weight * event) @ x
        for day in np.unique(time[event]):
            dead = event & (time == day)
            for k in range(dead.sum()):
                part = hazard * ((time >= day) - dead * k / dead.sum())
                total -= weight[dead].mean() * part @ x / part.sum()
        return total

    def refit(weight):
        return root(score, np.zeros(2), (weight,), tol=1e-13).x

    base = refit(np.ones(48))
    moves = np.array([refit(1 + 1e-6 * (groups == g)) - base for g in range(16)]) / 1e-6
    want = np.c_[base, np.sqrt((moves**2).sum(axis=0))]
    assert table(stats.cox(time, event, x, groups=groups)) == approx(want, rel=1e-4)


def test_a_level_without_events_is_named_and_the_other_terms_reach_their_limit():
    time, event, x = cohort()
    spared = ~event & (np.arange(120) % 2 == 0)
    fit = stats.cox(time, event, {"a": x[:, 0], "spared": spared, "b": x[:, 1]})
    assert (fit.separating, fit.terms[1].problem) == (("spared",), "separation")
    assert np.isnan(fit.terms[1].ratio.estimate) and "spared" in fit.notes[0]
    rest = stats.cox(time[~spared], event[~spared], x[~spared])
    assert table(fit) == approx(table(rest), abs=1e-5)
    assert list(fit.proportional) == ["a", "b"]


def test_a_reference_level_without_events_takes_every_other_level_with_it():
    time, event, x = cohort()
    level = np.where(~event & (np.arange(120) % 2 == 0), 0, 1 + x[:, 1])
    fit = stats.cox(time, event, {"one": level == 1, "two": level == 2, "a": x[:, 0]})
    assert [t.problem for t in fit.terms] == ["separation", "separation", None]


def test_those_who_all_fail_first_are_their_own_stratum():
    time, event, x = cohort()
    early = time < 2
    fit = stats.cox(time, event, np.c_[x, early])
    want = PHReg(time + 1, x, event, strata=early, ties="efron").fit()
    assert fit.separating == ("x3",)
    assert table(fit) == approx(np.c_[want.params, want.bse], abs=1e-5)


def test_a_column_that_orders_the_events_leaves_no_estimate():
    _, event, x = cohort()
    fit = stats.cox(np.exp(x[:, 0]), event, x)
    assert fit.separating == ("x1",)
    assert [t.problem for t in fit.terms] == ["separation"] * 2


def test_a_level_whose_only_event_is_explained_by_an_outlier_has_no_ratio():
    time, event, x = cohort()
    time, event[0], x[0, 0] = np.append(0, time[1:] + 1), True, 70
    level = (~event & (np.arange(120) % 2 == 0)) | (time == 0)
    fit = stats.cox(time, event, np.c_[x, level])
    assert [t.problem for t in fit.terms] == [None, None, "separation"]


def test_useless_columns_are_named():
    time, event, x = cohort()
    time, event[0] = np.append(0, time[1:] + 1), False
    fit = stats.cox(time, event, np.c_[x, x.sum(axis=1), np.ones(120), time == 0])
    assert [t.problem for t in fit.terms] == [None, None, "collinear", "constant", "constant"]
    assert table(fit) == approx(table(stats.cox(time, event, x)))


@pytest.mark.parametrize(
    ("events", "problem"), [(0, "too few events"), (9, "too few events"), (10, None)]
)
def test_too_few_events_give_no_ratio(events, problem):
    time, _, x = cohort()
    fit = stats.cox(time, np.arange(120) < events, x)
    assert [t.problem for t in fit.terms] == [problem] * 2
    assert np.isnan(fit.terms[0].ratio.estimate) == bool(problem)
    assert fit.notes[-1] == f"Fewer than 10 events per term: {events} for 2."


def test_bad_input_is_named():
    with pytest.raises(InputError, match="event is 2"):
        stats.cox([1, 2], [1, 2], {"a": [1, 2]})
    with pytest.raises(InputError, match="by has a missing value"):
        stats.log_rank([1, 2], [1, 1], ["a", None])
    with pytest.raises(InputError, match="2 to 200 groups"):
        stats.log_rank([1, 2], [1, 1], ["a", "a"])
