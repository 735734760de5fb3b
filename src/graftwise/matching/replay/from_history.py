"""A checked history as the replay's arrays. Listings, rows and donors keep their positions."""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.history.records import INACTIVE, URGENT, YEAR, History
from graftwise.matching.replay.records import Livers, Records, Rules
from graftwise.matching.replay.rules import COMPATIBLE, blood_group_rules, donor_limits

NO_LIMIT = 2**31


def records_of(history: History) -> Records:
    listings, updates = history.listings, history.updates
    first = np.searchsorted(listings.patient, listings.patient)
    return Records(
        listed=_floats(listings.listed),
        left=_floats(listings.exit),
        exit=_ints(listings.reason),
        patient=_ints(listings.origin[first]),
        previous=_ints(history.previous),
        first_row=_ints(history.first_update),
        time=_floats(updates.time),
        status=_ints(updates.status),
    )


def likeness_of(history: History) -> Floats:
    """A place for each update, in units that matter about as much as a point of MELD.

    Status outweighs all else. Cancer and an earlier graft give way only if nobody else is close.
    """
    listings, updates = history.listings, history.updates
    own = updates.listing
    age = listings.age[own] + (updates.time - listings.listed[own]) / YEAR
    columns = [
        history.severity,
        1000.0 * (updates.status == INACTIVE),
        100.0 * (updates.status == URGENT),
        5.0 * listings.cancer[own],
        5.0 * listings.retransplant[own],
        5.0 * ~updates.measured,
        5.0 * (updates.exception > 0),
        updates.exception / 4,
        (updates.meld_na - updates.meld) / 2,
        age / 15,
    ]
    return np.column_stack([column for column in columns if not np.isnan(column).any()])


def livers_of(history: History) -> Livers:
    donors, measures = history.donors, donor_limits(history)[0]
    return Livers(_floats(donors.time), _ints(donors.blood_group), _ints(donors.grafts), measures)


def rules_of(history: History, abo: str = "compatible", learn_abo: bool = True) -> Rules:
    tier, crosses = blood_group_rules(history, abo, learn_abo)
    group, (_, least, most) = _ints(history.listings.blood_group), donor_limits(history)
    return Rules(group, tier, crosses, COMPATIBLE, least, most, NO_LIMIT)


# Writable copies of one type: numba would compile the loop again for any other.
def _floats(values: Floats) -> Floats:
    return np.array(values, np.float64)


def _ints(values: Ints) -> Ints:
    return np.array(values, np.int64)
