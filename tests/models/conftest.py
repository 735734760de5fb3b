import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "Weights are relative: a weight of 2 is one patient, and not the evidence of two."
    )
}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def check_conventions():
    """`check_conventions(model, check_name="why it fails")` runs scikit-learn's estimator checks.

    Exactly the expected ones must fail, so that a reason cannot outlive its cause.
    """

    def check(model, **also_expected):
        expected = EXPECTED_FAILURES | also_expected
        results = check_estimator(model, on_fail=None, on_skip=None)
        failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
        assert failed.keys() == expected.keys(), failed
        assert sum(r["status"] == "passed" for r in results) > 40

    return check


@pytest.fixture(scope="session")
def cohort():
    """`cohort(rows, seed)`: a simulated raw frame, its outcomes and their true risks."""

    def draw(rows, seed=0):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "meld": rng.integers(6, 41, rows),
                "age": rng.integers(20, 80, rows),
                "albumin": rng.normal(3.3, 0.6, rows).round(1),
                "cause": rng.choice(["alcohol", "HBV", "HCV", "NASH"], rows),
                "dialysis": rng.random(rows) < 0.3,
                "noise": rng.lognormal(size=rows),
            }
        )
        risk = expit(
            -1.4
            + 0.09 * (frame.meld - 23)
            + 0.03 * (frame.age - 50)
            - 0.9 * (frame.albumin - 3.3)
            + 1.0 * (frame.cause == "HCV")
            + 1.0 * frame.dialysis
        ).to_numpy()
        frame.loc[rng.random(rows) < 0.15, "albumin"] = np.nan
        return frame, rng.random(rows) < risk, risk

    return draw
