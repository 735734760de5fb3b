import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import norm, ttest_rel

from graftwise import stats
from graftwise.errors import InputError


@pytest.mark.parametrize("unit", [1, 1000])
def test_friedman_and_wilcoxon_match_r(r, shared, agrees, unit):
    folds = pd.read_csv(shared / "reference/r/data/fold_auc_permille.csv") / unit
    agrees(stats.friedman(folds), r["paired"]["friedman"], 1e-10)
    for pair, want in r["paired"]["wilcoxon"].items():
        a, b = pair.split("_vs_")
        agrees(stats.wilcoxon(folds[a], folds[b]), want["normal_corrected"], 1e-10)


def test_wilcoxon_is_exact_where_r_is(r, pbc, agrees):
    got = stats.wilcoxon(pbc.age[pbc.y == 1][:15], pbc.age[pbc.y == 0][:15])
    agrees(got, r["paired"]["wilcoxon_exact_age_first_15"], 1e-10)
    assert got.test.endswith("exact")


def test_nemenyi_of_two_columns_is_the_normal_sign_test():
    got = stats.nemenyi([[2, 1]] * 12 + [[1, 2]] * 4)
    assert got.mean_ranks.tolist() == [1.25, 1.75]
    assert got.p == approx(np.array([[1, 2 * norm.sf(2)], [2 * norm.sf(2), 1]]))
    assert got.critical_difference == approx(norm.ppf(0.975) / 4)


def test_nemenyi_holds_the_error_rate_over_all_pairs():
    random = np.random.default_rng(0)
    limit = stats.nemenyi(random.random((30, 5))).critical_difference
    ranks = random.random((10_000, 30, 5)).argsort(axis=2).mean(axis=1)
    assert np.mean(np.ptp(ranks, axis=1) > limit) == approx(0.05, abs=0.01)


def test_corrected_t_test_widens_the_paired_one():
    a, b = np.random.default_rng(0).normal(0.7, 0.05, (2, 30))
    plain, got = ttest_rel(a, b), stats.corrected_t_test(a, b, test_share=0.1)
    wider = np.sqrt(1 + 30 / 9)
    assert (got.statistic, got.df) == approx((plain.statistic / wider, 29))
    assert got.effect.high - got.effect.low == approx(np.ptp(plain.confidence_interval()) * wider)
    assert stats.corrected_t_test(a, b, 1e-12).p == approx(plain.pvalue)


def test_identical_models_give_no_p():
    a = [0.7, 0.8, 0.6]
    p = [stats.wilcoxon(a, a).p, stats.corrected_t_test(a, a, 0.2).p, stats.friedman(np.c_[a, a]).p]
    assert stats.bonferroni([*p, 0.01, 0.3]) == approx([np.nan] * 3 + [0.05, 1], nan_ok=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.friedman([[1, 2, 3]]), "two rows"),
        (lambda: stats.wilcoxon([1, 2], [1]), "1 values for 2 rows"),
        (lambda: stats.corrected_t_test([1, 2], [2, 1], 10), "test_share is 10"),
        (lambda: stats.bonferroni([5]), "from 0 to 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
