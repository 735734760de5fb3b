from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from graftwise import InputError
from graftwise.explain import shap_values
from graftwise.models.base import RiskModel
from graftwise.models.catalogue import make_model
from graftwise.prepare.preparation import Preparation

COLUMNS = ["age", "creatinine", "crp", "ward"]


class Tangled(RiskModel):
    """Known only by `_risk`, with a three-way interaction and an effect of blanks."""

    asked, random_state = 0, 0

    def _fit(self, data, rng):
        return self._risk(data.values)

    def _risk(self, values):
        self.asked += len(values)
        age, creatinine, crp, ward = values.T
        return expit((age / 50 - 1) * creatinine * (ward == 0) + np.isnan(crp) - 1)


def fitted(key, frame, columns=COLUMNS, **known):
    model = Tangled() if key == "tangled" else make_model(key, known, {}).set_params(random_state=0)
    return model.fit(frame[columns], frame.died)


def output(model, frame, scale):
    risk = model.predict_proba(frame)[:, 1]
    return risk if scale == "risk" else logit(risk)


def brute_force(model, rows, background, found):
    """Shapley's formula over every coalition, through nothing but `predict_proba`."""
    names, n = found.names, len(found.names)
    own = rows.iloc[np.repeat(np.arange(len(rows)), len(background))].reset_index(drop=True)
    others = pd.concat([background] * len(rows), ignore_index=True)
    worth = {
        frozenset(group): output(model, others.assign(**own[list(group)]), found.scale)
        .reshape(len(rows), -1)
        .mean(axis=1)
        for size in range(n + 1)
        for group in combinations(names, size)
    }
    shares = [
        sum(
            (worth[s | {name}] - worth[s]) / (n * comb(n - 1, len(s)))
            for s in worth
            if name not in s
        )
        for name in names
    ]
    return np.transpose(shares), worth[frozenset()][0]


@pytest.mark.parametrize(
    ("key", "columns", "method", "tolerance"),
    [
        ("score", COLUMNS, "additive", 1e-9),
        ("logistic", COLUMNS, "additive", 1e-9),
        ("forest", ["age", "creatinine", "noise", "sex"], "trees", 1e-6),
        ("boosting", ["age", "creatinine", "noise", "sex"], "trees", 1e-5),
        # A variable's several columns are added up, which is near its own Shapley value.
        ("forest", COLUMNS, "trees", 0.005),
        ("svm", COLUMNS, "sampled", 0.02),
        ("tangled", COLUMNS, "sampled", 0.03),
    ],
)
def test_values_are_shapleys(patients, key, columns, method, tolerance):
    frame = patients(400)
    model, rows, background = fitted(key, frame, columns), frame[:12], frame[100:130]
    found = shap_values(model, rows, background)
    exact, base = brute_force(model, rows, background, found)
    assert found.method == method and np.abs(exact).mean() > 10 * tolerance / 2
    assert found.values == pytest.approx(exact, abs=tolerance)
    assert found.base == pytest.approx(base, abs=1e-5)
    total = found.base + found.values.sum(axis=1)
    assert total == pytest.approx(output(model, rows, found.scale), abs=1e-5)


@pytest.mark.parametrize(("imputations", "method"), [(1, "additive"), (3, "sampled")])
def test_values_add_up_under_chained_imputation(patients, imputations, method):
    frame = patients()
    plan = Preparation(impute="chained", imputations=imputations)
    model = fitted("logistic", frame, preparation=plan)
    found = shap_values(model, frame[:20])
    assert found.method == method
    assert found.base + found.values.sum(axis=1) == pytest.approx(
        output(model, frame[:20], "log-odds")
    )


def test_sampling_keeps_to_its_budget_and_its_seed(patients):
    frame = patients()
    model = fitted("tangled", frame)
    model.asked, state = 0, np.random.get_state()[1].copy()  # noqa: NPY002
    found = shap_values(model, frame, budget=9000, seed=1)
    assert len(found.values) == 50 and model.asked <= 9000 * 1.02
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    again, other = (shap_values(model, frame, budget=9000, seed=seed).values for seed in (1, 2))
    assert (found.values == again).all() and (found.values != other).any()


@pytest.mark.parametrize("key", ["score", "logistic", "forest", "boosting", "svm"])
def test_a_model_without_variables_has_only_a_base(patients, key):
    frame = patients(60).assign(same=1.0)
    model = fitted(key, frame, ["same"])
    found = shap_values(model, frame)
    assert found.values.shape == (60, 0)
    assert found.base == pytest.approx(output(model, frame, found.scale)[0], abs=1e-5)


def test_a_missing_column_is_named(patients):
    frame = patients()
    with pytest.raises(InputError, match='needs "age"'):
        shap_values(fitted("tangled", frame), frame.drop(columns="age"))
