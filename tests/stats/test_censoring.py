"""Censoring weights that depend on the predictors. The waiting lists are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graftwise import stats
from graftwise.errors import InputError
from graftwise.stats import influence
from graftwise.stats.censoring import Censoring, Covariates
from graftwise.stats.survival import weighted_incidence

TRANSPLANT = {
    "rising": lambda meld: 0.4 * np.exp(0.08 * (meld - 20)),
    "step": lambda meld: np.where(meld >= 25, 1.5, 0.2),
    "both ends": lambda meld: 0.1 + 2 * ((meld - 23) / 17) ** 2,
    "random": lambda meld: 0.6 + 0 * meld,
}


def waiting_list(kind, n, seed=0, noise=2, closing=False, monthly=False, rival=0.0):
    """Times, statuses, predictors with MELD first, and the true risk of death within a year."""
    rng = np.random.default_rng(seed)
    meld = rng.integers(6, 41, n).astype(float)
    hazard = 0.17 * np.exp(0.09 * (meld - 20))
    ends = rng.exponential(1 / np.array([TRANSPLANT[kind](meld), hazard, 0 * meld + rival + 1e-9]))
    ends[0] = np.minimum(ends[0], rng.uniform(0, 2.5, n) if closing else 3)
    time, status = ends.min(axis=0), ends.argmin(axis=0)
    if monthly:
        seen = np.ceil(12 * ends) / 12
        time, status = seen.min(axis=0), 1 * (seen[1] <= seen[0])
    risk = hazard / (hazard + rival) * (1 - np.exp(-hazard - rival))
    return time, status, np.column_stack([meld, rng.normal(size=(n, noise))]), risk


def learned(time, status, x, rows=None, patients=None, categories=()):
    kinds = np.isin(np.arange(x.shape[1]), categories)
    plain = Censoring(time, status, np.arange(len(time)) if rows is None else rows, patients)
    return plain.given(Covariates(tuple(f"x{j}" for j in range(x.shape[1])), x, kinds))


def worst_band(time, status, x, risk, weight):
    band, died = np.digitize(x[:, 0], [15, 20, 25, 30]), (status == 1) & (time <= 1)
    seen = np.bincount(band, weight * died) / np.bincount(band, weight)
    return np.abs(seen - np.bincount(band, risk) / np.bincount(band)).max()


@pytest.mark.parametrize(
    ("kind", "how"),
    [
        ("rising", {}),
        ("rising", {"closing": True}),
        ("rising", {"monthly": True}),
        ("rising", {"rival": 0.2}),
        ("step", {}),
        ("both ends", {}),
    ],
)
def test_every_meld_band_is_within_three_points_of_the_truth(kind, how):
    time, status, x, _ = cohort = waiting_list(kind, 20_000, **how)
    assert worst_band(*cohort, stats.censoring_weights(time, status, 1)) > 0.035
    assert worst_band(*cohort, stats.censoring_weights(time, status, 1, predictors=x)) < 0.03


def test_without_shrinkage_the_scores_match_r(shared):
    want = json.loads((shared / "reference/r/time-to-event.json").read_text())
    trial = pd.read_csv(shared / "data/pbc/pbc.csv").dropna(subset="trt")
    rows, own = pd.read_csv(shared / "reference/r/data/pbc_risks.csv"), want["score_cox_censoring"]
    values = np.column_stack([trial.age, np.log(trial.bili)])
    covariates = Covariates(("age", "log_bili"), values, np.zeros(2, bool))
    plain = Censoring(rows.time.to_numpy(float), rows.cause.to_numpy(), np.arange(len(rows)))
    censoring = plain.given(covariates, plain.dependence(covariates, shrink=False))
    for k, horizon in enumerate(want["horizons"]):
        y, risk = (rows.cause == 1) & (rows.time <= horizon), rows[f"risk.{k + 1}"]
        weight = censoring.weights(horizon)
        auc, brier = (f(y, risk, sample_weight=weight) for f in (stats.auc, stats.brier))
        assert (auc.estimate, brier.estimate) == approx((own["auc"][k], own["brier"][k]), abs=1e-3)
        assert auc.variance**0.5 == approx(own["auc_se"][k], rel=0.1)
        rate = np.average(y, weights=plain.weights(horizon))  # R's null model is Aalen-Johansen
        null = np.average((y - rate) ** 2, weights=weight)
        assert 1 - brier.estimate / null == approx(own["ipa"][k], abs=3e-3)


def test_among_eighty_noise_columns_it_finds_meld_and_seldom_anything_else():
    idle, strong = (
        [learned(*waiting_list(kind, 245, seed, noise=80)[:3]) for seed in range(40)]
        for kind in ("random", "rising")
    )
    assert sum(bool(own.depends_on) for own in idle) <= 4
    assert sum(own.depends_on == ("x0",) for own in strong) >= 36
    own = next(own for own in idle if not own.depends_on)
    assert own.weights(1).tolist() == stats.censoring_weights(own.time, own.status, 1).tolist()


def test_the_weights_sum_to_the_rows_at_every_horizon_and_are_capped():
    time, status, x, _ = waiting_list("step", 300, rival=0.2)
    censoring = learned(time, status, x)
    assert censoring.depends_on == ("x0",)
    for horizon in (0.01, 0.3, 1, 3):
        weight, even = censoring.weights(horizon), stats.censoring_weights(time, status, horizon)
        assert weight.sum() == approx(300)
        assert np.array_equal(weight > 0, even > 0)
    late = censoring.at(3.0)  # for the sickest, who are long gone, the chance is about 1 in 90
    assert 3 * late.min() < late.max() < 1.5 * censoring.cap < 14


def test_before_any_censoring_every_weight_is_exactly_one():
    time, status, x, _ = waiting_list("rising", 500)
    time = np.where(status == 0, time + 1, time)
    assert set(learned(time, status, x).weights(1)) == {1.0}


def test_nothing_is_learned_from_the_other_rows_or_from_their_order():
    time, status, x, _ = waiting_list("rising", 600, monthly=True)
    train, order = np.arange(400), np.random.default_rng(0).permutation(600)
    weight = learned(time, status, x, train).weights(1)
    assert weight[:400] == approx(learned(time[:400], status[:400], x[:400]).weights(1))
    shuffled = learned(time[order], status[order], x[order], np.flatnonzero(order < 400))
    assert shuffled.weights(1) == approx(weight[order])


def test_a_patients_repeated_rows_are_no_further_evidence():
    found = []
    for seed in range(10):
        time, status, x, _ = waiting_list("random", 150, seed, noise=20)
        rows = np.repeat(np.arange(150), 6)
        copies = time[rows], status[rows], x[rows]
        found.append([bool(learned(*copies, patients=own).depends_on) for own in (None, rows)])
    apart, together = np.sum(found, axis=0)
    assert apart >= 8 and together <= 1


def test_a_level_is_found_among_blanks_constants_and_outliers():
    time, status, x, _ = waiting_list("step", 1500)
    rng = np.random.default_rng(1)
    ward = np.where(x[:, 0] >= 25, 2, rng.choice([0, 1, 3, 4], 1500)).astype(float)
    ward[:20] = np.nan
    wild = np.append([1e12, np.inf, np.nan], rng.normal(size=1497))
    columns = np.column_stack([np.full(1500, np.nan), np.ones(1500), wild, ward])
    censoring = learned(time, status, columns, categories=[3])
    assert censoring.depends_on == ("x3",)
    late = censoring.at(1.0)
    assert late[ward == 2].mean() / late[ward == 0].mean() == approx(np.exp(1.3), rel=0.2)
    assert late[:20] == approx(late[ward == 2][0])  # a blank is the commonest level


def test_a_group_in_which_nobody_is_censored_is_found():
    time, status, x, _ = waiting_list("random", 200)
    status = np.where(x[:, 0] < 20, 1, status)
    assert learned(time, status, x).depends_on == ("x0",)


def test_a_centre_that_censors_at_random_does_not_inherit_the_others_tilt():
    parts = waiting_list("rising", 12_000), waiting_list("random", 6000, 1)
    time, status, x, _ = (np.concatenate(own) for own in zip(*parts, strict=True))
    whole, rows = learned(time, status, x), np.arange(12_000, 18_000)
    even = stats.censoring_weights(*parts[1][:2], 1)
    assert whole.weights(1)[rows] != approx(even, rel=0.5)
    assert whole.within(rows).own_weights(1)[rows] == approx(even, rel=0.1)


def test_a_groups_last_risk_stands_once_its_follow_up_has_ended():
    time, status = np.array([1.0, 2, 3, 4, 9]), np.array([1, 0, 0, 0, 0])
    weight = Censoring(time, status, np.arange(4)).own_weights(5)
    assert influence.mean(1.0 * (status == 1), weight).value == 0.25


def test_with_even_weights_the_curve_is_aalen_johansens():
    time, status, *_ = waiting_list("random", 300, rival=0.3)
    times, plain = np.array([0.2, 1, 2.5]), Censoring(time, status, np.arange(300))
    for cause in (1, 2):
        ours = weighted_incidence(plain, times, cause)
        theirs = stats.cumulative_incidence(time, status, cause).at(times)
        assert ours.estimate == approx(theirs.estimate)
        assert (ours.se >= theirs.se).all() and (ours.se < 1.3 * theirs.se).all()


def test_bad_predictors_are_refused():
    for predictors in ({"meld": [1, 2]}, {"meld": ["a", "b", "c"]}):
        with pytest.raises(InputError, match="meld"):
            stats.censoring_weights([1, 2, 3], [1, 0, 1], 2, predictors=predictors)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("batch", range(3))
def test_awkward_cohorts_get_sound_weights(batch):
    """Few rows, heavy ties, times of 0, and columns that settle who is censored."""
    rng = np.random.default_rng(batch)
    for _ in range(15):
        n = rng.choice([3, 25, 60, 400])
        x = rng.normal(size=(n, 3)).round(rng.choice([0, 2]))
        time = np.exp(rng.choice([0, 1, 5]) * x[:, 0] + rng.choice([0, 1]) * rng.normal(size=n))
        time = time.clip(max=20).round(rng.choice([0, 3]))
        status = (x[:, 1] * rng.choice([0, 50]) + rng.normal(size=n) > rng.normal()) * 1
        columns = np.column_stack([x, x[:, 0], time, np.where(status, np.nan, 1)])
        censoring, horizon = learned(time, status, columns), np.quantile(time, 0.7)
        weight = censoring.weights(horizon)
        assert (weight >= 0).all() and weight.sum() == approx(n)
        rows = np.flatnonzero(x[:, 2] >= np.median(x[:, 2]))
        assert censoring.within(rows).own_weights(horizon).sum() == approx(len(rows))
