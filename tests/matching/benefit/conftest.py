"""Invented histories whose truth has a closed form."""

from dataclasses import fields
from datetime import date

import numpy as np
import pandas as pd
import pytest

from graftwise.matching.history import records
from graftwise.matching.history.records import DIED, TRANSPLANTED, WAITING, YEAR


def _table(kind, size, given):
    blank = {field.name: np.full(size, np.nan) for field in fields(kind)}
    given = {
        name: own if name == "extra" else np.broadcast_to(own, size).copy()
        for name, own in given.items()
    }
    return kind(**blank | {"extra": pd.DataFrame(index=range(size))} | given)


def build(exit, reason, updates=None, listings=None, donors=None, lived=None, followed=np.inf):
    """One listing for each patient. `lived` and `donors` have a value for each, grafted or not."""
    size, who = len(exit), np.flatnonzero(reason == TRANSPLANTED)
    who, count = who[np.argsort(exit[who])], len(who)
    listings = {"listed": 0.0, "retransplant": False, "blood_group": 0} | (listings or {})
    listings |= {
        "patient": np.arange(size),
        "origin": np.arange(size),
        "exit": exit,
        "reason": reason,
    }
    updates = {"listing": np.arange(size), "time": listings["listed"]} | (updates or {})
    updates = {"status": 0, "measured": True, "exception": 0.0} | updates
    donors = {name: np.asarray(own)[who] for name, own in (donors or {}).items()}
    grafted, lived = np.sort(who), np.full(size, np.inf) if lived is None else lived
    seen = np.minimum(np.minimum(lived, followed), 30 * YEAR)
    grafts = {
        "listing": grafted,
        "donor": np.argsort(who),
        "graft_loss": np.inf,
        "time": exit[grafted],
        "last_seen": (exit + seen)[grafted],
        "death": np.where(lived <= seen, exit + lived, np.inf)[grafted],
    }
    return records.History(
        _table(records.Listings, size, listings),
        _table(records.Updates, len(updates["listing"]), updates),
        _table(records.Donors, count, donors | {"time": exit[who]}),
        _table(records.Transplants, count, grafts),
        date(2020, 1, 1),
        exit.max(),
        exit.max(),
        simulated=True,
    )


def _first(death, graft, closed):
    times = np.array(np.broadcast_arrays(death, graft, closed))
    return times.min(axis=0), np.array([DIED, TRANSPLANTED, WAITING])[times.argmin(axis=0)]


def worsening(size, seed, transplanted=4):
    """Mild turns severe at 1 a year. They die at 0.05 and 2; the severe are transplanted at 4."""
    turn, mild, severe, graft, lived = np.random.default_rng(seed).exponential(YEAR, (5, size))
    death = np.where(mild / 0.05 < turn, mild / 0.05, turn + severe / 2)
    exit, reason = _first(death, turn + graft / transplanted, 4 * YEAR)
    listing = np.r_[np.arange(size), np.flatnonzero(turn < exit)]
    time = np.r_[np.zeros(size), turn[turn < exit]]
    order = np.lexsort((time, listing))
    updates = {
        "listing": listing[order],
        "time": time[order],
        "meld": np.where(time, 30.0, 10)[order],
    }
    return build(exit, reason, updates, lived=lived / 0.06, followed=6 * YEAR)


def steady(size, seed, waiting=lambda c: 0.4, graft=lambda c, d: 0.03, years=6, **listings):
    """Nobody changes, and each hazard is constant: a function of the candidate and the donor."""
    rng = np.random.default_rng(seed)
    updates = {
        "meld": rng.integers(6, 41, size).astype(float),
        "sodium": rng.integers(122, 143, size).astype(float),
        "status": 2 * (rng.random(size) < 0.1),
    }
    listings |= {"age": rng.uniform(20, 70, size), "cancer": 1.0 * (rng.random(size) < 0.3)}
    donors = {"age": rng.uniform(20, 80, size), "dcd": 1.0 * (rng.random(size) < 0.3)}
    death, offer, lived = rng.exponential(YEAR, (3, size))
    own = updates | listings
    exit, reason = _first(death / waiting(own), offer / 0.5, years * YEAR)
    return build(exit, reason, updates, listings, donors, lived / graft(own, donors), years * YEAR)


@pytest.fixture(scope="session")
def invent():
    return type(
        "Invent", (), {own.__name__: staticmethod(own) for own in (build, worsening, steady)}
    )
