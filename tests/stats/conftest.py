import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def r(shared):
    """R's answers."""
    return json.loads((shared / "reference/r/expected.json").read_text())


@pytest.fixture(scope="session")
def asah(shared):
    return pd.read_csv(shared / "reference/r/data/asah.csv")


@pytest.fixture(scope="session")
def gbsg(shared):
    return pd.read_csv(shared / "reference/r/data/gbsg.csv")


@pytest.fixture
def simulate():
    """Outcomes, their true risks and unrelated weights."""

    def draw(n, seed=0):
        random = np.random.default_rng(seed)
        risk = expit(random.normal(-0.5, 1, n))
        return (random.random(n) < risk).astype(float), risk, random.uniform(0.3, 3, n)

    return draw


@pytest.fixture(scope="session")
def lung(shared):
    return pd.read_csv(shared / "reference/r/data/lung.csv")


@pytest.fixture(scope="session")
def waitlist(shared):
    return pd.read_csv(shared / "reference/r/data/transplant.csv")


@pytest.fixture(scope="session")
def pbc(shared):
    return pd.read_csv(shared / "reference/r/data/pbc5y.csv")


@pytest.fixture(scope="session")
def printed(shared):
    """The numbers printed in the papers, as text, with the inputs that they come from."""
    return pd.read_csv(shared / "reference/paper-tables.csv", dtype={"printed": str})


@pytest.fixture(scope="session")
def agrees():
    """Compare a test's result with R's: the statistic absolutely, and p relatively."""

    def check(got, want, tolerance=1e-8):
        assert got.p == pytest.approx(want["p"], rel=tolerance, abs=0)
        for field in {"statistic", "df"} & set(want):
            assert getattr(got, field) == pytest.approx(want[field], abs=tolerance)

    return check


@pytest.fixture(scope="session")
def prints_as():
    """Whether some value among or between `values` rounds to a printed number."""

    def check(values, text):
        if text.startswith("<"):
            return min(values) < float(text[1:])
        half = 0.5 * 10 ** -len(text.partition(".")[2] or "000")
        return min(values) - half <= float(text) <= max(values) + half

    return check
