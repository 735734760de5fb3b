import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise.settings.study import merged

OLD_HCV = 'donor_age > 55 and hcv == "yes"'


def simulate(truth, n=700, seed=0):
    """Under "interaction", an old liver fails in hepatitis C. The other truths are additive."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "donor_age": rng.integers(18, 85, n),
            "donor_creatinine": np.exp(rng.normal(0, 0.3, n)).round(2),
            "age": rng.integers(20, 72, n),
            "meld": rng.integers(8, 40, n),
            "hcv": rng.choice(["no", "yes"], n),
            "cold_ischaemia_h": rng.uniform(3, 13, n).round(1),
        }
    )
    old = frame.donor_age > 55
    odds = {
        "interaction": -2.8 + 4 * (old & (frame.hcv == "yes")),
        "donor": -2 + 0.04 * (frame.donor_age - 50),
        "straight": -1.5 + 0.03 * (frame.donor_age - 50) + 0.1 * (frame.meld - 24),
        "bent": -3.5 + 1.5 * old + 2 * (frame.meld > 30) + ((frame.age - 46) / 18) ** 2,
    }[truth]
    return frame.assign(lost=np.where(rng.random(n) < expit(odds), "yes", "no"))


@pytest.fixture(scope="session")
def pairs():
    return simulate


@pytest.fixture(scope="session")
def crossed():
    """Settings that let a card or an equation see the interaction."""
    return {"derived": {"old_hcv": OLD_HCV}}


@pytest.fixture(scope="session")
def fit(quick, tmp_path_factory):
    """A saved run that delivers one model, and its results."""

    def run(frame, model, settings=None):
        own = {"run": [], "deliver": model, "pareto": {"population": 20, "generations": 16}}
        least = {"models": own, "analyses": {"allocation": {"refits": 10}}}
        results = quick(frame, "lost", settings=merged(least, settings or {}))
        folder = tmp_path_factory.mktemp("run")
        (folder / "model.json").write_text(results.model.to_json(), "utf-8")
        for name, record in results._run.files.items():  # the report would take most of the time
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(record.model_dump_json(), "utf-8")
        return folder, results

    return run


@pytest.fixture(scope="session")
def network(fit):
    return fit(simulate("interaction"), "pareto")


@pytest.fixture(scope="session")
def equation(fit):
    """It uses every column, and interacts through two that are derived from both sides."""
    settings = {
        "derived": {"product": "donor_age * meld", "old_hcv": OLD_HCV},
        "columns": {"donor_creatinine": {"unit": "mg/dL"}},
    }
    return fit(simulate("interaction"), "logistic", settings)


@pytest.fixture
def donors():
    columns = {"id": ["old", "young"], "Blood group": "O", "Age": [75, 25], "creatinine": 1.0}
    return pd.DataFrame(columns | {"cold_ischaemia_h": 7.0})


@pytest.fixture
def waiting():
    """In MELD's order. The first does badly with an old liver."""
    return pd.DataFrame(
        {
            "id": list("abcdefg"),
            "blood_group": ["O", "A", "O", "B", "O", "AB", "O"],
            "meld": [30.0, 29, 28, 27, 26, 25, 24],
            "age": 50.0,
            "hcv": ["yes", "no", "no", "no", "no", "no", "no"],
            "waiting_days": 100.0,
        }
    )
