"""Case-control samples of a simulated population, against that population's true risks."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import InputError
from graftwise.models import forest


@pytest.fixture(scope="module")
def population():
    rng, n = np.random.default_rng(0), 60_000
    frame = pd.DataFrame({"a": rng.normal(size=n).round(2), "b": rng.integers(2, size=n)})
    truth = expit(-3.8 + frame.a + 0.9 * frame.b)
    return frame.assign(died=(rng.random(n) < truth).astype(int)), truth


def drawn(population, seed, n=400):
    return population[0].groupby("died").sample(n, random_state=seed)


@pytest.mark.parametrize("key", ["score", "logistic", "forest"])
def test_everything_follows_the_stated_prevalence(key, population, quick, monkeypatch):
    monkeypatch.setattr(forest, "TUNING_TREES", 5)
    monkeypatch.setattr(forest, "TREES", 30)
    (everyone, truth), rate = population, round(population[0].died.mean(), 3)
    settings = {
        "outcome": {"prevalence": rate},
        "models": {"run": [], "deliver": key},
        "beat": {"A": "a"},
        "analyses": {"sample_size": True, "table_one": True},
    }
    found = quick(drawn(population, 1), settings=settings)
    some = everyone[:20_000]
    risk, y = found.model.predict_proba(some)[:, 1], some.died.to_numpy()
    assert risk.mean() == pytest.approx(rate, rel=0.3 if key == "forest" else 0.12)
    assert np.abs(risk - truth[:20_000]).mean() < (0.03 if key == "forest" else 0.015)
    own, positive = found.models[key], risk >= found.model.threshold
    # For calibrated risks, Youden's threshold is the prevalence.
    assert rate / 2 < found.model.threshold < 2 * rate and found.findings.rate == pytest.approx(
        rate
    )
    assert own.at_threshold.ppv.estimate == pytest.approx(y[positive].mean(), abs=0.025)
    benefit = np.mean((risk >= 0.05) * (y - (1 - y) * 0.05 / 0.95))
    at = own.decision.thresholds.index(0.05)
    assert own.decision.net_benefit[at] == pytest.approx(benefit, abs=0.005)
    assert abs(found.models["A"].in_the_large.estimate) < 0.1
    assert all(abs(b.predicted - b.observed.estimate) < 0.15 for b in found.findings.totals)
    assert "prevalence" in found.findings.skipped["sample_size"]
    assert f"{100 * rate:g}% have the event" in found.model.use.population
    assert "case-control sample" in repr(found)


@pytest.mark.parametrize("how", ["intercept", "refit"])
def test_a_validation_and_its_update_follow_it(how, population, typed, validate):
    everyone, truth = population
    model = typed("intercept = -3\n[terms]\na = 1\nb = 0.9")
    mapping = {"outcome": {"prevalence": everyone.died.mean()}}
    found = validate(model, drawn(population, 2), mapping=mapping, update=how)
    expected = everyone.died.mean() / model.predict(everyone).risk.mean()
    assert found.models["logistic"].observed_expected.estimate == pytest.approx(expected, rel=0.1)
    assert np.abs(found.model.predict(everyone).risk - truth).mean() < 0.008
    assert found.models["updated"].observed_expected.estimate == pytest.approx(1, abs=0.1)
    assert found.findings.external.case_mix[0].here.mean == pytest.approx(0, abs=0.12)
    assert "taken as a whole cohort" in validate(found.model, everyone[:600]).findings.warnings[-1]


def test_it_is_refused_with_a_follow_up_time(quick, patients):
    outcome = {"time": "age", "horizon": 50, "prevalence": 0.05}
    with pytest.raises(InputError, match="prevalence cannot go with a follow-up time"):
        quick(patients(), settings={"outcome": outcome})
