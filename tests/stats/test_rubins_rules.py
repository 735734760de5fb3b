import math

import numpy as np
import pytest
from scipy.stats import chi2, f, t

from graftwise import InputError, stats
from graftwise.stats.rubins_rules import pooled_chi_square, pooled_term, pooled_wald, rubin
from graftwise.stats.significance import from_chi_square


def test_a_pooled_estimate_worked_by_hand():
    # Within 0.05, between 0.04, total 0.05 + 4/3 x 0.04 = 31/300, of which 16/31 is the blanks'.
    large, observed = 2 * (31 / 16) ** 2, 21 / 23 * 20 * 15 / 31
    df = large * observed / (large + observed)
    found = rubin([0.8, 1.0, 1.2], [0.04, 0.05, 0.06], df=20)
    assert found.df == pytest.approx(df) and rubin([0.8, 1, 1.2], [0.05] * 3).df == pytest.approx(
        large
    )
    limits = t.interval(0.95, df, 1.0, math.sqrt(31 / 300))
    assert (found.effect.low, found.effect.high) == pytest.approx(limits)
    assert found.p == pytest.approx(2 * t.sf(1 / math.sqrt(31 / 300), df))


def test_pooled_fits_agree_with_statsmodels():
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    y = 1.0 * (rng.logistic(size=200) < x @ [1.0, 0.5])
    tables = [x + (np.arange(200) < 60)[:, None] * rng.normal(size=(200, 2)) for _ in range(6)]

    class Replay:
        waiting = iter(tables)

        def update(self):
            self.data = next(self.waiting)

    theirs = sm.MI(
        Replay(),
        sm.Logit,
        lambda table: (y, sm.add_constant(table)),
        fit_kwds=lambda table: {"disp": 0},
        burn=0,
        nrep=6,
        skip=0,
    ).fit()
    each = zip(*(stats.logistic(y, table).terms for table in tables), strict=True)
    ours = [pooled_term(terms, 197) for terms in each]
    assert [own.coefficient for own in ours] == pytest.approx(theirs.params[1:])
    assert [own.se for own in ours] == pytest.approx(theirs.bse[1:])


def test_a_fits_covariance_is_that_of_statsmodels():
    import statsmodels.api as sm

    rng = np.random.default_rng(1)
    x, groups = rng.normal(size=(300, 2)) @ [[1, 4], [0, 9]], np.arange(300) // 2
    y, time = 1.0 * (rng.logistic(size=300) < x[:, 0]), rng.exponential(size=300)
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    for own, options in ((None, {}), (groups, robust)):
        theirs = sm.Logit(y, sm.add_constant(x)).fit(disp=0, **options).cov_params()
        assert stats.logistic(y, x, groups=own).covariance == pytest.approx(theirs[1:, 1:])
    theirs = sm.PHReg(time, x, y, ties="efron").fit().cov_params()
    found = stats.cox(time, y, np.column_stack([np.ones(300), x])).covariance
    assert found[1:, 1:] == pytest.approx(theirs, rel=1e-5) and np.isnan(found[0]).all()


def test_joint_tests_worked_by_hand():
    # Between: 1 and 0 on the diagonal, so the variance rises by 4/3 x 1/2; t = 4.
    found = pooled_wald([[1, 2], [2, 2], [3, 2]], [np.eye(2)] * 3)
    assert found.p == pytest.approx(f.sf(8 / 2 / (5 / 3), 2, 4 * 1.5 * 2.5**2 / 2))
    assert pooled_wald([[1, 2]], [np.eye(2)]).p == pytest.approx(chi2.sf(5, 2))
    # The roots 2, 3 and 4 have a variance of 1.
    found = pooled_chi_square([from_chi_square("", value, 1) for value in (4, 9, 16)])
    assert found.p == pytest.approx(f.sf((29 / 3 - 8 / 3) / (7 / 3), 1, 2 * 1.75**2))
    alike = [from_chi_square("", 5, 2)] * 20
    assert pooled_chi_square(alike).p == pytest.approx(chi2.sf(5, 2), rel=1e-3)


def test_joint_tests_keep_their_level():
    """Proper imputations of three normal means, of which 30% of the information is missing."""
    rng, wald, squares = np.random.default_rng(0), [], []
    for _ in range(1000):
        draws = rng.normal(0, 0.7**-0.5, 3) + rng.normal(0, (1 / 0.7 - 1) ** 0.5, (20, 3))
        wald.append(pooled_wald(draws, [np.eye(3)] * 20).p)
        squares.append(pooled_chi_square([from_chi_square("", d @ d, 3) for d in draws]).p)
    for p in (wald, squares):
        assert np.mean(np.less(p, 0.05)) == pytest.approx(0.05, abs=0.02)


def test_one_estimate_cannot_be_pooled():
    with pytest.raises(InputError, match="one for each imputation"):
        rubin([1.0], [0.1])
