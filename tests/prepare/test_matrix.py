from dataclasses import fields

import numpy as np
import pytest
from scipy.stats import zscore

from graftwise.errors import InputError
from graftwise.prepare.matrix import Design
from graftwise.prepare.preparation import Preparation, TrainingRows
from graftwise.prepare.variables import Variable

NAN = np.nan


def learn(values, variables=None, scale=None, clip=True, **asked):
    values, n = np.array(values, float), len(values)
    variables = variables or [Variable(f"x{j}") for j in range(values.shape[1])]
    rows = values, np.zeros(n), np.ones(n), np.arange(n)
    return Design.learn(TrainingRows(variables, *rows, Preparation(**asked)), scale, clip)


def correlated(rows, seed=0):
    """Normal columns with a correlation of 0.5, whole and with a fifth blank."""
    rng = np.random.default_rng(seed)
    whole = (rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1))) * [1, 10, 0.1, 1] + 50
    return whole, np.where(rng.random(whole.shape) < 0.2, NAN, whole)


def test_levels_and_learned_blanks_become_named_flags():
    variables = [Variable("a", blanks=True), Variable("b", ("x", "y", "z"), False)]
    values = np.tile([[7.0, 2], [NAN, 0], [8, NAN], [90, 0], [8, 0]], (12, 1))
    design = learn(values, variables)
    assert design.names == ["a", "a is blank", "b = x", "b = y", "b = z"]
    assert design.apply(values[:3]).tolist() == [
        [7, 0, 0, 0, 1],
        [8, 1, 1, 0, 0],
        [8, 0, 0.75, 0, 0.25],
    ]


def test_scaling_tames_an_outlier_and_keeps_a_rare_flag():
    number = np.append(np.arange(200.0), 1e6)
    values = np.column_stack([number, np.arange(201) == 0, np.full(201, 7.1)])
    variables = [Variable("a"), Variable("b", ("0", "1")), Variable("c")]
    scaled = learn(values, variables, "standard").apply(values)
    assert scaled[:, 0] == pytest.approx(zscore(number.clip(5, 195)))
    assert np.ptp(scaled[:, 1]) == pytest.approx(2)
    assert scaled[:, 2] == pytest.approx(0)
    ranged = learn(values, variables, "range").apply(values)
    assert (ranged.min(axis=0).tolist(), ranged.max(axis=0).tolist()) == ([-1, -1, 0], [1, 1, 0])
    assert learn(values, variables, clip=False).apply(values).tolist() == values.tolist()


def test_shapiro_takes_the_mean_the_median_or_the_mode_and_flags_stable_columns():
    rng = np.random.default_rng(0)
    normal, skewed = rng.normal(size=400), rng.lognormal(size=400)
    values = np.column_stack([normal, skewed, skewed, rng.choice(3, 400, p=[0.3, 0.25, 0.45])])
    values[:6] = NAN
    variables = [*(Variable(name) for name in "abc"), Variable("d", ("x", "y", "z"), False)]
    assert "c is blank" not in learn(values, variables, impute="shapiro", stable=["c"]).names
    design = learn(values, variables, impute="shapiro", stable=["c"], scored_blanks=True)
    filled = dict(zip(design.names, design.apply(values)[0], strict=True))
    assert filled.pop("b") == pytest.approx(np.median(skewed[6:]), abs=0.03)
    means = {"a": normal[6:].mean(), "c": skewed[6:].mean()}
    assert filled == pytest.approx(means | {"c is blank": 1, "d = x": 0, "d = y": 0, "d = z": 1})


@pytest.mark.parametrize(("impute", "within"), [("chained", 0.1), ("neighbours", 0.35)])
def test_chained_equations_find_the_conditional_mean(impute, within):
    design, (_, new) = learn(correlated(4000)[1], impute=impute), correlated(500, 1)
    z, blank = (new - 50) / [1, 10, 0.1, 1], np.isnan(new)
    truth = np.nansum(z, axis=1) / ((~blank).sum(axis=1) + 1)  # of the shared part
    error = (design.apply(new) - 50) / [1, 10, 0.1, 1] - truth[:, None]
    assert np.abs(error[blank]).mean() < within


@pytest.mark.parametrize("impute", ["chained", "neighbours"])
def test_imputations_spread_as_the_true_values_do_and_their_risks_are_pooled(impute):
    design = learn(correlated(4000)[1], impute=impute, imputations=10)
    new = correlated(300, 1)[0] * [NAN, 1, 1, 1]
    draws = np.array([design.apply(new, draw)[:, 0] for draw in range(10)])
    assert draws.std(axis=0).mean() == pytest.approx(1.25**0.5, abs=0.15)
    assert design.pooled(new, lambda X: X[:, 0] ** 2) == pytest.approx((draws**2).mean(axis=0))


@pytest.mark.parametrize("impute", ["chained", "neighbours"])
@pytest.mark.parametrize("draw", [None, 2])
def test_a_rows_imputation_ignores_the_rows_beside_it(impute, draw):
    design, new = learn(correlated(300)[1], impute=impute, imputations=3), correlated(40, 1)[1]
    alone = np.vstack([design.apply(row[None], draw) for row in new])
    np.testing.assert_array_equal(design.apply(new, draw), alone)


def test_a_chain_holds_no_rows():
    chain = learn(correlated(300)[1], impute="chained", imputations=3).chain
    assert max(getattr(chain, part.name).size for part in fields(chain)) == 4 * 4


def test_several_imputations_need_a_method_that_draws():
    with pytest.raises(InputError, match='need impute = "chained"'):
        Preparation.checked({"imputations": 5}, "[prepare]")
