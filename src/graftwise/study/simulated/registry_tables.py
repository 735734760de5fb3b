"""The invented registry as its files would have it, with nothing that is hidden or yet to come."""

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints, Texts
from graftwise.study.simulated.registry_offers import Allocation, World, last_days
from graftwise.study.simulated.registry_people import FACTS, GROUPS, YEAR, Columns, rows_of

_DIAGNOSES = np.array(["cirrhosis", "hepatocellular carcinoma", "acute liver failure"])
_LABS = {
    "bilirubin_mg_dl": "bilirubin",
    "creatinine_mg_dl": "creatinine",
    "inr": "inr",
    "sodium_mmol_l": "sodium",
    "albumin_g_dl": "albumin",
}


def named(prefix: str, numbers: Ints) -> Texts:
    return np.array([f"SIM-{prefix}{number + 1:05d}" for number in numbers], object)


def listing_ids(world: World, listings: Ints) -> Texts:
    again = np.where(listings >= world.entrants, "R", "").astype(object)
    return np.asarray(named("L", listings % world.entrants) + again)


def _dates(days: Floats, known: Bools | bool = True) -> pd.DatetimeIndex:
    first = pd.Timestamp(FACTS["flows"]["first_day"])
    return first + pd.to_timedelta(np.where(known, days, np.nan), unit="D")


def _yes(flags: Bools) -> Texts:
    return np.where(flags, "yes", "no")


def _body(people: Columns, age: Floats) -> Columns:
    return {
        "blood_group": GROUPS[people["group"]],
        "age": age.round(1),
        "sex": np.where(people["female"], "female", "male"),
        "height_cm": people["height"],
        "weight_kg": people["weight"],
    }


def person_columns(people: Columns, day: Floats | float) -> Columns:
    return _body(people, (day - people["born"]) / YEAR) | {
        "diagnosis": np.where(people["retransplant"], "graft failure", _DIAGNOSES[people["kind"]]),
        "cancer": _yes(people["cancer"]),
        "retransplant": _yes(people["retransplant"]),
    }


def visit_columns(visits: Columns) -> Columns:
    return {
        "status": np.select(
            [visits["inactive"], visits["urgent"]], ["inactive", "urgent"], "active"
        ),
        **{column: visits[name] for column, name in _LABS.items()},
        "dialysis": _yes(visits["dialysis"]),
        "exception_score": np.where(visits["exception"] > 0, visits["exception"], np.nan),
    }


def donor_columns(donors: Columns) -> Columns:
    return _body(donors, donors["age"]) | {"dcd": _yes(donors["dcd"])}


def registry_tables(
    world: World, donors: Columns, done: Allocation, end: int, followed: int
) -> dict[str, pd.DataFrame]:
    """The list from day 0 to `end`, with deaths and graft loss up to the day `followed`."""
    courses, earlier = world.courses, int((donors["day"] < 0).sum())
    on = (done.listed <= end) & (done.left >= 0)
    own, dies = np.flatnonzero(on), last_days(world, done, courses.dies)
    grafted, gone = done.donor[own] >= 0, done.left[own] <= end
    reason = np.where(gone, courses.reason["exit"][own], "still waiting")
    listings = {
        "listing_id": listing_ids(world, own),
        "patient_id": named("P", own % world.entrants),
        "listed": _dates(done.listed[own]),
        **person_columns(rows_of(world.people, own), done.listed[own]),
        "exit_date": _dates(done.left[own], gone),
        "exit_reason": np.where(grafted, "transplanted", reason),
        "death_date": _dates(dies[own], gone & ~grafted & (dies[own] <= followed)),
    }
    whose = courses.visits["listing"]
    day = done.listed[whose] + courses.visits["day"]
    seen = on[whose] & (day <= np.minimum(done.left[whose], end))
    updates = {
        "listing_id": listings["listing_id"][np.searchsorted(own, whose[seen])],
        "date": _dates(day[seen]),
        **visit_columns(rows_of(courses.visits, seen)),
    }
    offered = {
        "donor_id": named("D", np.arange(len(donors["day"]) - earlier)),
        "date": _dates(donors["day"][earlier:]),
        **donor_columns(rows_of(donors, donors["day"] >= 0)),
    }
    had = own[grafted]
    lost = (done.follows[had] >= 0) & (done.graft_ends[had] <= followed)
    transplants = {
        "listing_id": listings["listing_id"][grafted],
        "donor_id": named("D", done.donor[had] - earlier),
        "last_seen": _dates(np.minimum(dies[had], followed)),
        "death_date": _dates(dies[had], dies[had] <= followed),
        "graft_loss_date": _dates(done.graft_ends[had], lost),
        "cold_ischaemia_h": donors["cold"][done.donor[had]],
    }
    tables = {"listings": listings, "updates": updates, "donors": offered}
    return {name: pd.DataFrame(t) for name, t in (tables | {"transplants": transplants}).items()}
