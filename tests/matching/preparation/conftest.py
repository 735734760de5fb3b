"""A small invented history, made straight from arrays, in which the truth is known."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise.matching.history import records as r
from graftwise.scores import SCORES


def invent(n=900, seed=0, interaction=0.0):
    """With `interaction`, an old liver adds that much to the log-odds of loss in cancer."""
    rng = np.random.default_rng(seed)
    listed = np.sort(rng.integers(0, 1500, n)).astype(float)
    age, female = rng.integers(25, 72, n).astype(float), 1.0 * (rng.random(n) < 0.4)
    cancer, of = 1.0 * (rng.random(n) < 0.35), np.arange(n).repeat(2)
    sick = rng.normal(size=n)[of] + rng.normal(0, 0.2, 2 * n)
    labs = {
        "bilirubin_mg_dl": np.exp(1.1 + 0.7 * sick).round(1),
        "creatinine_mg_dl": np.exp(0.2 + 0.3 * sick).round(2),
        "inr": np.exp(0.45 + 0.15 * sick).round(2).clip(0.9),
        "dialysis": np.zeros(2 * n),
    }
    sodium, albumin = rng.integers(126, 142, 2 * n).astype(float), rng.integers(22, 40, 2 * n) / 10
    meld = np.asarray(SCORES["meld"].explain(**labs)[0], float)
    meld_na = np.asarray(SCORES["meld_na"].explain(**labs, sodium_mmol_l=sodium)[0], float)
    third = labs | {"sodium_mmol_l": sodium, "albumin_g_dl": albumin, "female": female[of]}
    death = rng.exponential(900 * np.exp(-0.13 * (meld[1::2] - 15)))
    graft = rng.exponential(130, n)
    stay, grafted = np.ceil(np.minimum(death, graft)) + 1, np.flatnonzero(graft < death)
    left = listed + stay
    grafted = grafted[np.argsort(left[grafted], kind="stable")]
    m = len(grafted)
    donor_age = rng.integers(18, 86, m).astype(float)
    odds = -2.2 + 0.06 * (meld[1::2][grafted] - 18) + 0.04 * (age[grafted] - 50)
    odds += (0.3 + interaction * (cancer[grafted] - 0.35)) * (donor_age - 52) / 30
    lives = np.where(
        rng.random(m) < expit(odds), rng.integers(1, 90, m), rng.exponential(6e3, m) + 91
    )
    dies = np.where(lives < 2500, left[grafted] + np.ceil(lives), np.inf)
    zeros = np.zeros(n, np.int64)
    listings = r.Listings(
        pd.DataFrame(
            {
                "diagnosis": pd.Categorical(rng.choice(["alcohol", "HCV", "PBC"], n)),
                "frailty": np.where(rng.random(n) < 0.2, np.nan, rng.integers(1, 6, n)),
                "urea": np.where(rng.random(n) < 0.8, np.nan, 5.0),
                "days_to_death": stay,
            }
        ),
        np.array([f"L{i}" for i in range(n)], object),
        *(np.arange(n), np.arange(n), listed, left),
        np.where(graft < death, r.TRANSPLANTED, r.DIED),
        np.where(graft < death, np.inf, left),
        *(zeros > 0, zeros, age, female, rng.normal(170, 9, n).round(1)),
        *(rng.normal(78, 12, n).round(1), cancer),
    )
    updates = r.Updates(
        pd.DataFrame(index=range(2 * n)),
        *(of, listed[of] + np.tile([0, 1], n), zeros[of], of >= 0, meld, meld_na),
        np.asarray(SCORES["meld_3"].explain(**third)[0], float),
        22.0 * (cancer * (rng.random(n) < 0.2))[of],
        *(labs["bilirubin_mg_dl"], labs["creatinine_mg_dl"], labs["inr"]),
        *(sodium, albumin, labs["dialysis"]),
    )
    donors = r.Donors(
        pd.DataFrame({"sex": pd.Categorical(rng.choice(["female", "male"], m))}),
        np.array([f"D{i}" for i in range(m)], object),
        *(left[grafted], zeros[:m], zeros[:m] + 1, donor_age, rng.normal(170, 9, m).round()),
        *(np.full(m, np.nan), 1.0 * (rng.random(m) < 0.15)),
    )
    transplants = r.Transplants(
        pd.DataFrame({"blood_loss": rng.random(m)}),
        *(grafted, np.arange(m), left[grafted], np.minimum(dies, left[grafted] + 2500), dies),
        *(np.full(m, np.inf), rng.uniform(4, 12, m), zeros[:m] > 0),
    ).take(np.argsort(grafted))
    end = left.max()
    return r.History(listings, updates, donors, transplants, date(2020, 1, 1), end, end, True, True)


@pytest.fixture(scope="session")
def invented():
    return invent


@pytest.fixture(scope="session")
def history():
    return invent()
