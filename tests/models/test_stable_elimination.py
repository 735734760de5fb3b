import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from graftwise.models.stable.elimination import (
    EliminationPath,
    WeightedRows,
    eliminate,
    ridge,
    thin,
)
from graftwise.models.stable.kernel import sorted_aucs
from graftwise.splits import stratified_folds


def table(rows, columns, seed, weighted=False):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4)) @ rng.normal(0, 0.5, (4, columns))
    X += rng.normal(size=X.shape)
    y = (0.5 * X[:, :4].sum(axis=1) + rng.logistic(size=rows) > 0).astype(float)
    return WeightedRows(X, y, rng.uniform(0.2, 2, rows) if weighted else np.ones(rows))


def tight(rows, C):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12).fit(*rows)


def area(model, rows):
    return roc_auc_score(rows.y, model.decision_function(rows.X), sample_weight=rows.weight)


@pytest.mark.parametrize(
    ("rows", "columns", "C", "weighted", "required"),
    [(290, 73, 1.0, False, []), (150, 14, 0.1, True, [9, 12]), (40, 35, 10.0, True, [])],
)
def test_the_path_is_that_of_a_tightly_converged_plain_loop(rows, columns, C, weighted, required):
    everyone, cut = table(rows, columns, rows, weighted), round(0.7 * rows)
    train, test = everyone.take(np.arange(cut)), everyone.take(np.arange(cut, rows))
    folds = stratified_folds(train.y, np.arange(cut), 3, np.random.default_rng(0))
    path = eliminate(train, test, folds, np.isin(np.arange(columns), required), C)
    left, dropped = list(range(columns)), []
    for step in range(columns + 1 - max(len(required), 1)):
        part = train.only(left)
        model = tight(part, C)
        assert path.coefficients[step, left] == pytest.approx(model.coef_[0], abs=2e-4)
        assert not path.coefficients[step, dropped].any()
        if step % 4 == 0:
            scored = [area(tight(part.take(f.train), C), part.take(f.test)) for f in folds]
            assert path.validation[step] == pytest.approx(np.mean(scored), abs=1e-9)
            assert path.test[step] == pytest.approx(area(model, test.only(left)), abs=1e-9)
        size = np.where(np.isin(left, required), np.inf, np.abs(model.coef_[0]))
        dropped.append(left.pop(size.argmin()))
    assert path.dropped.tolist() == dropped[:-1]


@pytest.mark.parametrize("C", [1e-6, 1.0, 1e6])
@pytest.mark.parametrize("trouble", ["separated", "copies", "one event", "outlier"])
def test_every_step_solves_its_equations_on_hard_tables(trouble, C):
    X, y, weight = table(120, 12, 1, weighted=True)
    if trouble == "separated":
        y = (X[:, 0] > 0).astype(float)
    elif trouble == "copies":
        X[:, 1:4], X[:, 5] = X[:, [0]], 0
    elif trouble == "one event":
        y = (np.arange(120) == 7).astype(float)
    else:
        X[3, 2] = 200
    rows = WeightedRows(X, y, weight)
    path = eliminate(rows, rows, [], np.zeros(12, bool), C)

    def loss(intercept, beta):
        eta = intercept + X @ beta
        return weight @ (np.logaddexp(0, eta) - y * eta) + beta @ beta / (2 * C)

    for step, coefficients in enumerate(path.coefficients):
        left = np.delete(np.arange(12), path.dropped[:step])
        cold, beta = ridge(rows.only(left), C), np.zeros(12)
        beta[left] = cold[1:]
        residual = weight * (y - expit(cold[0] + X @ beta))
        assert residual.sum() == pytest.approx(0, abs=1e-5)
        assert residual @ X[:, left] == pytest.approx(cold[1:] / C, abs=1e-4)
        assert loss(cold[0], coefficients) == pytest.approx(loss(cold[0], beta), abs=1e-4)


def test_the_auc_counts_ties_as_half_and_honours_weights():
    rng = np.random.default_rng(0)
    scores, y, weight = rng.integers(4, size=(5, 60)) / 3, np.arange(60) % 2.0, rng.random(60)
    expected = [roc_auc_score(y, row, sample_weight=weight) for row in scores]
    assert sorted_aucs(scores, scores.argsort(axis=1), y, weight) == pytest.approx(expected)


def test_of_equally_good_steps_the_smallest_is_best():
    validation = np.array([0.7, 0.8, 0.75, 0.8, 0.6])
    assert EliminationPath(np.arange(4), np.zeros((5, 5)), validation, validation).best == 3


def test_halving_a_wide_table_keeps_the_strong_and_the_required():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 500))
    rows = WeightedRows(X, (X[:, 17] - X[:, 400] > 0).astype(float), np.ones(200))
    left = thin(rows, np.arange(500) == 3, 1.0, 20)
    assert len(left) == 20
    assert {3, 17, 400} <= set(left)
