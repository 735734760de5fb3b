import numpy as np
import pytest
from pytest import approx
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from statsmodels.stats.meta_analysis import combine_effects

from graftwise import stats
from graftwise.errors import InputError


def centres(seed, tau=0.4, k=10):
    random = np.random.default_rng(seed)
    variances = random.uniform(0.01, 0.1, k)
    return random.normal(1, np.sqrt(variances + tau**2)), variances


@pytest.mark.parametrize("seed", range(3))
def test_paule_mandel_equals_statsmodels(seed):
    values, variances = centres(seed)
    want = combine_effects(values, variances, method_re="pm", use_t=True, atol=1e-12)
    got = stats.random_effects(values, variances, "paule-mandel")
    assert (got.tau2, got.mean.estimate) == approx((want.tau2, want.mean_effect_re))
    usual, hartung_knapp = want.conf_int(use_t=True)[1::2]
    assert (got.mean.low, got.mean.high) == approx(max(usual, hartung_knapp, key=np.ptp))
    assert got.heterogeneity.p == approx(want.test_homogeneity().pvalue)


@pytest.mark.parametrize(("seed", "tau"), [(0, 0.4), (1, 0.1), (2, 0), (3, 3)])
def test_reml_maximises_the_likelihood_of_the_contrasts(seed, tau):
    values, variances = centres(seed, tau)
    basis = null_space(np.ones((1, 10)))

    def likelihood(tau2):
        return multivariate_normal.logpdf(values @ basis, cov=basis.T * (variances + tau2) @ basis)

    best = stats.random_effects(values, variances).tau2
    rivals = [0, best * 0.999, best * 1.001, *np.geomspace(1e-4, 50, 30)]
    assert likelihood(best) >= max(map(likelihood, rivals))


def test_with_equal_variances_i2_is_higgins_share():
    got = stats.random_effects(centres(0)[0], [0.02] * 10)
    assert got.i2 == approx(1 - 9 / got.heterogeneity.statistic)


def test_intervals_cover_the_mean_and_a_new_centre():
    fits = [stats.random_effects(*centres(seed), "paule-mandel") for seed in range(600)]
    new = np.random.default_rng(600).normal(1, 0.4, 600)
    assert 0.93 < np.mean([f.mean.low < 1 < f.mean.high for f in fits]) < 0.98
    inside = [f.prediction.low < v < f.prediction.high for f, v in zip(fits, new, strict=True)]
    assert 0.91 < np.mean(inside) < 0.98


def test_centres_that_agree_keep_their_sampling_error():
    got = stats.random_effects([0.7, 0.7], [0.02, 0.02])
    assert (got.tau2, got.i2, got.se) == approx((0, 0, 0.1))
    assert np.isnan(got.prediction.low)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="fewer than two"):
        stats.random_effects([1], [1])
    with pytest.raises(InputError, match="not above 0"):
        stats.random_effects([1, 2], [1, 0])
