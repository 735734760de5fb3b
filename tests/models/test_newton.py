import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

from graftwise.models.newton import fit_line, newton


def draw(seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(200), rng.random((200, 3)) < 0.4, rng.normal(size=200)])
    y = (rng.random(200) < expit(design @ [-1, 1.5, -1, 0.2, 0.7])).astype(float)
    return design, y, rng.uniform(0.2, 2, 200)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("start", [0.0, 3.0])
def test_against_statsmodels(soft, start):
    design, y, weight = draw(0)
    target, beta = 0.1 + 0.7 * y if soft else y, np.full(5, start)
    loss = newton(design, weight, (weight * target) @ design, np.zeros(5), 0.0, beta, np.inf)
    fit = sm.GLM(target, design, sm.families.Binomial(), var_weights=weight).fit()
    assert beta == pytest.approx(fit.params, abs=1e-3)
    assert loss == pytest.approx(
        -weight @ (target * np.log(fit.mu) + (1 - target) * np.log1p(-fit.mu))
    )


@pytest.mark.parametrize("seed", range(20))
def test_penalty_and_signs_against_scipy(seed):
    design, y, weight = draw(seed)
    design[:, 3] = np.where(np.arange(200) % 8, design[:, 1], design[:, 3])  # nearly a copy
    signs = np.append(0.0, np.random.default_rng(seed).choice([-1.0, 0, 1], 4))

    def objective(b):
        return weight @ (np.logaddexp(0, design @ b) - y * (design @ b)) + 0.35 * b[1:] @ b[1:]

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    best, beta = minimize(objective, np.zeros(5), bounds=bounds, tol=1e-12), np.zeros(5)
    loss = newton(design, weight, (weight * y) @ design, signs, 0.7, beta, np.inf)
    assert (beta * signs >= 0).all()
    assert loss == pytest.approx(objective(beta))
    assert loss == pytest.approx(best.fun, abs=1e-4)


def test_a_line_never_slopes_against_its_sign():
    design, y, weight = draw(0)
    x = -design[:, 1]
    intercept, slope, _ = fit_line(x, weight, weight @ y, (weight * y) @ x, 0.0)
    assert slope == 0
    assert expit(intercept) == pytest.approx(np.average(y, weights=weight))
