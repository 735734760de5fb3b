"""The search for exact rules, against brute force."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from graftwise.models.point_score.exact.few_rules import pose
from graftwise.models.point_score.exact.patterns import collapse, gather, refit
from graftwise.models.point_score.exact.screen import screen
from graftwise.models.point_score.exact.search import search
from graftwise.prepare.bins import learn_bins
from graftwise.prepare.variables import Variable

ROWS, RIDGE = 150, 0.7


def small_problem(seed):
    """Twelve rules on four correlated variables; and who meets each, worked out afresh."""
    rng = np.random.default_rng(seed)
    x = 0.7 * rng.normal(size=(ROWS, 1)) + 0.7 * rng.normal(size=(ROWS, 4))
    y = (rng.random(ROWS) < expit(x @ [1.4, -1.0, 0.6, 0] - 0.5)).astype(float)
    weight, cuts = rng.uniform(0.5, 1.5, ROWS), [-0.7, 0.0, 0.7]
    binned = learn_bins([*map(Variable, "abcd")], x, y, weight, dict.fromkeys("abcd", cuts))
    met = np.column_stack([column >= cut for column in x.T for cut in cuts[::-1]]).astype(float)
    return pose(binned, binned.table(np.ones(ROWS)), y, weight), met, y


def textbook_fit(columns, y, weight, ridge=RIDGE):
    """Plain ridge logistic regression, row by row: the penalised loss and the coefficients."""
    design = np.column_stack([np.ones(len(y)), columns])
    beta, penalty = np.zeros(design.shape[1]), np.append(0, np.full(design.shape[1] - 1, ridge))
    for _ in range(7):
        risk = expit(design @ beta)
        hessian = design.T * (weight * risk * (1 - risk)) @ design + np.diag(penalty)
        beta += np.linalg.solve(hessian, design.T @ (weight * (y - risk)) - penalty * beta)
    eta = design @ beta
    return weight @ (np.logaddexp(0, eta) - y * eta) + penalty @ beta**2 / 2, beta


def test_a_refit_on_patterns_equals_scikit_learn_on_rows():
    from sklearn.linear_model import LogisticRegression

    problem, met, y = small_problem(0)
    rules, beta = np.array([0, 4, 7, 2]), np.zeros(5)
    groups = gather(problem, np.arange(12))
    loss = refit(problem, groups, rules, beta)
    fit = LogisticRegression(C=1 / RIDGE, tol=1e-10).fit(met[:, rules], y, problem.weight)
    assert beta == pytest.approx([*fit.intercept_, *fit.coef_[0]], abs=1e-3)
    assert loss == pytest.approx(textbook_fit(met[:, rules], y, problem.weight)[0])
    pattern, design, _ = collapse(problem, groups, rules)
    assert (design[pattern[groups.group], 1:] == met[:, rules]).all()
    assert len(design) == len(np.unique(met[:, rules], axis=0))


@pytest.mark.parametrize("gathered", [[1, 4], [1, 4, 7], range(12)])
@pytest.mark.parametrize("many", [False, True], ids=["one vector", "two"])
def test_the_screen_is_half_the_score_statistic(gathered, many):
    problem, met, y = small_problem(1)
    problem, rules = problem._replace(ridge=0.0, weight=np.ones(ROWS)), np.array([1, 4])
    rules = np.delete(np.arange(12), 6) if many else rules
    groups = gather(problem, np.union1d(gathered, rules))
    problem = problem._replace(rule_target=y @ met, target=y.sum())
    fit = sm.GLM(y, sm.add_constant(met[:, rules]), sm.families.Binomial()).fit()
    patterns = collapse(problem, groups, rules)
    gains = screen(problem._replace(ridge=1e-9), groups, rules, patterns, fit.params)
    assert (gains[rules] == -1).all()
    for rule in set(range(12)) - set(rules):
        statistic = fit.score_test(exog_extra=met[:, [rule]], observed=False)[0]
        assert 2 * gains[rule] == pytest.approx(np.ravel(statistic)[0], rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_best_of_all_subsets(seed):
    problem, met, y = small_problem(seed)
    subsets = (c for k in (1, 2, 3) for c in combinations(range(12), k))
    fits = {rules: textbook_fit(met[:, rules], y, problem.weight)[0] for rules in subsets}
    best, found = min(fits, key=fits.get), search(problem, 3)
    assert tuple(sorted(found.rules)) == best
    assert found.loss == pytest.approx(fits[best])


def test_a_rule_must_earn_its_price():
    problem, met, y = small_problem(0)
    none = textbook_fit(met[:, []], y, problem.weight)[0]
    gain = none - min(textbook_fit(met[:, r], y, problem.weight)[0] for r in range(12))
    assert len(search(problem, 1, gain - 0.01).rules) == 1
    assert len(search(problem, 1, gain + 0.01).rules) == 0
