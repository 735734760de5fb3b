"""Invented lists for the replay's tests and its benchmark."""

import numpy as np

from graftwise.matching.replay.from_history import COMPATIBLE, NO_LIMIT
from graftwise.matching.replay.records import (
    Aftermath,
    Exit,
    Hazard,
    Livers,
    PairScore,
    Records,
    Rules,
    World,
    constant_score,
)

YEAR = 365.25


def one_row_each(listed, left, reason):
    n = len(listed)
    numbers = np.arange(n), np.full(n, -1), np.arange(n + 1)
    return Records(listed, left, np.full(n, reason), *numbers, listed, np.zeros(n, np.int64))


def bare_world(records, donor_times, end, acceptance=1.0):
    """One blood group, no limits, and grafts that last for ever."""
    n, donors = len(records.listed), len(donor_times)
    ones, none = np.ones(donors, np.int64), np.zeros((n, 0))
    livers = Livers(np.array(donor_times, float), 0 * ones, ones, np.zeros((donors, 0)))
    groups = np.zeros(n, np.int64), np.where(COMPATIBLE, 0, -1)
    rules = Rules(*groups, np.zeros(len(records.time), bool), COMPATIBLE, none, none, NO_LIMIT)
    odds = np.inf if acceptance == 1 else np.log(acceptance / (1 - acceptance))
    never = constant_hazard(0.0, records, donors)
    accepts = constant_score(odds, records, donors)
    return World(records, livers, rules, accepts, Aftermath(never, never, 0.0), float(end))


def tangled_world(seed, patients=120, donors=90, end=60):
    """Everything at once, on so few whole days that all kinds of event share one. And scores."""
    rng = np.random.default_rng(seed)
    listings, rows = [], []
    for patient in range(patients):
        day, before = float(rng.integers(-15, end + 3)), -1
        while True:
            left = day + rng.integers(0, 30)
            reason = rng.choice(7, p=[0.1, 0.45, 0.03, 0.15, 0.07, 0.1, 0.1])
            listings.append((day, left, reason, patient, before, len(rows)))
            days = np.unique([day, *rng.integers(day, left + 1, rng.integers(0, 5))])
            rows += [(time, rng.choice(3, p=[0.7, 0.15, 0.15])) for time in days]
            if reason in (Exit.DIED, Exit.TOO_SICK) or rng.random() < 0.55:
                break
            day, before = left + rng.integers(0, 4), len(listings) - 1
    *columns, first = map(np.array, zip(*listings, strict=True))
    records = Records(
        *columns, np.append(first, len(rows)), *map(np.array, zip(*rows, strict=True))
    )
    n, limits = len(listings), rng.integers(0, 3)

    def gappy(low, high, size):
        values = rng.integers(low, high, (size, limits))
        return np.where(rng.random(values.shape) < 0.4, np.nan, values)

    def pair(mean):
        sides = (rng.normal(0, 0.6, (2, size, 2)) for size in (len(rows), donors))
        sizes = np.array([-1.0, -0.5]), np.cos(np.arange(n)), np.sin(np.arange(donors))
        return PairScore(rng.integers(0, 2, n), rng.normal(mean, 0.5, n), *sides, *sizes)

    def hazard(mean):
        rises = rng.random((2, 3)) * (rng.random((2, 3)) < 0.8)
        return Hazard(pair(mean), np.array([0.0, 2, 10, 40]), np.c_[[0, 0], rises.cumsum(axis=1)])

    livers = Livers(
        np.sort(rng.integers(-3, end + 4, donors)).astype(float),
        rng.integers(0, 4, donors),
        rng.choice(3, donors, p=[0.05, 0.75, 0.2]),
        gappy(0, 10, donors),
    )
    rules = Rules(
        rng.integers(0, 4, n),
        np.where(COMPATIBLE, rng.integers(-1, 3, (4, 4)) * (1 - np.eye(4, dtype=int)), -1),
        rng.random(len(rows)) < 0.3,
        COMPATIBLE,
        gappy(0, 4, n),
        gappy(6, 10, n),
        int(rng.choice([3, 12, NO_LIMIT])),
    )
    after = Aftermath(hazard(-1.5), hazard(0.0), 0.8)
    world = World(records, livers, rules, pair(rng.choice([-3.5, -1, 2])), after, float(end))
    return world, rng.integers(6, 12, len(rows)).astype(float)


def censored_course(n, seed, transplants=4.0, years=3.0):
    """Mild turns severe once a year; they die at 0.05 and 2; only the severe are transplanted.

    Gives the records, and whether each row is severe.
    """
    rng = np.random.default_rng(seed)
    worsens, mild, severe, grafted = (
        rng.exponential(YEAR / r, n) for r in (1, 0.05, 2, transplants)
    )
    left = np.where(mild < worsens, mild, worsens + np.minimum(severe, grafted))
    reason = np.where((mild < worsens) | (severe < grafted), Exit.DIED, Exit.TRANSPLANTED)
    reason[left > years * YEAR], left = Exit.WAITING, left.clip(max=years * YEAR)
    seen = np.c_[np.ones(n, bool), worsens < left]
    time = np.c_[np.zeros(n), worsens][seen]
    numbers = np.arange(n), np.full(n, -1), np.append(0, seen.sum(axis=1).cumsum())
    records = Records(np.zeros(n), left, reason, *numbers, time, np.zeros(len(time), np.int64))
    return records, time > 0


def constant_hazard(yearly, records, donors):
    score = constant_score(0.0, records, donors)
    return Hazard(score, np.array([0.0, YEAR]), np.array([[0.0, yearly]]))
