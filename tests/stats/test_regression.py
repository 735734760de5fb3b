from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import linprog

from graftwise import stats
from graftwise.errors import InputError


def table(fit):
    return np.array([(t.coefficient, t.se) for t in (fit.intercept, *fit.terms)])


def test_logistic_matches_r(r, pbc):
    want = r["logistic"]
    fit = stats.logistic(pbc.y, pbc[list(want["vif_ols"])])
    for got, term in zip((fit.intercept, *fit.terms), want["terms"].values(), strict=True):
        keys = ("coef", "se", "ratio", "ratio_lower", "ratio_upper")
        assert (got.coefficient, got.se, *astuple(got.ratio)) == approx(
            [term[key] for key in keys], rel=1e-6
        )
        assert got.p == approx(term["p"], rel=1e-6)
    assert fit.vif_model == approx(want["vif_model"], abs=1e-6)
    assert fit.vif_ols == approx(want["vif_ols"], abs=1e-6)
    assert fit.deviance == approx(want["deviance"], abs=1e-6)
    assert (fit.method, fit.separation) == ("Maximum likelihood", None)
    assert fit.notes == ("Fewer than 10 events per term: 85 for 10.",)


def test_separation_is_named_and_firth_matches_r(r, asah, pbc):
    complete = stats.logistic(asah.y, asah[["gos6"]])
    quasi = stats.logistic(pbc.y, {"log_bili": pbc.log_bili, "stage1": pbc.stage == 1})
    for fit, key in [(complete, "complete"), (quasi, "quasi")]:
        want = [list(term.values()) for term in r["separation"][key]["firth"].values()]
        assert table(fit) == approx(np.array(want), abs=1e-5)
        assert "Firth" in fit.method and "Firth" in fit.notes[0]
    assert (quasi.separation, quasi.separating) == ("quasi-complete", ("stage1",))
    among_others = stats.logistic(asah.y, asah[["age", "gos6", "s100b", "female"]])
    assert (among_others.separation, among_others.separating) == ("complete", ("gos6",))


def test_separation_by_a_sum_and_by_one_row_in_many():
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 3))
    assert stats.logistic(x[:, 0] + x[:, 2] > 0, x).separating == ("x1", "x3")
    y, rare = random.random(3000) < 0.3, np.arange(3000) == 1234
    assert stats.logistic(y, np.c_[x, rare]).separating == ("x4",)
    almost = x[:, 0] > 0
    almost[np.argsort(np.abs(x[:, 0]))[:6]] ^= True
    assert stats.logistic(almost, x[:, :1]).separation == "near"


@pytest.mark.parametrize("seed", range(40))
def test_separation_agrees_with_the_dual_condition(seed):
    """A maximum exists just when positive weights can balance the classes on every column."""
    random = np.random.default_rng(seed)
    x = np.c_[random.integers(0, 2, (16, 3)), random.normal(size=16)]
    y = np.arange(16) % 3 == 0
    signed = sm.add_constant(x).T * np.where(y, 1, -1)
    balanced = linprog(np.ones(16), A_eq=signed, b_eq=np.zeros(5), bounds=(1, None)).success
    fit = stats.logistic(y, x)
    assert (fit.separation in ("complete", "quasi-complete")) != balanced
    assert np.isfinite(table(fit)).all()


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weights_and_groups_give_statsmodels_sandwich(simulate):
    y, risk, weight = simulate(300)
    x, groups = np.c_[risk, np.arange(300) % 5], np.arange(300) // 3
    model = sm.GLM(y, sm.add_constant(x), sm.families.Binomial(), var_weights=weight)
    want = model.fit(cov_type="cluster", cov_kwds={"groups": groups, "use_correction": False})
    got = stats.logistic(y, x, sample_weight=7 * weight, groups=groups)
    assert table(got) == approx(np.c_[want.params, want.bse], rel=1e-6)


def test_a_sandwich_does_not_shrink_a_separated_terms_error(pbc):
    x = {"log_bili": pbc.log_bili, "stage1": pbc.stage == 1}
    assert stats.logistic(pbc.y, x, groups=pbc.id).terms[1].se == approx(1.8565792)


def test_a_thin_samples_sandwich_is_no_smaller_than_the_models_error(simulate):
    y, risk, other = simulate(24)
    plain, robust = (stats.logistic(y, np.c_[risk, other], groups=g) for g in (None, range(24)))
    assert (table(robust)[:, 1] >= table(plain)[:, 1]).all()


def test_a_copy_of_the_outcome_is_named_and_still_fitted():
    random = np.random.default_rng(0)
    y = random.random(5000) < 0.3
    fit = stats.logistic(y, np.c_[random.normal(size=(5000, 15)), y])
    assert fit.separating == ("x16",)
    assert np.isfinite(table(fit)).all()


def test_a_level_whose_only_event_is_explained_by_an_outlier_is_nearly_separated(simulate):
    y, risk, _ = simulate(200)
    level = (y == 0) & (np.arange(200) < 20)
    risk[y.argmax()] = 10
    assert stats.logistic(y, {"risk": risk * np.where(risk > 1, 1e4, 1)}).separation is None
    level[y.argmax()] = True
    fit = stats.logistic(y, {"risk": risk, "level": level})
    assert (fit.separation, fit.separating) == ("near", ("level",))
    assert "Firth" in fit.method and fit.terms[1].se < 3


def test_useless_columns_are_named_and_change_nothing(simulate):
    y, risk, other = simulate(200)
    fit = stats.logistic(y, {"k": [0.1] * 200, "a": risk, "b": other, "c": 2 * risk - other + 1})
    assert [t.problem for t in fit.terms] == ["constant", None, None, "collinear"]
    assert table(fit)[[0, 2, 3]] == approx(table(stats.logistic(y, np.c_[risk, other])))
    assert np.isnan(fit.terms[3].ratio.estimate) and "No estimate for c" in fit.notes[1]
    alone = stats.logistic(y, {"k": [1] * 200}, groups=np.arange(200))
    assert alone.intercept.ratio.estimate == approx(y.mean() / (1 - y.mean()))


@pytest.mark.parametrize(
    ("predictors", "message"),
    [
        ({"age": [1, np.nan, 3]}, "age is nan at position 1"),
        ({"sex": ["f", "m", "f"]}, "sex cannot be read as numbers"),
        ({"age": [1, 2]}, "age has 2 values for 3 rows"),
        ({}, "empty"),
    ],
)
def test_bad_predictors_are_named(predictors, message):
    with pytest.raises(InputError, match=message):
        stats.logistic([0, 1, 0], predictors)
