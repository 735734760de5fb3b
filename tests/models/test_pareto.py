"""`ParetoNetwork` on simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from graftwise.errors import InputError
from graftwise.models.logistic import PlainLogistic, RidgeLogistic
from graftwise.models.pareto import LossNetwork, ParetoNetwork
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import encode

SMALL = {"population": 20, "generations": 14}


def pairs(truth, rows, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(rows, 17)), rng.random((rows, 40)) < 0.3])
    frame = pd.DataFrame(X, columns=["donor", "recipient", *(f"v{j}" for j in range(55))])
    return frame, rng.random(rows) < expit(truth(frame))


def risk(model, frame):
    return model.predict_proba(frame)[:, 1]


@pytest.fixture(scope="module")
def fitted(cohort):
    frame, y, _ = cohort(600)
    return ParetoNetwork(**SMALL).fit(frame, y), frame, y


def test_it_beats_logistic_regression_on_a_planted_interaction():
    def truth(f):
        return -2.5 + 0.3 * f.donor + 0.3 * f.recipient + 1.5 * f.donor * f.recipient

    train, (new, y) = pairs(truth, 1003, 0), pairs(truth, 5000, 1)
    ours, *lines = (
        roc_auc_score(y, risk(model().fit(*train), new))
        for model in (ParetoNetwork, PlainLogistic, RidgeLogistic)
    )
    assert ours > max(lines) + 0.08


def test_on_noise_it_stays_by_the_prevalence_where_the_papers_procedure_does_not():
    (frame, y), (new, new_y) = (pairs(lambda f: -2.1, n, n) for n in (1003, 5000))
    ours, paper = ParetoNetwork().fit(frame, y), ParetoNetwork(effort="paper", generations=50)
    flat = log_loss(new_y, np.full(5000, y.mean()))
    assert log_loss(new_y, risk(ours, new)) < flat + 0.005
    assert log_loss(new_y, risk(paper.fit(frame, y), new)) > flat + 0.03
    assert roc_auc_score(y, risk(paper, frame)) > 0.7
    for model in (ours, ours.loss_model_, paper, paper.loss_model_):
        assert roc_auc_score(y, model.training_risk_) < 0.59
    assert paper.survival_model_.network_.formula() == paper.front_[0].network.formula()
    assert paper.loss_model_.network_.formula() == paper.front_[-1].network.formula()


def test_on_an_additive_truth_it_keeps_up_with_ridge_and_the_loss_end_is_balanced():
    def truth(f):
        return -2.4 + (f - f.mean()).to_numpy() @ np.random.default_rng(5).normal(0, 0.25, 57)

    train, (new, y) = pairs(truth, 1003, 0), pairs(truth, 5000, 1)
    model, ridge = ParetoNetwork().fit(*train), RidgeLogistic().fit(*train)
    assert log_loss(y, risk(model, new)) < log_loss(y, risk(ridge, new)) + 0.01
    called = model.loss_model_.predict(new)
    assert min(called[y].mean(), 1 - called[~y].mean()) > 0.6
    assert model.predict(new)[y].mean() < 0.4


def test_the_front_runs_from_least_error_to_greatest_sensitivity(fitted):
    scores = np.array([(m.objective, m.ms) for m in fitted[0].front_])
    assert len(scores) > 3
    assert (np.diff(scores, axis=0) > 0).all()


@pytest.mark.parametrize("end", ["survival_model_", "loss_model_"])
def test_an_ends_weights_and_its_formula_give_its_output(fitted, end):
    model, frame = getattr(fitted[0], end), fitted[1]
    X = model.design_.apply(encode(model.variables_, frame))
    hidden = expit(model.hidden_bias_ + X @ model.hidden_weights_.T)
    expected = risk(model, frame)
    assert expit(model.output_bias_ + hidden @ model.output_weights_) == pytest.approx(expected)
    known = {"sigmoid": expit} | {f"x{j + 1}": column for j, column in enumerate(X.T)}
    lines = model.formula().splitlines()
    exec("\n".join(line for line in lines[::-1] if line[0] != "x"), known)
    assert known["output"] == pytest.approx(expected, abs=0.002)
    assert any(line.endswith("-1 to 1 as meld goes from 6 to 40") for line in lines)
    assert roc_auc_score(fitted[2], model.training_risk_) > 0.7


def test_the_two_estimators_are_the_two_ends(fitted):
    model, frame, y = fitted
    assert (risk(model, frame) == risk(model.survival_model_, frame)).all()
    loss = LossNetwork(**SMALL).fit(frame, y)
    assert (risk(loss, frame) == risk(model.loss_model_, frame)).all()
    assert (loss.training_risk_ == model.loss_model_.training_risk_).all()
    assert risk(loss, frame).mean() > risk(model, frame).mean() + 0.03


def test_a_second_fit_forgets_the_first(cohort):
    (frame, y, _), first = cohort(200), cohort(300, seed=1)[:2]
    options = SMALL | {"preparation": Preparation(impute="chained", imputations=2)}
    again = ParetoNetwork(**options).fit(*first).fit(frame, y).loss_model_
    assert (risk(again, frame) == risk(LossNetwork(**options).fit(frame, y), frame)).all()


@pytest.mark.parametrize(
    ("option", "value"),
    [("population", 1), ("population", "100"), ("generations", 2.5), ("effort", "more")],
)
def test_a_bad_option_is_named(option, value, cohort):
    with pytest.raises(InputError, match=f"{option} is {value!r}"):
        ParetoNetwork(**{option: value}).fit(*cohort(60)[:2])
